"""The empty rink as one still view shows it, in the camera's own samples, so that nothing is blurred or shifted."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from appliance.arrays import Box, Flags, Image
from appliance.rink.camera import View
from appliance.rink.light import BLACK, exposed, median
from appliance.rink.sketch import covered
from appliance.rink.warp import cropped
from appliance.video.frame import Frame


class Plate:
    """A clean frame, and which parts of it are known."""

    def __init__(self, frame: Frame, view: View, known: Flags | None = None) -> None:
        """`known` spans the picture; without it everything is known."""
        self.frame = frame
        self.view = view
        self.known = known
        self._last_seen = frame.planes
        self._wholes: dict[tuple[Box, tuple[int, int]], Image] = {}  # of this frame

    def crops(self, boxes: Sequence[Box], sizes: Sequence[tuple[int, int]]) -> tuple[list[Image], list[Flags]]:
        """Each box in (width, height) cells of YUV, and where it is known."""
        images = [self._crop(box, size) for box, size in zip(boxes, sizes, strict=True)]
        if self.known is None:
            return images, [np.ones(image.shape[:2], dtype=bool) for image in images]
        return images, [cropped(self.known, self.frame.size, *crop) for crop in zip(boxes, sizes, strict=True)]

    def _crop(self, box: Box, size: tuple[int, int]) -> Image:
        """Coarse views of the whole picture are asked for again and again."""
        if box[:3] != (0, 0, self.frame.size[0]) or size[0] > box[2] / 2:
            return self.frame.crop(box, size)
        if (box, size) not in self._wholes:
            self._wholes[box, size] = self.frame.crop(box, size)
        return self._wholes[box, size].copy()

    def refresh(self, frame: Frame, gain: float, people: Sequence[Box], *, sure: bool) -> None:
        """Take in what two frames in a row agree on and whatever was not known, or all if `sure`; never the people."""
        planes, seen = [], []
        for old, last, new, black in zip(self.frame.planes, self._last_seen, frame.planes, BLACK, strict=True):
            sample = exposed(new, 1 / gain, black)
            cv2.copyTo(old, covered(people, frame.size, old.shape).view(np.uint8), sample)
            if self.known is not None:
                old = np.where(
                    cropped(self.known, frame.size, (0, 0, *frame.size), (old.shape[1], old.shape[0])), old, sample
                )
            planes.append(sample if sure else median([old, last, sample]))
            seen.append(sample)
        self.frame, self._wholes = replace(self.frame, planes=(planes[0], planes[1], planes[2])), {}
        self._last_seen = (seen[0], seen[1], seen[2])
        if self.known is not None:
            self.known |= ~covered(people, frame.size, self.known.shape)
            self.known = None if self.known.all() else self.known

    def brighten(self, gain: float) -> None:
        """Change the exposure at which the plate is kept."""
        self.frame, self._wholes = exposed_frame(self.frame, gain), {}
        self._last_seen = self.frame.planes


def exposed_frame(frame: Frame, gain: float) -> Frame:
    """The frame, `gain` times as bright."""
    y, u, v = (exposed(plane, gain, black) for plane, black in zip(frame.planes, BLACK, strict=True))
    return replace(frame, planes=(y, u, v))
