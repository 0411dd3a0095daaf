"""Where the track lies when nobody has marked it: wherever its racing line best explains how fast people move."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from appliance.arrays import Floats
from appliance.rink.line import RacingLine
from appliance.tracking.horizon import Horizon, ground_from_rays

WIDE_ERROR_M = 1.5
HEADING_ERROR_RAD = 0.25
INDEPENDENT = 40  # a path's errors go together, so it tells no more than this many samples would
HEIGHT_SPREAD, PITCH_ERROR_RAD = 0.1, math.radians(1.0)  # of the horizon; spreads are of logarithms
PANNED_STRETCH, STILL_STRETCH = 0.04, 0.3  # how far off the focal length may be
FINISH_ERRORS_M = (0.7, 2.0, 0.7)  # the inner end along and across the rink, and the outer end along it
CLOCKWISE_COST = 2.0
CAMERA_OUTSIDE_M = 6.0  # of the blocks, at least
TRIED_PLACES = 16
MOST_STEPS, USUAL_STEPS = 10, np.array([2, 2, 0.1, 0.1, 0.1, 0.01])
FITTING_SHARE = 0.6  # of the samples must lie within two errors of the line
TELLING_BEND = 0.1  # one less the length of the mean heading: about a quarter turn
WHOLE_BEND = 0.35  # half a lap


@dataclass(frozen=True)
class Oval:
    """A map from viewing directions to the rink, good enough to foresee curves but not to report positions."""

    line: RacingLine
    direction: float  # -1 for clockwise
    numbers: Floats  # the camera's x, y, yaw, log height, log stretch of depth by a lens guessed wrongly, and pitch
    whole: bool = False  # skaters were seen on enough of it to tell where the rink ends

    def rink_from_rays(self, rays: Floats) -> Floats:
        """(n, 3) unit rays to (n, 2) metres."""
        x, y, yaw, height, stretch, pitch = self.numbers.tolist()
        cos, sin, depth = math.cos(yaw), math.sin(yaw), math.exp(stretch)
        turn = np.array([[cos * depth, sin * depth], [-sin, cos]]) * math.exp(height)
        return np.asarray(ground_from_rays(rays, pitch) @ turn + (x, y))

    def misses(self, strides: Floats) -> Floats:
        """For (n, 2, 3) rays a moment apart: (n, 2) distances from the line and angles to it, in usual errors."""
        points_m = self.rink_from_rays(strides.reshape(-1, 3))
        middles_m, moves_m = (points_m[::2] + points_m[1::2]) / 2, points_m[1::2] - points_m[::2]
        flow = self.line.flow(middles_m)
        wide_m = self.line.progress(middles_m)[1]
        angles_rad = np.arctan2(
            (moves_m * flow.outward).sum(axis=1), (moves_m * flow.forward).sum(axis=1) * self.direction
        )
        return np.column_stack([wide_m / WIDE_ERROR_M, angles_rad / HEADING_ERROR_RAD])


def fit_oval(
    strides: Floats, finish_rays: Floats | None, horizon: Horizon, line: RacingLine, last: Oval | None
) -> Oval | None:
    """The best oval for (n, 2, 3) rays to fast people a moment apart; None if they do not show one."""

    def residuals(numbers: Floats, direction: float) -> Floats:
        return _residuals(Oval(line, direction, numbers), strides, finish_rays, horizon)

    def cost(oval: Oval) -> float:
        return float(np.sum(residuals(oval.numbers, oval.direction) ** 2)) + CLOCKWISE_COST * (oval.direction < 0)

    def refined(oval: Oval) -> Oval:
        fit = least_squares(
            residuals, oval.numbers, x_scale=USUAL_STEPS, ftol=0.01, max_nfev=MOST_STEPS, args=(oval.direction,)
        )
        if fit.x[1] > 0:  # turned half round it is the same oval, and progress along it must not jump between fits
            fit.x[:3] = -fit.x[0], -fit.x[1], fit.x[2] + math.pi
        return Oval(line, oval.direction, fit.x)

    guesses = _guesses(strides[-1], horizon, line)
    if finish_rays is not None:
        across = _laid(finish_rays, horizon, np.array([0.0, -line.track.radius_m]), -math.pi / 2)
        guesses += [Oval(line, direction, across) for direction in (1.0, -1.0)]
    best = min((refined(start) for start in (min(guesses, key=cost), last) if start), key=cost)
    fitting = (np.abs(best.misses(strides)) < 2).all(axis=1)
    if fitting.mean() < FITTING_SHARE:
        return None
    headings = line.flow(best.rink_from_rays(strides[fitting, 0])).forward
    bend = 1 - math.hypot(*headings.mean(axis=0))
    return replace(best, whole=bend > WHOLE_BEND) if finish_rays is not None or bend > TELLING_BEND else None


def _guesses(stride: Floats, horizon: Horizon, line: RacingLine) -> list[Oval]:
    """Ovals that have one stride at places all along half a lap, either way round."""
    places_m = line.points(np.arange(TRIED_PLACES) * line.lap_m / 2 / TRIED_PLACES, np.zeros(TRIED_PLACES))
    return [
        Oval(line, direction, _laid(stride, horizon, place_m, math.atan2(y * direction, x * direction)))
        for place_m, (x, y) in zip(places_m, line.flow(places_m).forward.tolist(), strict=True)
        for direction in (1.0, -1.0)
    ]


def _laid(rays: Floats, horizon: Horizon, place_m: Floats, heading_rad: float) -> Floats:
    """An oval's numbers, such that the first of (2, 3) rays meets a place, and the second lies in a heading from it."""
    (x, y), (next_x, next_y) = (ground_from_rays(rays, horizon.pitch_rad) * horizon.height_m).tolist()
    yaw = heading_rad - math.atan2(next_y - y, next_x - x)
    camera_m = place_m - (x * math.cos(yaw) - y * math.sin(yaw), x * math.sin(yaw) + y * math.cos(yaw))
    return np.array([*camera_m, yaw, math.log(horizon.height_m), 0.0, horizon.pitch_rad])


def _residuals(oval: Oval, strides: Floats, finish_rays: Floats | None, horizon: Horizon) -> Floats:
    height, stretch, pitch_rad = oval.numbers[3:].tolist()
    tipped_rad = pitch_rad - horizon.pitch_rad
    behind_m = float(oval.line.track.outside_m(oval.numbers[:2])) - CAMERA_OUTSIDE_M
    parts = [
        _softened(oval.misses(strides).ravel()) * math.sqrt(min(1.0, INDEPENDENT / len(strides))),
        _softened(np.array([(height - math.log(horizon.height_m)) / HEIGHT_SPREAD, tipped_rad / PITCH_ERROR_RAD])),
        np.array([stretch / (PANNED_STRETCH if horizon.panned else STILL_STRETCH), min(0.0, behind_m)]),
    ]
    if finish_rays is not None:
        (inner_x, inner_y), (outer_x, _) = oval.rink_from_rays(finish_rays).tolist()
        off_m = np.array([inner_x, abs(inner_y) - oval.line.track.radius_m, outer_x])
        parts.append(_softened(off_m / FINISH_ERRORS_M))
    return np.concatenate(parts)


def _softened(misses: Floats) -> Floats:
    """Residuals whose squares have heavy tails."""
    return np.asarray(np.copysign(np.sqrt(2 * np.log1p(misses**2 / 2)), misses))
