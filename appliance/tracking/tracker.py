"""Frames to identified skaters."""

import math
from collections import deque
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from appliance.arrays import Floats
from appliance.rink.camera import View
from appliance.rink.line import RacingLine
from appliance.rink.venue import Venue
from appliance.tracking.bodies import CROWD, Body, Sighting
from appliance.tracking.dome import Dome
from appliance.tracking.fitting import Fitter
from appliance.tracking.floor import Floor, Ice
from appliance.tracking.follower import Follower
from appliance.tracking.hindsight import Opening
from appliance.tracking.identity_forest import IdentityForest
from appliance.tracking.memory import Memory
from appliance.tracking.roster import Roster
from appliance.tracking.strands import Tracked
from appliance.video.frame import Frame

CROWD_LOOK_EVERY_S = 0.1  # packs are told apart as well at this rate, and not at three quarters of it
KNOWN_BUILD_S = 1.5
LESSON_EVERY_S = 0.18
MIN_LESSON_CELLS = 24
LINE_EVERY_S = 1.0
LINE_POINTS = 1500  # the last few minutes, so that the track follows when the blocks are moved
LINE_FROM_MPS = 7.0  # slower skaters do not keep to the racing line


class Tracker:
    """Follows bodies, decides who they are, and learns their colours and their line from the result."""

    def __init__(self, venue: Venue, *, outlines: bool = False, memory: Memory | None = None) -> None:
        """With a memory that is as of the first frame to come, skaters keep their ids."""
        self.floor: Floor = Dome() if venue.mount is None else Ice(venue.mount, RacingLine(venue.track))
        self._free_shift = not venue.shift_given
        self._identities = IdentityForest()
        self._fitter = Fitter(self.floor, self._identities, outlines=outlines)
        self.follower = Follower(venue, self.floor, self._fitter)
        self._recalled = memory or Memory()
        self._opening: Opening | None = Opening(brief=bool(self._recalled.skaters))
        self._roster = Roster(self.floor, 0.0, self._recalled)
        self._racing: deque[Floats] = deque(maxlen=LINE_POINTS)
        self._builds: dict[int, tuple[float, float]] = {}  # size, and how long it has been seen
        self._time_s = 0.0
        self._taught_s = self._line_s = -math.inf

    @property
    def opening(self) -> bool:
        """Whether the first seconds are still being gathered, to be followed again backwards."""
        return self._opening is not None

    @property
    def look_every_s(self) -> float:
        """How often it wants a frame, on average."""
        return CROWD_LOOK_EVERY_S if len(self.follower.bodies) > CROWD else self.floor.look_every_s

    def update(self, frame: Frame, view: View) -> Tracked:
        """Take the next frame."""
        self._time_s = frame.time_s
        self._identities.advance(frame.time_s)
        sightings = self.follower.step(frame, view)
        if self._opening is None:
            tracked = self._identify(frame.time_s, sightings, {body.id for body in self.follower.bodies})
            owners = tracked.live
        else:
            self._opening.add(self.follower.glances[-1], sightings)
            owners = {-one.body: one for one in sightings}  # nobody has an id yet, so each body stands for itself
            self._learn(frame.time_s, owners, owners.keys())
            tracked = self._end_opening() if self._opening.over else Tracked(frame.time_s, {}, {}, set(), -math.inf)
        skaters = {sighting.body: skater for skater, sighting in owners.items()}
        for body in self.follower.bodies:
            self._dress(body, skaters.get(body.id))
        return tracked

    def memory(self) -> Memory:
        """What another tracker needs to carry on from the last frame."""
        return self._roster.memory(self._time_s)

    def finish(self) -> Tracked:
        """Settle all that is open."""
        self._end_opening()
        self._identities.close()
        return self._roster.finish(self._time_s)

    def _dress(self, body: Body, skater: int | None) -> None:
        """A body too new to have been measured takes its skater's build."""
        if skater is not None and isinstance(self.floor, Ice):
            if body.clear_s > KNOWN_BUILD_S:
                self._builds[skater] = body.size, body.clear_s
            elif skater in self._builds:
                body.size, body.clear_s = self._builds[skater]
        body.skater = skater

    def _end_opening(self) -> Tracked:
        opening, self._opening = self._opening, None
        tracked = Tracked(self._time_s, {}, {}, set(), -math.inf)
        if opening and opening.glances:
            self._roster = Roster(self.floor, opening.glances[0].time_s, self._recalled)
            frames = opening.retrace(self._fitter, whole=not isinstance(self.floor, Ice))
            self._identities.forget()
            self._taught_s = -math.inf
            for glance, seen in zip(opening.glances, frames, strict=True):
                tracked = self._identify(glance.time_s, seen, {one.body for one in seen})
        return replace(tracked, changed=set(tracked.routes))

    def _identify(self, time_s: float, sightings: Sequence[Sighting], living: set[int]) -> Tracked:
        tracked = self._roster.update(time_s, sightings, living)
        self._learn(time_s, tracked.live, {skater for skater in tracked.live if tracked.routes[skater][-1].sure})
        return tracked

    def _learn(self, time_s: float, live: Mapping[int, Sighting], sure: Container[int]) -> None:
        if time_s - self._taught_s < LESSON_EVERY_S or all(one.cells is None for one in live.values()):
            return
        self._taught_s = time_s
        for skater, one in live.items():
            if skater in sure and not one.rivals and one.cells is not None and len(one.cells) >= MIN_LESSON_CELLS:
                self._identities.teach(skater, one.cells)
            if np.hypot(*one.state[2:]) > LINE_FROM_MPS and one.seen > 0.5:
                self._racing.append(one.state)
        if isinstance(self.floor, Ice) and self._racing and time_s - self._line_s >= LINE_EVERY_S:
            self._line_s, states = time_s, np.array(self._racing)
            self.floor.line = self.floor.line.refitted(states[:, :2], free_shift=self._free_shift)
            along = (states[-100:, 2:] * self.floor.line.flow(states[-100:, :2]).forward).sum()
            self.floor.direction = 1.0 if along >= 0 else -1.0
