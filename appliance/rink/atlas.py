"""The keyframes in use, and the ways to register a picture against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from appliance.arrays import Floats
from appliance.rink.camera import View
from appliance.rink.keyframe import Keyframe, distances
from appliance.rink.link import AMPLE_PATCHES, Link, anchor, link
from appliance.rink.search import ANY_ZOOM, Pattern, glance, search, zoom_steps
from appliance.rink.sketch import Sketch

NEW_KEYFRAME = 0.25  # pictures from the nearest one
FAR_KEYFRAME = 0.6  # pictures; too little overlap to be of use
MAX_KEYFRAMES = 140  # 0.3 MB each
WORN_SHARE = 0.45  # of a keyframe's patches; with fewer left, the crowd and the pads have changed
WORN_AFTER_S = 300.0  # each replacement adds a little error, so it is rare
SEARCHED_AT_ONCE = 3  # keyframes per attempt, which keeps a lost camera's cost near a moving one's
MIN_LIKENESS = 0.2  # of a search's result, to be worth checking


@dataclass(eq=False)
class _Entry:
    keyframe: Keyframe
    made_s: float
    used_s: float

    @cached_property
    def glance(self) -> Floats:
        return glance(self.keyframe.coarse)


class Atlas:
    """Keyframes, of which the least recently used gives way when there are too many."""

    def __init__(self, keyframes: Sequence[Keyframe]) -> None:
        self._entries = [_Entry(keyframe, 0.0, 0.0) for keyframe in keyframes]
        self._searches = 0

    def anchor(self, sketch: Sketch, guess: View, time_s: float) -> Link | None:
        """Register from a guess that is good to a few pixels."""
        near = self._nearest(guess, FAR_KEYFRAME)[:2]
        found = anchor([entry.keyframe for entry in near], sketch, guess)
        if found:
            near[0].used_s = time_s
        return found

    def find(self, sketch: Sketch, guess: View, anywhere: bool) -> Link | None:
        """Register from a poor guess. With `anywhere`, repeated calls go through all keyframes, likeliest first."""
        for keyframe, view in self._leads(sketch, guess, anywhere):
            found = link(keyframe, sketch, view.swept(np.array(guess.sweep_rad)))
            if found and found.exact:
                self._searches = 0
                return found
        return None

    def _leads(self, sketch: Sketch, guess: View, anywhere: bool) -> Iterator[tuple[Keyframe, View]]:
        """Keyframes with rough views of the picture, from the cheapest to come by to the dearest."""
        nearest = self._nearest(guess, np.inf)[0].keyframe
        yield nearest, guess
        sought, steps = Pattern(sketch), zoom_steps(nearest.view, guess)
        likeness, view = search(Pattern(nearest), nearest.view, sought, range(steps, steps + 1))
        if likeness > MIN_LIKENESS:
            yield nearest, view
        if not anywhere:
            return
        sought_glance = glance(sketch.coarse)
        alike = sorted(self._entries, key=lambda entry: -(entry.glance @ sought_glance))
        turns = [0, *range(self._searches + 1, self._searches + SEARCHED_AT_ONCE)]
        self._searches = turns[-1]
        keyframes = dict.fromkeys(alike[turn % len(alike)].keyframe for turn in turns)
        results = [(*search(Pattern(known), known.view, sought, ANY_ZOOM), known) for known in keyframes]
        likeness, view, keyframe = max(results, key=lambda result: result[0])
        if likeness > MIN_LIKENESS:
            yield keyframe, view

    def renew(self, sketch: Sketch, found: Link, time_s: float) -> None:
        """Keep a registered picture if it looks somewhere new, or if the keyframe there has worn out."""
        worn = found.share < WORN_SHARE and len(found.matches) >= AMPLE_PATCHES
        near = self._nearest(found.view, NEW_KEYFRAME / 2 if worn else NEW_KEYFRAME)
        if not near:
            self._add(sketch, found.view, time_s)
        elif worn and time_s - near[0].made_s > WORN_AFTER_S:
            self._entries.remove(near[0])
            self._add(sketch, found.view, time_s)

    def _add(self, sketch: Sketch, view: View, time_s: float) -> None:
        if len(self._entries) >= MAX_KEYFRAMES:
            self._entries.remove(min(self._entries, key=lambda entry: entry.used_s))
        self._entries.append(_Entry(Keyframe(sketch, view), time_s, time_s))

    def _nearest(self, view: View, within: float) -> list[_Entry]:
        apart = distances(view, [entry.keyframe.view for entry in self._entries])
        return [self._entries[index] for index in np.argsort(apart, kind="stable")[: np.count_nonzero(apart < within)]]
