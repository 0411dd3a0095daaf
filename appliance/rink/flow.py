"""Optical flow between two pictures: it reaches far and survives blur, but drifts when it is chained."""

import cv2
import numpy as np

from appliance.arrays import Flags, Floats, Image
from appliance.rink.camera import View
from appliance.rink.matches import Fit, Matches, fit_view, weights_from_gradients
from appliance.rink.sketch import Sketch, cells_from_pixels, landmarks, pixels_from_cells, unit_px
from appliance.rink.warp import seen_from

SPACING_CELLS = 22  # about a hundred places in a picture
WINDOW_CELLS = 11
LEVELS = 2  # halvings; with the window, the guess may be off by a twentieth of the picture
NOISE = 2.0  # grey levels per cell; fainter places count for less
ERROR_UNITS = 0.3
ERROR_SHARE = 0.015  # of the distance moved: blur, and a lens that is not known exactly
DOUBT_UNITS = 6.0  # how much a hand changes the camera's speed from one frame to the next
MIN_AGREEING = 8
MIN_SHARE = 0.3


def flow(before: Sketch, view: View, after: Sketch, guess: View) -> Matches:
    """Follow places from one frame to the next, starting where `guess` expects them."""
    cells, tensors = landmarks(before.coarse, before.hidden, SPACING_CELLS)
    pixels = pixels_from_cells(cells, view.size, before.coarse)
    expected = guess.pixels_from_rays(view.rays_from_pixels(pixels))
    shown = ~after.hides(expected)
    found, kept = _track(before.coarse, cells[shown], after, expected[shown])
    error_px = ERROR_UNITS * unit_px(view.size) + ERROR_SHARE * view.apart_px(guess)
    return Matches(pixels[shown], found, weights_from_gradients(tensors[shown], NOISE, error_px))[kept]


def warped_flow(coarse: Image, view: View, after: Sketch, guess: View) -> Matches:
    """Follow places from a coarse picture taken in quite another direction, zoom or light."""
    warped, reach = seen_from(guess, coarse, view)
    hidden = (cv2.erode(reach, np.ones((WINDOW_CELLS, WINDOW_CELLS), np.uint8)) == 0) | after.hidden
    gain = cv2.mean(after.coarse, reach)[0] / max(cv2.mean(warped, reach)[0], 1)
    warped = cv2.convertScaleAbs(warped, alpha=gain)
    cells, tensors = landmarks(warped, hidden, SPACING_CELLS * 3 // 4)
    expected = pixels_from_cells(cells, view.size, warped)
    found, kept = _track(warped, cells, after, expected)
    weights = weights_from_gradients(tensors, NOISE, 3 * ERROR_UNITS * unit_px(view.size))
    return Matches(view.pixels_from_rays(guess.rays_from_pixels(expected)), found, weights)[kept]


def fit_flow(matches: Matches, view: View, guess: View) -> Fit:
    """The later picture's view, given the earlier one's."""
    rays = view.rays_from_pixels(matches.before)
    doubt_px = DOUBT_UNITS * unit_px(view.size)
    fit = fit_view(guess, rays, matches.after, matches.weights, doubt_px)
    if guess.apart_px(fit.view) > doubt_px:  # too far for one linear step
        fit = fit_view(fit.view, rays, matches.after, matches.weights, doubt_px)
    return fit


def convincing(fit: Fit) -> bool:
    """Whether enough of the flow agrees with the view."""
    return int(fit.agrees.sum()) >= max(MIN_AGREEING, MIN_SHARE * len(fit.errors))


def _track(image: Image, cells: Floats, after: Sketch, expected: Floats) -> tuple[Floats, Flags]:
    if not len(cells):
        return expected, np.zeros(0, dtype=bool)
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        image,
        after.coarse,
        cells,
        np.ascontiguousarray(cells_from_pixels(expected, after.size, image), dtype=np.float32),
        winSize=(WINDOW_CELLS, WINDOW_CELLS),
        maxLevel=LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    pixels = pixels_from_cells(found.astype(float), after.size, image)
    return pixels, (status.ravel() == 1) & ~after.hides(pixels)
