"""The line that skaters really take: wide on the straights, close to the blocks at the apex."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from appliance.arrays import Floats
from appliance.rink.track import MAX_SHIFT_M, Track

USUAL_SWING_M = 3.0  # outside the blocks at mid-straight, before any path has been seen
USUAL_APEX_GAP_M = 1.2
TURN_IN_M = 1.3  # skaters ease into a curve over a few times this distance
PRIOR_POINTS = 8.0  # the usual line counts as this many points of a path


@dataclass(frozen=True)
class Flow:
    """How a skater going anticlockwise would move at each of n points."""

    outward: Floats  # (n, 2) unit vectors
    forward: Floats  # (n, 2) unit vectors
    curvature_per_m: Floats
    on_track: Floats  # fades from 1 on the track to 0 in the centre


@dataclass(frozen=True)
class RacingLine:
    """Two straights and two half circles round a track. Those who skate wider or tighter run parallel to it."""

    track: Track
    swing_m: float = USUAL_SWING_M
    apex_gap_m: float = USUAL_APEX_GAP_M

    @property
    def radius_m(self) -> float:
        """Radius of the half circles."""
        return self.track.radius_m + self.swing_m

    @property
    def half_straight_m(self) -> float:
        """Half the length of a straight."""
        return self.track.straight_m / 2 + self.apex_gap_m - self.swing_m

    @property
    def lap_m(self) -> float:
        """Length of the line."""
        return 4 * self.half_straight_m + 2 * math.pi * self.radius_m

    def flow(self, points_m: Floats) -> Flow:
        """The direction and bend of the track at (n, 2) points."""
        spine_m, radial_m, distance_m = self._polar(points_m)
        outward = radial_m / distance_m[:, None]
        into_curve_m = np.abs(spine_m + radial_m[:, 0]) - self.half_straight_m
        return Flow(
            outward=outward,
            forward=outward[:, ::-1] * (-1.0, 1.0),
            curvature_per_m=(1 + np.tanh(into_curve_m / (2 * TURN_IN_M))) / (2 * np.maximum(distance_m, 4.0)),
            on_track=(1 + np.tanh(self.track.smallest.outside_m(points_m) + 1.5)) / 2,
        )

    def progress(self, points_m: Floats) -> tuple[Floats, Floats]:
        """For (n, 2) points: metres anticlockwise from the middle of the near straight, and metres outside the line."""
        spine_m, radial_m, distance_m = self._polar(points_m)
        far = radial_m[:, 1] > 0
        turned_m = np.arctan2(radial_m[:, 0], -radial_m[:, 1]) % (2 * math.pi) * self.radius_m
        left_curve = radial_m[:, 0] < 0
        straight_m = np.where(far, 2 * self.half_straight_m - spine_m, spine_m + left_curve * 4 * self.half_straight_m)
        return (straight_m + turned_m) % self.lap_m, distance_m - self.radius_m

    def points(self, progress_m: Floats, wide_m: Floats) -> Floats:
        """The inverse of `progress`."""
        half_laps, into_m = np.divmod(progress_m + self.half_straight_m, self.lap_m / 2)
        turned_rad = np.maximum(into_m - 2 * self.half_straight_m, 0) / self.radius_m
        x = np.minimum(into_m - self.half_straight_m, self.half_straight_m) + (self.radius_m + wide_m) * np.sin(
            turned_rad
        )
        y = -(self.radius_m + wide_m) * np.cos(turned_rad)
        return np.asarray(np.column_stack([x, y]) * (1 - 2 * (half_laps % 2))[:, None] + (self.track.shift_m, 0.0))

    def refitted(self, points_m: Floats, *, free_shift: bool) -> Self:
        """The line, and the track's shift if free, that best explain (n, 2) points of fast laps."""
        _, radial_m, distance_m = self._polar(points_m)
        along = radial_m[:, 0] / distance_m
        wide_m = distance_m - self.radius_m
        slopes = np.column_stack([1 - np.abs(along), np.abs(along), along * free_shift])
        now = np.array([self.swing_m, self.apex_gap_m, self.track.shift_m])
        usual = np.array([USUAL_SWING_M, USUAL_APEX_GAP_M, self.track.shift_m * (not free_shift)])
        weighted = slopes.T / (1 + wide_m**2)
        prior = np.diag([PRIOR_POINTS, PRIOR_POINTS, PRIOR_POINTS / 8])
        swing_m, gap_m, shift_m = now + np.linalg.solve(
            weighted @ slopes + prior, weighted @ wide_m + prior @ (usual - now)
        )
        if free_shift:
            shift_m = np.clip(shift_m, -MAX_SHIFT_M, MAX_SHIFT_M)
        track = replace(self.track, shift_m=float(shift_m))
        return type(self)(track, float(swing_m), float(gap_m))

    def _polar(self, points_m: Floats) -> tuple[Floats, Floats, Floats]:
        """The nearest x on the segment between the two centres, the (n, 2) offset from there, and its length."""
        radial_m = points_m - (self.track.shift_m, 0.0)
        spine_m = np.minimum(np.maximum(radial_m[:, 0], -self.half_straight_m), self.half_straight_m)
        radial_m[:, 0] -= spine_m
        return spine_m, radial_m, np.hypot(radial_m[:, 0], radial_m[:, 1]) + 1e-9
