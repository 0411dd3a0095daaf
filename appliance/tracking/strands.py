"""Strands, the pieces that routes are made of, and what tracking hands on to timing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from appliance.tracking.arrivals import Waypoint
from appliance.tracking.bodies import WELL_SEEN, Sighting
from appliance.tracking.floor import Floor
from appliance.tracking.looks import Look

PACE_SIGHTINGS = 16


@dataclass(eq=False)
class Strand:
    """A short run of one body's sightings, within which it cannot have changed owner."""

    sightings: list[Sighting]
    previous: "Strand | None"  # of the same body, until this one is settled
    look: Look = field(default_factory=Look)
    swap_costs: dict[int, float] = field(default_factory=dict)  # by rival body: of going on as that one instead
    skater: int | None = None
    sure: bool = False
    forked: bool = False  # settled while it and all that followed were in doubt
    first: bool = False  # of its body, or since its body went unseen: it may be anybody
    continued: bool = False  # its body has a later strand that is not yet settled
    settled: bool = False
    _waypoints: dict[tuple[float, float], Waypoint] = field(default_factory=dict)

    @classmethod
    def after(cls, previous: "Strand | None", sighting: Sighting, *, first: bool) -> "Strand":
        """A body's next strand, with the same owner until that is solved again."""
        if previous is None:
            return cls([sighting], None, first=True)
        previous.continued = True
        return cls([sighting], previous, first=first, skater=previous.skater, sure=previous.sure and not first)

    @property
    def duration_s(self) -> float:
        """From the first sighting to the last."""
        return self.end_s - self.start_s

    @property
    def clear_s(self) -> float:
        """For how much of that time the body was whole and touched nobody."""
        return self.duration_s * sum(one.clear for one in self.sightings) / len(self.sightings)

    def settle(self) -> None:
        """Fix the owner for good, and let go of the past."""
        if self.previous is not None:
            self.previous.continued = False
        self.settled, self.previous = True, None

    def coming(self, floor: Floor) -> Waypoint:
        """Where and how fast the body appeared."""
        opening = self.sightings[:PACE_SIGHTINGS]
        return self._waypoint(opening, opening[min(2, len(opening) - 1)], floor)

    def leaving(self, before_s: float, floor: Floor) -> Waypoint:
        """Where and how fast it was last seen well, before a time."""
        earlier = [one for one in self.sightings if one.time_s < before_s]
        earlier = [one for one in earlier if one.seen > WELL_SEEN] or earlier
        return self._waypoint(earlier[-2 * PACE_SIGHTINGS :], earlier[-1], floor)

    def _waypoint(self, near: list[Sighting], at: Sighting, floor: Floor) -> Waypoint:
        key = (at.time_s, near[-1].time_s)
        if key not in self._waypoints:
            self._waypoints[key] = Waypoint.among(near, at, floor)
        return self._waypoints[key]

    @cached_property
    def body(self) -> int:
        """The body's id."""
        return self.sightings[0].body

    @cached_property
    def start_s(self) -> float:
        """Time of the first sighting."""
        return self.sightings[0].time_s

    @property
    def end_s(self) -> float:
        """Time of the last sighting."""
        return self.sightings[-1].time_s


@dataclass(frozen=True)
class Tracked:
    """What is believed after one frame."""

    time_s: float
    live: Mapping[int, Sighting]  # by skater
    routes: Mapping[int, Sequence[Strand]]  # by skater: the recent strands, in order
    changed: set[int]  # skaters whose earlier route, or the certainty of it, is not what it was
    settled_s: float  # routes up to here will not change

    def sightings(self, skater: int, since_s: float) -> tuple[list[Sighting], list[Strand]]:
        """One sighting per frame, and the strand of each. Where strands overlap the later one counts."""
        sightings: list[Sighting] = []
        strands: list[Strand] = []
        for strand in self.routes.get(skater, ()):
            while sightings and sightings[-1].time_s >= strand.start_s:
                sightings.pop()
                strands.pop()
            own = [one for one in strand.sightings if one.time_s > since_s]
            sightings += own
            strands += [strand] * len(own)
        return sightings, strands
