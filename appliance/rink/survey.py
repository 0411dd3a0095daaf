"""Learning the venue from the opening seconds: the lens, the keyframes, the camera's place and the empty rink."""

import math
from collections import deque

import numpy as np

from appliance.arrays import Floats
from appliance.errors import UserError
from appliance.rink.calibration import Calibration
from appliance.rink.camera import View
from appliance.rink.chain import Chain
from appliance.rink.chart import Chart, Moment
from appliance.rink.itinerary import MOVED, Itinerary
from appliance.rink.mount import place_by_pixels, track_of
from appliance.rink.panorama import Panorama
from appliance.rink.registrar import Registrar
from appliance.rink.shots import Shots
from appliance.rink.venue import Venue
from appliance.video.frame import LEAST_STEP_S, Frame

STILL_S = 3.0  # skaters leave any place well within half of this
MOVING_S = 12.0  # about a lap, so that the camera comes back to where it was
AFTER_MARK_S = 1.0  # what a moving camera sees just after the last mark helps to place it
BLANK_S = 20.0  # how long to wait for a picture with anything in it
KEYFRAME_EVERY = 0.22  # pictures along the path, since the chain drifts on the way out and back alike
MAX_KEYFRAMES = 120  # with these or this many steps the chart is drawn, and later marks are only looked up in it
MAX_STEPS = 2000
ROUNDING_S = 0.006  # of a time written with two decimals


class _Path:
    """The chain from the first usable frame, and the keyframes and shots taken along it."""

    def __init__(self, frame: Frame) -> None:
        self.chain = Chain(frame)
        self.sketches = {0: self.chain.sketch()}  # the keyframes, by their place in the chain
        self.places = {frame.time_s: 0}  # of every frame that was followed, by its time
        self.shots = Shots()
        self.shots.add(frame, 0, 0.0, None)
        self.started_s, self.moved_s = frame.time_s, math.inf
        self._from_start_px: Floats = np.zeros(4)
        self._travelled = self._kept_at = 0.0  # pictures, in all and up to the last keyframe

    def add(self, frame: Frame) -> None:
        chain, before = self.chain, len(self.chain.steps)
        seen, place = chain.add(frame), len(chain.steps)
        if seen:
            self.places[frame.time_s] = place
        if place > before:
            step = chain.steps[-1]
            self._travelled += chain.pictures(step.motion_px)
            self._from_start_px += step.motion_px
            if chain.pictures(self._from_start_px) > MOVED:
                self.moved_s = min(self.moved_s, frame.time_s)
            if self._travelled - self._kept_at > KEYFRAME_EVERY:
                self.keep()
        if seen and self.shots.wants(frame.time_s, self._travelled):
            self.shots.add(frame, place, self._travelled, chain.sketch().hidden if place > before else None)

    def keep(self) -> int:
        """Make the present place a keyframe, and say which it is."""
        self.sketches[len(self.chain.steps)] = self.chain.sketch()
        self._kept_at = self._travelled
        return len(self.chain.steps)


