"""The camera model: a lens that turns about one point, and where that point is in the rink.

The camera frame has x to the right, y down and z along the lens. The tripod frame has z roughly up and x roughly the
first frame's horizontal direction of view. Pixels have (0, 0) at the picture's top left corner.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from appliance.arrays import Floats

DISTORTION_RANGE = (-0.35, 0.12)  # from an action camera's barrel to a long lens's pincushion
CURVED_REACH = 1.2  # half diagonals; further out the lens is continued straight, so that nothing folds back
MIN_DEPTH = 1e-4  # of a ray's length; rays behind the camera are treated as just in front, far to the side


def rotation_vector(rotation: Floats) -> Floats:
    """The (3,) axis times angle of a (3, 3) rotation. Unlike OpenCV's, it does not round tiny turns to none."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    axis = (zy - yz, xz - zx, yx - xy)
    length = math.hypot(*axis)
    scale = math.atan2(length, xx + yy + zz - 1) / length if length else 0.0
    return np.array([part * scale for part in axis])


@dataclass(frozen=True)
class View:
    """Where the camera looks in one frame, at the moment its middle row is exposed."""

    size: tuple[int, int]
    focal_px: float
    pan_rad: float = 0.0  # to the left
    tilt_rad: float = 0.0  # up
    roll_rad: float = 0.0  # clockwise, seen from behind
    distortion: float = 0.0  # a pixel r half diagonals from the centre belongs at r / (1 + distortion r^2)
    sweep_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the turn about the camera's axes from top row to bottom
    overhang: float = (
        0.0  # how far the lens is in front of the point that it turns about, over its height above the ice
    )
    registered: bool = True  # False when this is only a guess from the earlier motion

    @cached_property
    def tripod_from_camera(self) -> Floats:
        """The (3, 3) rotation."""
        (cos_p, sin_p), (cos_t, sin_t), (cos_r, sin_r) = (
            (math.cos(angle), math.sin(angle)) for angle in (self.pan_rad, self.tilt_rad, self.roll_rad)
        )
        level = [[sin_p, cos_p * sin_t, cos_p * cos_t], [-cos_p, sin_p * sin_t, sin_p * cos_t], [0, -cos_t, sin_t]]
        return np.array([[x * cos_r + y * sin_r, y * cos_r - x * sin_r, z] for x, y, z in level])

    def rays_from_pixels(self, pixels: Floats) -> Floats:
        """(n, 2) pixels to (n, 3) unit rays in the tripod frame."""
        x, y = pixels[:, 0] - self.size[0] / 2, pixels[:, 1] - self.size[1] / 2
        rays = np.empty((3, len(pixels)))
        rays[0], rays[1] = x, y
        radius2 = np.minimum((x * x + y * y) / self._half_diagonal2, CURVED_REACH**2)
        rays[2] = self.focal_px + self.focal_px * self.distortion * radius2
        if any(self.sweep_rad):
            rays += self._sweep @ rays * self._delay(y)
        rays = self._tripod_from_lens @ rays
        rays /= np.sqrt(np.einsum("in,in->n", rays, rays))
        return rays.T

    def pixels_from_rays(self, rays: Floats) -> Floats:
        """(n, 3) rays in the tripod frame, of any length, to (n, 2) pixels, which are always finite."""
        seen = self._lens_from_tripod @ rays.T
        pixels = self._project(seen)
        if any(self.sweep_rad):
            # A ray's row says when it was exposed, which moves it to another row; `stretch` sums that series.
            stretch = 1 / max(1 - self.sweep_rad[0] * self.focal_px / self.size[1], 0.5)
            pixels = self._project(seen - self._sweep @ seen * self._delay(pixels[1] * stretch))
        return pixels.T + self._centre

    def facing(self, tripod_from_camera: Floats, zoom: float = 1.0) -> "View":
        """The same camera with this (3, 3) rotation, and its focal length multiplied by `zoom`."""
        (_, _, ahead_x), (_, _, ahead_y), (right_z, down_z, ahead_z) = tripod_from_camera.tolist()
        return replace(
            self,
            focal_px=self.focal_px * zoom,
            pan_rad=math.atan2(ahead_y, ahead_x),
            tilt_rad=math.atan2(ahead_z, math.hypot(ahead_x, ahead_y)),
            roll_rad=math.atan2(-right_z, -down_z),
        )

    def moved(self, motion: Floats) -> "View":
        """This view after a (4,) motion: a turn about the camera's own axes, and the logarithm of a zoom."""
        return self.facing(self.tripod_from_camera @ cv2.Rodrigues(motion[:3])[0], math.exp(motion[3]))

    def motion_to(self, other: "View") -> Floats:
        """The (4,) motion that takes this view to the other."""
        turn = rotation_vector(self.tripod_from_camera.T @ other.tripod_from_camera)
        return np.append(turn, math.log(other.focal_px / self.focal_px))

    def apart_px(self, other: "View") -> float:
        """About how far the picture moves between the two views."""
        reach_px = np.array([self.focal_px, self.focal_px, self.size[0] / 2, self.size[0] / 2])
        return math.hypot(*(self.motion_to(other) * reach_px))

    def swept(self, sweep_rad: Floats) -> "View":
        """The same view with this (3,) turn during its readout."""
        x, y, z = sweep_rad.tolist()
        return replace(self, sweep_rad=(x, y, z))

    def _project(self, seen: Floats) -> Floats:
        """(3, n) rays in the camera frame to (2, n) pixels from the centre."""
        side2 = seen[0] * seen[0] + seen[1] * seen[1]
        least = MIN_DEPTH * np.sqrt(side2 + seen[2] * seen[2]) + 1e-100
        scale = self.focal_px / np.maximum(seen[2], least)
        reach2 = (CURVED_REACH / (1 + self.distortion * CURVED_REACH**2)) ** 2
        radius2 = np.minimum(side2 * scale * scale / self._half_diagonal2, reach2)
        pixels: Floats = seen[:2] * (scale / (0.5 + np.sqrt(0.25 - self.distortion * radius2)))
        behind = seen[2] < least
        if behind.any():  # a ray straight behind has no side of its own
            pixels[0, behind] += np.copysign(self.focal_px / MIN_DEPTH, pixels[0, behind])
        return pixels

    def _delay(self, below_centre_px: Floats) -> Floats:
        """When rows are exposed, from -0.5 at the top to 0.5 at the bottom."""
        return np.minimum(np.maximum(below_centre_px / self.size[1], -0.5), 0.5)

    @cached_property
    def _tripod_from_lens(self) -> Floats:
        """The rotation, and the parallax of the ice: it is nearer the steeper a ray is, so this too is linear."""
        turn = self.tripod_from_camera
        return np.asarray(turn - self.overhang * turn[:, 2:] * turn[2])

    @cached_property
    def _lens_from_tripod(self) -> Floats:
        inverse = self.tripod_from_camera.T.copy()
        inverse[2, 2] += self.overhang / (1 - self.overhang * inverse[2, 2])
        return inverse

    @cached_property
    def _sweep(self) -> Floats:
        x, y, z = self.sweep_rad
        return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])

    @cached_property
    def _centre(self) -> Floats:
        return np.array([self.size[0] / 2, self.size[1] / 2])

    @cached_property
    def _half_diagonal2(self) -> float:
        return (self.size[0] ** 2 + self.size[1] ** 2) / 4


