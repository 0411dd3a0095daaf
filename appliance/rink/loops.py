"""Tying the survey's keyframes to each other, first along the camera's path and then wherever it came back."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from appliance.arrays import Flags, Ints
from appliance.rink.bundle import Bundle
from appliance.rink.camera import View
from appliance.rink.keyframe import Keyframe, distances
from appliance.rink.link import CAREFUL_STEPS, Link, anchor, link
from appliance.rink.matches import OUTLIER, Matches
from appliance.rink.search import ANY_ZOOM, Pattern, glance, search, zoom_steps
from appliance.rink.sketch import Sketch, unit_px

NEAR = 0.55  # pictures apart; patches are found up to about here
NEIGHBOURS = 3  # earlier keyframes that each is tied to, beside the one before
RETURN_AFTER = 6  # keyframes; an overlap with one this much older closes a loop
MAX_DRIFT = 1.2  # pictures, over a lap of blurred footage
DRIFT_PER_KEYFRAME = 0.03  # pictures; a match that needs more is with other seats that look the same
DRIFT_ZOOM_STEPS = 4
MIN_LIKENESS = 0.35  # of a search's result, when only flow can check it
CHAIN_ERROR_SHARE = 0.04  # of the distance between two keyframes, when they are too blurred for patches
MIN_CHAIN_ERROR_UNITS = 1.0
ACROSS_ERROR = 5.0  # times that, sideways: what a blur leaves of a rink is level lines
BROKEN_ERROR_UNITS = 100.0  # where the chain was only a guess
_GRID = np.stack(np.meshgrid([0.0, 0.5, 1.0], [0.0, 0.5, 1.0]), axis=-1).reshape(-1, 2)


class Graph:
    """Keyframes, and the matches between pairs of them to which their bundle is adjusted."""

    def __init__(self, bundle: Bundle, sketches: Sequence[Sketch], unbroken: Sequence[bool]) -> None:
        """Tie the bundle's views together. `unbroken` says whether the chain from each to the next held."""
        self.keyframes = [Keyframe(sketch, view) for sketch, view in zip(sketches, bundle.views, strict=True)]
        self._bundle, self._sketches = bundle, sketches
        self._patterns = [Pattern(sketch) for sketch in sketches]
        self._links: dict[tuple[int, int], Matches] = {}
        self._guesses: dict[tuple[int, int], Matches] = {}  # across breaks; they only keep the adjustment solvable
        for pair, held in zip(itertools.pairwise(range(len(sketches))), unbroken, strict=True):
            self._tie_along(pair, held)
        self.adjust()
        groups = self._groups()
        self._close_loops()
        if not np.array_equal(groups, self._groups()):  # what a break had cut off is now near enough to be tied more
            self._close_loops()
        self._tie_neighbours()
        self.adjust()

    def adjust(self) -> None:
        """Adjust the bundle. A lone keyframe has nothing to be adjusted to."""
        if len(self.keyframes) > 1:
            self._bundle.adjust(self._guesses | self._links)
            self.update_keyframes()

    def update_keyframes(self) -> None:
        """Hand the bundle's views to the keyframes."""
        for keyframe, view in zip(self.keyframes, self._bundle.views, strict=True):
            keyframe.view = view

    def joined_to(self, index: int | None) -> Flags:
        """Which keyframes are tied, by way of any others, to this one; or else are in the largest group."""
        groups = self._groups()
        return np.asarray(groups == (np.bincount(groups).argmax() if index is None else groups[index]))

    def _groups(self) -> Ints:
        """For each keyframe, the first one to which it is tied."""
        groups = DisjointSet(range(len(self.keyframes)))
        for pair in self._links:
            groups.merge(*pair)
        return np.array([min(groups.subset(index)) for index in range(len(self.keyframes))])

    def _tie_along(self, pair: tuple[int, int], held: bool) -> None:
        before, after = (self.keyframes[index] for index in pair)
        found, unit = link(before, self._sketches[pair[1]], after.view), unit_px(after.view.size)
        if found and found.exact:
            self._links[pair] = found.matches
        elif held:
            error_px = max(CHAIN_ERROR_SHARE * before.view.apart_px(after.view), MIN_CHAIN_ERROR_UNITS * unit)
            self._links[pair] = _chained(before.view, after.view, error_px)
        else:
            self._guesses[pair] = _chained(before.view, after.view, BROKEN_ERROR_UNITS * unit)

    def _close_loops(self) -> None:
        """Tie keyframes to those of a lap before, or from before a break."""
        groups, loops = self._groups(), {}
        glances = np.array([glance(sketch.coarse) for sketch in self._sketches])
        for late, keyframe in enumerate(self.keyframes):
            apart, cut_off = distances(keyframe.view, self._bundle.views), groups < groups[late]
            older = np.flatnonzero((np.arange(len(groups)) <= late - RETURN_AFTER) | cut_off)
            nearest = sorted(older[apart[older] < MAX_DRIFT].tolist(), key=apart.__getitem__)[:NEIGHBOURS]
            early, found = self._returned(late, nearest) if nearest else (0, None)
            if not found and cut_off.any():  # the guess may be anywhere, so go by the looks
                alike = np.flatnonzero(cut_off)[np.argsort(-glances[cut_off] @ glances[late], kind="stable")]
                early, found = self._searched(late, dict.fromkeys(alike[:NEIGHBOURS].tolist(), ANY_ZOOM))
            if found:
                # Across a break the chain cannot vouch for a link, so only patches will do.
                plausible = distances(keyframe.view, [found.view])[0] < DRIFT_PER_KEYFRAME * (late - early)
                if plausible if groups[early] == groups[late] else found.exact:
                    loops[early, late] = found.matches
        if loops:
            self._links |= loops
            self.adjust()
            self._links = {pair: m for pair, m in self._links.items() if pair not in loops or self._borne_out(pair)}

    def _returned(self, late: int, candidates: Sequence[int]) -> tuple[int, Link | None]:
        """The nearby candidate that shows the same place as a later keyframe, and their link."""
        view = self.keyframes[late].view
        found = link(self.keyframes[candidates[0]], self._sketches[late], view)
        if found and found.exact:
            return candidates[0], found
        steps = {early: zoom_steps(self.keyframes[early].view, view) for early in candidates}
        return self._searched(
            late, {i: range(s - DRIFT_ZOOM_STEPS, s + DRIFT_ZOOM_STEPS + 1) for i, s in steps.items()}
        )

    def _searched(self, late: int, candidates: Mapping[int, range]) -> tuple[int, Link | None]:
        """The same by a search, over each candidate's zoom steps."""
        results = [
            (*search(self._patterns[early], self.keyframes[early].view, self._patterns[late], zooms), early)
            for early, zooms in candidates.items()
        ]
        likeness, guess, early = max(results, key=lambda result: result[0])
        guess = guess.swept(np.array(self.keyframes[late].view.sweep_rad))
        return early, link(self.keyframes[early], self._sketches[late], guess) if likeness > MIN_LIKENESS else None

    def _borne_out(self, pair: tuple[int, int]) -> bool:
        """Whether the adjusted views agree with a link; a false one is outvoted."""
        matches, (before, after) = self._links[pair], (self._bundle.views[index] for index in pair)
        misses = after.pixels_from_rays(before.rays_from_pixels(matches.before)) - matches.after
        return bool(np.median(np.linalg.norm(matches.weights @ misses[..., None], axis=1)) < OUTLIER)

    def _tie_neighbours(self) -> None:
        for late in range(1, len(self.keyframes)):
            sketch, view = self._sketches[late], self.keyframes[late].view
            apart = distances(view, self._bundle.views[:late])
            nearest = {int(early) for early in np.argsort(apart, kind="stable")[:NEIGHBOURS] if apart[early] < NEAR}
            for early in sorted(nearest | {late - 1}):
                found = anchor([self.keyframes[early]], sketch, view, CAREFUL_STEPS)
                if not found and late - early >= RETURN_AFTER:
                    found = link(self.keyframes[early], sketch, view)
                if found:
                    self._links[early, late] = found.matches


def _chained(before: View, after: View, error_px: float) -> Matches:
    """What the chain of frames says about two views, as if it had been matched."""
    pixels = _GRID * before.size
    weights = np.broadcast_to(np.diag([1 / ACROSS_ERROR, 1]) / error_px, (len(pixels), 2, 2))
    return Matches(pixels, after.pixels_from_rays(before.rays_from_pixels(pixels)), weights)
