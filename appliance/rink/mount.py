"""From calibration points to the camera's place in the rink, or to the reason why they give none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from appliance.arrays import Flags, Floats
from appliance.errors import UserError
from appliance.rink.calibration import MIN_POINTS, MIRRORED, Calibration
from appliance.rink.camera import DISTORTION_RANGE, Mount, View
from appliance.rink.lens import usual_view
from appliance.rink.sketch import unit_px
from appliance.rink.track import MAX_SHIFT_M, Track

TAP_UNITS = 0.5  # how well a person marks a point: 1.5 pixels at 1080p
PLACING_M = 0.03  # how well a block or a painted spot is where it should be
MAX_MISS = 8.0  # times the error that taps and placing explain
CARELESS = 2.5  # times that error, on every point, is still a calibration
UNKNOWNS = 7  # position, direction and focal length
DISTORTION_DOUBT = 0.06  # ordinary lenses; points that demand more get more
FOCAL_DOUBT = 0.7  # as a logarithm
FIRST_ZOOMS = (0.5, 1.0, 2.5)  # of the usual focal length; the fit starts from each
HEIGHT_RANGE_M = (0.3, 100.0)
ON_BLOCK_M = 0.1  # a point this near a block's place, as typed, is that block
MIN_BLOCKS = 3  # fewer could be painted marks that happen to lie there


class ContradictionError(UserError):
    """Points that no camera sees so. `suspect` is the index of the one without which the others agree, if any."""

    def __init__(self, message: str, suspect: int | None = None) -> None:
        super().__init__(message)
        self.suspect = suspect


@dataclass(frozen=True)
class Placement:
    """A mount, and how far it misses each point."""

    mount: Mount
    view: View  # with the lens that the points ask for, if it was free
    misses: Floats  # (n,) in standard deviations
    cost: float


def place_by_pixels(pixels: Floats, places_m: Floats, size: tuple[int, int]) -> Placement:
    """Fit the mount and the lens to (n, 2) pixels of one picture and their (n, 2) places on the ice."""
    view = usual_view(size)
    return _checked(_Problem(view.rays_from_pixels(pixels), places_m, view, free_lens=True))


def place_by_rays(rays: Floats, places_m: Floats, view: View) -> Placement:
    """Fit the mount to (n, 3) unit rays, marked in pictures like `view`, and their (n, 2) places on the ice."""
    return _checked(_Problem(rays, places_m, view, free_lens=False))


def mark_error_rad(view: View, distances_m: Floats) -> Floats:
    """The standard deviation of the direction to marks at these distances."""
    return np.asarray(np.hypot(TAP_UNITS * unit_px(view.size) / view.focal_px, PLACING_M / distances_m))


def track_of(calibration: Calibration | None) -> Track:
    """The track, shifted as the file says, or else so that its blocks fall on the calibration's points."""
    if calibration is None:
        return Track()
    settings = calibration.track
    track = Track(settings.radius_m, settings.straight_m)
    if settings.shift_m is not None:
        return replace(track, shift_m=settings.shift_m)
    return replace(track, shift_m=_shift_m(track, [point.rink for point in calibration.point]))


def _shift_m(track: Track, places_m: Sequence[tuple[float, float]]) -> float:
    offsets = (np.unique(np.reshape(places_m, (-1, 2)), axis=0)[:, None] - track.blocks_m()).reshape(-1, 2)
    shifts = offsets[(np.abs(offsets[:, 1]) < ON_BLOCK_M) & (np.abs(offsets[:, 0]) < MAX_SHIFT_M), 0]
    agreeing = max((shifts[np.abs(shifts - shift) < ON_BLOCK_M] for shift in shifts), key=len, default=shifts)
    return round(float(np.median(agreeing)), 3) if len(agreeing) >= MIN_BLOCKS else 0.0


