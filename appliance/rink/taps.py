"""From a coach's taps on a picture to a corrected `Sight`, with the error of each tap or the reason why they fail."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from appliance.arrays import Floats
from appliance.errors import UserError
from appliance.rink.calibration import MIN_FINISH_LINE_PX, MIN_POINTS
from appliance.rink.landmarks import CENTRE, LANDMARKS, Landmark, places_m
from appliance.rink.mount import TAP_UNITS, ContradictionError, place_by_pixels, place_by_rays
from appliance.rink.sight import Sight
from appliance.rink.sketch import unit_px
from appliance.rink.sweep import Sweep
from appliance.rink.track import MAX_SHIFT_M

MAX_SCALE_DOUBT = 0.02  # a quarter of a metre a second at racing speed
MAX_OFF_CENTRE_M = 1.0  # across the rink, between the centre spot and the track's axis
TRIALS = 30  # of slightly different taps, to see how much they matter
MIN_ACROSS = 0.7  # the share of the finish line's length that must lead away from the blocks

Taps = Mapping[Landmark, tuple[float, float]]


@dataclass(frozen=True)
class Verdict:
    """What the taps come to. They can be used if there is no `fault`."""

    sight: Sight  # as far as the taps give one
    fault: str | None = None  # one sentence that says what to do
    errors_m: Mapping[Landmark, float] = field(default_factory=dict)  # on the ice, from each tap to its landmark
    bad: Landmark | None = None


def fit_taps(sight: Sight, taps: Taps) -> Verdict:
    """Place the camera by taps on the blocks of the sight's track. The centre spot says how far they are shifted."""
    blocks = {mark: pixel for mark, pixel in taps.items() if mark is not CENTRE}
    if (missing := MIN_POINTS - len(blocks)) > 0:
        return Verdict(sight, f"Tap {missing} more block{'s' * (missing > 1)}.")
    try:
        fitted, bad = _placed_without_a_slip(sight, blocks)
    except ContradictionError:
        return Verdict(sight, "These points do not fit together. Check each in the magnifier, or tap another block.")
    except UserError:
        return Verdict(sight, "These points are a mirror image: left and right, or near and far, are swapped.")
    if CENTRE in taps and not bad:
        fitted, bad = _centred(fitted, taps[CENTRE])
    errors_m = np.linalg.norm(fitted.ice_from_pixels(_pixels(taps)) - places_m(tuple(taps), fitted), axis=1)
    fault = None
    if bad:
        fault = f"The mark for {bad.name} does not fit. Drag it to the right place, or remove it."
    elif not _scale_doubt(fitted, _pixels(blocks)) < MAX_SCALE_DOUBT:
        fault = "These blocks are too close together to give speeds. Tap more, on both curves if you can."
    return Verdict(fitted, fault, dict(zip(taps, errors_m.tolist(), strict=True)), bad)


def fit_finish(sight: Sight, ends_px: Floats, *, sure: bool) -> Verdict:
    """Put the finish line through (2, 2) pixels. If the track is `sure`, they may come in either order."""
    if np.linalg.norm(ends_px[0] - ends_px[1]) < MIN_FINISH_LINE_PX:
        return Verdict(sight, "The two ends of the finish line are too close together.")
    if not sure:
        return Verdict(sight.with_finish(ends_px))
    ends_m = sight.ice_from_pixels(ends_px)
    inner_m, outer_m = sight.track.outside_m(ends_m)
    across = abs(outer_m - inner_m) >= MIN_ACROSS * np.linalg.norm(ends_m[0] - ends_m[1])
    fault = None if across else "The finish line must run across the track, from the blocks towards the pads."
    return Verdict(sight.with_finish(ends_px[::-1] if inner_m > outer_m else ends_px), fault)


def main_taps(sight: Sight) -> Taps:
    """Where the sight has the main blocks that it shows, for a coach to drag from."""
    marks = tuple(mark for mark in LANDMARKS if mark.main and mark is not CENTRE)
    pixels = sight.pixels_from_ice(places_m(marks, sight))
    return {mark: (x, y) for mark, (x, y), shown in zip(marks, pixels, sight.shows(pixels), strict=True) if shown}


def _pixels(taps: Taps) -> Floats:
    return np.array(list(taps.values()), float)


def _placed_without_a_slip(sight: Sight, blocks: Taps) -> tuple[Sight, Landmark | None]:
    """The fit of all blocks; or else of all but one, and that one."""
    try:
        return _placed(sight, blocks), None
    except ContradictionError as error:
        if error.suspect is None:
            raise
        bad = list(blocks)[error.suspect]
        return _placed(sight, {mark: pixel for mark, pixel in blocks.items() if mark is not bad}), bad


def _placed(sight: Sight, blocks: Taps) -> Sight:
    """A panorama's lens is known from the pans that made it; a still picture's is fitted too."""
    pixels, known_m = _pixels(blocks), places_m(tuple(blocks), sight)
    if isinstance(sight.view, Sweep):
        # A panorama's scale is arbitrary, so its taps are taken to be as good as those on a picture of that scale.
        like = replace(sight.view, size=(round(sight.view.focal_px),) * 2)
        return replace(sight, mount=place_by_rays(sight.view.rays_from_pixels(pixels), known_m, like).mount)
    placement = place_by_pixels(pixels, known_m, sight.view.size)
    finish_px = None if sight.finish_rays is None else sight.finish_px()
    return replace(sight, view=placement.view, mount=placement.mount).with_finish(finish_px)


def _centred(sight: Sight, centre_px: tuple[float, float]) -> tuple[Sight, Landmark | None]:
    """Move the rink frame along x until its origin is at the tap; or else blame the tap."""
    ((x_m, y_m),) = sight.ice_from_pixels(np.array([centre_px], float)).tolist()
    shift_m = sight.track.shift_m - x_m
    if not (sight.mount and abs(shift_m) < MAX_SHIFT_M and abs(y_m) < MAX_OFF_CENTRE_M):
        return sight, CENTRE
    mount = replace(sight.mount, position_m=sight.mount.position_m - (x_m, 0, 0))
    return replace(sight, mount=mount, track=replace(sight.track, shift_m=shift_m)), None


def _scale_doubt(sight: Sight, pixels: Floats) -> float:
    """How much the size of the visible part of the track changes, as a share, when (n, 2) taps slip a little."""
    blocks_m, tapped_m = sight.track.blocks_m(), sight.ice_from_pixels(pixels)
    shown_m = np.vstack([tapped_m, blocks_m[sight.shows(sight.pixels_from_ice(blocks_m))]])
    if not np.isfinite(shown_m).all():
        return np.inf
    slip_px = TAP_UNITS * unit_px((round(sight.view.focal_px),) * 2)
    sizes_m = []
    for slips in np.random.default_rng(0).normal(0, slip_px, (TRIALS, *pixels.shape)):
        homography, _ = cv2.findHomography(sight.ice_from_pixels(pixels + slips), tapped_m)
        if homography is None:
            return np.inf
        sizes_m.append(np.linalg.norm(cv2.perspectiveTransform(shown_m[None], homography)[0].std(axis=0)))
    return float(np.std(sizes_m) / np.linalg.norm(shown_m.std(axis=0)))
