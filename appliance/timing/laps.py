"""The rules of a practice: which crossings end a lap, which begin a set, and when a lap is beyond doubt."""

import math
from dataclasses import dataclass, replace

import numpy as np

from appliance.arrays import Flags, Floats, Image
from appliance.rink.track import Track
from appliance.timing.finish import Crossing, FinishLine
from appliance.timing.records import Lap, Quality

LAP_RANGE_S = (5.0, 60.0)  # the record on the smallest track is over 6 s; the smallest children take 40
CENTRE_M, CENTRE_S = 1.2, 0.6  # this far inside the blocks, for this long, is a trip through the centre
STILL_MPS = 0.7
REST_S = 3.0  # standing this long ends a set
FALLEN_S = 0.5
RUN_UP_M = 12.0  # who skates less than this along the track, round a crossing, is only stepping over the line
RUN_UP_S = 5.0
EASY_RATIO = 1.3  # against the skater's best lap
READY_S = 0.4  # a standing start needs this long at a standstill
OPENING_S = 20.0
TOP_SPEED_SPAN_S = 0.5
UNSEEN_PACE_RATIO = 1.2  # with no rink to go by, a lap with a gap must be this near the last one
UNSEEN_FIRST_LAP_S = 15.0  # or, with no last one, too short to hold a rest or a second lap


@dataclass(frozen=True)
class Tally:
    """One skater's practice up to their last crossing."""

    last: Crossing | None = None
    last_lap_s: float | None = None
    laps: int = 0
    sets: int = 0
    easy: bool = False
    best_s: float = math.inf
    standing_start_s: float | None = None


def laps_along(
    path: Image, skater: int, tally: Tally, finish: FinishLine, track: Track | None, breaks_s: Floats
) -> list[tuple[Lap, Crossing, Tally]]:
    """The laps after the tally's last, unnumbered, each with its crossing and the tally that follows it.

    `track` is None when the path is not on the ice. At `breaks_s` the video's clock or the camera's direction was lost.
    """
    found = []
    for crossing in finish.crossings(path):
        last = tally.last
        if last is not None and crossing.time_s - last.time_s < LAP_RANGE_S[0]:
            continue
        stretch = path[
            max(0, np.searchsorted(path["time_s"], last.time_s if last else math.inf) - 1) : crossing.row + 1
        ]
        if last is not None and _is_lap(stretch, last, crossing, track):
            sound = not ((breaks_s > last.time_s) & (breaks_s < crossing.time_s)).any()
            lap, tally = _lap(stretch, skater, tally, last, crossing, sound=sound, on_ice=track is not None)
        elif _skated_up(path, crossing, track):
            start_s = _standing_start_s(path[: crossing.row], track)
            tally = Tally(crossing, None, tally.laps, tally.sets + 1, False, tally.best_s, start_s)
            lap = Lap(0, 0, skater, tally.laps, crossing.time_s, None, None, None, "start", set=tally.sets)
        else:
            continue
        if tally.standing_start_s is not None:
            lap = replace(lap, set_time_s=round(crossing.time_s - tally.standing_start_s, 3))
        found.append((replace(lap, crossed_s=round(crossing.time_s, 3)), crossing, tally))
    return found


def speeds_mps(path: Image) -> Floats:
    """Speed at each row."""
    return np.asarray(np.hypot(*path["velocity"].T))


