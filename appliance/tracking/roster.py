"""Decides which skater each strand is, over a sliding window, and how sure that is."""

import math
from collections.abc import Sequence

from appliance.tracking.bodies import Sighting
from appliance.tracking.floor import Floor
from appliance.tracking.linking import Linker, Skater
from appliance.tracking.memory import Memory, Remembered
from appliance.tracking.packs.parts import solve
from appliance.tracking.spinning import Spinner
from appliance.tracking.strands import Strand, Tracked

SOLVE_EVERY_S = 0.49
WINDOW_S = 3.5  # with timing's own second, every lap is final within 5 s
FOUNDING_S = 0.5  # those who are there from the start can be nobody else, and are settled early to learn their looks
FOUNDED_AFTER_S = 1.3
PASSING_S = 0.3  # a body that lasted less long was hardly anybody
KEEP_S = 9.0  # longer than the opening, which timing gets all at once
SURE_MARGIN = 2.5  # nats per skater who would change route; a swap of two must be 150 times less likely
MOST_SKATERS = 80  # beyond this, whoever was seen least is forgotten
GLIMPSE_S, FORGET_GLIMPSE_S = 1.0, 10.0  # somebody seen alone this briefly is forgotten after this long


class Roster:
    """Sightings of bodies in, routes of skaters out."""

    def __init__(self, floor: Floor, started_s: float, memory: Memory) -> None:
        """The memory is as of `started_s`, the time of the first frame."""
        self._floor, self._started_s = floor, started_s
        self._spinner, self._linker = Spinner(floor), Linker(floor, started_s)
        self._skaters = {number: one.skater(number, floor, started_s) for number, one in memory.skaters.items()}
        self._settled: list[Strand] = []  # recent ones
        self._unsettled: list[Strand] = []
        self._routes: dict[int, list[Strand]] = {}
        self._solved_s = self._settled_s = -math.inf
        self._numbered, self._resumed = memory.numbered, bool(memory.skaters)

    def update(self, time_s: float, sightings: Sequence[Sighting], living: set[int]) -> Tracked:
        """Take one frame's sightings and the ids of the bodies that are still followed."""
        due = time_s - self._solved_s >= SOLVE_EVERY_S
        for strand in self._spinner.add(sightings, living, cut=due):
            self._unsettled.append(strand)
            if strand.skater is not None and self._routes[strand.skater][-1] is strand.previous:
                self._routes[strand.skater].append(strand)
        changed = self._solve(time_s, self._ripe_s(time_s)) if due else set()
        live = {
            strand.skater: strand.sightings[-1]
            for strand in self._spinner.open.values()
            if strand.skater is not None and self._routes[strand.skater][-1] is strand
        }
        return Tracked(time_s, live, self._routes, changed, self._settled_s)

    def finish(self, time_s: float) -> Tracked:
        """Settle everything."""
        changed = self._solve(time_s, math.inf)
        return Tracked(time_s, {}, self._routes, changed, math.inf)

    def memory(self, time_s: float) -> Memory:
        """Everybody who has been seen for more than a glimpse, as of a time."""
        skaters = {
            one.id: Remembered.of(one, self._routes.get(one.id, [one.anchor])[-1].sightings[-1], self._floor, time_s)
            for one in self._skaters.values()
            if one.seen_s >= GLIMPSE_S
        }
        return Memory(skaters=skaters, numbered=self._numbered)

    def _ripe_s(self, time_s: float) -> float:
        """How far to settle. The founders wait if one left too soon to count, and the track tells who comes back."""
        founding_s = self._started_s + FOUNDING_S
        early = [strand for strand in self._unsettled if strand.start_s <= founding_s]
        passed = any(strand.skater is None and strand.duration_s > PASSING_S for strand in early)
        waiting = self._resumed or (passed and self._floor.line)
        founded_s = -math.inf if waiting else min(time_s - FOUNDED_AFTER_S, founding_s)
        return max(time_s - WINDOW_S, founded_s, self._settled_s)

    def _solve(self, time_s: float, settle_s: float) -> set[int]:
        self._solved_s, self._settled_s = time_s, settle_s
        strands = self._unsettled = sorted(self._unsettled, key=lambda strand: strand.start_s)
        before = [(strand.skater, strand.sure) for strand in strands]
        if strands:
            self._assign(strands, time_s)
        changed = {
            skater
            for strand, was in zip(strands, before, strict=True)
            if was != (strand.skater, strand.sure)
            for skater in (was[0], strand.skater)
            if skater is not None
        }
        self._settled = [strand for strand in self._settled if strand.end_s > time_s - KEEP_S]
        self._routes = {}
        for strand in self._settled + strands:
            if strand.skater is not None:
                self._routes.setdefault(strand.skater, []).append(strand)
        while strands and strands[0].start_s <= settle_s:
            strand = strands.pop(0)
            strand.forked = not any(one.sure and one.skater == strand.skater for one in (strand, *strands))
            self._settle(strand)
        self._forget(time_s)
        return changed

    def _assign(self, strands: Sequence[Strand], time_s: float) -> None:
        skaters = list(self._skaters.values())
        routes, doubtful = solve(self._linker.graph(strands, skaters, self._spinner.open), SURE_MARGIN)
        owners: dict[int, int] = {}
        for group, nodes in routes:
            if group < len(skaters):
                number = skaters[group].id
            else:
                earlier = [strands[node].skater for node in nodes]
                free = [one for one in earlier if one and one not in self._skaters and one not in owners.values()]
                self._numbered += not free
                number = free[0] if free else self._numbered
            owners |= dict.fromkeys(nodes, number)
        for node, strand in enumerate(strands):
            strand.skater, strand.sure = owners.get(node), node in owners and node not in doubtful
        self._linker.remember(
            [
                [skaters[group].anchor] + [strands[node] for node in nodes]
                for group, nodes in routes
                if group < len(skaters)
            ],
            time_s,
        )

    def _settle(self, strand: Strand) -> None:
        strand.settle()
        self._settled.append(strand)
        if strand.skater is not None:
            self._skaters.setdefault(strand.skater, Skater(strand.skater, strand)).take(strand)

    def _forget(self, time_s: float) -> None:
        gone = [skater for skater in self._skaters.values() if skater.id not in self._routes]
        for skater in sorted(gone, key=lambda skater: skater.seen_s):
            glimpsed = skater.seen_s < GLIMPSE_S and time_s - skater.anchor.end_s > FORGET_GLIMPSE_S
            if glimpsed or len(self._skaters) > MOST_SKATERS:
                del self._skaters[skater.id]
