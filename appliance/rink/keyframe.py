"""A remembered picture whose view is known. Frames are registered against these, so errors do not add up."""

import math
from collections.abc import Sequence

import numpy as np

from appliance.arrays import Floats, Image
from appliance.rink.camera import View
from appliance.rink.matches import Matches, weights_from_gradients
from appliance.rink.sketch import Sketch, cells_from_pixels, landmarks, pixels_from_cells, unit_px
from appliance.rink.warp import sampled

SPACING_CELLS = 16  # coarse cells; about two hundred patches in a picture full of detail
PATCH_SAMPLES = 9  # on a side
PATCH_STRIDE_CELLS = 1.5  # fine cells, which are smoothed
NOISE = 1.5  # grey levels per cell; fainter patches count for less
ERROR_UNITS = 0.25
MIN_LIKENESS = 0.75  # correlation; below it something has moved in front of the patch
MAX_STEP_CELLS = 2.0  # further than this, a patch's gradients say nothing
ZOOM_DISTANCE = 0.8  # a zoom by 1.25 is as different as a pan by 0.18 of the picture

_SIDE = (np.arange(PATCH_SAMPLES) - PATCH_SAMPLES // 2) * PATCH_STRIDE_CELLS
_OFFSETS = np.stack(np.meshgrid(_SIDE, _SIDE), axis=-1).reshape(-1, 2).astype(np.float32)


class Keyframe:
    """Small patches of one picture, each of which can be found again whatever the exposure."""

    def __init__(self, sketch: Sketch, view: View) -> None:
        self.view = view
        self._rays: tuple[View, Floats] | None = None
        self.coarse, self.hidden = sketch.coarse, sketch.hidden
        cells, _ = landmarks(sketch.coarse, sketch.hidden, SPACING_CELLS)
        self._pixels = pixels_from_cells(cells.astype(float), view.size, sketch.coarse)
        grid = (cells_from_pixels(self._pixels, view.size, sketch.fine)[:, None] + _OFFSETS).astype(np.float32)
        patches, contrast = _normalised(_samples(sketch.fine, grid))
        steps = np.eye(2, dtype=np.float32)
        slopes = np.stack([_samples(sketch.fine, grid + d) - _samples(sketch.fine, grid - d) for d in steps], 1) / 2
        # What a change of brightness or contrast would explain just as well says nothing about position.
        slopes -= slopes.mean(axis=2, keepdims=True)
        slopes -= slopes @ patches[..., None] * patches[:, None]
        tensors = slopes @ slopes.transpose(0, 2, 1)
        damping = (0.02 * np.trace(tensors, axis1=1, axis2=2) + 1)[:, None, None] * np.eye(2, dtype=np.float32)
        solvers = -np.linalg.solve(tensors + damping, slopes) * contrast[:, None]
        self._probes = np.concatenate([solvers, patches[:, None]], axis=1)  # a sample's shift in x and y, and likeness
        error_px = ERROR_UNITS * unit_px(view.size)
        self._weights = weights_from_gradients(tensors.astype(float) / len(_OFFSETS), NOISE, error_px)

    def find(self, sketch: Sketch, guess: View, steps: int = 2) -> tuple[Matches, Floats, Floats]:
        """Patches found within two cells or so of where `guess` expects them, their rays, and the weights of all."""
        corners = self._corners()
        expected = guess.pixels_from_rays(corners)
        shown = ~sketch.hides(expected[::3])
        cells = cells_from_pixels(expected, guess.size, sketch.fine).reshape(-1, 3, 2)[shown].astype(np.float32)
        centres, axes, probes = cells[:, :1], cells[:, 1:] - cells[:, :1], self._probes[shown]
        grid = _OFFSETS @ axes
        for _ in range(steps):
            places = (grid.view(np.complex64) + np.ascontiguousarray(centres).view(np.complex64)).view(np.float32)
            answers = (probes @ _normalised(_samples(sketch.fine, places))[0][..., None]).transpose(0, 2, 1)
            centres = centres + np.minimum(np.maximum(answers[..., :2], -MAX_STEP_CELLS), MAX_STEP_CELLS) @ axes
        found = pixels_from_cells(centres[:, 0], guess.size, sketch.fine)
        sought = Matches(self._pixels[shown], found, self._weights[shown])
        alike = answers[:, 0, 2] > MIN_LIKENESS
        return sought[alike], corners[::3][shown][alike], sought.weights

    def _corners(self) -> Floats:
        """For each patch, three rays: through its middle, and a cell to the right and below."""
        if self._rays is None or self._rays[0] is not self.view:
            steps_px = unit_px(self.view.size) * np.array([[0, 0], [1, 0], [0, 1]])
            self._rays = self.view, self.view.rays_from_pixels((self._pixels[:, None] + steps_px).reshape(-1, 2))
        return self._rays[1]


def distances(view: View, others: Sequence[View]) -> Floats:
    """How unlike the view each of the others is, in pictures panned or tilted."""
    pan, tilt, focal_px = np.array([(other.pan_rad, other.tilt_rad, other.focal_px) for other in others]).T
    across = ((pan - view.pan_rad + math.pi) % math.tau - math.pi) * math.cos(view.tilt_rad) / view.size[0]
    turn = np.hypot(across, (tilt - view.tilt_rad) / view.size[1]) * np.minimum(focal_px, view.focal_px)
    return np.asarray(np.hypot(turn, ZOOM_DISTANCE * np.log(focal_px / view.focal_px)))


def _samples(fine: Image, cells: Floats) -> Floats:
    """(n, m) grey levels at (n, m, 2) cells."""
    return sampled(fine, cells).astype(np.float32) if len(cells) else np.zeros(cells.shape[:2], np.float32)


def _normalised(patches: Floats) -> tuple[Floats, Floats]:
    """(n, m) patches with mean 0 and length 1, and the (n, 1) lengths that they had."""
    patches = patches - patches @ np.full((patches.shape[1], 1), 1 / patches.shape[1], np.float32)
    contrast = np.sqrt(np.einsum("nm,nm->n", patches, patches) + 1)[:, None]
    return patches / contrast, contrast
