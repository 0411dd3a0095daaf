"""Frame by frame: where the camera looks."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from appliance.arrays import Box
from appliance.rink.camera import View
from appliance.rink.flow import follow
from appliance.rink.keyframe import Keyframe, distances
from appliance.rink.lens import Lens
from appliance.rink.link import DOUBT_UNITS, MIN_PATCHES, anchor, holds, link
from appliance.rink.search import MAX_ZOOM_STEPS, Pattern, search
from appliance.rink.sketch import Sketch, unit_px
from appliance.rink.stillness import STILL_UNITS, Stillness
from appliance.video.frame import Frame

NEW_KEYFRAME = 0.25  # pictures from the nearest one
FAR_KEYFRAME = 0.6  # pictures; too little overlap to be of use
MAX_KEYFRAMES = 160  # 0.2 MB each
SURE_SHARE = 0.55  # of the patches; with this many agreeing, the prediction was right and no flow is needed
STALE_S = 60.0  # a keyframe this old, of which less than the sure share is left, is replaced
REST_S = 0.3  # without moving, before the cheap check takes over
COAST_S = 0.25  # how long the last speed is a fair guess
UNANCHORED_S = 2.0  # how long flow alone is trusted
RELINK_S = 0.1  # between attempts to find the place again
SEARCHED_AT_ONCE = 4  # keyframes per attempt, which keeps a lost camera's cost near a moving one's
MIN_LIKENESS = 0.2  # of a search's result, to be worth checking


@dataclass
class _Memory:
    keyframe: Keyframe
    made_s: float
    used_s: float


class Registrar:
    """Registers frames against keyframes, and keeps those up to date."""

    def __init__(self, lens: Lens, keyframes: Sequence[Keyframe], first: View, surveyed: Mapping[float, View]) -> None:
        """`surveyed` holds the views that the survey found, by time; they spare those frames the flow."""
        self._lens = lens
        self._memories = [_Memory(keyframe, 0.0, 0.0) for keyframe in keyframes]
        self._surveyed = surveyed
        self._view = self._rest = first
        self._rate = np.zeros(4)
        self._time_s = self._anchored_s = self._followed_s = self._relinked_s = 0.0
        self._rest_since_s = -np.inf
        self._sketch: Sketch | None = None
        self._stillness: Stillness | None = None
        self._turns = itertools.count()

    def locate(self, frame: Frame, people: Sequence[Box]) -> View:
        """The frame's view; the very same object for as long as the camera stands still."""
        if self._stillness and self._stillness.holds(frame):
            self._time_s = self._anchored_s = self._followed_s = frame.time_s
            return self._view
        sketch = Sketch(frame, people)
        view = self._register(sketch, frame.time_s)
        self._stillness = None
        if not view.registered or view.apart_px(self._rest) > STILL_UNITS * unit_px(view.size):
            if view.registered and self._view is not self._rest:
                self._rest, self._rest_since_s = view, frame.time_s
        elif frame.time_s - self._rest_since_s >= REST_S:
            view, self._rate, self._stillness = self._rest, np.zeros(4), Stillness(frame, sketch)
        self._view, self._sketch, self._time_s = view, sketch, frame.time_s
        return view

    def _register(self, sketch: Sketch, time_s: float) -> View:
        gap_s = max(time_s - self._time_s, 1e-3)
        surveyed = self._surveyed.get(time_s)
        guess = surveyed or self._lens.shaped(self._view.moved(self._rate * min(gap_s, COAST_S)), self._rate)
        view, share = self._anchor(sketch, guess, time_s)
        followed = bool(surveyed and surveyed.registered)
        if not surveyed and (share < SURE_SHARE or view.apart_px(guess) > DOUBT_UNITS * unit_px(view.size)):
            flowed = self._follow(sketch, guess, gap_s)
            if flowed:
                followed = True
                view, share = self._anchor(sketch, flowed, time_s)
        if not share and not followed:
            self._rate = self._rate * np.exp(-gap_s / COAST_S)
        elif self._sketch and (followed or self._view.registered):
            self._rate = self._view.motion_to(view) / gap_s
        if not share and not surveyed and time_s - self._relinked_s >= RELINK_S:
            self._relinked_s = time_s
            view, share = self._relink(sketch, view, lost=not (followed and self._view.registered))
        trusted = self._view.registered and time_s - max(self._followed_s, followed * time_s) < COAST_S
        self._followed_s = time_s if followed or share else self._followed_s
        if share or (surveyed and followed):
            self._anchored_s = time_s
        elif not (trusted and followed and time_s - self._anchored_s < UNANCHORED_S):
            return replace(view, registered=False)
        view = replace(view, registered=True)
        if not surveyed:
            self._remember(sketch, view, share, time_s)
        return view

    def _nearest(self, view: View) -> list[tuple[float, _Memory]]:
        apart = distances(view, [memory.keyframe.view for memory in self._memories])
        return [(apart[index], self._memories[index]) for index in np.argsort(apart, kind="stable")[:2]]

    def _anchor(self, sketch: Sketch, guess: View, time_s: float) -> tuple[View, float]:
        """The view by the nearest keyframes' patches and the share that agree, or the guess and 0."""
        near = [memory for apart, memory in self._nearest(guess) if apart < FAR_KEYFRAME]
        for count in range(1, len(near) + 1):
            fit, _, sought = anchor([memory.keyframe for memory in near[:count]], sketch, guess)
            agreeing = int(fit.agrees.sum())
            if holds(fit, sought) and (count == len(near) or agreeing >= 4 * MIN_PATCHES):
                near[0].used_s = time_s
                return fit.view, agreeing / sought
        return guess, 0.0

    def _follow(self, sketch: Sketch, guess: View, gap_s: float) -> View | None:
        followed = self._sketch and follow(self._sketch, self._view, sketch, guess)
        return self._lens.shaped(followed[1], self._view.motion_to(followed[1]) / gap_s) if followed else None

    def _relink(self, sketch: Sketch, guess: View, lost: bool) -> tuple[View, float]:
        """Try the nearest keyframe with a longer reach, and when lost, a few others with no guess at all."""
        nearest = self._nearest(guess)[0][1].keyframe
        found = link(nearest, sketch, guess)
        if lost and not (found and found.exact):
            others = (self._memories[next(self._turns) % len(self._memories)] for _ in range(SEARCHED_AT_ONCE - 1))
            keyframes = dict.fromkeys([nearest, *(memory.keyframe for memory in others)])
            sought, zooms = Pattern(sketch.coarse), range(-MAX_ZOOM_STEPS, MAX_ZOOM_STEPS + 1)
            results = [(*search(Pattern(k.coarse), k.view, sought, zooms), k) for k in keyframes]
            likeness, view, keyframe = max(results, key=lambda result: result[0])
            found = link(keyframe, sketch, self._lens.shaped(view, self._rate)) if likeness > MIN_LIKENESS else None
        return (found.view, found.share) if found and found.exact else (guess, 0.0)

    def _remember(self, sketch: Sketch, view: View, share: float, time_s: float) -> None:
        apart, nearest = self._nearest(view)[0]
        if apart > (NEW_KEYFRAME if share else 1.5 * NEW_KEYFRAME):
            if len(self._memories) >= MAX_KEYFRAMES:
                self._memories.remove(min(self._memories, key=lambda memory: memory.used_s))
            self._memories.append(_Memory(Keyframe(sketch, view), time_s, time_s))
            self._anchored_s = time_s
        elif 0 < share < SURE_SHARE and time_s - nearest.made_s > STALE_S:
            nearest.keyframe, nearest.made_s = Keyframe(sketch, view), time_s
