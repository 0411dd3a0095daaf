"""Learning the venue from the opening seconds: the lens, the keyframes, the camera's place and the empty rink."""

import itertools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from appliance.arrays import Floats
from appliance.errors import UserError
from appliance.rink.bundle import Bundle, Mark
from appliance.rink.calibration import Calibration
from appliance.rink.camera import View, scale_px
from appliance.rink.chain import Chain
from appliance.rink.keyframe import Keyframe, distances
from appliance.rink.lens import Lens
from appliance.rink.loops import Links, adjust, tie
from appliance.rink.mount import Placement, place_by_pixels, place_by_rays, track_of
from appliance.rink.panorama import Panorama
from appliance.rink.registrar import Registrar
from appliance.rink.shots import Shots
from appliance.rink.sketch import Sketch
from appliance.rink.sphere import Shot
from appliance.rink.venue import Venue
from appliance.video.frame import Frame

STILL_S = 4.0  # skaters leave any place well within half of this
MOVING_S = 12.0  # about a lap, so that the camera comes back to where it was
AFTER_MARK_S = 1.0  # what a moving camera sees just after the last mark helps to place it
BLANK_S = 20.0  # how long to wait for a picture with anything in it
MOVED = 0.05  # pictures; less is a shaky tripod, which tells nothing about the lens
KEYFRAME_EVERY = 0.2  # pictures
MAX_KEYFRAMES = 120  # with these or this many steps the survey is complete, and later marks are only looked up
MAX_STEPS = 2000


@dataclass(frozen=True)
class _Map:
    """The adjusted keyframes, and the view at every place of the chain."""

    bundle: Bundle
    keyframes: list[Keyframe]
    links: Links
    chained: list[View]  # before adjustment
    rates_px: Floats


