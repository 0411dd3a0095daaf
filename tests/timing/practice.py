"""Made-up people with exact truth, and a stand-in for tracking that feeds their noisy sightings to a real timer."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from appliance.rink.line import RacingLine
from appliance.rink.track import Track
from appliance.timing.finish import FinishLine
from appliance.timing.timer import Timer
from appliance.tracking.bodies import Sighting
from appliance.tracking.floor import Ice
from appliance.tracking.poses import Posture
from appliance.tracking.strands import Strand, Tracked

LINE = RacingLine(Track())
LAP_M = LINE.lap_m
STEP_S = 0.005
SOLVE_EVERY_S, WINDOW_S, KEEP_S = 0.49, 3.5, 7.0


@dataclass
class Person:
    """A true path. `owner(sighting's time, now)` is who tracking takes them for, if anybody, and whether it is sure."""

    times_s: np.ndarray
    points_m: np.ndarray
    shown: Callable = lambda time_s, point: True
    fallen: Callable = lambda time_s: False
    owner: Callable | None = None

    def state(self, time_s):
        row = min(max(int((time_s - self.times_s[0]) / STEP_S), 0), len(self.times_s) - 2)
        velocity = (self.points_m[row + 1] - self.points_m[row]) / STEP_S
        return np.append(self.points_m[row] + velocity * (time_s - self.times_s[row]), velocity)

    def crossings_s(self, side=-1):
        x, y = self.points_m.T
        rows = np.flatnonzero(((x[:-1] < 0) != (x[1:] < 0)) & (side * y[1:] > 5))
        return self.times_s[rows] + STEP_S * x[rows] / (x[rows] - x[rows + 1])


def skater(seconds, mps=12.0, *, from_m=-20.0, wide_m=0.0, line=LINE, since_s=0.0, **more):
    """Skates along the line. Speed and lane are a number, a list of (time, value) corners, or a function of time."""
    times_s = np.arange(since_s, seconds + 1, STEP_S)
    progress_m = from_m + np.cumsum(_curve(mps, times_s)) * STEP_S
    return Person(times_s, line.points(progress_m, _curve(wide_m, times_s)), **more)


def walker(seconds, corners, **more):
    """Goes straight between (time, x, y) corners."""
    times_s, (corners_s, x, y) = np.arange(0, seconds + 1, STEP_S), np.transpose(corners)
    return Person(times_s, np.column_stack([np.interp(times_s, corners_s, axis) for axis in (x, y)]), **more)


def _curve(values, times_s):
    if callable(values):
        return values(times_s)
    return np.interp(times_s, *np.transpose(values)) if isinstance(values, list) else np.full(len(times_s), values)


@dataclass
class Record:
    """All that a timer said."""

    timer: Timer
    frames_s: list = field(default_factory=list)
    told: list = field(default_factory=list)  # when, and the lap
    falls: list = field(default_factory=list)
    positions: list = field(default_factory=list)

    def add(self, tracked):
        timed = self.timer.update(tracked)
        self.told += [(tracked.time_s, lap) for lap in timed.laps]
        self.falls += timed.falls
        self.positions += timed.settled

    def laps(self, skater=None):
        latest = {lap.id: lap for _, lap in self.told}.values()
        standing = [lap for lap in latest if not lap.withdrawn and skater in (None, lap.skater)]
        return sorted(standing, key=lambda lap: lap.crossed_s)

    def qualities(self, skater=None):
        """A letter a row: start, measured or estimated."""
        return "".join(lap.quality[0] for lap in self.laps(skater))


def practise(
    people,
    seconds,
    *,
    fps=30,
    floor=None,
    finish=None,
    line=LINE,
    noise_m=0.06,
    seed=0,
    breaks_s=(),
    watch=None,
    **timing,
):
    """Every second frame is tracked. Unless they have an `owner`, people are skaters 1, 2, 3..."""
    record = Record(Timer(floor or Ice(None, line), finish or FinishLine.level_with_centre(line.track), **timing))
    tracking = _Tracking(people, noise_m, np.random.default_rng(seed))
    for frame in range(math.floor(seconds * fps) + 1):
        time_s = frame / fps
        record.frames_s.append(time_s)
        record.timer.note_frame(time_s, sound=not any(0 <= time_s - one < 1 / fps for one in breaks_s))
        if frame % 2 == 0:
            tracked = tracking.update(time_s)
            record.add(tracked)
            if watch:
                watch(record.timer, tracked)
    record.add(Tracked(tracked.time_s, {}, tracked.routes, set(), math.inf))
    _check_revisions(record.told)
    return record


def _check_revisions(told):
    """Whatever the practice, an id's revisions count up from 1, and none follows its withdrawal."""
    latest = {}
    for _, lap in told:
        before = latest.get(lap.id)
        assert lap.revision == (before.revision + 1 if before else 1)
        assert not (before.withdrawn if before else lap.withdrawn)
        latest[lap.id] = lap


class _Tracking:
    def __init__(self, people, noise_m, random):
        self.people, self.noise_m, self.random = people, noise_m, random
        self.strands, self.open = [], {}
        self.solved_s = self.settled_s = -math.inf

    def update(self, time_s):
        due = time_s - self.solved_s >= SOLVE_EVERY_S
        before, self.open = self.open, {}
        for body, person in enumerate(self.people, 1):
            if person.times_s[0] <= time_s <= person.times_s[-1] and person.shown(time_s, person.state(time_s)[:2]):
                if due or body not in before:
                    before[body] = Strand([], None)
                    self.strands.append(before[body])
                self.open[body] = before[body]
                self.open[body].sightings.append(self._sighting(body, person, time_s))
        changed, routes = set(), {}
        for strand in self.strands:
            if strand.start_s == time_s or (due and strand.start_s > self.settled_s):
                owner, was = self.people[strand.body - 1].owner, (strand.skater, strand.sure)
                strand.skater, strand.sure = owner(strand.start_s, time_s) if owner else (strand.body, True)
                if strand.start_s < time_s and was != (strand.skater, strand.sure):
                    changed |= {was[0], strand.skater} - {None}
            if strand.skater is not None:
                routes.setdefault(strand.skater, []).append(strand)
        if due:
            self.solved_s, self.settled_s = time_s, time_s - WINDOW_S
            self.strands = [strand for strand in self.strands if strand.end_s > time_s - KEEP_S]
        live = {strand.skater: strand.sightings[-1] for strand in self.open.values() if strand.skater is not None}
        return Tracked(time_s, live, routes, changed, self.settled_s)

    def _sighting(self, body, person, time_s):
        state, noise = person.state(time_s), self.random.normal(0, self.noise_m, 6)
        return Sighting(
            time_s=time_s,
            body=body,
            point=state[:2] + noise[:2],
            weight=np.eye(2) / max(self.noise_m, 0.1) ** 2,
            state=state + noise[2:] * (1, 1, 3, 3),
            box=(10 * state[0], 10 * state[1], 20.0, 30.0),
            seen=1.0,
            clear=True,
            rivals=(),
            posture=Posture.FALLEN if person.fallen(time_s) else Posture.RACING,
            size=1.0,
        )
