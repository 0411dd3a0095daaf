"""The camera's motion from frame to frame while its lens is still unknown.

The flow is kept, so that the path can be worked out again once the lens that explains it best has been found.
"""

import copy
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from appliance.arrays import Floats
from appliance.rink.camera import View, scale_px
from appliance.rink.clutter import strays
from appliance.rink.flow import COAST_S, MIN_AGREEING, SPACING_CELLS, fit_flow, follow
from appliance.rink.keyframe import ZOOM_DISTANCE, Keyframe
from appliance.rink.lens import usual_view
from appliance.rink.link import CAREFUL_STEPS, anchor
from appliance.rink.matches import OUTLIER, Fit, Matches
from appliance.rink.sketch import Sketch, landmarks, unit_px
from appliance.rink.stillness import STILL_UNITS, Stillness
from appliance.video.frame import Frame

ZOOMS = (0.4, 0.55, 0.75, 1.0, 1.4, 2.0, 3.0, 4.5)  # of the usual focal length; adjustment does the rest
BLINDED_S = 1.0  # a camera at rest that sees nothing for less than this was only dazzled or walked past
TELLING_STEPS = 16  # the fastest turns, in which the edge of the picture outruns its middle


@dataclass(frozen=True)
class Step:
    """The camera's move between two frames."""

    time_s: float
    gap_s: float
    motion_px: Floats  # (4,), with tilt and pan multiplied by the focal length, which leaves little to the lens
    matches: Matches | None  # None if the move is only a guess


class Chain:
    """Steps from a first frame. Place 0 is that frame, and place n is reached by step n - 1."""

    def __init__(self, frame: Frame) -> None:
        self._sketch = Sketch(frame)  # of the present place
        self.steps: list[Step] = []
        self.blank = len(landmarks(self._sketch.coarse, self._sketch.hidden, SPACING_CELLS)[0]) < MIN_AGREEING
        self._view = usual_view(frame.size)
        self._stillness: Stillness | None = Stillness(frame, self._sketch)
        self._before: tuple[Sketch, View] | None = None  # the place before, and the view that the step led to
        self._rate: Floats = np.zeros(4)
        self._time_s, self._rested_s = frame.time_s, -math.inf

    def add(self, frame: Frame) -> bool:
        """Take a step, unless the camera has stayed where it was. False if the frame could not be followed."""
        gap_s, self._time_s = max(frame.time_s - self._time_s, 1e-3), frame.time_s
        if self._stillness and self._stillness.holds(frame):
            self._rested_s = frame.time_s
            return True
        sketch, view = Sketch(frame), self._view
        guess = view.moved(self._rate * min(gap_s, COAST_S))
        matches, reached = follow(self._sketch, view, sketch, guess) or (None, guess)
        if self._stillness and matches:  # the flow is too rough to say that a camera has left its rest
            exact = anchor([Keyframe(self._sketch, view)], sketch, reached, CAREFUL_STEPS)
            reached = exact.view if exact else reached
        if matches and view.apart_px(reached) <= STILL_UNITS * unit_px(view.size):
            self._rate, self._stillness, self._rested_s = np.zeros(4), Stillness(frame, sketch), frame.time_s
        elif matches or frame.time_s - self._rested_s > BLINDED_S:
            # A move from rest may have taken any number of frames, so it says nothing of the speed.
            kept = 0 if self._stillness else 1 if matches else math.exp(-gap_s / COAST_S)
            self._rate = view.motion_to(reached) / gap_s * kept
            self.steps.append(Step(frame.time_s, gap_s, view.motion_to(reached) * scale_px(view), matches))
            self._before = self._sketch, reached
            self._sketch, self._stillness, self._rested_s = sketch, None, -math.inf
        return matches is not None

    def sketch(self) -> Sketch:
        """The picture at the present place, with everything hidden that did not move with the scenery."""
        sketch = copy.copy(self._sketch)
        if self._before:
            sketch.hidden = strays(self._before[0].coarse, self._view, sketch.coarse, self._before[1])
        return sketch

    def pictures(self, motion_px: Floats) -> float:
        """How far a (4,) motion is, in pictures panned or tilted."""
        width, height = self._view.size
        return math.hypot(motion_px[0] / height, motion_px[1] / width, ZOOM_DISTANCE * motion_px[3])

    def likely_view(self) -> View:
        """The first frame's view with the focal length that explains the fastest steps best."""
        zooms = np.exp(np.cumsum([0, *(step.motion_px[3] for step in self.steps)]))
        seen = [(step, zoom) for step, zoom in zip(self.steps, zooms, strict=False) if step.matches]
        seen.sort(key=lambda pair: -math.hypot(*pair[0].motion_px[:2]) / pair[1])
        telling = seen[: 4 * TELLING_STEPS : 4]

        def cost(first: View) -> float:
            fits = (_refit(step, replace(first, focal_px=first.focal_px * zoom)) for step, zoom in telling)
            unusual = math.log(first.focal_px / self._view.focal_px) ** 2
            return unusual + sum(float(np.sum(np.minimum(fit.errors, OUTLIER) ** 2)) for fit in fits)

        return min((replace(self._view, focal_px=self._view.focal_px * zoom) for zoom in ZOOMS), key=cost)

    def path(self, first: View) -> tuple[list[View], Floats]:
        """The view at every place, with the first one's lens, and the (n, 4) motion per second there in pixels."""
        views, rates_px = [first], np.zeros((len(self.steps) + 2, 4))
        for place, step in enumerate(self.steps, 1):
            views.append(_refit(step, views[-1]).view)
            rates_px[place] = views[-2].motion_to(views[-1]) * scale_px(views[-1]) / step.gap_s
        leaving = rates_px[1:].copy()
        for place, (step, following) in enumerate(itertools.pairwise(self.steps), 1):
            if following.time_s - step.time_s > 1.5 * following.gap_s:  # it stood still in between
                rates_px[place] = leaving[place] = 0
        if self.steps:  # at either end there is only one step to go by
            rates_px[0] = leaving[0] = leaving[0] * (self.steps[0].time_s < 1.5 * self.steps[0].gap_s)
            leaving[-1] = rates_px[-2] = rates_px[-2] * (self.steps[-1].time_s == self._time_s)
        return views, (rates_px[:-1] + leaving) / 2


def _refit(step: Step, view: View) -> Fit:
    guess = view.moved(step.motion_px / scale_px(view))
    return fit_flow(step.matches, view, guess) if step.matches else Fit(guess, np.zeros(0))
