"""A lens is darker towards its corners, so a pan shows the same ice in different shades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from appliance.arrays import Box, Floats, Image
from appliance.rink.camera import View
from appliance.rink.warp import reach, sampled
from appliance.video.frame import Frame

CELLS = (48, 27)
MIN_LEVEL = 60  # darker scenery says little
STRENGTHS = np.arange(0, 0.4, 0.005)
MAX_MISS = 0.02  # of the brightness; a cell that misses by more shows something else


@dataclass(frozen=True)
class Vignette:
    """Luma falls with the square of the distance from the centre, by `strength` in the corners."""

    strength: float = 0.0

    def removed(self, frame: Frame) -> Frame:
        """The frame as dark everywhere as in its corners, which cannot overflow."""
        if not self.strength:
            return frame
        y, u, v = frame.planes
        return replace(frame, planes=(cv2.multiply(y, _evener(self, frame.size, y.shape), scale=1 / 255), u, v))

    def restore(self, image: Image, box: Box, size: tuple[int, int]) -> None:
        """Undo `removed` on the first channel of an image that shows a box of a picture of this size."""
        if self.strength:
            luma = cv2.multiply(cv2.extractChannel(image, 0), self.light(box, size, image.shape), dtype=cv2.CV_8U)
            cv2.insertChannel(luma, image, 0)

    def light(self, box: Box, size: tuple[int, int], shape: tuple[int, ...]) -> Floats:
        """How much brighter than the corners each of a box's (rows, columns) cells is."""
        fall = self.strength * 4 / (size[0] ** 2 + size[1] ** 2) / (1 - self.strength)
        x = np.arange(0.5, shape[1], dtype=np.float32) * float(box[2] / shape[1]) + float(box[0] - size[0] / 2)
        y = np.arange(0.5, shape[0], dtype=np.float32) * float(box[3] / shape[0]) + float(box[1] - size[1] / 2)
        light: Floats = (1 / (1 - self.strength) - fall * y * y)[:, None] - fall * x * x
        return light


def find_vignette(shots: Sequence[tuple[Frame, View]]) -> Vignette:
    """The vignette with which the same scenery is equally bright in shots that follow each other."""
    grid = (np.stack(np.meshgrid(*map(np.arange, CELLS)), axis=-1).reshape(-1, 2) + 0.5) / CELLS
    greys = [cv2.resize(frame.planes[0], (4 * CELLS[0], 4 * CELLS[1])) for frame, _ in shots]
    greys = [cv2.resize(grey, CELLS, interpolation=cv2.INTER_AREA) for grey in greys]
    costs = np.zeros(len(STRENGTHS))
    for (before, (_, view)), (after, (_, later)) in pairwise(zip(greys, shots, strict=True)):
        size = np.array(view.size)
        earlier = view.pixels_from_rays(later.rays_from_pixels(grid * size)) / size
        cells = np.ascontiguousarray(earlier * CELLS - 0.5, dtype=np.float32)[None]
        old, new = sampled(before, cells)[0], after.ravel()
        usable = (reach(before, cells)[0] > 0) & (np.minimum(old, new) > MIN_LEVEL)
        if usable.any():
            old_r2, new_r2 = (((2 * places[usable] - 1) ** 2) @ size**2 / (size @ size) for places in (earlier, grid))
            shading = (1 - STRENGTHS[:, None] * old_r2) / (1 - STRENGTHS[:, None] * new_r2)
            ratios = np.log(new[usable] / old[usable] * shading)
            costs += np.minimum(np.abs(ratios - np.median(ratios, axis=1, keepdims=True)), MAX_MISS).sum(axis=1)
    return Vignette(float(STRENGTHS[costs.argmin()]))


@lru_cache(maxsize=2)
def _evener(vignette: Vignette, size: tuple[int, int], shape: tuple[int, ...]) -> Image:
    return np.round(255 / vignette.light((0, 0, *size), size, shape)).astype(np.uint8)
