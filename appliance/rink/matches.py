"""Places found in two pictures, and the view that explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from appliance.arrays import Flags, Floats
from appliance.rink.camera import View

OUTLIER = 3.0  # standard deviations
GUESSES = 48  # each from one, two or three matches; when the zoom and roll are foreseen, one is enough
CLUSTER = 6.0  # matches on one skater are wrong together, so a surprising view needs this much more support
SWEEP_DOUBT = 0.15  # of the sweep that the camera's recent speed implies; timestamps and hands are uneven
_TRIPLES = np.take_along_axis(
    np.random.default_rng(0).random((GUESSES, 3)), np.minimum(np.arange(3), np.arange(GUESSES)[:, None] % 3), axis=1
)


@dataclass(frozen=True)
class Matches:
    """(n, 2) pixels in an earlier picture, and where they were found in a later one."""

    before: Floats
    after: Floats
    weights: Floats  # (n, 2, 2): turns an error in pixels into standard deviations; along an edge it counts for little

    @classmethod
    def joined(cls, parts: Sequence["Matches"]) -> Self:
        """All the parts' matches, in order."""
        return cls(
            *(np.concatenate(arrays) for arrays in zip(*((p.before, p.after, p.weights) for p in parts), strict=True))
        )

    def __len__(self) -> int:
        return len(self.before)

    def __getitem__(self, which: Flags) -> Self:
        return type(self)(self.before[which], self.after[which], self.weights[which])


@dataclass(frozen=True)
class Fit:
    """A view, and how well it explains each match."""

    view: View
    errors: Floats  # (n,) in standard deviations

    @property
    def agrees(self) -> Flags:
        """Which matches the view explains."""
        return self.errors < OUTLIER


def weights_from_gradients(tensors: Floats, noise: float, error_px: float) -> Floats:
    """(n, 2, 2) weights of patches with these mean squared gradients; the best are found to `error_px`."""
    xx, xy, yy = tensors[:, 0, 0], tensors[:, 0, 1], tensors[:, 1, 1]
    root = np.sqrt(np.maximum(xx * yy - xy * xy, 0))
    scale = error_px * np.sqrt((xx + yy + 2 * root + 1e-9) * (xx + yy + noise**2))
    weights: Floats = (tensors + root[:, None, None] * np.eye(2)) / scale[:, None, None]  # the matrix's square root
    return weights


def share(agreeing: Floats, sought: Floats) -> float:
    """The part of the (n, 2, 2) weights sought that agrees, across or down, whichever is less.

    Counting matches would not do: a level line agrees with any pan.
    """
    return float((np.einsum("nij,nij->j", agreeing, agreeing) / (np.einsum("nij,nij->j", sought, sought) + 1e-9)).min())


def fit_view(guess: View, rays: Floats, pixels: Floats, weights: Floats, doubt_px: float) -> Fit:
    """The view near `guess` that puts most of (n, 3) rays on their (n, 2) pixels.

    `doubt_px` is how far off the guess may be. It settles what the matches leave open, such as the pan when only
    level lines are in view, and it favours the scenery over skaters who stand still in the picture.
    """
    if len(rays) < 3:
        return Fit(guess, np.full(len(rays), np.inf))
    misses = np.einsum("nij,nj->ni", weights, pixels - guess.pixels_from_rays(rays))
    slopes = weights @ _slopes(guess, pixels)
    sweep_doubt_px = SWEEP_DOUBT * guess.focal_px * float(np.hypot(*guess.sweep_rad[:2])) + 1e-3
    prior = np.diag(np.array([doubt_px, doubt_px, doubt_px / 3, doubt_px / 2, sweep_doubt_px, sweep_doubt_px]) ** -2.0)
    normals, targets = slopes.transpose(0, 2, 1) @ slopes, np.einsum("nij,ni->nj", slopes, misses)
    flat_slopes, flat_misses = slopes.reshape(-1, 6), misses.ravel()

    triples = (_TRIPLES * len(rays)).astype(int)
    changes = np.linalg.solve(normals[triples].sum(axis=1) + prior, targets[triples].sum(axis=1)[..., None])[..., 0]
    changes[0] = 0
    squares = (changes @ flat_slopes.T - flat_misses) ** 2
    costs = np.minimum(squares[:, ::2] + squares[:, 1::2], OUTLIER**2).sum(axis=1)
    costs += CLUSTER * changes**2 @ prior.diagonal()
    change = changes[costs.argmin()]
    for _ in range(3):
        squares = (flat_slopes @ change - flat_misses) ** 2
        trust = np.maximum(1 - (squares[::2] + squares[1::2]) / (1.5 * OUTLIER) ** 2, 0) ** 2
        normal = (trust @ normals.reshape(-1, 36)).reshape(6, 6) + prior
        change = cv2.solve(normal, (trust @ targets)[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]
    left = flat_slopes @ change - flat_misses
    return Fit(_changed(guess, change), np.hypot(left[::2], left[1::2]))


def _slopes(view: View, pixels: Floats) -> Floats:
    """(n, 2, 6): how pixels move with tilt, pan, roll, zoom and the sweep's tilt and pan, each scaled to pixels."""
    x, y = (pixels[:, 0] - view.size[0] / 2) / view.focal_px, (pixels[:, 1] - view.size[1] / 2) / view.focal_px
    rim = 2 * view.focal_px / view.size[0]
    slopes = np.empty((6, 2, len(pixels)))
    slopes[:4] = [[x * y, 1 + y * y], [-1 - x * x, -x * y], [y * rim, -x * rim], [x * rim, y * rim]]
    slopes[4:] = slopes[:2] * (y * view.focal_px / view.size[1])
    return slopes.T


def _changed(view: View, change: Floats) -> View:
    half_width = view.size[0] / 2
    moved = view.moved(change[:4] / np.array([view.focal_px, view.focal_px, half_width, half_width]))
    if not any(view.sweep_rad):
        return moved
    return moved.swept(np.array(view.sweep_rad) + np.append(change[4:], 0) / view.focal_px)
