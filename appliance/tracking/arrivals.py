"""How likely it is that somebody who was seen in one place is the body that turns up in another."""

import math
from dataclasses import dataclass

import numpy as np

from appliance.arrays import Floats
from appliance.tracking.bodies import Sighting
from appliance.tracking.floor import Floor, Ice

GAP_COST = 2.0  # of losing sight of somebody at all
LOST_COST = 9.5  # of coming back at a place or time that nothing foretold
PLACE_M = 0.6
PACE_ERROR = 0.06  # of the way skated unseen
TRAIN_PACE_ERROR = 0.008  # the same, once the others of the train have shown how it went
SPEED_ERROR_MPS = 1.8
SKATING_MPS = 2.0
FASTEST_MPS = 17.0
SWERVE_M, SWERVE_MPS, SWERVE_MPS2 = 3.0, 7.0, 20.0  # nobody strays further from a straight course
SPEED_SLACK_MPS, BRAKING_MPS2 = 5.5, 4.0
COAST_S = 1.5  # how long somebody off the track is taken to carry straight on
TAIL = 4.0  # degrees of freedom: misses have heavy tails


@dataclass(frozen=True)
class Arrival:
    """How a reappearance compares with carrying on as before."""

    gap_s: float
    ahead_m: float
    aside_m: float
    speed_change_mps: float
    unseen_m: float  # how far they were expected to go
    on_track: bool
    reachable: bool

    @property
    def foreseen(self) -> bool:
        """Whether this is about where and when they were expected."""
        return self.cost() < LOST_COST

    def cost(self, train_mps: float | None = None) -> float:
        """In nats. `train_mps` is the pace that others kept while unseen who left with this skater."""
        if not self.reachable:
            return math.inf
        ahead_m, error = self.ahead_m, PACE_ERROR
        if train_mps is not None:
            ahead_m, error = ahead_m + self.unseen_m - train_mps * self.gap_s, TRAIN_PACE_ERROR
        if self.on_track:
            ahead_error_m = PLACE_M + error * abs(self.unseen_m) + 0.1 * min(self.gap_s, 2)
            aside_error_m = PLACE_M + 0.3 * min(self.gap_s, 2)
        else:
            ahead_error_m = aside_error_m = PLACE_M + 0.3 * self.unseen_m + 0.7 * self.gap_s
        misses = (
            ahead_m / ahead_error_m,
            self.aside_m / aside_error_m,
            self.speed_change_mps / (SPEED_ERROR_MPS + 0.5 * self.gap_s),
        )
        surprise = sum((TAIL + 1) / 2 * math.log1p(miss**2 / TAIL) for miss in misses)
        return min(GAP_COST + surprise + math.log(ahead_error_m * aside_error_m / PLACE_M**2), LOST_COST)


@dataclass(frozen=True)
class Waypoint:
    """A sighting, with its place and pace on the racing line if it is skating there."""

    time_s: float
    state: Floats
    size: float
    on_line: tuple[float, float, float, float] | None  # progress, width, speed along it, and its length
    speed_mps: float | None = None  # over a guessed rink only, where places tell less of who is who

    @classmethod
    def among(cls, sightings: list[Sighting], at: Sighting, floor: Floor) -> "Waypoint":
        """The waypoint at one sighting, with the pace taken over its neighbours."""
        state = np.append(at.state[:2], sightings[-1].state[2:])
        rink = floor.on_rink(np.array([one.state for one in (at, *sightings[len(sightings) // 2 :])]))
        if rink is None:
            return cls(at.time_s, state, at.size, None)
        line, place, states = rink[0], rink[1][:1, :2], rink[1][1:]
        flow = line.flow(states[:, :2])
        (progress_m,), (wide_m,) = line.progress(place)
        pace_mps = float((states[:, 2:] * flow.forward).sum(axis=1).mean())
        skating = flow.on_track[-1] > 0.5 and abs(pace_mps) > SKATING_MPS
        on_line = (float(progress_m), float(wide_m), pace_mps, line.lap_m) if skating else None
        speed_mps = None if isinstance(floor, Ice) else float(np.median(np.hypot(*states[:, 2:].T)))
        return cls(at.time_s, state, at.size, on_line, speed_mps)

    def too_slow_after(self, left: "Waypoint") -> bool:
        """Whether nobody could have braked so hard: a racer does not become the team-mate who glides behind."""
        if self.speed_mps is None or left.speed_mps is None:
            return False
        return left.speed_mps - self.speed_mps > SPEED_SLACK_MPS + BRAKING_MPS2 * abs(self.time_s - left.time_s)


def arrival(left: Waypoint, back: Waypoint, floor: Floor) -> Arrival:
    """Compare where a body turned up with where somebody would be by then."""
    gap_s = back.time_s - left.time_s
    scale = 1.0 if isinstance(floor, Ice) else (left.size + back.size) / 2
    (x, y, vx, vy), (x2, y2, vx2, vy2) = (left.state / scale).tolist(), (back.state / scale).tolist()
    reachable = math.hypot(x2 - x, y2 - y) < 4 + FASTEST_MPS * gap_s
    if not isinstance(floor, Ice):
        swerve_m = math.hypot(x2 - x - vx * gap_s, y2 - y - vy * gap_s)
        reachable &= swerve_m < SWERVE_M + SWERVE_MPS2 * gap_s**2 / 2
        reachable &= math.hypot(vx2 - vx, vy2 - vy) < SWERVE_MPS + SWERVE_MPS2 * abs(gap_s)
        reachable &= not back.too_slow_after(left)
    if left.on_line and back.on_line:
        (start_m, wide_m, pace_mps, _), (stop_m, wide2_m, pace2_mps, lap_m) = left.on_line, back.on_line
        unseen_m = (2 * pace_mps + pace2_mps) / 3 * gap_s
        ahead_m = (stop_m - start_m - unseen_m + lap_m / 2) % lap_m - lap_m / 2
        return Arrival(gap_s, ahead_m, wide2_m - wide_m, pace2_mps - pace_mps, unseen_m, True, reachable)
    coast_s = min(gap_s, COAST_S)
    change_mps, unseen_m = math.hypot(vx2 - vx, vy2 - vy), math.hypot(vx, vy) * gap_s
    return Arrival(gap_s, x2 - x - vx * coast_s, y2 - y - vy * coast_s, change_mps, unseen_m, False, reachable)
