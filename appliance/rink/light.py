"""Exposure, and the rule by which a background takes in what it sees."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from appliance.arrays import Flags, Image

BLACK = (16.0, 128.0, 128.0)  # video range; exposure scales the distance from it
MIN_LIGHT = 12  # grey levels above black; darker cells are mostly noise
MIN_CELLS = 20
SAME_LIGHT = 0.06  # cells whose ratio is further than this from the median show something else


def gain_between(background: Image, picture: Image, usable: Flags) -> float | None:
    """How much brighter the picture's luma is than the background's, if enough usable cells tell."""
    usable = usable & (background > BLACK[0] + MIN_LIGHT)
    old, new = background[usable] - np.float32(BLACK[0]), picture[usable] - np.float32(BLACK[0])
    if len(old) < MIN_CELLS:
        return None
    ratios = new / old
    typical = np.partition(ratios, len(ratios) // 2)[len(ratios) // 2]
    same = np.abs(ratios - typical) <= SAME_LIGHT * abs(typical)
    return max(float(new[same] @ old[same] / (old[same] @ old[same])), 0.0)


def exposed(image: Image, gain: float, black: float | None = None) -> Image:
    """A new image, `gain` times as bright; either YUV, or one plane with this level of `black`."""
    if black is not None:
        return cv2.addWeighted(image, gain, image, 0, (1 - gain) * black)
    height, width = image.shape[:2]
    darkness = _darkness(1 << height.bit_length(), 1 << width.bit_length())
    return cv2.addWeighted(image, gain, darkness[:height, :width], 1 - gain, 0)


@lru_cache(maxsize=16)
def _darkness(height: int, width: int) -> Image:
    """A black YUV image. Blending with one is several times faster than adding a level to each channel."""
    return cv2.merge([np.full((height, width), level, np.uint8) for level in BLACK])


def median(images: Sequence[Image]) -> Image:
    """The middle value of each element, among an odd number of images."""
    images = list(images)
    while len(images) > 1:  # drop the least and the greatest
        least, greatest = cv2.min(images[0], images[1]), cv2.max(images[0], images[1])
        rest = []
        for image in images[2:]:
            rest.append(cv2.max(least, cv2.min(greatest, image)))
            if len(rest) < len(images) - 2:
                least, greatest = cv2.min(least, image), cv2.max(greatest, image)
        images = rest
    return images[0]