def spells(path: Image, flags: Flags, least_s: float) -> list[tuple[int, int]]:
    """First and last row of each unbroken spell of flagged rows that lasts at least so long."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(first, stop - 1) for first, stop in changes if path["time_s"][stop - 1] - path["time_s"][first] >= least_s]


def _is_lap(stretch: Image, last: Crossing, crossing: Crossing, track: Track | None) -> bool:
    if last.direction != crossing.direction or crossing.time_s - last.time_s > LAP_RANGE_S[1]:
        return False
    if spells(stretch, speeds_mps(stretch) < STILL_MPS * stretch["size"], REST_S):
        return False
    if track is None:
        return True
    return not (
        stretch["after_gap"][1:].any()
        or spells(stretch, stretch["fallen"], FALLEN_S)
        or spells(stretch, track.outside_m(stretch["point"]) < -CENTRE_M, CENTRE_S)
        or np.ptp(stretch["point"][:, 0]) < track.straight_m + track.radius_m
    )


def _lap(
    stretch: Image, skater: int, tally: Tally, last: Crossing, crossing: Crossing, *, sound: bool, on_ice: bool
) -> tuple[Lap, Tally]:
    lap_s = crossing.time_s - last.time_s
    sound = sound and last.seen and crossing.seen and stretch["sure"][[0, -1]].all() and not stretch["forked"].any()
    if stretch["after_gap"][1:].any():
        usual = abs(math.log(lap_s / (tally.last_lap_s or math.inf) + 1e-9)) < math.log(UNSEEN_PACE_RATIO)
        sound = sound and (usual or lap_s < UNSEEN_FIRST_LAP_S)
    quality: Quality = "measured" if sound else "estimated"
    easy = lap_s > EASY_RATIO * tally.best_s
    fresh_effort = tally.easy and not easy
    after = Tally(
        last=crossing,
        last_lap_s=lap_s,
        laps=tally.laps + 1,
        sets=tally.sets + fresh_effort,
        easy=easy,
        best_s=min(tally.best_s, lap_s) if sound else tally.best_s,
        standing_start_s=None if easy else tally.standing_start_s,
    )
    mean_mps, top_mps = _speeds(stretch) if on_ice else (None, None)
    return Lap(
        0,
        0,
        skater,
        after.laps,
        crossing.time_s,
        round(lap_s, 3),
        mean_mps,
        top_mps,
        quality,
        set=after.sets,
        easy=easy,
    ), after


def _speeds(stretch: Image) -> tuple[float, float]:
    """Mean speed over the ground, and the best over half a second."""
    times_s = stretch["time_s"]
    skated_m = np.append(0, np.cumsum(np.hypot(*np.diff(stretch["point"], axis=0).T)))
    mean_mps = float(skated_m[-1] / (times_s[-1] - times_s[0]))
    spurts_m = np.interp(times_s + TOP_SPEED_SPAN_S, times_s, skated_m) - skated_m
    return round(mean_mps, 2), round(max(mean_mps, float(spurts_m.max()) / TOP_SPEED_SPAN_S), 2)


def _skated_up(path: Image, crossing: Crossing, track: Track | None) -> bool:
    near = path[np.abs(path["time_s"] - crossing.time_s) < RUN_UP_S]
    if track is None:
        return bool(np.ptp(near["point"][:, 0]) > RUN_UP_M / 4 * np.median(near["size"]))
    on_track = near["point"][track.outside_m(near["point"]) > -CENTRE_M]
    racing = speeds_mps(path[crossing.row : crossing.row + 1])[0] > RUN_UP_M / 2
    return bool(racing or (len(on_track) and np.ptp(on_track[:, 0]) > RUN_UP_M))


def _standing_start_s(before: Image, track: Track | None) -> float | None:
    """When the skater first moved, if they came to this crossing from a standstill on a straight."""
    before = before[before["time_s"] > before["time_s"][-1] - OPENING_S]
    speeds = speeds_mps(before)
    standing = spells(before, speeds < STILL_MPS, READY_S)
    if track is None or not standing:
        return None
    row = standing[-1][1]
    since = before[row:]
    on_straight = abs(since["point"][0, 0] - track.shift_m) < track.straight_m / 2
    if not on_straight or since["after_gap"][1:].any() or (track.outside_m(since["point"]) < -CENTRE_M / 2).any():
        return None
    times_s = before["time_s"]
    gain_mps2 = (np.interp(times_s[row] + 0.6, times_s, speeds) - speeds[row]) / 0.6
    return float(times_s[row] - min(speeds[row] / max(gain_mps2, 0.1), READY_S))
