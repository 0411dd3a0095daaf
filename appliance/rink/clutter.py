"""Telling what is not scenery before anybody has been boxed.

An operator follows the skaters, so that they and the captions stand still in the picture. In a tight shot they have
more detail than the ice, and would pass for a camera at rest.
"""

import cv2
import numpy as np

from appliance.arrays import Flags, Floats, Image
from appliance.rink.camera import View
from appliance.rink.warp import seen_like

FIGURE_CELLS = 45  # of half a coarse picture: the widest that a pack is in a tight shot
FIGURE_SHADE = 0.65  # of the ice around it
ICE_SHADE = 0.75  # of the brightest that the picture has
FIGURE_REACH_CELLS = 6  # the flow's window, in which a figure would drag the ice along
REFLECTION_CELLS = 12  # below that
PINNED_CELLS = 0.3  # a place that changes less than a shift this long would make it has not moved
MAX_PINNED_SHARE = 0.35  # with more, it is the camera that stands still
STRAY_LEVELS = 12  # of grey, beyond what a shift by one cell explains
STRAY_REACH_CELLS = 9
MIN_STRAY_CELLS = 3  # within reach of each other
MAX_STRAY_SHARE = 0.6  # with more, it is the view that is wrong


def figures(coarse: Image) -> Flags:
    """Cells on or beside thick, dark shapes with ice all round them. Those are people more often than not."""
    small, side = cv2.resize(coarse, None, fx=0.5, fy=0.5), FIGURE_CELLS
    padded = cv2.copyMakeBorder(small, side, side, side, side, cv2.BORDER_REPLICATE)
    around = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))[side:-side, side:-side]
    dark = (small < cv2.convertScaleAbs(around, alpha=FIGURE_SHADE)) & (around > int(ICE_SHADE * around.max()))
    thick = cv2.erode(dark.view(np.uint8), np.ones((2, 2), np.uint8))
    reach = np.ones((2 * FIGURE_REACH_CELLS + REFLECTION_CELLS + 1, 2 * FIGURE_REACH_CELLS + 1), np.uint8)
    near = cv2.dilate(thick, reach, anchor=(FIGURE_REACH_CELLS, FIGURE_REACH_CELLS + REFLECTION_CELLS))
    return np.asarray(cv2.resize(near, coarse.shape[::-1]) > 0)


def pinned(before: Image, after: Image, cells: Floats, tensors: Floats) -> Flags:
    """Which landmarks stay put while most of the picture changes: captions, a camera's display, black borders."""
    x, y = cells.astype(int).T
    change = cv2.blur(cv2.absdiff(before, after), (5, 5))[y, x]
    unmoved = change < PINNED_CELLS * np.sqrt(tensors[:, 0, 0] + tensors[:, 1, 1])
    return np.asarray(unmoved & (unmoved.sum() < MAX_PINNED_SHARE * len(unmoved)))


def strays(before: Image, view: View, after: Image, later: View) -> Flags:
    """The cells of the later of two coarse pictures that did not move with the scenery."""
    warped, shown = seen_like(after, later, before, view)
    square = np.ones((3, 3), np.uint8)
    beyond = cv2.max(cv2.subtract(after, cv2.dilate(warped, square)), cv2.subtract(cv2.erode(warped, square), after))
    stray = cv2.threshold(cv2.bitwise_and(beyond, shown), STRAY_LEVELS, 1, cv2.THRESH_BINARY)[1]
    near: Flags = cv2.boxFilter(stray, -1, (STRAY_REACH_CELLS, STRAY_REACH_CELLS), normalize=False) >= MIN_STRAY_CELLS
    return near & (np.count_nonzero(near) < MAX_STRAY_SHARE * near.size)
