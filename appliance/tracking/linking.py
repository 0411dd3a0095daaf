"""Puts the question of who is who as a transition graph: strands are its nodes, and each skater is a group of one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from appliance.arrays import Floats
from appliance.tracking.arrivals import Arrival, Waypoint, arrival
from appliance.tracking.bodies import RECALLED_BODY, WHOLE
from appliance.tracking.floor import Floor
from appliance.tracking.looks import Dictionary, unlikeness
from appliance.tracking.packs.graph import Graph, Group
from appliance.tracking.strands import Strand

NEW_COST = 10.0  # of somebody never seen before
LATE_COST, FIRST_LAP_S = 9.0, 15.0  # added once everybody has had a lap in which to come into view
GHOST_SHARE, ALONE_S = 0.25, 0.15  # a body not seen alone for this long may be a second one on somebody
FROM_THE_START_S = 3.0
JUMP_COST = 13.0  # of a mix-up that the bodies' motion gave no sign of
JUMP_HINT = 5.0  # a jump is considered when a body looks this much more like another skater
NOBODY_PER_S = 14.0  # of a body in full view being nobody
STILL_THERE = 6.0  # added for a body that is still being followed
TAKE_OVER_S = 0.6  # a new body may take over from one that was still followed this recently
TRAIN_S, TRAIN_MPS = 1.2, 1.5  # who left the picture this close in time and speed, left together
PACE_CHANGE_MPS, MOST_PACE_COST = 0.8, 6.0  # within a second, the filter's own error included
MIN_TRAIN_GAP_S = 1.5
# Bystanders are not remembered over a restart, so a coach could pass for a skater in a dark suit who is hidden.
# Whoever was skating this shortly before is therefore unlikely to be off the track now, and still less to be standing.
STOPPING_S, RESTING_COST, STOPPED_COST, STANDING_MPS = 60.0, 5.0, 15.0, 1.5


@dataclass(eq=False)
class Skater:
    """Somebody whose route has been settled up to `anchor`."""

    id: int
    anchor: Strand
    dictionary: Dictionary = field(default_factory=Dictionary)
    seen_s: float = 0.0  # alone and whole

    def take(self, strand: Strand) -> None:
        """Settle a strand on this skater."""
        self.anchor, self.seen_s = strand, self.seen_s + strand.clear_s
        if strand.sure:
            self.dictionary.learn(strand.look)


@dataclass(frozen=True)
class Return:
    """Somebody's time out of view, as last solved."""

    strand: Strand  # in which they came back
    left: Waypoint
    pace_mps: float  # along the track, while unseen


