"""A frame reduced to what registration needs, and the places in it that are worth following."""

from collections.abc import Sequence

import cv2
import numpy as np

from appliance.arrays import Box, Flags, Floats, Image
from appliance.video.frame import Frame

LONG_SIDE_CELLS = 640  # patches are found to about a tenth of a cell, which is a third of a pixel at 1080p
MIN_GRADIENT = 1.5  # grey levels per coarse cell; bare ice and its noise stay below this
EDGE_WORTH = 0.05  # of a corner; painted lines and the top of the pads are often all there is
BORDER_CELLS = 4  # coarse cells; a patch must fit inside the picture
MIN_SIDE_CELLS = 32
BOX_MARGIN = 0.25  # of a box's height: limbs, and a frame's movement
REFLECTION = 1.0  # of a box's height, below it


def unit_px(size: tuple[int, int]) -> float:
    """The pixels in one cell of a sketch, by which tolerances scale with the picture."""
    return max(size) / LONG_SIDE_CELLS


def coarse_shape(size: tuple[int, int]) -> tuple[int, int]:
    """The rows and columns of a coarse sketch, and of masks."""
    width, height = (max(round(side / unit_px(size) / 2), MIN_SIDE_CELLS) for side in size)
    return height, width


def covered(people: Sequence[Box], size: tuple[int, int], shape: tuple[int, ...]) -> Flags:
    """Which cells of a (rows, columns) grid over a picture of `size` touch people or their reflections."""
    cells = np.zeros(shape[:2], dtype=bool)
    across, down = shape[1] / size[0], shape[0] / size[1]
    for left, top, width, height in people:
        margin = BOX_MARGIN * height
        first_row, last_row = (top - margin) * down, (top + (1 + REFLECTION) * height + margin) * down
        first_column, last_column = (left - margin) * across, (left + width + margin) * across
        rows = slice(max(int(first_row), 0), max(int(last_row + 1), 0))
        cells[rows, max(int(first_column), 0) : max(int(last_column + 1), 0)] = True
    return cells


def shrunk(plane: Image, size: tuple[int, int]) -> Image:
    """A plane at (width, height), without the cost of an exact area average."""
    while plane.shape[1] >= 3 * size[0] and plane.shape[0] >= 2 * size[1]:
        plane = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return cv2.resize(plane, size)


class Sketch:
    """One frame in grey at two small sizes: `fine` for accuracy, and `coarse`, half as large, for reach."""

    def __init__(self, frame: Frame, people: Sequence[Box] = ()) -> None:
        self.size = frame.size
        height, width = coarse_shape(frame.size)
        self.fine = cv2.GaussianBlur(shrunk(frame.planes[0], (2 * width, 2 * height)), (3, 3), 0)
        self.coarse = cv2.resize(self.fine, (width, height))
        self.hidden = covered(people, self.size, self.coarse.shape)  # coarse cells that may not show scenery

    def hides(self, pixels: Floats) -> Flags:
        """Which of (n, 2) pixels lie on people, or too near the picture's edge or beyond it."""
        last = np.array(self.coarse.shape[1::-1]) - 1
        cells = np.minimum(np.maximum(cells_from_pixels(pixels, self.size, self.coarse) + 0.5, 0), last).astype(int)
        outside = (cells < BORDER_CELLS) | (cells > last - BORDER_CELLS)
        hides: Flags = outside[:, 0] | outside[:, 1] | self.hidden[cells[:, 1], cells[:, 0]]
        return hides


def cells_from_pixels(pixels: Floats, size: tuple[int, int], image: Image) -> Floats:
    """(n, 2) pixels to OpenCV's coordinates in an image that spans the picture."""
    return np.asarray(pixels * (image.shape[1] / size[0], image.shape[0] / size[1]) - 0.5)


def pixels_from_cells(cells: Floats, size: tuple[int, int], image: Image) -> Floats:
    """The inverse of `cells_from_pixels`."""
    return np.asarray((cells + 0.5) * np.array([size[0] / image.shape[1], size[1] / image.shape[0]]))


def landmarks(coarse: Image, hidden: Flags, spacing: int) -> tuple[Floats, Floats]:
    """The best corner or edge in each square of `spacing` cells: (n, 2) cells and (n, 2, 2) mean squared gradients.

    One to a square keeps captions and skaters, which have the strongest corners, in the minority.
    """
    across, down = (cv2.Sobel(coarse, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    xx, xy, yy = (cv2.blur(a * b, (5, 5)) for a, b in ((across, across), (across, down), (down, down)))
    strength = xx + yy
    worth = (xx * yy - xy * xy) / (strength + 1) + EDGE_WORTH * strength
    worth[hidden] = 0
    rows, columns = ((side - 2 * BORDER_CELLS) // spacing for side in coarse.shape)
    top, left = (coarse.shape[0] - rows * spacing) // 2, (coarse.shape[1] - columns * spacing) // 2
    squares = worth[top : top + rows * spacing, left : left + columns * spacing].reshape(
        rows, spacing, columns, spacing
    )
    best = squares.transpose(0, 2, 1, 3).reshape(rows * columns, spacing * spacing).argmax(axis=1)
    square = np.arange(rows * columns)
    y, x = top + square // columns * spacing + best // spacing, left + square % columns * spacing + best % spacing
    usable = (strength[y, x] > MIN_GRADIENT**2) & ~hidden[y, x]
    y, x = y[usable], x[usable]
    tensors = np.column_stack([xx[y, x], xy[y, x], xy[y, x], yy[y, x]]).reshape(-1, 2, 2)
    return np.column_stack([x, y]).astype(np.float32), tensors.astype(float)
