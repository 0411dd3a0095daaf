"""Optical flow between two pictures: it reaches far and survives blur, but drifts when it is chained."""

import copy

import cv2
import numpy as np

from appliance.arrays import Flags, Floats, Image
from appliance.rink.camera import View
from appliance.rink.clutter import figures, pinned
from appliance.rink.keyframe import Keyframe
from appliance.rink.matches import Fit, Matches, fit_view, share, weights_from_gradients
from appliance.rink.sketch import Sketch, cells_from_pixels, landmarks, pixels_from_cells, unit_px
from appliance.rink.warp import seen_from, seen_like

SPACING_CELLS = 22  # about a hundred places in a picture
SPARSE = 45  # with fewer places than this, they are looked for more densely
BLURRED = 3.0  # times the usual error, on smeared ice with nothing sharp in view
HAZE_CELLS = 2.0
WINDOW_CELLS = 11
NEAR_LEVELS = 1  # halvings; the fewer, the less a skater drags the scenery beside them along
FAR_LEVELS = 3  # the guess may then be off by a tenth of the picture
NOISE = 2.0  # grey levels per cell; fainter places count for less
ERROR_UNITS = 0.3
ERROR_SHARE = 0.015  # of the distance moved: blur, and a lens that is not known exactly
DOUBT_UNITS = 6.0  # how much a hand changes the camera's speed from one frame to the next
COAST_S = 0.25  # how long the last speed is a fair guess
FAR_DOUBT_UNITS = 15.0
MIN_AGREEING = 8
MIN_SHARE = 0.3


def follow(before: Sketch, view: View, after: Sketch, guess: View) -> tuple[Matches, View] | None:
    """Places followed from one frame to the next, starting where `guess` expects them, and the view that they give."""
    hidden = figures(before.coarse) | before.hidden
    cells, tensors = landmarks(before.coarse, hidden, SPACING_CELLS)
    if len(cells) < SPARSE:
        cells, tensors = landmarks(before.coarse, hidden, SPACING_CELLS // 2)
    pixels = pixels_from_cells(cells, view.size, before.coarse)
    expected = guess.pixels_from_rays(view.rays_from_pixels(pixels))
    shown = ~after.hides(expected) & ~pinned(before.coarse, after.coarse, cells, tensors)
    error_px = ERROR_UNITS * unit_px(view.size) + ERROR_SHARE * view.apart_px(guess)
    weights = weights_from_gradients(tensors[shown], NOISE, error_px)
    relit = _relit(before.coarse, cells[shown], after, expected[shown])
    reaches = [(NEAR_LEVELS, DOUBT_UNITS), (FAR_LEVELS, FAR_DOUBT_UNITS)]
    foreseen = view.apart_px(guess) > 1e-6  # a camera that has not been seen moving may be doing anything
    for levels, doubt_units in reaches if foreseen else reversed(reaches):
        found, kept = _track(relit, cells[shown], after, expected[shown], levels)
        for slack in (1, BLURRED):
            matches = Matches(pixels[shown], found, weights / slack)[kept]
            fit = fit_flow(matches, view, guess, doubt_units)
            if convincing(fit, matches, foreseen and levels == NEAR_LEVELS):
                return matches, fit.view
    return None


def warped_flow(keyframe: Keyframe, after: Sketch, guess: View, hazy: bool) -> Matches:
    """Follow places from a keyframe taken in quite another direction, zoom or light.

    With `hazy` both are blurred first, so that a smeared picture can be matched to a sharp one.
    """
    view = keyframe.view
    warped, reach = seen_like(after.coarse, guess, keyframe.coarse, view)
    reach[seen_from(guess, keyframe.hidden.view(np.uint8), view)[0] > 0] = 0
    hidden = (cv2.erode(reach, np.ones((WINDOW_CELLS // 2, WINDOW_CELLS // 2), np.uint8)) == 0) | after.hidden
    if hazy:
        after = copy.copy(after)
        warped, after.coarse = (cv2.GaussianBlur(image, (0, 0), HAZE_CELLS) for image in (warped, after.coarse))
    cells, tensors = landmarks(warped, hidden, SPACING_CELLS * 3 // 4)
    expected = pixels_from_cells(cells, view.size, warped)
    found, kept = _track(warped, cells, after, expected, NEAR_LEVELS + 1)
    weights = weights_from_gradients(tensors, NOISE, (1 + hazy) * BLURRED * ERROR_UNITS * unit_px(view.size))
    return Matches(view.pixels_from_rays(guess.rays_from_pixels(expected)), found, weights)[kept]


def fit_flow(matches: Matches, view: View, guess: View, doubt_units: float = DOUBT_UNITS) -> Fit:
    """The later picture's view, given the earlier one's."""
    rays = view.rays_from_pixels(matches.before)
    doubt_px = doubt_units * unit_px(view.size)
    fit = fit_view(guess, rays, matches.after, matches.weights, doubt_px)
    if guess.apart_px(fit.view) > DOUBT_UNITS * unit_px(view.size):  # too far for one linear step
        fit = fit_view(fit.view, rays, matches.after, matches.weights, doubt_px)
    return fit


def convincing(fit: Fit, matches: Matches, foreseen: bool) -> bool:
    """Whether enough of the flow agrees with the view. One that was not foreseen must be proven in both directions."""
    enough = int(fit.agrees.sum()) >= max(MIN_AGREEING, MIN_SHARE * len(matches))
    return enough and (foreseen or share(matches.weights[fit.agrees], matches.weights) >= MIN_SHARE)


def _relit(coarse: Image, cells: Floats, after: Sketch, expected: Floats) -> Image:
    """The earlier picture in the later one's exposure; to the flow, a flicker looks like every edge moving."""
    if not len(cells):
        return coarse
    (x, y), (later_x, later_y) = (
        cells.astype(int).T,
        np.rint(cells_from_pixels(expected, after.size, coarse)).astype(int).T,
    )
    ratios = cv2.blur(after.coarse, (9, 9))[later_y, later_x] / np.maximum(cv2.blur(coarse, (9, 9))[y, x], 1)
    return cv2.convertScaleAbs(coarse, alpha=float(np.median(ratios)))


def _track(image: Image, cells: Floats, after: Sketch, expected: Floats, levels: int) -> tuple[Floats, Flags]:
    if not len(cells):
        return expected, np.zeros(0, dtype=bool)
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        image,
        after.coarse,
        cells,
        np.ascontiguousarray(cells_from_pixels(expected, after.size, image), dtype=np.float32),
        winSize=(WINDOW_CELLS, WINDOW_CELLS),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    pixels = pixels_from_cells(found.astype(float), after.size, image)
    return pixels, (status.ravel() == 1) & ~after.hides(pixels)