class Survey:
    """Takes frames from the first on, and then gives the `Venue` with which to go through them again."""

    def __init__(self, calibration: Calibration | None) -> None:
        self._calibration = calibration
        self._due_s = calibration.moments_s if calibration else []
        self._last_mark_s = max(self._due_s, default=0.0)
        self._chain: Chain | None = None
        self._time_s = self._gap_s = 0.0
        self._marked: dict[float, tuple[int, float]] = {}  # moment: the chain's place, and how long after its frame
        self._late: dict[float, View] = {}  # moments after the survey was complete
        self._lookup: tuple[_Map, Registrar] | None = None
        self._still: Placement | None = None

    def add(self, frame: Frame) -> bool:
        """Take the next frame; True once no more are needed."""
        self._gap_s, self._time_s = frame.time_s - self._time_s if self._chain else 0.0, frame.time_s
        if self._chain is None:
            self._check(frame.size)
        if self._chain is None or self._chain.blank:
            self._start(frame)
        elif self._lookup:
            self._look_up(frame, self._lookup[1])
            return not self._due_s
        else:
            self._follow(frame, self._chain)
        assert self._chain
        for moment_s in self._reached():
            self._marked[moment_s] = len(self._chain.steps), moment_s - frame.time_s
            self._sketches[len(self._chain.steps)] = self._chain.sketch()
        self._places[frame.time_s] = len(self._chain.steps)
        if self._shots.wants(frame.time_s, self._travelled):
            stepped = self._chain.steps and self._chain.steps[-1].time_s == frame.time_s
            hidden = self._chain.sketch().hidden if stepped else None
            self._shots.add(frame, len(self._chain.steps), self._travelled, hidden)
        if len(self._sketches) >= MAX_KEYFRAMES or len(self._chain.steps) >= MAX_STEPS:
            self._complete(frame, self._chain)
            return not self._due_s
        return not self._due_s and frame.time_s >= self._enough_s(self._chain)

    def finish(self) -> Venue:
        """The venue, from however many frames there were."""
        if self._chain is None:
            raise UserError("The video holds no pictures.")
        if self._due_s and self._due_s[-1] > self._time_s + 1.5 * self._gap_s + 1e-3:
            raise UserError(
                f"The calibration has a mark at {self._due_s[-1]:g} s, but the video ends at {self._time_s:.2f} s."
            )
        chart = self._lookup[0] if self._lookup else self._map(self._chain)
        bundle, calibration = chart.bundle, self._calibration
        line = calibration.finish_line if calibration else None
        ends = self._sighting(chart, line.time_s, np.array(line.pixels)) if line else None
        if calibration and calibration.point:
            self._place(chart, calibration)
        views = self._views(chart, self._chain)
        surveyed = {time_s: views[place] for time_s, place in self._places.items()}
        return Venue(
            bundle.mount,
            track_of(calibration),
            bool(calibration and calibration.track.shift_m is not None),
            bundle.views[ends[0]].rays_from_pixels(ends[1]) if ends else None,
            Registrar(bundle.lens, chart.keyframes, views[0], surveyed),
            Panorama([Shot(frame, views[place], hidden) for frame, place, hidden in self._shots.take()]),
        )

    def _check(self, size: tuple[int, int]) -> None:
        """Refuse at the first frame whatever can be refused by then."""
        if self._calibration:
            self._calibration.check_inside(size)
            if len({point.time_s for point in self._calibration.point}) == 1:
                self._still = _place_still(self._calibration, size)

    def _start(self, frame: Frame) -> None:
        self._chain = Chain(frame)
        self._sketches: dict[int, Sketch] = {0: self._chain.sketch()}  # the keyframes, by the chain's place
        self._places: dict[float, int] = {}  # by the frame's time
        self._shots = Shots()
        self._started_s, self._moved_s = frame.time_s, math.inf
        self._from_start_px: Floats = np.zeros(4)
        self._from_keyframe_px: Floats = np.zeros(4)
        self._travelled = 0.0  # pictures

    def _follow(self, frame: Frame, chain: Chain) -> None:
        place = len(chain.steps)
        chain.add(frame)
        if len(chain.steps) == place:
            return
        motion_px = chain.steps[-1].motion_px
        self._travelled += chain.pictures(motion_px)
        self._from_start_px += motion_px
        self._from_keyframe_px = motion_px + (0 if place in self._sketches else self._from_keyframe_px)
        if chain.pictures(self._from_start_px) > MOVED:
            self._moved_s = min(self._moved_s, frame.time_s)
        if chain.pictures(self._from_keyframe_px) > KEYFRAME_EVERY:
            self._sketches[place + 1] = chain.sketch()

    def _reached(self) -> list[float]:
        """The marked moments for which this frame is the nearest."""
        reached = [moment_s for moment_s in self._due_s if moment_s <= self._time_s + min(self._gap_s, 0.1) / 2 + 1e-3]
        self._due_s = self._due_s[len(reached) :]
        return reached

    def _enough_s(self, chain: Chain) -> float:
        if chain.blank:
            return BLANK_S
        if math.isinf(self._moved_s):
            return self._started_s + STILL_S
        return max(self._moved_s + MOVING_S, self._last_mark_s + AFTER_MARK_S)

    def _complete(self, frame: Frame, chain: Chain) -> None:
        chart = self._map(chain)
        view = self._views(chart, chain)[-1]
        registrar = Registrar(chart.bundle.lens, chart.keyframes, view, {frame.time_s: view})
        registrar.locate(frame, ())
        self._lookup = chart, registrar

    def _look_up(self, frame: Frame, registrar: Registrar) -> None:
        view = registrar.locate(frame, ())
        for moment_s in self._reached():
            if not view.registered:
                raise UserError(f"The camera's direction is not known at {moment_s:g} s: mark another moment.")
            self._late[moment_s] = view

    def _map(self, chain: Chain) -> _Map:
        self._sketches[len(chain.steps)] = chain.sketch()
        self._marked |= {moment_s: (len(chain.steps), 0.0) for moment_s in self._due_s}
        first = chain.likely_view()
        if self._calibration and self._calibration.point and math.isinf(self._moved_s):
            first = (self._still or _place_still(self._calibration, first.size)).view
        lens = Lens(first.focal_px, first.distortion)
        chained, rates_px = chain.path(first, lens)
        places = sorted(self._sketches)
        views = [lens.shaped(chained[place], rates_px[place] / scale_px(chained[place])) for place in places]
        bundle = Bundle(views, rates_px[places], lens)
        sketches = [self._sketches[place] for place in places]
        if math.isinf(self._moved_s):
            return _Map(
                bundle, [Keyframe(*pair) for pair in zip(sketches, bundle.views, strict=True)], {}, chained, rates_px
            )
        unbroken = [all(step.matches for step in chain.steps[a:b]) for a, b in itertools.pairwise(places)]
        return _Map(bundle, *tie(bundle, sketches, unbroken), chained, rates_px)

    def _sighting(self, chart: _Map, moment_s: float, pixels: Floats) -> tuple[int, Floats]:
        """Pixels marked at a moment, as a keyframe's number and its pixels."""
        if moment_s in self._late:
            view = self._late[moment_s]
            index = int(distances(view, chart.bundle.views).argmin())
        else:
            place, after_s = self._marked[moment_s]
            index = sorted(self._sketches).index(place)
            view = chart.bundle.views[index]
            if abs(after_s) > 0.6 * self._gap_s:  # the marked frame itself was dropped
                view = view.moved(chart.bundle.rate(index) * after_s)
        return index, chart.bundle.views[index].pixels_from_rays(view.rays_from_pixels(pixels))

    def _place(self, chart: _Map, calibration: Calibration) -> None:
        """Find the mount, adjust everything to the points, and make the tripod frame's z truly up."""
        bundle = chart.bundle
        sightings = [self._sighting(chart, point.time_s, np.array([point.pixel])) for point in calibration.point]
        rays = np.vstack([bundle.views[index].rays_from_pixels(pixel) for index, pixel in sightings])
        places_m = np.array([point.rink for point in calibration.point])
        bundle.mount = place_by_rays(rays, places_m, bundle.views[sightings[0][0]]).mount
        bundle.marks = [Mark(index, pixel[0], place) for (index, pixel), place in zip(sightings, places_m, strict=True)]
        if chart.links:
            adjust(bundle, chart.keyframes, chart.links)
        ahead = bundle.mount.rink_from_tripod @ bundle.views[0].tripod_from_camera[:, 2]
        level_from_rink = cv2.Rodrigues(np.array([0, 0, -math.atan2(ahead[1], ahead[0])]))[0]
        bundle.turn(level_from_rink @ bundle.mount.rink_from_tripod)
        for keyframe, view in zip(chart.keyframes, bundle.views, strict=True):
            keyframe.view = view

    def _views(self, chart: _Map, chain: Chain) -> list[View]:
        """The view at every place: the chain's, bent to pass through the adjusted keyframes."""
        places, bundle = sorted(self._sketches), chart.bundle
        views = [bundle.views[0]]
        for (start, end), target in zip(itertools.pairwise(places), bundle.views[1:], strict=True):
            stretch = [views[-1]]
            for before, after in itertools.pairwise(chart.chained[start : end + 1]):
                stretch.append(stretch[-1].moved(before.motion_to(after) * scale_px(before) / scale_px(stretch[-1])))
            miss = stretch[-1].motion_to(target)
            lengths = np.cumsum([a.apart_px(b) + 1e-6 for a, b in itertools.pairwise(stretch)])
            seen = all(step.matches for step in chain.steps[start:end])
            for place, view, length in zip(range(start + 1, end), stretch[1:], lengths, strict=False):
                bent = bundle.lens.shaped(
                    view.moved(miss * length / lengths[-1]), chart.rates_px[place] / scale_px(view)
                )
                views.append(replace(bent, registered=seen))
            views.append(target)
        return views


def _place_still(calibration: Calibration, size: tuple[int, int]) -> Placement:
    pixels, places_m = zip(*((point.pixel, point.rink) for point in calibration.point), strict=True)
    return place_by_pixels(np.array(pixels), np.array(places_m), size)
