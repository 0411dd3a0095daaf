"""Keeps every skater's laps in step with what tracking believes, and revises them when that changes."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from appliance.arrays import Floats
from appliance.rink.track import Track
from appliance.timing import paths
from appliance.timing.finish import FinishLine
from appliance.timing.laps import Rules, Tally
from appliance.timing.ledger import KEEP_S, RIPE_S, Ledger
from appliance.timing.positions import at_frames, now
from appliance.timing.records import Fall, Lap, Position
from appliance.timing.revisions import Draft, Register
from appliance.tracking.floor import Floor
from appliance.tracking.strands import Tracked

SETTLE_EVERY_S = 0.9
LEAD_IN_S = 1.5  # settled sightings that are smoothed again, so that the rest joins on
FILTER_SLACK_S = 0.08  # the smoothed path may cross this much sooner than the live one
MOST_ABSENT = 1000  # tallies kept for skaters who have left the picture; far more than tracking remembers


@dataclass
class Timed:
    """What one frame changed."""

    settled: list[Position] = field(default_factory=list)
    laps: list[Lap] = field(default_factory=list)
    falls: list[Fall] = field(default_factory=list)


class Timer:
    """Routes in, laps and positions out. Without a finish line it gives positions alone."""

    def __init__(self, floor: Floor, finish: FinishLine | None, *, resumed: bool = False) -> None:
        """If `resumed`, the tracker knows its skaters only from before a restart, and time began again at 0."""
        self._floor, self._finish, self._resumed = floor, finish, resumed
        self._ledgers: dict[int, Ledger] = {}
        self._absent: dict[int, Tally] = {}  # longest gone first
        self._beyond: dict[int, bool] = {}  # by skater in view: which side of the line
        self._register = Register()
        self._breaks_s: list[float] = []
        self._frames_s: list[float] = []  # whose positions are yet to be given
        self._settled_s = -math.inf

    def note_frame(self, time_s: float, *, sound: bool) -> None:
        """Every frame gets its positions, whether tracked or not. No lap across one that is not sound is `measured`."""
        self._frames_s.append(time_s)
        if not sound:
            self._breaks_s.append(time_s)

    @property
    def due_s(self) -> float:
        """When the next crossing will be ripe to be told."""
        return min((ledger.due_s for ledger in self._ledgers.values()), default=math.inf)

    def live(self, tracked: Tracked) -> list[Position]:
        """Everyone in view, by the frames so far."""
        return now(tracked.live, self._track)

    def update(self, tracked: Tracked) -> Timed:
        """Look again at the skaters who have just crossed or whose routes changed, and now and then at all."""
        self._watch(tracked)
        skaters = tracked.changed | {skater for skater, one in self._ledgers.items() if one.due_s <= tracked.time_s}
        frames_s: list[float] = []
        if tracked.settled_s - self._settled_s >= SETTLE_EVERY_S:
            self._forget()
            self._settled_s = tracked.settled_s
            count = bisect_right(self._frames_s, tracked.settled_s)
            frames_s, self._frames_s = self._frames_s[:count], self._frames_s[count:]
            skaters |= tracked.routes.keys()
        timed, due_s = Timed(), np.array(frames_s)
        drafts = [draft for skater in sorted(skaters) for draft in self._review(skater, tracked, due_s, timed)]
        timed.laps = self._register.publish(skaters, drafts)
        timed.settled.sort(key=lambda position: (position.time_s, position.skater))
        return timed

    def _watch(self, tracked: Tracked) -> None:
        """Book a look at whoever has just passed the line, or come into view, for when a crossing would be ripe."""
        if self._finish is None:
            return
        states = np.array([one.state for one in tracked.live.values()]).reshape(-1, 4)
        beyond, speeds = self._finish.beyond(states[:, :2]).tolist(), (states[:, 2:] @ self._finish.normal).tolist()
        before, self._beyond = self._beyond, {}
        for skater, past, speed in zip(tracked.live, beyond, speeds, strict=True):
            self._beyond[skater] = past >= 0
            if before.get(skater) != (past >= 0):
                ago_s = past / speed if past * speed > 0 else 0.0
                ledger = self._ledger(skater)
                ledger.due_s = min(ledger.due_s, tracked.time_s - ago_s + RIPE_S - FILTER_SLACK_S)

    def _review(self, skater: int, tracked: Tracked, frames_s: Floats, timed: Timed) -> list[Draft]:
        """Smooth the unsettled path, add the positions and falls that are due, and return the laps that were open."""
        ledger = self._ledger(skater)
        ledger.due_s = math.inf
        sightings, strands = tracked.sightings(skater, since_s=ledger.settled_s - LEAD_IN_S)
        if not sightings or sightings[-1].time_s <= ledger.settled_s:
            return []
        smoothed = paths.smooth(sightings, strands, self._floor)
        timed.settled += at_frames(skater, smoothed, sightings, frames_s, self._track)
        ended = self._settled_s == math.inf
        carried = paths.carried_to(smoothed, frames_s[-1]) if ended and len(frames_s) else smoothed
        ledger.extend(carried, self._floor.line)
        settle, laps = ledger.settled_by(self._settled_s), []
        if self._finish is not None:
            rules = Rules(self._track, self._breaks_s, resumed=self._resumed)
            laps = ledger.laps(self._finish, rules, math.inf if ended else tracked.time_s, settle)
        ledger.settled = settle
        if self._track is not None:
            timed.falls += ledger.falls()
        return [
            Draft(lap, sightings[int(np.abs(smoothed["time_s"] - lap.crossed_s).argmin())].body, final)
            for lap, final in laps
        ]

    def _ledger(self, skater: int) -> Ledger:
        if skater not in self._ledgers:
            self._ledgers[skater] = Ledger(skater, self._absent.pop(skater, Tally()))
        return self._ledgers[skater]

    def _forget(self) -> None:
        """Let go of what is too old to be part of any lap."""
        old_s = self._settled_s - KEEP_S
        del self._breaks_s[: bisect_right(self._breaks_s, old_s)]
        for skater, ledger in list(self._ledgers.items()):
            if ledger.due_s == math.inf and not (len(ledger.path) and ledger.path["time_s"][-1] > old_s):
                del self._ledgers[skater]
                if ledger.tally.sets:
                    self._absent[skater] = ledger.tally
        for skater in list(self._absent)[:-MOST_ABSENT]:
            del self._absent[skater]

    @property
    def _track(self) -> Track | None:
        return line.track if (line := self._floor.line) else None
