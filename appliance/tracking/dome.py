"""The floor when nothing is known of the rink: viewing directions, where distance shows only as size."""

import math
from collections.abc import Sequence

import numpy as np

from appliance.arrays import Flags, Floats
from appliance.rink.camera import View
from appliance.tracking import poses
from appliance.tracking.floor import Placement
from appliance.tracking.poses import Posture

DOME_RADIUS_M = 25.0  # a person of size 1 is this far away
DOME_NOISE = 60.0  # m2/s3: in the picture a curve is all unforeseen acceleration
DOME_ELEVATION_RAD = math.radians(14)
SMALLEST_SHARE = 0.016  # of the picture's height, for a metre at the far end of a whole rink
SIDE_ON_MPS = 10.0  # a skater who crosses the picture this fast is seen from the side


class Dome:
    """Viewing directions, as metres rightwards and downwards on a sphere round the camera."""

    size_range = (0.1, 12.0)
    size_settles_s = 0.25
    look_every_s = 0.03

    def place(self, view: View, states: Floats, postures: Sequence[Posture], sizes: Floats) -> list[Placement]:
        """People seen from the side while they cross the picture, and from ahead while they do not."""
        points = states[:, None, :2] + np.array([(0.0, 0.0), (0.1, 0.0), (0.0, 0.1)])
        pan, dip = points.reshape(-1, 2).T / DOME_RADIUS_M
        rays = np.column_stack([np.cos(pan) * np.cos(dip), -np.sin(pan) * np.cos(dip), -np.sin(dip)])
        placements = []
        for px, state, posture, size in zip(
            view.pixels_from_rays(rays).reshape(-1, 3, 2), states, postures, sizes, strict=True
        ):
            angles = (0.0, -math.asin(min(1.0, max(-1.0, state[2] / size / SIDE_ON_MPS))), DOME_ELEVATION_RAD)
            pose = poses.pose(posture, *angles)
            step = (px[1:] - px[0]).T * 10
            scale = np.eye(2) * step[1, 1] * size
            centre_px = px[0] - scale[1] * (pose.edges_m[3] - pose.below_skates_m)
            placements.append(Placement(pose, centre_px, scale, step, -float(state[1]), angles))
        return placements

    def steer(self, states: Floats, sizes: Floats, steps_s: Floats) -> tuple[Floats, Floats]:
        """Carry straight on. The ice is seen at a slant, so little of the motion is up or down."""
        return np.tile(np.eye(2), (len(states), 1, 1)), np.diag([1.0, 0.25]) * (DOME_NOISE * sizes**2)[:, None, None]

    def from_rays(self, rays: Floats) -> Floats:
        """Pan and dip, in metres."""
        dip = np.arctan2(-rays[:, 2], np.hypot(rays[:, 0], rays[:, 1]))
        return np.column_stack([np.arctan2(-rays[:, 1], rays[:, 0]), dip]) * DOME_RADIUS_M

    def holds(self, points: Floats) -> Flags:
        """Nothing says where the ice ends."""
        return np.asarray(np.isfinite(points).all(axis=1))

    def px_per_m(self, view: View, points: Floats, apparent: Floats) -> Floats:
        """Nothing but the look of a thing gives the scale."""
        return np.maximum(apparent, view.size[1] * SMALLEST_SHARE)

    def likely_sizes(self, apparent: float, neighbours: Sequence[float]) -> list[float]:
        """As large as the neighbours; or, with none, one body or two."""
        sizes = [float(np.median(neighbours))] if neighbours else [apparent, apparent / math.sqrt(2)]
        return [min(max(size, self.size_range[0]), self.size_range[1]) for size in sizes]

    def unknown_velocity(self, point: Floats, size: float) -> tuple[Floats, Floats]:
        """Any racing speed across the picture."""
        return np.zeros(2), np.diag([9.0, 3.0]) ** 2 * size**2
