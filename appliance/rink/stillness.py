"""The check that makes a fixed camera free: a few hundred edges, five samples each, are where they were."""

import numpy as np

from appliance.arrays import Floats, Image
from appliance.rink.sketch import Sketch, cells_from_pixels, landmarks, pixels_from_cells, unit_px
from appliance.video.frame import Frame

STILL_UNITS = 0.2  # 0.6 pixels at 1080p; a camera that moved less has not moved
SPACING_CELLS = 12
MIN_CONTRAST = 12.0  # grey levels across an edge, well above a codec's noise
MAX_CHANGE = 0.3  # of an edge's height; with more, the edge is gone or somebody stands in front of it
MIN_SHARE = 0.45  # of a group's edges, which must still be there
MIN_EDGES = 5  # in a group, for its median to mean something


class Stillness:
    """Remembers how far up its slope the middle of each edge is, which does not depend on the exposure."""

    def __init__(self, frame: Frame, sketch: Sketch) -> None:
        luma = frame.planes[0]
        self._shape = luma.shape
        cells, _ = landmarks(sketch.coarse, sketch.hidden, SPACING_CELLS)
        centres = cells_from_pixels(pixels_from_cells(cells, frame.size, sketch.coarse), frame.size, luma).astype(int)
        self._groups: list[tuple[tuple[Image, Image], Floats, float]] = []
        for axis in (0, 1):
            samples_per_px = luma.shape[1 - axis] / frame.size[axis]
            reach = max(round(unit_px(frame.size) * samples_per_px), 1)
            limit = STILL_UNITS * unit_px(frame.size) * samples_per_px / reach
            probes = _steepest(luma, centres, axis, reach)
            # Each half of the picture is judged by itself, since in a zoom they move opposite ways.
            first_half = probes[:, 0, axis] < luma.shape[1 - axis] / 2
            for half in (probes[first_half], probes[~first_half]):
                if len(half) >= MIN_EDGES:
                    where = (half[..., 1], half[..., 0])
                    self._groups.append((where, _heights(luma[where])[0], limit))

    def holds(self, frame: Frame) -> bool:
        """Whether the camera is certainly where it was."""
        if frame.planes[0].shape != self._shape:
            return False
        for where, heights, limit in self._groups:
            now, contrast = _heights(frame.planes[0][where])
            shifts = now - heights
            shifts = np.sort(shifts[(contrast > MIN_CONTRAST / 3) & (np.abs(shifts) < MAX_CHANGE)])
            if len(shifts) < MIN_SHARE * len(heights) or abs(shifts[len(shifts) // 2]) > limit / 2:
                return False
        return len(self._groups) >= 2


def _steepest(luma: Image, centres: Image, axis: int, reach: int) -> Image:
    """(n, 3, 2) samples across the steepest edge near each centre along an axis, from its dark side to its light."""
    along = np.eye(2, dtype=int)[axis]
    lines = np.clip(centres[:, None] + np.arange(-5 * reach, 5 * reach + 1)[:, None] * along, 0, None)
    lines = np.minimum(lines, np.array(luma.shape[::-1]) - 1)
    grey = luma[lines[..., 1], lines[..., 0]].astype(float)
    low, middle, high = grey[:, : -2 * reach], grey[:, reach:-reach], grey[:, 2 * reach :]
    slopes = np.minimum((middle - low) * np.sign(high - low), (high - middle) * np.sign(high - low))
    each, best = np.arange(len(centres)), slopes.argmax(axis=1)
    rising = np.where((high > low)[each, best], reach, -reach)
    probes: Image = lines[each[:, None], (best + reach)[:, None] + rising[:, None] * np.array([-1, 0, 1])]
    return np.compress(slopes[each, best] > MIN_CONTRAST / 2, probes, axis=0)


def _heights(grey: Image) -> tuple[Floats, Floats]:
    """For (n, 3) samples: where the middle one lies between the others, from 0 to 1, and their difference."""
    low, middle, high = grey.T.astype(np.float32)
    return (middle - low) / np.maximum(high - low, 1), high - low
