"""Cuts each body's sightings into strands, wherever it could have been mixed up with another."""

from collections.abc import Sequence

import numpy as np

from appliance.tracking.bodies import MIN_SEEN, WELL_SEEN, Sighting
from appliance.tracking.floor import Floor, Ice
from appliance.tracking.looks import PLACES
from appliance.tracking.poses import Posture
from appliance.tracking.strands import Strand

LONGEST_S = 1.4
FIRST_S = 0.8  # a body's first strand is shorter, so that its look is known sooner
SWAP_COST = 2.0  # for each of two bodies that change places, even when they were in one place
SWAP_M, SWAP_MPS = 0.7, 2.0  # how far apart in place and velocity two bodies may seem when they are mixed up
UNLIKELY_SWAP_COST = 9.0  # a body can be dragged along by any other that passes it in the picture
MOST_RIVALS = 3  # bounds the work of solving a heap
UNSEEN_S = 0.5


class Spinner:
    """Keeps each living body's open strand."""

    def __init__(self, floor: Floor) -> None:
        self.open: dict[int, Strand] = {}
        self._floor = floor
        self._seen_s: dict[int, float] = {}

    def add(self, sightings: Sequence[Sighting], living: set[int], *, cut: bool) -> list[Strand]:
        """Take one frame's sightings, and return the strands that they begin."""
        for body in self.open.keys() - living:
            self._seen_s.pop(body, None)
            ended = self.open.pop(body).sightings
            while len(ended) > 1 and ended[-1].seen < MIN_SEEN:
                ended.pop()
        latest = {one.body: one for one in sightings}
        ending = self._ending() if cut else set()
        begun = []
        for one, place in zip(sightings, self._places(sightings), strict=True):
            strand = self.open.get(one.body)
            back = one.seen > WELL_SEEN and one.time_s - self._seen_s.get(one.body, one.time_s) > UNSEEN_S
            if one.seen > WELL_SEEN:
                self._seen_s[one.body] = one.time_s
            if strand is None or back or one.body in ending:
                self.open[one.body] = strand = Strand.after(strand, one, first=back)
                ending.discard(one.body)
                begun.append(strand)
            else:
                strand.sightings.append(one)
            if one.cells is not None:
                strand.look.add(place, one.cells, upright=one.posture <= Posture.BENT)
        for one in latest.values():
            for rival in latest.keys() & one.rivals:
                self._note_rivals(one, latest[rival])
        return begun

    def _ending(self) -> set[int]:
        return {
            body
            for body, strand in self.open.items()
            if strand.swap_costs or strand.end_s - strand.start_s > (FIRST_S if strand.first else LONGEST_S)
        }

    def _places(self, sightings: Sequence[Sighting]) -> list[int]:
        sampled = any(one.cells is not None for one in sightings)
        rink = self._floor.on_rink(np.array([one.state for one in sightings])) if sampled else None
        if rink is None:
            return [0] * len(sightings)
        line, states = rink
        return [int(place) % PLACES for place in line.progress(states[:, :2])[0] * (PLACES / line.lap_m)]

    def _note_rivals(self, one: Sighting, other: Sighting) -> None:
        scale = 1.0 if isinstance(self._floor, Ice) else one.size
        x, y, vx, vy = ((one.state - other.state) / scale).tolist()
        cost = SWAP_COST + ((x * x + y * y) / SWAP_M**2 + (vx * vx + vy * vy) / SWAP_MPS**2) / 2
        for body, rival in ((one.body, other.body), (other.body, one.body)):
            costs = self.open[body].swap_costs
            costs[rival] = min(cost, costs.get(rival, UNLIKELY_SWAP_COST))
            if len(costs) > MOST_RIVALS:
                del costs[max(costs, key=costs.__getitem__)]
