"""How large a lump of body cells is, judged against the silhouettes that have its shape."""

import math
from functools import cache

import cv2
import numpy as np

from appliance.arrays import Floats, Image
from appliance.tracking import poses
from appliance.tracking.poses import AZIMUTHS, ELEVATIONS_RAD, LEANS_RAD, Posture

SHAPE_CELLS, SHAPE_AREA = 24, 64.0  # shapes are compared in a square this wide, shrunk to this area
BLUR_CELLS = 0.7
SHARPNESS = 100.0  # a silhouette whose likeness is 0.01 less counts a third as much
LEAST_LIKENESS = 0.88  # less is a pack, or no person at all


def area_m2(lump: Image) -> float | None:
    """The area that an adult has who shows this shape, given as a float32 mask; None if nobody has such a shape."""
    shapes, areas_m2 = _bank()
    likeness = shapes @ _shape(lump)
    if likeness.max() < LEAST_LIKENESS:
        return None
    return float(np.average(areas_m2, weights=np.exp((likeness - likeness.max()) * SHARPNESS)))


@cache
def _bank() -> tuple[Image, Floats]:
    stances = [(Posture.UPRIGHT, 0.0), (Posture.BENT, 0.0), (Posture.RACING, 0.0)]
    stances += [(Posture.RACING, side * lean) for lean in LEANS_RAD[2:].tolist() for side in (1, -1)]
    bank = [
        poses.pose(posture, lean, azimuth * math.tau / AZIMUTHS, float(ELEVATIONS_RAD[1]))
        for posture, lean in stances
        for azimuth in range(AZIMUTHS)
    ]
    return np.array([_shape(pose.body) for pose in bank]), np.array([pose.area_m2 for pose in bank])


def _shape(mask: Image) -> Image:
    """A mask without its place and size, as a unit vector."""
    moments, middle = cv2.moments(mask), (SHAPE_CELLS - 1) / 2
    zoom = math.sqrt(SHAPE_AREA / moments["m00"])
    x, y = (middle - zoom * moments[name] / moments["m00"] for name in ("m10", "m01"))
    blurred = cv2.GaussianBlur(mask, (0, 0), BLUR_CELLS / zoom)
    shape = cv2.warpAffine(blurred, np.array([[zoom, 0, x], [0, zoom, y]]), (SHAPE_CELLS, SHAPE_CELLS)).ravel()
    return np.asarray(shape / np.linalg.norm(shape))
