"""The one pipeline behind `run` and `analyze`: frames in, laps and positions out."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from appliance.arrays import Image
from appliance.errors import UserError
from appliance.learning import advice, marks
from appliance.learning.learner import Learner, Lesson
from appliance.learning.splice import Splice
from appliance.learning.stint import Stint
from appliance.rink.calibration import Calibration
from appliance.rink.camera import View
from appliance.rink.fit import Fit
from appliance.rink.survey import Survey
from appliance.rink.told import Told
from appliance.rink.track import Track
from appliance.rink.venue import Venue
from appliance.timing.records import Fall, Lap, Position
from appliance.tracking.memory import Memory
from appliance.video.frame import Frame

MEMORY_EVERY_S = 2.0
FINAL_AFTER_S = 5.0  # by then tracking has told every crossing


class Source(Protocol):
    """Frames that can be gone through again: first to learn the venue, and whenever the calibration changes."""

    def frames(self, since_s: float = 0.0, *, thinned: bool = False) -> Iterator[Frame]:
        """Frames from a time to the end; if `thinned`, only as many as tracking needs."""


@dataclass(frozen=True)
class Update:
    """What one frame changed."""

    time_s: float
    state: Literal["learning", "tracking", "lost"]  # learning the venue; or the camera's direction is known, or not
    track: Track | None = None  # None while positions on the ice are unknown
    live: Sequence[Position] = ()  # everyone in view now
    settled: Sequence[Position] = ()  # final rows for frames some seconds ago, in time order
    laps: Sequence[Lap] = ()  # new and revised
    falls: Sequence[Fall] = ()
    portraits: Mapping[int, Image] = field(default_factory=dict)  # BGR, by skater, when a better one was seen
    memory: Memory | None = None  # now and then: how everybody looks, and what a restart needs to keep their ids
    fit: Fit = field(default_factory=Fit)
    venue: Venue | None = None  # None during a survey or a replay; for use on the pipeline's thread only
    view: View | None = None  # of the latest frame that was looked at, in that venue's tripod frame


def follow(
    source: Source,
    calibration: Calibration | None,
    *,
    outlines: bool = False,
    memory: Memory | None = None,
    told: Callable[[Frame], Told | None] = lambda _: None,
) -> Iterator[Update]:
    """Learn the venue from the opening seconds, then follow the skaters from the first frame on.

    What the calibration leaves open is learned from them, and `told` is asked at each new frame for more. After any
    change the last laps are followed again, while ids and time run on.
    """
    return _Pipeline(source, calibration, outlines, memory, told).run()


class _Pipeline:
    def __init__(
        self,
        source: Source,
        calibration: Calibration | None,
        outlines: bool,
        memory: Memory | None,
        told: Callable[[Frame], Told | None],
    ) -> None:
        self._source, self._calibration, self._outlines, self._told = source, calibration, outlines, told
        self._learner, self._splice = Learner(calibration.track.stated if calibration else None), Splice(memory)
        self._news: deque[Told] = deque()
        self._asked_s = self._now_s = -math.inf  # the latest frame that `told` has seen, and that an update was for
        self._since_s = 0.0  # where the present stint starts
        self._replaying = self._revising = False
        self._resumed = bool(memory and memory.skaters)
        self._remembered_s = -math.inf

    def run(self) -> Iterator[Update]:
        opened = yield from self._open()
        while opened:
            venue, fit = opened
            self._learner.begin(venue, fit)
            memory, sure = self._splice.restart(self._since_s), fit.state == "ready"
            stint = Stint(venue, memory, sure=sure, outlines=self._outlines, resumed=self._resumed)
            lesson = yield from self._track(stint)
            stint.finish()
            if lesson is None:
                yield self._last_update(stint, math.inf)
                return
            if not self._replaying:  # or else nothing of this stint has been told, and the next takes its place
                self._plan_replay(venue)
                yield self._last_update(stint, self._since_s)
            self._replaying = True
            opened = yield from self._changed(venue, lesson)

    def _open(self) -> Generator[Update, None, tuple[Venue, Fit] | None]:
        """The first survey. It starts over, with marks, if the camera is told before it ends."""
        calibration, known = self._calibration, None
        fit = Fit("ready", "coach") if calibration and calibration.point else Fit()
        survey, frame = Survey(calibration), None
        frames = self._source.frames(thinned=survey.thinned)
        while taken := next(frames, None):
            frame = taken
            self._ask(frame)
            news = self._news[-1] if self._news else None
            if news and news.camera and not news.view and (news.by == "coach" or fit.origin is None):
                known, fit = replace(self._news.pop(), view=news.camera.view), Fit("ready", news.by)
                if points := marks.points_of(news.camera, news.camera.view, frame.time_s, news.camera.view):
                    calibration = calibration.model_copy(update={"point": points.point}) if calibration else points
                    survey = Survey(calibration)
                    frames = self._source.frames(thinned=survey.thinned)
                    continue
            if survey.add(frame):
                break
            yield Update(frame.time_s, "learning", fit=fit)
        if frame is None:
            return None
        venue = survey.finish()
        return marks.retold(venue, known, venue) if known and venue.mount else venue, fit if venue.mount else Fit()

    def _track(self, stint: Stint) -> Generator[Update, None, Lesson | None]:
        """Follow the skaters until the calibration changes, or the video ends with nothing more to learn."""
        learner, venue = self._learner, stint.venue
        for frame in self._source.frames(self._since_s, thinned=True):
            view = stint.step(frame)
            if view:
                learner.watch(frame.time_s, stint.tracker)
                self._ask(frame)
            if self._replaying and (frame.time_s < self._now_s or stint.tracker.opening):
                yield Update(self._now_s, "learning", fit=learner.fit)
            else:
                self._now_s = frame.time_s
                yield self._update(stint, learner.unsure_since_s if learner.hopeful else math.inf)
            if view and (lesson := self._lesson(stint, view)):
                return lesson
        if self._replaying:
            stint.finish()
            yield self._update(stint, self._since_s)
        return learner.conclude(venue)

    def _ask(self, frame: Frame) -> None:
        if frame.time_s > self._asked_s:
            self._asked_s = frame.time_s
            self._news += filter(None, [self._told(frame)])

    def _lesson(self, stint: Stint, view: View) -> Lesson | None:
        if self._news and view.registered and not self._replaying:
            return self._learner.hear(self._news.popleft(), stint.venue, view)
        lesson = None if self._replaying else self._learner.resurvey(stint.venue)
        return lesson or self._learner.consider(stint.venue, stint.tracker)

    def _plan_replay(self, venue: Venue) -> None:
        """Go back far enough to fill in what was withheld, and for everybody to finish the lap that they are on."""
        since_s = self._splice.laps_began_s(self._now_s)
        self._revising = self._learner.fit.speeds_withheld
        if self._revising:
            since_s = min(since_s, self._learner.unsure_since_s)
        self._since_s = self._now_s if venue.itinerary.lost_s else max(since_s, 0.0)

    def _changed(self, venue: Venue, lesson: Lesson) -> Generator[Update, None, tuple[Venue, Fit]]:
        """The venue after a lesson. Another lens takes another survey, since every view so far was found with it."""
        told, surveyed = lesson.told, None
        if told is None:
            begin_s, view = venue.itinerary.first_after(lesson.survey_from_s)
            with suppress(UserError):
                line = marks.line_of(venue.finish_rays, begin_s, view)
                surveyed = yield from self._survey(begin_s, line, lesson.fit)
                return replace(surveyed, track=venue.track), lesson.fit
            return replace(venue, lens_doubted=False), lesson.fit
        if told.camera and told.view and not marks.same_lens(told.view, told.camera.view):
            time_s, view = venue.itinerary.nearest(told.view, self._since_s)
            if points := marks.points_of(told.camera, told.view, time_s, view):
                with suppress(UserError):
                    surveyed = yield from self._survey(self._since_s, points, lesson.fit)
            if surveyed is None:
                return venue, replace(self._learner.fit, advice=(advice.NOT_TAKEN,))
        return marks.retold(venue, told, surveyed), lesson.fit

    def _survey(self, since_s: float, calibration: Calibration | None, fit: Fit) -> Generator[Update, None, Venue]:
        survey = Survey(calibration)
        for frame in self._source.frames(since_s, thinned=survey.thinned):
            if survey.add(frame):
                break
            yield Update(self._now_s, "learning", fit=fit)
        return survey.finish()

    def _last_update(self, stint: Stint, until_s: float) -> Update:
        update = self._update(stint, until_s)
        return replace(update, state="tracking", laps=[*update.laps, *self._splice.withdrawn(math.inf)])

    def _update(self, stint: Stint, until_s: float) -> Update:
        """All that the stint has gathered, under lasting ids. Settled rows after `until_s` are held back."""
        splice, (timed, portraits), memory = self._splice, stint.take(), None
        laps = splice.join(timed, self._since_s, revise=self._revising) if self._replaying else splice.laps(timed.laps)
        self._replaying, opening = False, stint.tracker.opening
        if self._now_s - self._remembered_s >= MEMORY_EVERY_S and not opening:
            self._remembered_s, memory = self._now_s, splice.remember(self._now_s, stint.tracker.memory())
        return Update(
            self._now_s,
            "learning" if opening else "tracking" if stint.view and stint.view.registered else "lost",
            stint.track,
            splice.positions(stint.live),
            splice.settled(timed.settled, until_s),
            laps + splice.withdrawn(self._now_s - FINAL_AFTER_S),
            splice.falls(timed.falls),
            {splice.skater(number): portrait for number, portrait in portraits.items()},
            memory,
            self._learner.fit,
            stint.venue,
            stint.view,
        )