class Linker:
    """Works out what each step from one strand to another costs."""

    def __init__(self, floor: Floor, started_s: float) -> None:
        self._floor, self._started_s = floor, started_s
        self._returns: dict[Strand, Return] = {}

    def graph(self, strands: Sequence[Strand], skaters: Sequence[Skater], living: Mapping[int, Strand]) -> Graph:
        """For unsettled strands in time order: a group for each skater, then one for all newcomers."""
        links = {
            (source, target): cost
            for target, after in enumerate(strands)
            for source, cost in self._ways_to(after, strands[:target]).items()
        }
        visits = unlikeness([strand.look for strand in strands], [skater.dictionary for skater in skaters])
        anchors = [skater.anchor for skater in skaters]
        entries: list[dict[int, float]] = [{} for _ in skaters]
        for index, after in enumerate(strands):
            for owner, cost in self._ways_to(after, anchors).items():
                entries[owner][index] = cost
        alone = {strand.body for strand in strands if strand.clear_s > ALONE_S}
        real = [strand.body in alone or strand.start_s < self._started_s + FROM_THE_START_S for strand in strands]
        newcomers = {
            index: NEW_COST + LATE_COST * (strand.start_s > self._started_s + FIRST_LAP_S)
            for index, strand in enumerate(strands)
            if strand.previous is None or (strand.previous.settled and strand.previous.skater is None)
        }
        _offer_jumps(strands, skaters, visits, [*entries, newcomers])
        groups = [
            Group(1, own, dict(enumerate(column))) for own, column in zip(entries, visits.T.tolist(), strict=True)
        ]
        count_costs = [
            (
                (_presence(strand) + STILL_THERE * (living.get(strand.body) is strand)) * (1 if sure else GHOST_SHARE),
                0.0,
            )
            for strand, sure in zip(strands, real, strict=True)
        ]
        return Graph(
            count_costs, links, dict.fromkeys(range(len(strands)), 0.0), [*groups, Group(len(strands), newcomers)]
        )

    def remember(self, routes: Sequence[Sequence[Strand]], now_s: float) -> None:
        """Note how early or late those came back who were out of view, since their train will do the same."""
        self._returns = {
            strand: one for strand, one in self._returns.items() if strand.settled and strand.start_s > now_s - 10
        }
        for route in routes:
            for before, after in pairwise(route):
                if after.previous is None and after.start_s - before.end_s > MIN_TRAIN_GAP_S:
                    left, came = self._arrival(before, after)
                    if came.on_track and came.foreseen:
                        self._returns[after] = Return(after, left, (came.unseen_m + came.ahead_m) / came.gap_s)

    def _ways_to(self, after: Strand, earlier: Sequence[Strand]) -> dict[int, float]:
        """The cost from each earlier strand that can lead to one. Most cannot, and are passed over quickly."""
        previous, body, first = after.previous, after.body, after.first
        return {
            index: cost
            for index, before in enumerate(earlier)
            if (first or before is previous or body in before.swap_costs)
            and (cost := self._cost(before, after)) < math.inf
        }

    def _cost(self, before: Strand, after: Strand) -> float:
        if after.previous is before:
            return 0.0
        adjacent = after.previous is not None and after.previous.start_s <= before.end_s < after.start_s
        swap = before.swap_costs.get(after.body, math.inf) if adjacent else math.inf
        if swap < math.inf and after.coming(self._floor).too_slow_after(before.leaving(after.start_s, self._floor)):
            swap = math.inf
        if swap < math.inf and after.previous and self._floor.line:
            swap += _change_of_pace(before, after) - _change_of_pace(after.previous, after)
        if not after.first or before.start_s >= after.start_s:
            return swap
        if before.continued and before.end_s < after.start_s - TAKE_OVER_S:
            return swap
        left, came = self._arrival(before, after)
        paces = [
            one.pace_mps for one in self._returns.values() if one.strand is not after and _together(one.left, left)
        ]
        cost = came.cost(float(np.median(paces)) if paces and came.on_track else None)
        if before.body == RECALLED_BODY and left.on_line and not came.on_track and came.gap_s < STOPPING_S:
            cost += STOPPED_COST if math.hypot(*after.sightings[-1].state[2:]) < STANDING_MPS else RESTING_COST
        return min(swap, cost + _presence(before, since_s=after.start_s))

    def _arrival(self, before: Strand, after: Strand) -> tuple[Waypoint, Arrival]:
        left = before.leaving(after.start_s, self._floor)
        return left, arrival(left, after.coming(self._floor), self._floor)


def _change_of_pace(before: Strand, after: Strand) -> float:
    """Across a meeting, in nats. It is all that tells twins apart when the one overtakes the other."""
    first_mps, last_mps = (math.hypot(*one.state[2:].tolist()) for one in (before.sightings[0], after.sightings[-1]))
    return min(((last_mps - first_mps) / PACE_CHANGE_MPS) ** 2 / 2, MOST_PACE_COST)


def _offer_jumps(
    strands: Sequence[Strand], skaters: Sequence[Skater], visits: Floats, entries: Sequence[dict[int, float]]
) -> None:
    """Let in another skater, or a newcomer, where a body looks much more like them than like its owner."""
    for index, head in enumerate(strands):
        if head.previous is not None and not head.previous.settled:
            continue
        unlike = visits[[strand.body == head.body for strand in strands]].sum(axis=0)
        usual = sum(cost for skater, cost in zip(skaters, unlike, strict=True) if skater.anchor is head.previous)
        for column in np.flatnonzero(unlike < usual - JUMP_HINT).tolist():
            entries[column].setdefault(index, JUMP_COST)
        if usual > JUMP_HINT:
            entries[-1].setdefault(index, NEW_COST + LATE_COST + JUMP_COST)


def _presence(strand: Strand, since_s: float = -math.inf) -> float:
    """The cost of the strand, from a time on, being nobody."""
    if since_s > strand.end_s:
        return 0.0
    seen = [min(1.0, one.seen / WHOLE) for one in strand.sightings if one.time_s >= since_s]
    return NOBODY_PER_S * (strand.end_s - max(since_s, strand.start_s)) * sum(seen) / len(seen) + 0.1


def _together(one: Waypoint, other: Waypoint) -> bool:
    if one.on_line is None or other.on_line is None:
        return False
    return (
        abs(one.time_s - other.time_s) < TRAIN_S
        and abs(one.on_line[2] - other.on_line[2]) < TRAIN_MPS
        and math.dist(one.state[:2], other.state[:2]) < 12
    )
