"""Keeps every skater's laps in step with what tracking believes, and revises them when that changes."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from appliance.arrays import Image
from appliance.rink.track import Track
from appliance.timing import laps, paths
from appliance.timing.finish import FinishLine
from appliance.timing.laps import Tally
from appliance.timing.positions import at_frames, now
from appliance.timing.records import Fall, Lap, Position
from appliance.tracking.floor import Floor, Ice
from appliance.tracking.strands import Tracked

RIPE_S = 0.27  # a crossing is timed once this much of the path beyond it is known
SETTLE_EVERY_S = 0.9
LEAD_IN_S = 1.5  # settled sightings that are smoothed again, so that the rest joins on
KEEP_S = laps.LAP_RANGE_S[1] + 5
REVISE_S = 0.005  # a smaller change of time is not worth a revision
BREAK_EVERY_S = 0.5
SAME_CROSSING_S = 1.5
FALL_FROM_MPS, FALL_RUN_UP_S = 3.0, 4.0  # who lies down at less than this speed has not fallen
FALL_GAP_S = 15.0


@dataclass
class _Ledger:
    """One skater."""

    settled: Image = field(default_factory=lambda: np.zeros(0, paths.ROW))
    tally: Tally = field(default_factory=Tally)
    open_laps: list[tuple[Lap, int]] = field(
        default_factory=list
    )  # published, not yet final; with the body that crossed
    beyond: bool | None = None
    due_s: float = math.inf
    fell_s: float = -math.inf


@dataclass
class Timed:
    """What one frame changed."""

    settled: list[Position] = field(default_factory=list)
    laps: list[Lap] = field(default_factory=list)
    falls: list[Fall] = field(default_factory=list)


class Timer:
    """Routes in, laps and positions out. Without a finish line it gives positions alone."""

    def __init__(self, floor: Floor, finish: FinishLine | None) -> None:
        self._floor, self._finish = floor, finish
        self._ice = floor if isinstance(floor, Ice) else None
        self._ledgers: dict[int, _Ledger] = {}
        self._breaks_s: deque[float] = deque(maxlen=256)
        self._frames_s: list[float] = []  # whose positions are yet to be given
        self._settled_s = -math.inf
        self._laps = 0

    def note_frame(self, time_s: float, *, sound: bool) -> None:
        """Every frame gets its positions, whether tracked or not. No lap across one that is not sound is `measured`."""
        self._frames_s.append(time_s)
        if not sound and not (self._breaks_s and time_s - self._breaks_s[-1] < BREAK_EVERY_S):
            self._breaks_s.append(time_s)

    def live(self, tracked: Tracked) -> list[Position]:
        """Everyone in view, by the frames so far."""
        return now(tracked.live, self._track)

    def update(self, tracked: Tracked) -> Timed:
        """Look again at the skaters who have just crossed or whose routes changed, and now and then at all."""
        self._watch(tracked)
        skaters = tracked.changed | {
            skater for skater in tracked.routes if self._ledger(skater).due_s <= tracked.time_s
        }
        due_s: list[float] = []
        if tracked.settled_s - self._settled_s >= SETTLE_EVERY_S:
            count = bisect_right(self._frames_s, tracked.settled_s)
            due_s, self._frames_s = self._frames_s[:count], self._frames_s[count:]
            self._settled_s = tracked.settled_s
            skaters |= tracked.routes.keys()
        timed = Timed()
        earlier = [entry for skater in sorted(skaters) for entry in self._ledger(skater).open_laps]
        drafts = [draft for skater in sorted(skaters) for draft in self._review(skater, tracked, due_s, timed)]
        self._publish(drafts, earlier, timed)
        timed.settled.sort(key=lambda position: (position.time_s, position.skater))
        return timed

    def _ledger(self, skater: int) -> _Ledger:
        return self._ledgers.get(skater) or self._ledgers.setdefault(skater, _Ledger())

    def _watch(self, tracked: Tracked) -> None:
        if self._finish is None or not tracked.live:
            return
        beyond = self._finish.beyond(np.array([one.state[:2] for one in tracked.live.values()])) >= 0
        for skater, is_beyond in zip(tracked.live, beyond.tolist(), strict=True):
            ledger = self._ledger(skater)
            if is_beyond != ledger.beyond:
                ledger.beyond, ledger.due_s = is_beyond, min(ledger.due_s, tracked.time_s + RIPE_S)

    def _review(self, skater: int, tracked: Tracked, due_s: list[float], timed: Timed) -> list[tuple[Lap, int, bool]]:
        """Smooth the unsettled path and settle what is due. Gives the open laps, their bodies, and if they are final."""
        ledger = self._ledger(skater)
        ledger.due_s, ledger.open_laps = math.inf, []
        done_s = ledger.settled["time_s"][-1] if len(ledger.settled) else -math.inf
        sightings, strands = tracked.sightings(skater, since_s=done_s - LEAD_IN_S)
        first = sum(one.time_s <= done_s for one in sightings)
        if first == len(sightings):
            return []
        smoothed = paths.smooth(sightings, strands, self._floor)
        timed.settled += at_frames(skater, smoothed, sightings, np.array(due_s), self._track)
        fresh = smoothed[first:]
        fresh["after_gap"][0] = fresh["time_s"][0] - done_s > paths.MAX_STEP_S
        due = int(np.searchsorted(fresh["time_s"], self._settled_s, side="right"))
        recent = np.concatenate([ledger.settled[-1:], fresh])
        path = np.concatenate([ledger.settled[:-1], paths.fill_gaps(recent, self._ice.line) if self._ice else recent])
        done_s = fresh["time_s"][due - 1] if due else done_s
        timed.falls += self._falls(skater, path, ledger)
        drafts = []
        if self._finish is not None:
            for lap, crossing, tally in laps.laps_along(
                path, skater, ledger.tally, self._finish, self._track, np.array(self._breaks_s)
            ):
                if crossing.time_s > tracked.time_s - RIPE_S * 0.8 and self._settled_s < math.inf:
                    ledger.due_s = crossing.time_s + RIPE_S
                    break
                final = crossing.time_s <= max(done_s, self._settled_s if due == len(fresh) else -math.inf)
                ledger.tally = tally if final else ledger.tally
                drafts.append((lap, min(sightings, key=lambda one: abs(one.time_s - lap.crossed_s)).body, final))
        ledger.settled = path[(path["time_s"] <= done_s) & (path["time_s"] > done_s - KEEP_S)]
        return drafts

    def _falls(self, skater: int, path: Image, ledger: _Ledger) -> list[Fall]:
        recent = path[path["time_s"] > max(ledger.fell_s + FALL_GAP_S, path["time_s"][-1] - 2 * FALL_RUN_UP_S)]
        for first, _ in laps.spells(recent, recent["fallen"], laps.FALLEN_S) if self._ice else ():
            run_up = recent[: first + 1][recent["time_s"][: first + 1] > recent["time_s"][first] - FALL_RUN_UP_S]
            if laps.speeds_mps(run_up).max() > FALL_FROM_MPS:
                ledger.fell_s = float(recent["time_s"][first])
                return [Fall(skater, ledger.fell_s, *recent["point"][first].tolist())]
        return []

    def _publish(self, drafts: Sequence[tuple[Lap, int, bool]], earlier: list[tuple[Lap, int]], timed: Timed) -> None:
        """Give each lap the id of the published crossing that it is, and report those that are new, changed or gone."""
        pairs = sorted(
            (body != old_body, abs(lap.crossed_s - old.crossed_s), index, old_index)
            for index, (lap, body, _) in enumerate(drafts)
            for old_index, (old, old_body) in enumerate(earlier)
            if abs(lap.crossed_s - old.crossed_s) < SAME_CROSSING_S and (body == old_body or lap.skater == old.skater)
        )
        known: dict[int, int] = {}
        for _, _, index, old_index in pairs:
            if index not in known and old_index not in known.values():
                known[index] = old_index
        for index, (draft, body, final) in enumerate(drafts):
            if index not in known:
                self._laps += 1
                lap = replace(draft, id=self._laps, revision=1)
                timed.laps.append(lap)
            elif _differs(lap := earlier[known[index]][0], draft):
                lap = replace(draft, id=lap.id, revision=lap.revision + 1)
                timed.laps.append(lap)
            if not final:
                self._ledger(lap.skater).open_laps.append((lap, body))
        gone = [old for old_index, (old, _) in enumerate(earlier) if old_index not in known.values()]
        timed.laps += [replace(old, revision=old.revision + 1, withdrawn=True) for old in gone]

    @property
    def _track(self) -> Track | None:
        return self._ice.line.track if self._ice else None


def _differs(old: Lap, new: Lap) -> bool:
    times = ((old.crossed_s, new.crossed_s), (old.lap_time_s or 0, new.lap_time_s or 0))
    facts = [(lap.skater, lap.lap, lap.quality, lap.set, lap.easy, lap.set_time_s is None) for lap in (old, new)]
    return facts[0] != facts[1] or any(abs(before - after) > REVISE_S for before, after in times)
