"""Frame by frame: where the camera looks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from appliance.arrays import Box, Floats
from appliance.rink.atlas import Atlas
from appliance.rink.camera import View
from appliance.rink.flow import COAST_S, follow
from appliance.rink.keyframe import Keyframe
from appliance.rink.lens import Lens
from appliance.rink.link import DOUBT_UNITS, Link
from appliance.rink.sketch import Sketch, unit_px
from appliance.rink.stillness import STILL_UNITS, Stillness
from appliance.video.frame import Frame

SURE_SHARE = 0.5  # of the patches; with this many agreeing, the prediction was right and no flow is needed
REST_S = 0.3  # without moving, before the cheap check takes over
FIND_EVERY_S = 0.15  # between attempts to find the place again
ADRIFT_S = 1.0  # on flow alone, after which the place is in doubt


class Registrar:
    """Registers each frame by the cheapest means that works: stillness, patches, flow, and last a search."""

    def __init__(self, lens: Lens, keyframes: Sequence[Keyframe], first: View, surveyed: Mapping[float, View]) -> None:
        """`surveyed` holds the views that the survey found, by time; they spare those frames the flow."""
        self._lens = lens
        self._atlas = Atlas(keyframes)
        self._surveyed = surveyed
        self._view = self._rest = first
        self._rate: Floats = np.zeros(4)
        self._correction: Floats = np.zeros(4)  # of the last surveyed view; the next is off by about as much
        self._time_s = self._anchored_s = 0.0
        self._rest_since_s = self._tried_s = -math.inf
        self._sketch: Sketch | None = None
        self._stillness: Stillness | None = None

    def locate(self, frame: Frame, people: Sequence[Box]) -> View:
        """The frame's view; the very same object for as long as the camera stands still."""
        if self._stillness and self._stillness.holds(frame):
            self._time_s = self._anchored_s = frame.time_s
            return self._view
        sketch = Sketch(frame, people)
        surveyed = self._surveyed.get(frame.time_s)
        view = self._refine(sketch, surveyed, frame.time_s) if surveyed else self._register(sketch, frame.time_s)
        self._stillness = None
        if view.registered and view.apart_px(self._rest) <= STILL_UNITS * unit_px(view.size):
            if frame.time_s - self._rest_since_s >= REST_S and self._anchored_s == frame.time_s:
                view, self._rate, self._stillness = self._rest, np.zeros(4), Stillness(frame, sketch)
        elif view.registered and self._view is not self._rest:  # one odd frame does not end a rest
            self._rest, self._rest_since_s = view.swept(np.zeros(3)), frame.time_s
        self._view, self._sketch, self._time_s = view, sketch, frame.time_s
        return view

    def _refine(self, sketch: Sketch, surveyed: View, time_s: float) -> View:
        found = self._atlas.anchor(sketch, surveyed.moved(self._correction), time_s)
        found = found or self._find(sketch, surveyed, time_s, lost=False)
        view = replace(found.view, registered=True) if found else surveyed
        self._correction = surveyed.motion_to(view)
        if view.registered:
            self._anchored_s = time_s
        self._rate = self._view.motion_to(view) / self._gap_s(time_s)
        return view

    def _register(self, sketch: Sketch, time_s: float) -> View:
        gap_s = self._gap_s(time_s)
        guess = self._lens.shaped(self._view.moved(self._rate * min(gap_s, COAST_S)), self._rate)
        found, flowed = self._atlas.anchor(sketch, guess, time_s), None
        if not found or found.share < SURE_SHARE or found.view.apart_px(guess) > DOUBT_UNITS * unit_px(guess.size):
            flowed = self._follow(sketch, guess, gap_s)
            found = (flowed and self._atlas.anchor(sketch, flowed, time_s)) or found
        view = found.view if found else flowed or guess
        trusted = flowed is not None and self._view.registered and time_s - self._anchored_s < ADRIFT_S
        if flowed or (found and self._view.registered):
            self._rate = self._view.motion_to(view) / gap_s
        else:
            self._rate = self._rate * math.exp(-gap_s / COAST_S)
        found = found or self._find(sketch, view, time_s, lost=not trusted)
        if found:
            self._anchored_s = time_s
            self._atlas.renew(sketch, found, time_s)
            return replace(found.view, registered=True)
        return replace(view, registered=trusted)

    def _gap_s(self, time_s: float) -> float:
        return max(time_s - self._time_s, 1e-3)

    def _follow(self, sketch: Sketch, guess: View, gap_s: float) -> View | None:
        followed = self._sketch and follow(self._sketch, self._view, sketch, guess)
        return self._lens.shaped(followed[1], self._view.motion_to(followed[1]) / gap_s) if followed else None

    def _find(self, sketch: Sketch, guess: View, time_s: float, lost: bool) -> Link | None:
        if time_s - self._tried_s < FIND_EVERY_S and not (lost and self._view.registered):
            return None
        self._tried_s = time_s
        return self._atlas.find(sketch, guess, anywhere=lost)
