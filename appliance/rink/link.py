"""Tying a picture to a keyframe, as tightly as the two allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from appliance.rink.camera import View
from appliance.rink.flow import FAR_DOUBT_UNITS, MIN_AGREEING, convincing, fit_flow, warped_flow
from appliance.rink.keyframe import Keyframe
from appliance.rink.matches import Matches, fit_view, share
from appliance.rink.sketch import Sketch, unit_px

DOUBT_UNITS = 1.5  # how far off a guess may be for patches to be found
CAREFUL_STEPS = 4  # when there is no next frame to finish the job
MIN_PATCHES = 10
AMPLE_PATCHES = 40
MIN_ROUGH_MATCHES = 24  # flow has no test of likeness, so fewer than this agree by chance
MIN_PATCH_SHARE = 0.25  # of the patches looked for; by chance, under a tenth agree


@dataclass(frozen=True)
class Link:
    """A picture's view, and the matches with keyframes that agree with it."""

    view: View
    matches: Matches
    share: float  # of the places that were looked for
    exact: bool  # made of patches, not of flow


def anchor(keyframes: Sequence[Keyframe], sketch: Sketch, guess: View, steps: int = 2) -> Link | None:
    """Fit the view to keyframes' patches near where `guess` expects them, taking only as many keyframes as needed."""
    rays, found, sought, best = [], [], [], None
    for keyframe in keyframes:
        matches, own_rays, weights = keyframe.find(sketch, guess, steps)
        rays.append(own_rays)
        found.append(matches)
        sought.append(weights)
        matches = Matches.joined(found)
        fit = fit_view(guess, np.concatenate(rays), matches.after, matches.weights, DOUBT_UNITS * unit_px(guess.size))
        matches = matches[fit.agrees]
        agreeing = share(matches.weights, np.concatenate(sought))
        if len(matches) >= MIN_PATCHES and agreeing >= MIN_PATCH_SHARE:
            best = Link(fit.view, matches, agreeing, exact=True)
            if len(matches) >= AMPLE_PATCHES:
                break
    return best


def link(keyframe: Keyframe, sketch: Sketch, guess: View) -> Link | None:
    """Match a picture to a keyframe when the guess may be off by a twentieth of the picture."""
    for hazy in (False, True):
        matches = warped_flow(keyframe, sketch, guess, hazy)
        fit = fit_flow(matches, keyframe.view, guess, FAR_DOUBT_UNITS)
        if convincing(fit, matches, foreseen=False):
            agreeing = matches[fit.agrees]
            rough = Link(fit.view, agreeing, share(agreeing.weights, matches.weights), exact=False)
            exact = anchor([keyframe], sketch, fit.view, CAREFUL_STEPS)
            if exact or len(agreeing) >= MIN_ROUGH_MATCHES:
                return exact or rough
        if fit.agrees.sum() >= MIN_AGREEING:  # a part of the picture is enough to start nearer
            guess = fit.view
    return None
