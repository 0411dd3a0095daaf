"""What stays in the picture wherever the camera turns: captions, a camcorder's display, black borders."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from appliance.arrays import Box, Flags, Image
from appliance.rink.camera import View
from appliance.rink.sketch import Sketch
from appliance.rink.warp import cropped
from appliance.video.frame import Frame

PICTURES = 6  # in different directions; scenery does not put the same edge in the same place in all of them
EVERY_S = 0.25
APART = 0.1  # widths of the picture
MIN_EDGE = 4  # grey levels per cell. Only upright edges count, since the pads' top stays level in a pan.
MIN_EDGE_CELLS = 4  # within reach of each other
REACH_CELLS = (11, 7)  # across and down: to the next letter, and over digits that change
BACKING_CELLS = (31, 7)  # how far the plain box behind a text may run on
SUBJECT = (0.22, 0.12, 0.76, 0.88)  # top, left, bottom, right: where an operator holds the skaters nearly still
STEADY_LEVELS = 12
BORDER_LEVEL = 24  # black, with a capture card's noise


class Overlay:
    """A mask of the burned-in parts, from the last few directions in which the camera looked."""

    def __init__(self) -> None:
        self.mask: Flags | None = None  # spans the picture; None when nothing is burned in
        self._pictures: deque[Image] = deque(maxlen=PICTURES)
        self._view: View | None = None
        self._time_s = -EVERY_S

    def observe(self, frame: Frame, view: View) -> None:
        """Take a frame into account if it looks somewhere new."""
        if abs(frame.time_s - self._time_s) < EVERY_S or (
            self._view and view.apart_px(self._view) < APART * view.size[0]
        ):
            return
        self._view, self._time_s = view, frame.time_s
        self._pictures.append(Sketch(frame).coarse)
        if len(self._pictures) == PICTURES:
            mask = _burned_in(self._pictures)
            self.mask = mask if mask.any() else None

    def draw(self, frame: Frame, box: Box, image: Image, known: Flags) -> None:
        """Copy the frame's burned-in parts onto the background of a box."""
        if self.mask is None:
            return
        across, down = self.mask.shape[1] / frame.size[0], self.mask.shape[0] / frame.size[1]
        rows = slice(max(int(box[1] * down), 0), max(int((box[1] + box[3]) * down) + 1, 0))
        columns = slice(max(int(box[0] * across), 0), max(int((box[0] + box[2]) * across) + 1, 0))
        if self.mask[rows, columns].any():
            size = image.shape[1], image.shape[0]
            mask = cropped(self.mask, frame.size, box, size).view(np.uint8)
            cv2.copyTo(frame.crop(box, size), mask, image)
            known |= mask > 0


def _burned_in(pictures: Sequence[Image]) -> Flags:
    edges = np.array([cv2.Sobel(picture, cv2.CV_16S, 1, 0) for picture in pictures])
    lasting = (edges.min(axis=0) > 8 * MIN_EDGE) | (edges.max(axis=0) < -8 * MIN_EDGE)
    top, left, bottom, right = np.multiply(SUBJECT, lasting.shape * 2).astype(int)
    lasting[top:bottom, left:right] = False
    dark = np.max(pictures, axis=0) < BORDER_LEVEL
    border = dark.all(axis=0) | dark.all(axis=1)[:, None]
    near_edges = cv2.boxFilter(lasting.view(np.uint8), -1, REACH_CELLS, normalize=False) >= MIN_EDGE_CELLS
    steady = np.ptp(pictures, axis=0) < STEADY_LEVELS
    backing = steady & (cv2.dilate(near_edges.view(np.uint8), np.ones(BACKING_CELLS[::-1], np.uint8)) > 0)
    mask: Flags = near_edges | backing | (cv2.dilate(border.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)
    return mask
