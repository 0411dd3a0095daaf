"""Tying the survey's keyframes to each other, first along the camera's path and then wherever it came back."""

import itertools
from collections.abc import Sequence

import numpy as np

from appliance.rink.bundle import Bundle
from appliance.rink.camera import View
from appliance.rink.keyframe import Keyframe, distances
from appliance.rink.link import CAREFUL_STEPS, Link, anchor, link
from appliance.rink.matches import OUTLIER, Matches
from appliance.rink.search import ZOOM_STEP, Pattern, search
from appliance.rink.sketch import Sketch, unit_px

NEAR = 0.55  # pictures apart; patches are found up to about here
NEIGHBOURS = 3  # earlier keyframes that each is tied to, beside the one before
RETURN_AFTER = 6  # keyframes; an overlap with one this much older closes a loop
MAX_DRIFT = 1.2  # pictures, over a lap of blurred footage
DRIFT_PER_KEYFRAME = 0.03  # pictures; a match that needs more is with other seats that look the same
DRIFT_ZOOM_STEPS = 4
MIN_LIKENESS = 0.35  # of a search's result, when only flow can check it
CHAIN_ERROR_SHARE = 0.04  # of the distance between two keyframes, when they are too blurred for patches
ACROSS_ERROR = 5.0  # times that, sideways: what a blur leaves of a rink is level lines
BROKEN_CHAIN_ERROR_SHARE = 0.5
_GRID = np.stack(np.meshgrid([0.0, 0.5, 1.0], [0.0, 0.5, 1.0]), axis=-1).reshape(-1, 2)

Links = dict[tuple[int, int], Matches]


def tie(bundle: Bundle, sketches: Sequence[Sketch], unbroken: Sequence[bool]) -> tuple[list[Keyframe], Links]:
    """Adjust the bundle to its views' sketches. `unbroken` says whether the chain from each to the next held."""
    keyframes = [Keyframe(sketch, view) for sketch, view in zip(sketches, bundle.views, strict=True)]
    links: Links = {}
    for (before, after), held in zip(itertools.pairwise(range(len(sketches))), unbroken, strict=True):
        found = link(keyframes[before], sketches[after], bundle.views[after])
        share = CHAIN_ERROR_SHARE if held else BROKEN_CHAIN_ERROR_SHARE
        exact = found and found.exact and found.matches
        links[before, after] = exact or _chained(bundle.views[before], bundle.views[after], share)
    adjust(bundle, keyframes, links)
    loops = _loops(keyframes, sketches)
    adjust(bundle, keyframes, links | loops)
    links |= {pair: matches for pair, matches in loops.items() if _kept(bundle, pair, matches)}
    links |= _neighbours(keyframes, sketches)
    adjust(bundle, keyframes, links)
    return keyframes, links


def adjust(bundle: Bundle, keyframes: Sequence[Keyframe], links: Links) -> None:
    """Adjust the bundle, and hand its views to the keyframes."""
    bundle.adjust(links)
    for keyframe, view in zip(keyframes, bundle.views, strict=True):
        keyframe.view = view


def _chained(before: View, after: View, error_share: float) -> Matches:
    """What the chain of frames says about two views, as if it had been matched."""
    pixels = _GRID * before.size
    error_px = error_share * max(before.apart_px(after), 20 * unit_px(before.size))
    weights = np.broadcast_to(np.diag([1 / ACROSS_ERROR, 1]) / error_px, (len(pixels), 2, 2))
    return Matches(pixels, after.pixels_from_rays(before.rays_from_pixels(pixels)), weights)


def _loops(keyframes: Sequence[Keyframe], sketches: Sequence[Sketch]) -> Links:
    links: Links = {}
    patterns = [Pattern(sketch) for sketch in sketches]
    for late in range(RETURN_AFTER, len(keyframes)):
        view = keyframes[late].view
        apart = distances(view, [keyframe.view for keyframe in keyframes[: late - RETURN_AFTER + 1]])
        nearest = [int(early) for early in np.argsort(apart, kind="stable")[:NEIGHBOURS] if apart[early] < MAX_DRIFT]
        if not nearest:
            continue
        early, found = nearest[0], link(keyframes[nearest[0]], sketches[late], view)
        if not (found and found.exact):
            early, found = _searched({i: keyframes[i] for i in nearest}, patterns, late, sketches[late], view)
        if found and distances(view, [found.view])[0] < DRIFT_PER_KEYFRAME * (late - early):
            links[early, late] = found.matches
    return links


def _searched(
    candidates: dict[int, Keyframe], patterns: Sequence[Pattern], late: int, sketch: Sketch, view: View
) -> tuple[int, Link | None]:
    results = []
    for early, keyframe in candidates.items():
        steps = round(np.log(view.focal_px / keyframe.view.focal_px) / np.log(ZOOM_STEP))
        zooms = range(steps - DRIFT_ZOOM_STEPS, steps + DRIFT_ZOOM_STEPS + 1)
        results.append((*search(patterns[early], keyframe.view, patterns[late], zooms), early))
    likeness, guess, early = max(results, key=lambda result: result[0])
    if likeness < MIN_LIKENESS:
        return early, None
    return early, link(candidates[early], sketch, guess.swept(np.array(view.sweep_rad)))


def _kept(bundle: Bundle, pair: tuple[int, int], matches: Matches) -> bool:
    """Whether the adjusted views bear a link out; one made by seats that repeat is outvoted."""
    before, after = (bundle.views[index] for index in pair)
    misses = after.pixels_from_rays(before.rays_from_pixels(matches.before)) - matches.after
    return bool(np.median(np.linalg.norm(matches.weights @ misses[..., None], axis=1)) < OUTLIER)


def _neighbours(keyframes: Sequence[Keyframe], sketches: Sequence[Sketch]) -> Links:
    links: Links = {}
    for late in range(1, len(keyframes)):
        apart = distances(keyframes[late].view, [keyframe.view for keyframe in keyframes[:late]])
        nearest = {int(early) for early in np.argsort(apart, kind="stable")[:NEIGHBOURS] if apart[early] < NEAR}
        for early in sorted(nearest | {late - 1}):
            found = anchor([keyframes[early]], sketches[late], keyframes[late].view, CAREFUL_STEPS)
            if not found and late - early >= RETURN_AFTER:
                found = link(keyframes[early], sketches[late], keyframes[late].view)
            if found:
                links[early, late] = found.matches
    return links
