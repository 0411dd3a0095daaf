"""The simulated camera and its operator. It shares no code with the camera model that the pipeline fits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from appliance.arrays import Flags, Floats
from appliance.rink.track import Track
from appliance.simulator.scenarios import STEP_S, wander

Mount = Literal["corner", "side", "pan", "handheld"]

ZOOM_RANGE = 2.2  # an operator's longest focal length over their shortest
NEAREST_M = 0.5  # whatever is closer to the lens, or behind it, is out of the picture
WIDEST_TANGENT = 1.8  # further off the axis than this, the lens formula would fold back into the picture


@dataclass(frozen=True)
class View:
    """The camera at one moment, which is when the middle row of the picture is exposed."""

    eye_m: Floats
    size: tuple[int, int]
    camera_from_rink: Floats  # rows: right, down, forward
    spin_rps: Floats  # about the camera's own axes
    focal_px: float
    distortion: float  # of the division model; negative is barrel
    readout_s: float  # from the top row to the bottom one

    def project(self, points_m: Floats) -> tuple[Floats, Floats]:
        """Pixels (..., 2) and depths (...) of (..., 3) points in the rink frame."""
        local = (points_m - self.eye_m) @ self.camera_from_rink.T
        if self.spin_rps.any():
            local = local - self.delay_s(self._through_lens(local))[..., None] * np.cross(self.spin_rps, local)
        return self._through_lens(local), local[..., 2]

    def rays(self, pixels: Floats) -> Floats:
        """(..., 3) directions in the rink frame, not of unit length."""
        bent = (pixels - np.array(self.size) / 2) / self.focal_px
        local = np.concatenate([bent, 1 + self.distortion * (bent**2).sum(axis=-1, keepdims=True)], axis=-1)
        local = local + self.delay_s(pixels)[..., None] * np.cross(self.spin_rps, local)
        return np.asarray(local @ self.camera_from_rink)

    def delay_s(self, pixels: Floats) -> Floats:
        """How long after the middle row these pixels are exposed."""
        return np.clip(pixels[..., 1] / self.size[1] - 0.5, -1, 1) * self.readout_s

    def shows(self, points_m: Floats, margin: float = 0.0) -> Flags:
        """Which points are in the picture, by at least `margin` of its size."""
        pixels, depth_m = self.project(points_m)
        return np.asarray((depth_m > NEAREST_M) & (abs(pixels / self.size - 0.5) < 0.5 - margin).all(axis=-1))

    def _through_lens(self, local: Floats) -> Floats:
        flat = local[..., :2] / np.maximum(local[..., 2:], NEAREST_M)
        off_axis = np.minimum((flat**2).sum(axis=-1, keepdims=True), WIDEST_TANGENT**2)
        bent = 2 * flat / (1 + np.sqrt(1 - 4 * self.distortion * off_axis))
        return np.asarray(bent * self.focal_px + np.array(self.size) / 2)


class Camera:
    """A camera in the seats, on either side of the rink."""

    def __init__(
        self,
        rng: np.random.Generator,
        mount: Mount,
        size: tuple[int, int],
        rink_m: tuple[float, float],
        track: Track,
        times_s: Floats,
        followed_m: Floats,
    ) -> None:
        """An operator follows the (times, n, 2) places `followed_m`. `rink_m` is the length and width of the ice."""
        self.moving = mount in ("pan", "handheld")
        self.eye_m = _seat(rng, mount, rink_m)
        self._size = size
        self._distortion, self._readout_s = rng.uniform(-0.1, 0.01), rng.uniform(0.004, 0.022)
        if self.moving:
            aims = _follow(rng, self.eye_m, followed_m)
        else:
            aims = np.tile(_frame_once(rng, mount, self.eye_m, track, size[1] / size[0]), (len(times_s), 1))
        aims[:, 2] += rng.normal(0, 0.012)
        if mount == "handheld":
            shape = (len(times_s), 3)
            aims[:, :3] += 0.002 * wander(rng, shape, 0.12) + np.array([0.006, 0.006, 0.015]) * wander(rng, shape, 0.8)
        self._aims = CubicSpline(times_s, aims)

    def view(self, time_s: float) -> View:
        """Where it points at that time."""
        pan, tilt, roll, focal = self._aims(time_s)
        pan_rps, tilt_rps, roll_rps, _ = self._aims(time_s, 1) * self.moving
        forward = np.array([np.cos(pan) * np.cos(tilt), np.sin(pan) * np.cos(tilt), np.sin(tilt)])
        level = np.array([np.sin(pan), -np.cos(pan), 0])
        below = np.array([np.cos(pan) * np.sin(tilt), np.sin(pan) * np.sin(tilt), -np.cos(tilt)])
        axes = np.array(
            [level * np.cos(roll) + below * np.sin(roll), below * np.cos(roll) - level * np.sin(roll), forward]
        )
        spin_rps = axes @ (np.array([0, 0, pan_rps]) + tilt_rps * level + roll_rps * forward)
        return View(self.eye_m, self._size, axes, spin_rps, focal * self._size[0], self._distortion, self._readout_s)


def _seat(rng: np.random.Generator, mount: Mount, rink_m: tuple[float, float]) -> Floats:
    end_m, side_m = rink_m[0] / 2, rink_m[1] / 2
    low, high = {
        "corner": ((end_m - 3, side_m + 1, 5), (end_m + 4, side_m + 5, 10)),
        "side": ((0, side_m + 2, 2.8), (4, side_m + 5, 4.5)),
        "pan": ((0, side_m + 5, 5), (10, side_m + 11, 11)),
        "handheld": ((0, side_m + 4, 3.5), (16, side_m + 9, 8)),
    }[mount]
    return np.asarray(rng.uniform(low, high) * [*rng.choice([-1, 1], 2), 1])


def _bearings(eye_m: Floats, places_m: Floats, height_m: float) -> tuple[Floats, Floats, Floats]:
    """Pan, tilt and distance to (..., 2) places. The pan does not wrap anywhere on the ice."""
    offset = (places_m - eye_m[:2]) @ np.array([1, 1j])
    inward = -complex(*eye_m[:2])
    return np.angle(offset / inward) + np.angle(inward), np.arctan2(height_m - eye_m[2], abs(offset)), abs(offset)


def _frame_once(rng: np.random.Generator, mount: Mount, eye_m: Floats, track: Track, aspect: float) -> Floats:
    """Pan, tilt, roll, and focal length in picture widths: the whole track from a corner, its middle from the side."""
    if mount == "side":
        pan, tilt, _ = _bearings(eye_m, np.array([rng.uniform(-2, 2), 0]), 0)
        return np.array([pan, tilt - 0.04, 0, rng.uniform(0.7, 1.0)])
    lane_m = Track(track.radius_m + 4.5, track.straight_m - 3, track.shift_m).blocks_m()
    pans, tilts, _ = _bearings(eye_m, lane_m, 0)
    focal = min(0.5 / np.tan(np.ptp(pans) / 2), aspect / 2 / np.tan(np.ptp(tilts) / 2 + 0.08))
    return np.array([(pans.min() + pans.max()) / 2, (tilts.min() + tilts.max()) / 2, 0, focal * rng.uniform(0.85, 1)])


def _follow(rng: np.random.Generator, eye_m: Floats, followed_m: Floats) -> Floats:
    """The same four at every step, for an operator who keeps the skaters in the picture and about one size."""
    pans, tilts, distances_m = _bearings(eye_m, followed_m, 0.5)
    pan, tilt = (pans.min(axis=1) + pans.max(axis=1)) / 2, np.median(tilts, axis=1)
    field = np.maximum(rng.uniform(14, 27) / np.median(distances_m, axis=1), 1.5 * np.ptp(pans, axis=1))
    focal = gaussian_filter1d(1 / np.minimum(field, 1.3), 0.8 / STEP_S)
    aims = np.column_stack([pan, tilt, np.zeros_like(pan), np.minimum(focal, ZOOM_RANGE * focal.min())])
    aims[:, :2] += np.array([0.04, 0.02]) * wander(rng, (len(pan), 2), 1.0) / aims[:, 3:]
    return np.asarray(gaussian_filter1d(aims, 0.3 / STEP_S, axis=0, mode="nearest"))
