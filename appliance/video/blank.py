"""The pictures that capture devices send when nothing is plugged in."""

import cv2
import numpy as np

from appliance.arrays import Image
from appliance.video.planes import Planes

GRID = (48, 27)  # samples across and down
BLACK_LUMA = 28  # video black is 16; a rink under emergency lights is brighter than this
MOSTLY = 0.93  # the rest may be a caption such as NO SIGNAL
VIVID_CHROMA = 30  # distance from grey; ice under a wrong white balance stays below it
FLAT_LEVELS = 8  # noise on a generated picture
BAR_ROWS = slice(5, 15)  # clear of a letterbox above, and of the other patches of a test card below
BAR_HUES = 5  # of the six in every standard pattern


def blank_reason(planes: Planes) -> str | None:
    """What the picture is instead of a view, as the end of "the picture is ...", or None."""
    y, u, v = (cv2.resize(plane, GRID, interpolation=cv2.INTER_NEAREST).astype(np.int16) for plane in planes)
    if np.count_nonzero(y < BLACK_LUMA) > MOSTLY * y.size:
        return "black"
    vivid = np.maximum(abs(u - 128), abs(v - 128)) > VIVID_CHROMA
    if np.count_nonzero(vivid) < y.size / 5:
        return None
    yuv = np.dstack([y, u, v])
    if vivid.mean() > MOSTLY and _share_like(yuv, np.median(yuv, axis=(0, 1))) > MOSTLY:
        return "one plain colour"
    return "colour bars" if _bars(yuv[BAR_ROWS], vivid[BAR_ROWS]) else None


def _bars(yuv: Image, vivid: Image) -> bool:
    """Upright stripes in many hues that darken from left to right, as in every standard pattern."""
    columns = np.median(yuv, axis=0)
    y, u, v = columns[vivid.all(axis=0)].T
    hues = np.unique(np.round(np.arctan2(v - 128, u - 128) / (np.pi / 6)) % 12)
    darkening = bool((np.diff(y) <= 2 * FLAT_LEVELS).all())
    return len(hues) >= BAR_HUES and darkening and _share_like(yuv, columns) > MOSTLY


def _share_like(yuv: Image, colours: Image) -> float:
    return float((abs(yuv - colours).max(axis=2) <= FLAT_LEVELS).mean())
