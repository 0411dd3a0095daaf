"""A tracker and a timer at work under one calibration."""

import math
from collections.abc import Sequence
from dataclasses import replace

from appliance.arrays import Image
from appliance.rink.camera import View
from appliance.rink.track import Track
from appliance.rink.venue import Venue
from appliance.timing.finish import FinishLine
from appliance.timing.records import Position
from appliance.timing.timer import Timed, Timer
from appliance.tracking.floor import Floor
from appliance.tracking.memory import Memory
from appliance.tracking.portraits import Portraits
from appliance.tracking.tracker import Tracker
from appliance.video.frame import LEAST_STEP_S, Frame


class Stint:
    """Frames in; what they changed is gathered until it is taken. Unless the scale is `sure`, none is in metres."""

    def __init__(self, venue: Venue, memory: Memory, *, sure: bool, outlines: bool, resumed: bool) -> None:
        self.venue, self._sure = venue, sure
        self.tracker = Tracker(venue, outlines=outlines, memory=memory)
        self.view: View | None = None  # of the last look
        self.live: Sequence[Position] = ()
        self._timer = Timer(self.tracker.floor, _finish_line(venue, self.tracker.floor), resumed=resumed)
        self._portraits = Portraits()
        self._timed, self._pictures = Timed(), dict[int, Image]()
        self._looked_s = self._due_s = -math.inf
        self._passed: Frame | None = None  # the latest, unless it was looked at
        self._finished = False

    @property
    def track(self) -> Track | None:
        """As it is now laid out, if positions are given."""
        return line.track if (line := self.tracker.floor.line) and self._sure else None

    def step(self, frame: Frame) -> View | None:
        """Take the next frame. Returns its view if it was looked at."""
        for time_s in frame.skipped_s:
            self._timer.note_frame(time_s, sound=True)
        due = self._is_due(frame.time_s) and self.venue.can_locate(frame)
        view = self.venue.locate(frame, self.tracker.follower.people_px) if due else None
        self._timer.note_frame(frame.time_s, sound=not frame.after_break and (view is None or view.registered))
        self._passed = None if view else frame
        if view:
            self._look(frame, view)
        return view

    def finish(self) -> None:
        """Settle all that is open. The last frame is looked at, since no later one can vouch for a crossing."""
        if not self._finished:
            if (frame := self._passed) and self.venue.can_locate(frame):
                self._look(frame, self.venue.locate(frame, self.tracker.follower.people_px))
            self._gather(self._timer.update(self.tracker.finish()))
        self.live, self._finished = (), True

    def take(self) -> tuple[Timed, dict[int, Image]]:
        """What has changed since this was last asked, and the new portraits."""
        taken, self._timed, self._pictures = (self._timed, self._pictures), Timed(), {}
        return taken

    def _look(self, frame: Frame, view: View) -> None:
        self.view, self._looked_s = view, frame.time_s
        self._due_s = max(self._due_s, frame.time_s - LEAST_STEP_S) + self.tracker.look_every_s
        tracked = self.tracker.update(frame, view)
        self._gather(self._timer.update(tracked))
        self.live = self._shown(self._timer.live(tracked))
        self._pictures |= self._portraits.update(frame, tracked)

    def _is_due(self, time_s: float) -> bool:
        """Looks keep to the floor's rate on average, but a lap never waits for one."""
        return time_s - self._looked_s >= LEAST_STEP_S and time_s >= min(self._due_s, self._timer.due_s)

    def _gather(self, timed: Timed) -> None:
        self._timed.settled += self._shown(timed.settled)
        self._timed.falls += timed.falls
        self._timed.laps += [
            lap if self._sure else replace(lap, mean_speed_mps=None, top_speed_mps=None, distance_m=None, apex_m=None)
            for lap in timed.laps
        ]

    def _shown(self, positions: Sequence[Position]) -> Sequence[Position]:
        if self._sure or self.tracker.floor.line is None:
            return positions
        return [replace(one, x_m=None, y_m=None, speed_mps=None, heading_rad=None) for one in positions]


def _finish_line(venue: Venue, floor: Floor) -> FinishLine | None:
    if venue.finish_rays is None:
        return FinishLine.level_with_centre(venue.track) if floor.line else None
    inner, outer = floor.from_rays(venue.finish_rays)
    if floor.line and venue.track.inner:  # a line that was marked for the main track runs on inwards
        inner = inner - (outer - inner) / math.dist(inner, outer) * max(float(venue.track.inner.outside_m(inner)), 0)
    return FinishLine(inner, outer)
