"""Bundle adjustment of a camera that only turns: every keyframe's view, the lens and the mount at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from appliance.arrays import Floats, Ints
from appliance.rink.camera import Mount, View, scale_px
from appliance.rink.lens import USUAL_READOUT_S, USUAL_TILT_RAD, Lens
from appliance.rink.matches import Matches
from appliance.rink.mount import DISTORTION_DOUBT, FOCAL_DOUBT, mark_error_rad

ROLL_DOUBT_RAD = 0.035  # a camera is held level to about two degrees, which is how "up" is found
TILT_DOUBT_RAD = 0.2
KNOWN_LEEWAY = 0.001  # of the usual doubt
OVERHANG_DOUBT = 0.02  # a long lens, or a camera held out in the hand
READOUT_DOUBT_S = 0.01
INDEPENDENT_MATCHES = 12  # the matches of one pair share their errors: blur, parallax, an uneven hand
HUBER = 2.0  # standard deviations; a match that misses by more pulls no harder
MARK_HUBER = 3.0
MAX_ZOOM_STEP = 0.3  # as a logarithm; further than this the linear model does not hold
SETTLED_PX = 0.5  # the steps shrink fast, and move all views alike by then
MAX_STEPS = 8
_NUDGE = 1e-5
_TURNS = np.cross(np.eye(3)[:, None], np.eye(3))  # rays @ _TURNS[axis] is how they move in a turn about that axis
_LENS = ("distortion", "zoom_distortion", "readout_s", "overhang")

_Block = tuple[Ints, Floats, Floats]  # (m,) unknowns, (n, m) slopes of (n,) residuals


@dataclass(frozen=True)
class Mark:
    """A calibration point in one of the views."""

    view: int
    pixel: Floats
    place_m: Floats


@dataclass
class Bundle:
    """The unknowns, which `adjust` improves: per view a turn and a zoom, then the lens, then the mount."""

    views: list[View]
    rates_px: Floats  # (n, 4): each view's motion per second, its tilt and pan multiplied by the focal length
    lens: Lens
    lens_known: bool = False  # from the calibration's points, which a few small moves must not overrule
    mount: Mount | None = None
    marks: Sequence[Mark] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._given = self.lens
        self.views = [self.lens.shaped(view, self.rate(index)) for index, view in enumerate(self.views)]

    def rate(self, index: int) -> Floats:
        """A view's (4,) motion per second."""
        return np.asarray(self.rates_px[index] / scale_px(self.views[index]))

    def adjust(self, links: Mapping[tuple[int, int], Matches]) -> None:
        """Gauss-Newton on the matches between pairs of views, and on the marks if there is a mount."""
        count = 4 * len(self.views) + len(_LENS) + 6
        for _ in range(MAX_STEPS):
            normal, target = np.eye(count) * 1e-2, np.zeros(count)
            for unknowns, slopes, residuals in (*self._links(links), *self._marks(), *self._priors()):
                normal[np.ix_(unknowns, unknowns)] += slopes.T @ slopes
                target[unknowns] -= slopes.T @ residuals
            step = np.linalg.solve(normal, target)
            motions = step[: 4 * len(self.views)].reshape(-1, 4)
            self._apply(step * min(1, MAX_ZOOM_STEP / (np.abs(motions).max() + 1e-12)))
            if np.abs(motions).max() * self.views[0].focal_px < SETTLED_PX:
                break

    def turn(self, new_from_old: Floats) -> None:
        """Express everything in another tripod frame."""
        self.views = [view.facing(new_from_old @ view.tripod_from_camera) for view in self.views]
        if self.mount:
            self.mount = Mount(self.mount.position_m, self.mount.rink_from_tripod @ new_from_old.T)

    def _apply(self, step: Floats) -> None:
        lens_step, mount_step = np.split(step[4 * len(self.views) :], [len(_LENS)])
        changed = {
            name: getattr(self.lens, name) + float(change) for name, change in zip(_LENS, lens_step, strict=True)
        }
        self.lens = replace(self.lens, focal_px=self.lens.focal_px * math.exp(step[3]), **changed)
        for index, view in enumerate(self.views):
            turn, zoom = step[4 * index : 4 * index + 3], math.exp(step[4 * index + 3])
            self.views[index] = view.facing(cv2.Rodrigues(turn)[0] @ view.tripod_from_camera, zoom)
            self.views[index] = self.lens.shaped(self.views[index], self.rate(index))
        if self.mount:
            turned = self.mount.rink_from_tripod @ cv2.Rodrigues(-mount_step[:3])[0]
            self.mount = Mount(self.mount.position_m + mount_step[3:], turned)

    def _rays(self, index: int, pixels: Floats) -> tuple[Floats, Floats, Floats]:
        """(n, 3) rays, their (n, 3, 8) slopes by the view's unknowns and the lens's, and (n, 2, 3) pixels per ray."""
        view, rate = self.views[index], self.rate(index)
        nudged = [replace(view, focal_px=view.focal_px * (1 + _NUDGE)).swept(np.array(view.sweep_rad) / (1 + _NUDGE))]
        nudged += [replace(self.lens, **{name: getattr(self.lens, name) + _NUDGE}).shaped(view, rate) for name in _LENS]
        rays = view.rays_from_pixels(pixels)
        slopes = list(rays @ _TURNS)
        slopes += [(other.rays_from_pixels(pixels) - rays) / _NUDGE for other in nudged]
        across, down = (view.rays_from_pixels(pixels + step) - rays for step in np.eye(2))
        steps = np.stack([across, down], axis=1)
        (aa, ad), (_, dd) = np.einsum("nik,njk->ijn", steps, steps)
        inverse = np.array([[dd, -ad], [-ad, aa]]) / (aa * dd - ad * ad)
        return rays, np.stack(slopes, axis=2), inverse.T @ steps

    def _unknowns(self, *indices: int, shared: int) -> Ints:
        own = [4 * index + part for index in indices for part in range(4)]
        return np.array([*own, *range(4 * len(self.views), 4 * len(self.views) + shared)])

    def _links(self, links: Mapping[tuple[int, int], Matches]) -> Iterator[_Block]:
        ends: dict[int, dict[tuple[int, int], Floats]] = {}
        for pair, matches in links.items():
            ends.setdefault(pair[0], {})[pair] = matches.before
            ends.setdefault(pair[1], {})[pair] = matches.after
        seen = {}
        for index, pixels in ends.items():
            whole, start = self._rays(index, np.concatenate(list(pixels.values()))), 0
            for pair, part in pixels.items():
                seen[index, pair] = [array[start : start + len(part)] for array in whole]
                start += len(part)
        for pair, matches in links.items():
            (rays_a, slopes_a, _), (rays_b, slopes_b, pixels_per_ray) = (seen[index, pair] for index in pair)
            scale = matches.weights @ pixels_per_ray
            residuals = np.einsum("nij,nj->ni", scale, rays_a - rays_b)
            parts = [slopes_a[..., :4], -slopes_b[..., :4], slopes_a[..., 4:] - slopes_b[..., 4:]]
            slopes = scale @ np.concatenate(parts, axis=2)
            slopes[..., 7] += residuals  # a longer lens shows the same angle larger
            worth = min(math.sqrt(INDEPENDENT_MATCHES / len(matches)), 1)
            yield _robust(self._unknowns(*pair, shared=len(_LENS)), slopes * worth, residuals * worth, HUBER * worth)

    def _marks(self) -> Iterator[_Block]:
        for mark in self.marks if self.mount else ():
            assert self.mount
            ((ray,), (own,), (pixels_per_ray,)) = self._rays(mark.view, mark.pixel[None])
            (expected,) = self.mount.rays_from_rink(np.append(mark.place_m, 0)[None])
            distance_m, view = np.linalg.norm(expected, axis=0, keepdims=True), self.views[mark.view]
            expected = expected / distance_m
            scale = pixels_per_ray / (view.focal_px * mark_error_rad(view, distance_m))
            by_position = (np.outer(expected, expected) - np.eye(3)) @ self.mount.rink_from_tripod.T / distance_m
            slopes = scale @ np.hstack([-own, (expected @ _TURNS).T, by_position])
            unknowns = self._unknowns(mark.view, shared=len(_LENS) + 6)
            yield _robust(unknowns, slopes[None], (scale @ (expected - ray))[None], MARK_HUBER)

    def _priors(self) -> Iterator[_Block]:
        for index, view in enumerate(self.views):
            right = view.tripod_from_camera[:, 0]
            slopes = np.array([[right[1], -right[0], 0, 0]])
            yield self._unknowns(index, shared=0), slopes / ROLL_DOUBT_RAD, right[2:] / ROLL_DOUBT_RAD
        first, lens, given = self.views[0], self.lens, self._given
        leeway = KNOWN_LEEWAY if self.lens_known else 1
        right = first.tripod_from_camera[:, 0]
        beliefs = [  # slopes by the first view's unknowns and the lens's; the difference from the usual; its doubt
            ([0, 0, 1, 0, 0, 0, 0, 0], 0, 1e-3),  # nothing else fixes where the pan starts
            ([*right, 0, 0, 0, 0, 0], first.tilt_rad - USUAL_TILT_RAD, TILT_DOUBT_RAD),
            ([0, 0, 0, 1, 0, 0, 0, 0], math.log(first.focal_px / given.focal_px), leeway * FOCAL_DOUBT),
            ([0, 0, 0, 0, 1, 0, 0, 0], lens.distortion - given.distortion, leeway * DISTORTION_DOUBT),
            ([0, 0, 0, 0, -0.5, 1, 0, 0], lens.zoom_distortion - 0.5 * lens.distortion, DISTORTION_DOUBT / 2),
            ([0, 0, 0, 0, 0, 0, 1, 0], lens.readout_s - USUAL_READOUT_S, READOUT_DOUBT_S),
            ([0, 0, 0, 0, 0, 0, 0, 1], lens.overhang, leeway * OVERHANG_DOUBT),
        ]
        for row, difference, doubt in beliefs:
            yield self._unknowns(0, shared=len(_LENS)), np.array([row]) / doubt, np.array([difference / doubt])


def _robust(unknowns: Ints, slopes: Floats, residuals: Floats, limit: float) -> _Block:
    """Flatten (n, 2, m) slopes and (n, 2) residuals, weighted for Huber's loss."""
    trust = np.sqrt(limit / np.maximum(np.hypot(residuals[:, 0], residuals[:, 1]), limit))[:, None]
    return unknowns, (slopes * trust[..., None]).reshape(-1, len(unknowns)), (residuals * trust).ravel()
