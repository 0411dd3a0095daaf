"""One skater's settled path and tally, and the laps and falls that follow from them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from appliance.arrays import Image
from appliance.rink.line import RacingLine
from appliance.timing import conduct, paths
from appliance.timing.finish import Crossing, FinishLine
from appliance.timing.laps import LAP_RANGE_S, Rules, Tally
from appliance.timing.records import Fall, Lap
from appliance.tracking.follower import MAX_STEP_S

KEEP_S = LAP_RANGE_S[1] + 5
LOOK_BACK_S = 8.0  # enough for the run-up to a fall or a crossing
FALL_GAP_S = 8.0  # a slide is over by then, and getting up to speed again takes as long
RIPE_S = 0.15  # a crossing is timed once this much of the path beyond it is known
SECOND_LOOK_S = 0.45  # by then, all the frames that can vouch for it are in


@dataclass
class Ledger:
    """Rows that are settled never change again, and neither do the crossings among them."""

    skater: int
    tally: Tally  # up to the last settled crossing
    path: Image = field(default_factory=lambda: np.zeros(0, paths.ROW))
    settled: int = 0  # how many rows of the path are
    due_s: float = math.inf  # when to look again, whatever else happens
    fell_s: float = -math.inf

    @property
    def settled_s(self) -> float:
        """Time of the last settled row."""
        return float(self.path["time_s"][self.settled - 1]) if self.settled else -math.inf

    def extend(self, smoothed: Image, line: RacingLine | None) -> None:
        """Replace the unsettled rows by those of a freshly smoothed path, and drop those that no rule will ask for."""
        settled_s = self.settled_s
        needed_s = max(settled_s - KEEP_S, self.tally.last.time_s - LOOK_BACK_S if self.tally.last else -math.inf)
        kept = self.path[np.searchsorted(self.path["time_s"], needed_s) : self.settled]
        fresh = smoothed[np.searchsorted(smoothed["time_s"], settled_s, side="right") :]
        self.path, self.settled = paths.joined(kept, fresh), len(kept)
        if len(kept) and len(fresh):
            self.path["after_gap"][len(kept)] = fresh["time_s"][0] - settled_s > MAX_STEP_S
        if line is not None:
            self.path = paths.fill_gaps(self.path, line, since=len(kept))

    def laps(self, finish: FinishLine, rules: Rules, now_s: float, settle: int) -> list[tuple[Lap, bool]]:
        """The laps among the unsettled rows, and whether each is final, as it is when among the first `settle` rows."""
        found, tally = [], self.tally
        self._expect(finish, now_s)
        for crossing in self._crossings(finish):
            age_s = now_s - crossing.time_s
            if age_s < RIPE_S:
                self.due_s = crossing.time_s + RIPE_S
                break
            if age_s < SECOND_LOOK_S and not crossing.seen:
                self.due_s = crossing.time_s + SECOND_LOOK_S
            if judged := rules.judge(self.path, self.skater, tally, crossing):
                lap, tally = judged
                final, row = crossing.row < settle, self.path[crossing.row]
                if final:
                    self.tally = tally
                guessed = row["filled"] and not row["sure"]  # a mere guess at who came back invents no crossing
                if final or not (guessed or rules.waits(lap)):
                    found.append((lap, final))
        return found

    def settled_by(self, time_s: float) -> int:
        """How many rows are settled once routes are, up to a time. A filled-in gap waits for the sighting after it."""
        count = int(np.searchsorted(self.path["time_s"], time_s, side="right"))
        while count > self.settled and self.path["filled"][count - 1]:
            count -= 1
        return max(count, self.settled)

    def falls(self) -> list[Fall]:
        """A new fall, if there is one. Only settled rows count, since a fall cannot be revised."""
        since_s = max(self.fell_s + FALL_GAP_S, self.settled_s - LOOK_BACK_S)
        recent = self.path[np.searchsorted(self.path["time_s"], since_s) : self.settled]
        if (row := conduct.fall_row(recent)) is None:
            return []
        self.fell_s = float(recent["time_s"][row])
        return [Fall(self.skater, self.fell_s, *recent["point"][row].tolist())]

    def _expect(self, finish: FinishLine, now_s: float) -> None:
        """Book a look if the path ends just short of the line."""
        end = self.path[-1:]
        past, speed = float(finish.beyond(end["point"])[0]), float(end["velocity"][0] @ finish.normal)
        if past * speed < 0 and abs(past) < SECOND_LOOK_S * abs(speed):
            ripe_s = float(end["time_s"][0]) - past / speed + RIPE_S
            self.due_s = ripe_s if ripe_s > now_s else math.inf

    def _crossings(self, finish: FinishLine) -> list[Crossing]:
        first = int(np.searchsorted(self.path["time_s"], self.settled_s - SECOND_LOOK_S))
        found = (replace(one, row=one.row + first) for one in finish.crossings(self.path[first:]))
        return [one for one in found if one.row >= self.settled]
