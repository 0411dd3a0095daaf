"""Names for the array types that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Image = NDArray[Any]
"""Rows by columns, with or without channels. Any element type, since OpenCV's own annotations name none."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels of the picture as displayed. (0, 0) is its top left corner."""

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom."""
