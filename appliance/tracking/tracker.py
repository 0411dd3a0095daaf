"""Frames to identified skaters."""

from collections import deque

import numpy as np

from appliance.arrays import Floats
from appliance.rink.camera import View
from appliance.rink.line import RacingLine
from appliance.rink.venue import Venue
from appliance.tracking.floor import Dome, Floor, Ice
from appliance.tracking.follower import Follower
from appliance.tracking.identity_forest import IdentityForest
from appliance.tracking.roster import Roster
from appliance.tracking.strands import Tracked
from appliance.video.frame import Frame

LESSON_EVERY_S = 0.18
MIN_LESSON_CELLS = 24
LINE_EVERY_S = 1.0
LINE_POINTS = 1500  # the last few minutes, so that the track follows when the blocks are moved
LINE_FROM_MPS = 7.0  # slower skaters do not keep to the racing line


class Tracker:
    """Follows bodies, decides who they are, and learns their colours and their line from the result."""

    def __init__(self, venue: Venue, *, outlines: bool = False) -> None:
        self.floor: Floor = Dome() if venue.mount is None else Ice(venue.mount, RacingLine(venue.track))
        self._free_shift = not venue.shift_given
        self._identities = IdentityForest()
        self.follower = Follower(venue, self.floor, self._identities, outlines=outlines)
        self._roster = Roster(self.floor)
        self._racing: deque[Floats] = deque(maxlen=LINE_POINTS)
        self._time_s = 0.0
        self._taught_s = self._line_s = -np.inf

    def update(self, frame: Frame, view: View) -> Tracked:
        """Take the next frame."""
        self._time_s = frame.time_s
        self._identities.advance(frame.time_s)
        sightings = self.follower.step(frame, view)
        tracked = self._roster.update(frame.time_s, sightings, {body.id for body in self.follower.bodies})
        skaters = {sighting.body: skater for skater, sighting in tracked.live.items()}
        for body in self.follower.bodies:
            body.skater = skaters.get(body.id)
        if frame.time_s - self._taught_s >= LESSON_EVERY_S and any(one.cells is not None for one in sightings):
            self._taught_s = frame.time_s
            self._learn(tracked)
        return tracked

    def finish(self) -> Tracked:
        """Settle all that is open."""
        self._identities.close()
        return self._roster.finish(self._time_s)

    def _learn(self, tracked: Tracked) -> None:
        for skater, one in tracked.live.items():
            if (
                tracked.routes[skater][-1].sure
                and not one.rivals
                and one.cells is not None
                and len(one.cells) >= MIN_LESSON_CELLS
            ):
                self._identities.teach(skater, one.cells)
            if np.hypot(*one.state[2:]) > LINE_FROM_MPS and one.seen > 0.5:
                self._racing.append(one.state)
        if isinstance(self.floor, Ice) and self._racing and tracked.time_s - self._line_s >= LINE_EVERY_S:
            self._line_s, states = tracked.time_s, np.array(self._racing)
            self.floor.line = self.floor.line.refitted(states[:, :2], free_shift=self._free_shift)
            along = (states[-100:, 2:] * self.floor.line.flow(states[-100:, :2]).forward).sum()
            self.floor.direction = 1.0 if along >= 0 else -1.0