class Survey:
    """Takes frames from the first on, and then gives the `Venue` with which to go through them again."""

    def __init__(self, calibration: Calibration | None) -> None:
        self._calibration = calibration
        self._points = calibration.point if calibration else ()
        self._due_s = calibration.moments_s if calibration else []
        self._moments: dict[float, Moment] = {}
        self._time_s, self._period_s = 0.0, 0.0  # of the last frame; the shortest time between two
        self._began_s = self._followed_s = 0.0
        self.thinned = bool(self._points)  # where points will pin the chart, the frames that tracking needs are enough
        self._path: _Path | None = None
        self._chart: Chart | None = None
        self._registrar: Registrar | None = None  # once the chart is drawn
        self._located: deque[tuple[float, View]] = deque(maxlen=2)  # the last frames' views, by the registrar

    def add(self, frame: Frame) -> bool:
        """Take the next frame; True once no more are needed."""
        if self._path is None:
            self._check(frame.size)
            self._began_s = frame.time_s
        else:
            self._period_s = min(self._period_s or math.inf, frame.time_s - max((self._time_s, *frame.skipped_s)))
        self._time_s = frame.time_s
        if self._registrar and self._path:
            self._located.append((frame.time_s, self._registrar.locate(frame, ())))
            self._note_marks(self._path, self._period_s / 2)
            return not self._due_s
        if self._path is None or self._path.chain.blank:
            self._path, self._followed_s = _Path(frame), frame.time_s
        elif self._is_wanted():
            self._path.add(frame)
            self._followed_s = frame.time_s
        self._note_marks(self._path, self._period_s / 2)
        if len(self._path.sketches) >= MAX_KEYFRAMES or len(self._path.chain.steps) >= MAX_STEPS:
            self._chart = self._draw(self._path)
            view = self._chart.views()[-1]
            self._registrar = Registrar(self._chart.lens, self._chart.keyframes, view, {frame.time_s: view})
            self._located.append((frame.time_s, self._registrar.locate(frame, ())))
            return not self._due_s
        return not self._due_s and frame.time_s >= self._enough_s(self._path)

    def finish(self) -> Venue:
        """The venue, from however many frames there were."""
        if self._path is None:
            raise UserError("The video holds no pictures.")
        self._note_marks(self._path, self._period_s * (0.5 + self.thinned))  # the last picture may have been left out
        if self._due_s:
            raise UserError(
                f"The calibration has a mark at {self._due_s[-1]:g} s, but the video ends at {self._time_s:.2f} s."
            )
        chart, calibration = self._chart or self._draw(self._path), self._calibration
        line = calibration.finish_line if calibration else None
        ends = chart.sighting(line.time_s, np.array(line.pixels)) if line else None
        mount = chart.mount(self._points) if self._points else None
        views = chart.views()
        first = next(view for view in views if view.registered)
        return Venue(
            mount,
            track_of(calibration),
            bool(calibration and calibration.track.shift_m is not None),
            chart.rays(ends) if ends else None,
            Registrar(chart.lens, chart.keyframes, first, {t: views[place] for t, place in self._path.places.items()}),
            Panorama(self._path.shots.take(views, first)),
            Itinerary(first),
            chart.swept,
            lens_doubted=not (chart.swept or mount),
        )

    def _check(self, size: tuple[int, int]) -> None:
        """Refuse at the first frame whatever can be refused by then."""
        if self._calibration:
            self._calibration.check_inside(size)
        if len({point.time_s for point in self._points}) == 1:
            place_by_pixels(np.array([p.pixel for p in self._points]), np.array([p.rink for p in self._points]), size)

    def _is_wanted(self) -> bool:
        """Whether to follow the camera to this frame."""
        marked = bool(self._due_s) and self._due_s[0] <= self._time_s + self._period_s / 2
        return marked or not self.thinned or self._time_s - self._followed_s >= LEAST_STEP_S

    def _note_marks(self, path: _Path, ahead_s: float) -> None:
        """Tie the marked times up to a little after this frame to it."""
        while self._due_s and self._due_s[0] <= self._time_s + ahead_s:
            time_s, *self._due_s = self._due_s
            after_s = time_s - (self._time_s if self._located else self._followed_s)
            after_s *= abs(after_s) > self._period_s / 2 + ROUNDING_S  # or else this is the marked frame
            self._moments[time_s] = (
                Moment(view=self._view_after(after_s)) if self._located else Moment(path.keep(), after_s)
            )

    def _view_after(self, after_s: float) -> View:
        """The last located view, carried on at its speed."""
        (before_s, before), (last_s, last) = self._located[0], self._located[-1]
        return last.moved(before.motion_to(last) * after_s / (last_s - before_s)) if last_s > before_s else last

    def _enough_s(self, path: _Path) -> float:
        if path.chain.blank:
            return self._began_s + BLANK_S
        if math.isinf(path.moved_s):
            return path.started_s + STILL_S
        return max(path.moved_s + MOVING_S, max(self._moments, default=0.0) + AFTER_MARK_S)

    def _draw(self, path: _Path) -> Chart:
        path.keep()
        return Chart(path.chain, path.sketches, self._points, self._moments)
