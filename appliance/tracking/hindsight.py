"""Where bodies were before they were found."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from appliance.arrays import Box
from appliance.tracking.bodies import WELL_SEEN, Body, Sighting, predict
from appliance.tracking.fitting import LOST_AFTER_S, Expected, Fitter, Glance
from appliance.tracking.floor import Floor
from appliance.tracking.matching import Sought
from appliance.tracking.measuring import box_within

OPENING_S = 7.5  # long enough for a pack to leave the starting line and open
BRIEF_OPENING_S = 2.0
APART_S = 1.0
RESTART_DOUBT = np.diag([0.2, 0.2, 1.0, 1.0]) ** 2


def way_in(first: Sequence[Sighting], glances: Sequence[Glance], floor: Floor) -> list[Sighting]:
    """If a new body has just come in over the picture's edge: weightless sightings from there to its first ones."""
    body, time_s = _revived(first[-1]), first[-1].time_s
    before: list[Sighting] = []
    for glance in reversed(glances):
        predict([body], floor, glance.time_s - time_s)
        time_s = glance.time_s
        if time_s < first[0].time_s:
            placement = floor.place(glance.view, body.state[None], [body.posture], np.array([body.size]))[0]
            coasted = _coasted(body, Sought(placement, np.zeros((2, 2))), glance)
            if not coasted.box[2] * coasted.box[3]:
                return before[::-1]
            before.append(coasted)
    return []


class Opening:
    """The first seconds, kept to be followed a second time."""

    def __init__(self, *, brief: bool) -> None:
        """A `brief` one is for skaters who are known already."""
        self.glances: list[Glance] = []
        self._sightings: dict[float, list[Sighting]] = {}  # by time
        self._brief = brief

    def add(self, glance: Glance, sightings: Sequence[Sighting]) -> None:
        """Keep one look, with the sightings that it released."""
        self.glances.append(glance)
        self._sightings[glance.time_s] = []
        for one in sightings:
            self._sightings[one.time_s].append(one)

    @property
    def over(self) -> bool:
        """Whether to end it now. An empty rink has nothing to wait for."""
        brief = self._brief or not any(self._sightings.values())
        return self.glances[-1].time_s - self.glances[0].time_s >= (BRIEF_OPENING_S if brief else OPENING_S)

    def retrace(self, fitter: Fitter, *, whole: bool) -> list[list[Sighting]]:
        """Follow every body again, backwards from when all had been found, and give each glance's sightings.

        A pack that was there from the first frame, such as a starting line, cannot be counted until it opens.
        Where the scale of the picture was still being learned too, the `whole` of the opening is followed again.
        """
        sightings = list(chain.from_iterable(self._sightings.values()))
        opened_s = math.inf if whole else _last_parting_s(sightings) + APART_S
        last = {one.body: one for one in sightings if one.seen > WELL_SEEN and one.time_s <= opened_s}
        late = {one.body for one in sightings if one.time_s > opened_s}
        spare_ids = count(-1, -1)
        bodies: list[Body] = []
        frames, time_s = [], self.glances[-1].time_s
        for glance in reversed(self.glances):
            expected = fitter.expect(bodies, glance.view, glance.time_s - time_s)
            members, unseen = _members(expected, glance)
            survivors = fitter.fit(glance, members, time_s - glance.time_s).survivors
            for body, sought in unseen:
                body.missing_s += time_s - glance.time_s
                if body.missing_s <= LOST_AFTER_S:
                    survivors.append((body, _coasted(body, sought, glance)))
            bodies, found, time_s = [body for body, _ in survivors], [one for _, one in survivors], glance.time_s
            for one in self._sightings[time_s]:
                if one.body not in last:
                    found += [one] if one.body in late else []
                elif last[one.body].time_s <= time_s:
                    found.append(one)
                    bodies += [_revived(one)] if one is last[one.body] else []
                elif one.clear and not any(_covers(other.box, one.box) for other in found):
                    bodies.append(replace(_revived(one), id=next(spare_ids)))  # lost on the way back
                    found.append(replace(one, body=bodies[-1].id))
            frames.append(found)
        return frames[::-1]


def _last_parting_s(sightings: Sequence[Sighting]) -> float:
    """When the last lasting body turned up, other than over the picture's edge. From then on the count was right."""
    firsts = {one.body: one for one in reversed(sightings)}
    lasting = {one.body for one in sightings if one.clear and one.time_s > firsts[one.body].time_s + APART_S}
    return max((firsts[body].time_s for body in lasting if firsts[body].weight.any()), default=0.0)


def _members(expected: Sequence[Expected], glance: Glance) -> tuple[list[list[Expected]], list[Expected]]:
    """Those in each window, and those where nobody was looking."""
    members: list[list[Expected]] = [[] for _ in range(len(glance.windows) + 1)]
    for one in expected:
        holders = (index for index, window in enumerate(glance.windows) if window.holds(*one.sought.centre_px))
        members[next(holders, -1)].append(one)
    return members[:-1], members[-1]


def _coasted(body: Body, sought: Sought, glance: Glance) -> Sighting:
    box, weight = box_within(sought.edges_px, glance.view.size), np.zeros((2, 2))
    return Sighting(
        glance.time_s, body.id, body.state[:2], weight, body.state, box, 0.0, False, (), body.posture, body.size
    )


def _covers(box: Box, other: Box) -> bool:
    return all(0 < other[axis] + other[axis + 2] / 2 - box[axis] < box[axis + 2] for axis in (0, 1))


def _revived(sighting: Sighting) -> Body:
    body = Body(sighting.body, sighting.state, RESTART_DOUBT, sighting.posture, sighting.size, -math.inf)
    return replace(body, confirmed=True, skater=-body.id, clear_s=2.0)
