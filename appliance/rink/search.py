"""Finding a keyframe's scenery in a picture with no good guess: after a bump, a cut, or a lap's drift."""

import math
from dataclasses import replace

import cv2
import numpy as np

from appliance.arrays import Floats, Image
from appliance.rink.camera import View
from appliance.rink.keyframe import Keyframe
from appliance.rink.sketch import Sketch

SHRINK = 4  # coarse cells to a cell of the search; blur and small turns vanish at this size
MAX_SHIFT = 0.35  # of the picture; beyond it a neighbouring keyframe is nearer
ZOOM_STEP = 1.1
MAX_ZOOM_STEPS = 8  # either way: a little over twice
ANY_ZOOM = range(-MAX_ZOOM_STEPS, MAX_ZOOM_STEPS + 1)
ZOOM_STEP_COST = 0.025  # of correlation, from the middle of the range; a small pattern matches more by chance
GLANCE_CELLS = (8, 9)
FAINT = 4.0  # grey levels; contrast above this is evened out, so that captions and skaters do not decide


class Pattern:
    """A coarse picture's light and dark, at each size that the search tries."""

    def __init__(self, picture: Sketch | Keyframe) -> None:
        self._shown = (~picture.hidden).astype(np.float32)
        self._small = cv2.resize(picture.coarse, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        self._sizes: dict[int, Image] = {}

    def at(self, steps: int) -> Image:
        """The pattern made smaller by this many zoom steps."""
        if steps not in self._sizes:
            size = [max(round(side * 2 / SHRINK / ZOOM_STEP**steps), 3) for side in self._small.shape[::-1]]
            grey = cv2.resize(self._small, size, interpolation=cv2.INTER_AREA).astype(np.float32)
            shown = cv2.resize(self._shown, size)
            surround = cv2.GaussianBlur(grey * shown, (0, 0), 2.5) / (cv2.GaussianBlur(shown, (0, 0), 2.5) + 1e-3)
            detail = cv2.GaussianBlur((grey - surround) * shown, (0, 0), 0.7)
            self._sizes[steps] = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3) + FAINT**2)
        return self._sizes[steps]


def glance(coarse: Image) -> Floats:
    """A unit vector of the picture's broad light and dark; the product of two says how alike they look."""
    grey = cv2.resize(coarse, GLANCE_CELLS, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    grey -= grey.mean()
    return np.asarray(grey / (np.linalg.norm(grey) + 1))


def zoom_steps(known: View, expected: View) -> int:
    """By how many steps one view is zoomed in from the other, within what can be searched."""
    steps = round(math.log(expected.focal_px / known.focal_px, ZOOM_STEP))
    return min(max(steps, -2 * MAX_ZOOM_STEPS), 2 * MAX_ZOOM_STEPS)


def search(known: Pattern, view: View, sought: Pattern, zooms: range) -> tuple[float, View]:
    """The view of the sought picture that lines it up best with one of known `view`, and their correlation."""
    best = (-1.0, view)
    for steps in zooms:
        wide, tight = (known.at(0), sought.at(steps)) if steps >= 0 else (sought.at(0), known.at(-steps))
        likeness, shift = _best_shift(wide, tight)
        likeness -= ZOOM_STEP_COST * abs(steps - zooms[len(zooms) // 2])
        if likeness > best[0]:
            zoom = ZOOM_STEP**steps
            right_px, down_px = np.array(shift) * view.size * (1 if steps >= 0 else -1 / zoom)
            (ray,) = view.rays_from_pixels(np.array([[view.size[0] / 2 + right_px, view.size[1] / 2 + down_px]]))
            pan_rad, tilt_rad = np.arctan2(ray[1], ray[0]), np.arcsin(ray[2])
            best = likeness, replace(view, focal_px=view.focal_px * zoom, pan_rad=pan_rad, tilt_rad=tilt_rad)
    return best


def _best_shift(wide: Image, tight: Image) -> tuple[float, tuple[float, float]]:
    """The best correlation, and how far the tight pattern's centre then lies from the wide one's, in pictures."""
    rows, columns = (round(MAX_SHIFT * side) for side in tight.shape)
    padded = cv2.copyMakeBorder(wide, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    # Beyond the wide pattern's edge, detail of the usual strength is taken to be there and not to match.
    usual = float(np.mean(wide * wide))
    squares = cv2.copyMakeBorder(wide * wide, rows, rows, columns, columns, cv2.BORDER_CONSTANT, value=(usual,))
    scores = cv2.matchTemplate(padded, tight, cv2.TM_CCORR)
    energy = cv2.boxFilter(squares, -1, tight.shape[::-1], anchor=(0, 0), normalize=False)
    scores = scores / (np.sqrt(np.abs(energy[: len(scores), : scores.shape[1]]) * cv2.norm(tight, cv2.NORM_L2SQR)) + 1)
    _, peak, _, (x, y) = cv2.minMaxLoc(scores)
    shift = (x - (scores.shape[1] - 1) / 2) / wide.shape[1], (y - (scores.shape[0] - 1) / 2) / wide.shape[0]
    return peak, shift
