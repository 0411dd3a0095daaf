"""Tying a picture to a keyframe, as tightly as the two allow."""

from dataclasses import dataclass

import numpy as np

from appliance.rink.camera import View
from appliance.rink.flow import FAR_DOUBT_UNITS, convincing, fit_flow, warped_flow
from appliance.rink.keyframe import Keyframe
from appliance.rink.matches import Fit, Matches, fit_view
from appliance.rink.sketch import Sketch, unit_px

DOUBT_UNITS = 1.5  # how far off a guess may be for patches to be found
MIN_PATCHES = 10
MIN_PATCH_SHARE = 0.25  # of the patches looked for; by chance, under a tenth agree


@dataclass(frozen=True)
class Link:
    """A picture's view, and the matches with a keyframe that agree with it."""

    view: View
    matches: Matches
    share: float  # of the places that were looked for
    exact: bool  # made of patches, not of flow


def anchor(keyframes: list[Keyframe], sketch: Sketch, guess: View, steps: int = 2) -> tuple[Fit, list[Matches], int]:
    """Fit the view to the keyframes' patches near where `guess` expects them; also their number."""
    found, sought = zip(*(keyframe.find(sketch, guess, steps) for keyframe in keyframes), strict=True)
    rays = [keyframe.view.rays_from_pixels(matches.before) for keyframe, matches in zip(keyframes, found, strict=True)]
    pixels, weights = np.concatenate([m.after for m in found]), np.concatenate([m.weights for m in found])
    fit = fit_view(guess, np.concatenate(rays), pixels, weights, DOUBT_UNITS * unit_px(guess.size))
    return fit, list(found), sum(sought)


def holds(fit: Fit, sought: int) -> bool:
    """Whether enough patches agree with the view."""
    return int(fit.agrees.sum()) >= max(MIN_PATCHES, MIN_PATCH_SHARE * sought)


def link(keyframe: Keyframe, sketch: Sketch, guess: View) -> Link | None:
    """Match a picture to a keyframe when the guess may be off by a twentieth of the picture."""
    matches = warped_flow(keyframe.coarse, keyframe.view, sketch, guess)
    rough = fit_flow(matches, keyframe.view, guess, FAR_DOUBT_UNITS)
    if not convincing(rough):
        return None
    fit, (patches,), sought = anchor([keyframe], sketch, rough.view, steps=4)
    if holds(fit, sought):
        return Link(fit.view, patches[fit.agrees], int(fit.agrees.sum()) / sought, exact=True)
    return Link(rough.view, matches[rough.agrees], float(rough.agrees.mean()), exact=False)