@dataclass(frozen=True)
class _Problem:
    rays: Floats
    places_m: Floats
    view: View
    free_lens: bool

    def only(self, which: Flags) -> "_Problem":
        return replace(self, rays=self.rays[which], places_m=self.places_m[which])

    def solve(self) -> Placement:
        """The best placement, on either side of the ice."""
        zooms = FIRST_ZOOMS if self.free_lens else (1.0,)
        return min((self._descend(math.log(zoom)) for zoom in zooms), key=lambda placement: placement.cost)

    def _lens(self, log_zoom: float, distortion: float) -> tuple[View, Floats]:
        if not self.free_lens:
            return self.view, self.rays
        focal_px = self.view.focal_px * math.exp(min(max(log_zoom, -3), 5))
        view = replace(self.view, focal_px=focal_px, distortion=float(np.clip(distortion, *DISTORTION_RANGE)))
        return view, view.rays_from_pixels(self.view.pixels_from_rays(self.rays))

    def _descend(self, log_zoom: float) -> Placement:
        first = _linear_mount(self._lens(log_zoom, 0)[1], self.places_m)
        points_m = np.pad(self.places_m, ((0, 0), (0, 1)))

        def mount_at(values: Floats) -> Mount:
            return Mount(values[:3], first.rink_from_tripod @ cv2.Rodrigues(values[3:6])[0])

        def residuals(values: Floats) -> Floats:
            view, rays = self._lens(values[6], values[7])
            expected = mount_at(values).rays_from_rink(points_m)
            distances_m = np.linalg.norm(expected, axis=1, keepdims=True) + 1e-9
            misses = (expected / distances_m - rays) / mark_error_rad(view, np.maximum(distances_m, 3))
            return np.append(misses, [values[6] / FOCAL_DOUBT, values[7] / DISTORTION_DOUBT])

        best = least_squares(residuals, [*first.position_m, 0, 0, 0, log_zoom, 0], method="lm", max_nfev=200)
        misses = np.linalg.norm(best.fun[:-2].reshape(-1, 3), axis=1)
        return Placement(mount_at(best.x), self._lens(best.x[6], best.x[7])[0], misses, float(best.cost))


def _linear_mount(rays: Floats, places_m: Floats) -> Mount:
    """A first mount, from the homography between the ice and rays, which may point anywhere."""
    centre_m, spread_m = places_m.mean(axis=0), places_m.std(axis=0).max() + 1e-9
    places = np.column_stack([(places_m - centre_m) / spread_m, np.ones(len(rays))])
    crosses = np.cross(np.eye(3), rays[:, None])
    equations = (crosses[..., None] * places[:, None, None]).reshape(-1, 9)
    homography = np.linalg.svd(equations, full_matrices=False)[2][-1].reshape(3, 3)
    homography *= math.copysign(1, np.sum(places @ homography.T * rays))
    left, scales, right = np.linalg.svd(homography[:, :2], full_matrices=False)
    x_axis, y_axis = (left @ right).T
    rink_from_tripod = np.array([x_axis, y_axis, np.cross(x_axis, y_axis)])
    to_centre_m = rink_from_tripod @ homography[:, 2] * spread_m / (scales.mean() + 1e-9)
    return Mount(np.append(centre_m, 0) - to_centre_m, rink_from_tripod)


def _fits(placement: Placement) -> bool:
    height_m = abs(placement.mount.position_m[2])
    # A point near the camera bends the whole fit towards itself, so that only the sum of all misses shows it.
    allowed = MAX_MISS**2 + CARELESS**2 * (2 * len(placement.misses) - UNKNOWNS)
    agree = placement.misses.max() < MAX_MISS and 2 * placement.cost < allowed
    return bool(agree and HEIGHT_RANGE_M[0] < height_m < HEIGHT_RANGE_M[1])


def _checked(problem: _Problem) -> Placement:
    placement = problem.solve()
    if not _fits(placement):
        raise _contradiction(problem)
    if placement.mount.position_m[2] < 0:
        raise UserError(MIRRORED)
    return placement


def _contradiction(problem: _Problem) -> ContradictionError:
    """Name the point without which the others agree, if there is just one such."""
    numbers = np.arange(len(problem.rays))
    suspects = numbers if len(numbers) > MIN_POINTS else numbers[:0]
    trials = [(problem.only(numbers != number).solve(), number) for number in suspects]
    cures = sorted((trial.cost, int(number)) for trial, number in trials if _fits(trial))
    if not cures or (len(cures) > 1 and cures[1][0] - cures[0][0] < MAX_MISS / 2):
        return ContradictionError(
            "The calibration's points contradict each other: no camera sees those places at those pixels."
        )
    number = cures[0][1]
    x_m, y_m = problem.places_m[number]
    return ContradictionError(
        f"Calibration point {number + 1} (rink = [{x_m:g}, {y_m:g}]) contradicts the others: "
        "check its pixel, its place and its time.",
        number,
    )