def scale_px(view: View) -> Floats:
    """Multiplies a (4,) motion's tilt and pan into pixels, which mean the same whatever the lens turns out to be."""
    return np.array([view.focal_px, view.focal_px, 1, 1])


@dataclass(frozen=True, eq=False)
class Mount:
    """Where the tripod's head is in the rink frame, and how the tripod frame is turned."""

    position_m: Floats  # (3,)
    rink_from_tripod: Floats  # (3, 3)

    def rays_from_rink(self, points_m: Floats) -> Floats:
        """(n, 3) points in the rink to (n, 3) rays in the tripod frame, as long as the points are far."""
        return (points_m - self.position_m) @ self.rink_from_tripod

    def ice_from_rays(self, rays: Floats) -> Floats:
        """Where (n, 3) rays in the tripod frame meet the ice, as (n, 2); NaN above the horizon."""
        rays = rays @ self.rink_from_tripod.T
        descent = np.where(rays[:, 2:] < 0, -rays[:, 2:], np.nan)
        places_m: Floats = self.position_m[:2] + rays[:, :2] * (self.position_m[2] / descent)
        return places_m


@dataclass(frozen=True)
class Camera:
    """One frame's whole mapping between the rink and the picture."""

    mount: Mount
    view: View

    def image_from_rink(self, points_m: Floats) -> Floats:
        """(n, 3) points in the rink to (n, 2) pixels."""
        return self.view.pixels_from_rays(self.mount.rays_from_rink(points_m))

    def ice_from_image(self, pixels: Floats) -> Floats:
        """(n, 2) pixels to (n, 2) places on the ice; NaN above the horizon."""
        return self.mount.ice_from_rays(self.view.rays_from_pixels(pixels))
