"""The rules of a practice: which crossings end a lap, which begin a set, and when a lap is beyond doubt."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from appliance.arrays import Image
from appliance.rink.track import Track
from appliance.timing import conduct
from appliance.timing.finish import Crossing
from appliance.timing.measures import measured
from appliance.timing.records import Lap

LAP_RANGE_S = (5.0, 60.0)  # the record on the smallest track is over 6 s; the smallest children take 40
EASY_RATIO = 1.3  # against the skater's best lap
GETTING_GOING_S = 3.0  # a lap begun this soon after a standing start loses up to this much
SORTING_OUT_S = 3.0  # a tracker that starts on a train in full flight needs this long to count it
RELEARNING_S = 15.0  # and a lap to see everybody from near by
NEAR_BREAK_S = 0.2  # a break this close to a crossing bends the path that times it
SLOWED_SHARE = 0.6  # with no rink to go by, who ends a lap this much slower may be somebody gliding in the centre
UNSEEN_PACE_RATIO = 1.2  # with no rink to go by, a lap with a gap is measured if it is this near the last one,
UNSEEN_SHORT_LAP_S = 15.0  # or too short to hold a rest or a second lap,
UNSEEN_REST_RATIO = 1.75  # and is no lap at all if it is this much longer than the last one


@dataclass(frozen=True)
class Tally:
    """One skater's practice up to their last crossing."""

    last: Crossing | None = None
    last_lap_s: float | None = None  # None after a `start`
    laps: int = 0
    sets: int = 0
    easy: bool = False
    best_s: float = math.inf  # of the measured laps
    standing_start_s: float | None = None  # of this set


class Rules:
    """Judges crossings. `track` is None when paths are not on the ice.

    At `breaks_s`, which the caller keeps up to date and in order, the video's clock or the camera's direction was lost.
    """

    def __init__(self, track: Track | None, breaks_s: Sequence[float], *, resumed: bool) -> None:
        self._track, self._breaks_s, self._resumed = track, breaks_s, resumed

    def waits(self, lap: Lap) -> bool:
        """Whether to tell a row only once it is final. It has no time to show, and a restart could leave it wrong."""
        return self._resumed and lap.quality == "start" and lap.crossed_s < RELEARNING_S

    def judge(self, path: Image, skater: int, tally: Tally, crossing: Crossing) -> tuple[Lap, Tally] | None:
        """The unnumbered row that the crossing after the tally's last earns, if any, and the tally that follows it."""
        last, bounds = tally.last, self._track and self._track.smallest
        if last is not None and crossing.time_s - last.time_s < LAP_RANGE_S[0]:
            return None
        if self._resumed and crossing.time_s < SORTING_OUT_S:
            return None
        if self._track is not None and conduct.down(path, crossing.row):
            return None
        first = max(0, int(np.searchsorted(path["time_s"], last.time_s)) - 1) if last else 0
        stretch = path[first : crossing.row + 1]
        lap = Lap(
            0, 0, skater, 0, round(crossing.time_s, 3), None, None, None, "start", clockwise=crossing.direction < 0
        )
        if last is not None and self._is_lap(stretch, tally, last, crossing):
            lap_s = crossing.time_s - last.time_s
            sound = self._is_sound(stretch, tally, last, crossing)
            lap = replace(lap, lap_time_s=round(lap_s, 3), quality="measured" if sound else "estimated")
            if self._track is not None:
                lap = measured(lap, stretch, last.time_s, self._track)
            tally = _after_lap(tally, crossing, lap_s, sound=sound)
        elif conduct.skated_over(path, crossing.row, bounds):
            start_s = conduct.standing_start_s(path[first:], crossing.row - first, bounds) if bounds else None
            tally = Tally(crossing, None, tally.laps, tally.sets + 1, False, tally.best_s, start_s)
        else:
            return None
        set_s = None if tally.standing_start_s is None else round(crossing.time_s - tally.standing_start_s, 3)
        return replace(lap, lap=tally.laps, set=tally.sets, easy=tally.easy, set_time_s=set_s), tally

    def _is_lap(self, stretch: Image, tally: Tally, last: Crossing, crossing: Crossing) -> bool:
        lap_s = crossing.time_s - last.time_s
        if last.direction != crossing.direction or lap_s > LAP_RANGE_S[1] or conduct.stopped(stretch):
            return False
        unseen = stretch["after_gap"][1:].any()
        if self._track is None:
            return not unseen or lap_s < UNSEEN_REST_RATIO * (tally.last_lap_s or tally.best_s)
        return not unseen and conduct.went_round(stretch, self._track.smallest)

    def _is_sound(self, stretch: Image, tally: Tally, last: Crossing, crossing: Crossing) -> bool:
        lap_s = crossing.time_s - last.time_s
        if stretch["after_gap"][1:].any() and lap_s > UNSEEN_SHORT_LAP_S:
            before_s = tally.last_lap_s or math.inf
            if not before_s / UNSEEN_PACE_RATIO < lap_s < before_s * UNSEEN_PACE_RATIO:
                return False
        first_mps, last_mps = np.hypot(*stretch["velocity"][[0, -1]].T) / stretch["size"][[0, -1]]
        if self._track is None and last_mps < SLOWED_SHARE * first_mps:
            return False
        breaks = [bisect_left(self._breaks_s, s) for s in (last.time_s - NEAR_BREAK_S, crossing.time_s + NEAR_BREAK_S)]
        owned = stretch["sure"][[0, -1]].all() and not stretch["forked"].any()
        return bool(owned and last.seen and crossing.seen and breaks[0] == breaks[1])


def _after_lap(tally: Tally, crossing: Crossing, lap_s: float, *, sound: bool) -> Tally:
    """An effort after easy laps, or after laps that it shows to have been a warm-up, begins a set."""
    standing_s = tally.standing_start_s
    opening = standing_s is not None and crossing.time_s - lap_s - standing_s < GETTING_GOING_S
    easy = lap_s - GETTING_GOING_S * opening > EASY_RATIO * tally.best_s
    warmed_up = standing_s is None and EASY_RATIO * lap_s < min(tally.last_lap_s or 0.0, tally.best_s)
    return Tally(
        last=crossing,
        last_lap_s=lap_s,
        laps=tally.laps + 1,
        sets=tally.sets + (warmed_up or (tally.easy and not easy)),
        easy=easy,
        best_s=min(tally.best_s, lap_s) if sound else tally.best_s,
        standing_start_s=None if easy else standing_s,
    )
