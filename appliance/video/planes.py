"""From the decoder's picture to an upright `Frame`, copying only what the format forces."""

from fractions import Fraction
from typing import Literal

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from appliance.arrays import Image
from appliance.video.frame import Frame

Planes = tuple[Image, Image, Image]
Field = Literal["top", "bottom"]

PLANAR_8_BIT = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (410, 411, 420, 422, 440, 444)}
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def planes_of(picture: av.VideoFrame) -> tuple[Planes, bool]:
    """8-bit Y, U and V as stored, and whether they are full range. They are the decoder's own, if it has such."""
    if picture.format.name not in PLANAR_8_BIT:
        picture = picture.reformat(
            format="yuv420p" if picture.format.chroma_height(2) == 1 else "yuv422p",
            src_color_range=picture.color_range,
            dst_color_range=ColorRange.MPEG,
            dst_colorspace=Colorspace.ITU709 if picture.format.is_rgb else None,
            threads=1,
        )
    y, u, v = (
        np.frombuffer(memoryview(plane).toreadonly(), np.uint8).reshape(plane.height, plane.line_size)[:, : plane.width]
        for plane in picture.planes
    )
    return (y, u, v), picture.color_range == ColorRange.JPEG


def in_video_range(planes: Planes) -> Planes:
    """Full-range planes with luma brought to 16..235, and chroma to 16..240."""
    u, v = (cv2.convertScaleAbs(plane, alpha=224 / 255, beta=128 * 31 / 255) for plane in planes[1:])
    return cv2.convertScaleAbs(planes[0], alpha=219 / 255, beta=16), u, v


def packed_420(frame: Frame, size: tuple[int, int]) -> Image:
    """The frame at an even `size`, its three 4:2:0 planes one below the other, as encoders take it."""
    half = (size[0] // 2, size[1] // 2)
    planes = [cv2.resize(plane, each).ravel() for plane, each in zip(frame.planes, (size, half, half), strict=True)]
    return np.concatenate(planes).reshape(-1, size[0])


def displayed_size(stored: tuple[int, int], pixel_aspect: Fraction, quarter_turns: int) -> tuple[int, int]:
    """Width and height as a player shows them: the width is stretched by the pixel aspect, then the picture turned."""
    width, height = round(stored[0] * pixel_aspect), stored[1]
    return (height, width) if quarter_turns % 2 else (width, height)


def upright(planes: Planes, time_s: float, size: tuple[int, int], field: Field | None, quarter_turns: int) -> Frame:
    """The picture, or one field of it, turned anticlockwise."""
    shift_px = (0.0, 0.0)
    if field:
        first = int(field == "bottom")
        planes = (planes[0][first::2], planes[1][first::2], planes[2][first::2])
        down = first - 0.5
        shift_px = [(0.0, down), (down, 0.0), (0.0, -down), (-down, 0.0)][quarter_turns]
    if quarter_turns:
        y, u, v = (cv2.rotate(plane, ROTATIONS[quarter_turns]) for plane in planes)
        planes = (y, u, v)
    return Frame(time_s, size, planes, shift_px=shift_px)
