"""The track's geometry, in the rink frame: metres from centre ice, x along the rink, finish line at x = 0, y < 0."""

import math
from dataclasses import dataclass

import numpy as np

from appliance.arrays import Floats

BLOCKS_PER_CURVE = 7
MEASURED_OUTSIDE_M = 0.5  # the rules measure a lap this far outside the blocks
MAX_SHIFT_M = 2.5  # the rules allow 2.1, and the rest is for error


@dataclass(frozen=True)
class Track:
    """Two half circles of blocks, `straight_m` apart, shifted along the rink by `shift_m`."""

    radius_m: float = 8.0
    straight_m: float = 28.85
    shift_m: float = 0.0
    inner: "Track | None" = None  # a smaller one for children, laid out inside this one

    @property
    def smallest(self) -> "Track":
        """The track that one must be inside of to be resting."""
        return self.inner or self

    @property
    def lap_m(self) -> float:
        """The official length of a lap."""
        return 2 * self.straight_m + 2 * math.pi * (self.radius_m + MEASURED_OUTSIDE_M)

    def blocks_m(self) -> Floats:
        """The (14, 2) places of the blocks, anticlockwise from the finish line."""
        angles = np.linspace(-math.pi / 2, math.pi / 2, BLOCKS_PER_CURVE)
        curve = np.column_stack([self.straight_m / 2 + self.radius_m * np.cos(angles), self.radius_m * np.sin(angles)])
        return np.asarray(np.vstack([curve, -curve]) + np.array([self.shift_m, 0.0]))

    def outside_m(self, points_m: Floats) -> Floats:
        """How far (..., 2) points lie outside the line of the blocks; negative in the centre."""
        beyond = np.maximum(np.abs(points_m[..., 0] - self.shift_m) - self.straight_m / 2, 0)
        distance: Floats = np.hypot(beyond, points_m[..., 1])
        return distance - self.radius_m


STANDARD_TRACKS = (Track(), Track(7.0, 26.44), Track(6.0, 22.08))  # 111 m, and the clubs' 100 m and 85 m
