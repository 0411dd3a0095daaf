"""One picture with its capture time, kept in the decoder's own planes."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.arrays import Box, Image

LEAST_STEP_S = 0.06  # frames that come sooner than this after the last one used tell little more


@dataclass(frozen=True)
class Frame:
    """An upright picture as 8-bit Y, U and V planes in video range.

    Each plane spans the whole picture at whatever resolution it has, so subsampled colour, non-square pixels and a
    single field need no conversion. `size` is the width and height as displayed, which all pixel positions refer to.
    """

    time_s: float
    size: tuple[int, int]
    planes: tuple[Image, Image, Image]  # the decoder may still need them: read, never write
    after_break: bool = False  # time or picture broke since the frame before, so a lap across this point is in doubt
    shift_px: tuple[float, float] = (0.0, 0.0)  # the planes lie this far right and down: half a line, for a field
    skipped_s: tuple[float, ...] = ()  # times of the pictures since the frame before that were not worth decoding

    def crop(self, box: Box, size: tuple[int, int]) -> Image:
        """The box, sampled bilinearly to (width, height) cells of YUV. Beyond the picture its edge is repeated."""
        return cv2.merge([self._sample(plane, box, size) for plane in self.planes])

    def _sample(self, plane: Image, box: Box, size: tuple[int, int]) -> Image:
        across, down = plane.shape[1] / self.size[0], plane.shape[0] / self.size[1]
        step_x, step_y = box[2] / size[0] * across, box[3] / size[1] * down
        left, top = (box[0] - self.shift_px[0]) * across, (box[1] - self.shift_px[1]) * down
        plane_from_cell = np.array([[step_x, 0, left + (step_x - 1) / 2], [0, step_y, top + (step_y - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, plane_from_cell, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def bgr_from_yuv(yuv: Image) -> Image:
    """Video-range BT.709 YUV to BGR, for pictures that people look at."""
    matrix = np.array([[1.164, 2.112, 0.0], [1.164, -0.213, -0.533], [1.164, 0.0, 1.793]])
    return cv2.transform(yuv, np.column_stack([matrix, -matrix @ [16, 128, 128]]))
