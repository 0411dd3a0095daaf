"""The most likely counts and routes, exactly, as an integer program with one flow per group."""

import math
from collections import defaultdict

import numpy as np
from scipy.sparse import csc_array

from appliance.arrays import Flags, Floats, Ints
from appliance.tracking.packs.graph import Graph, Infeasible, Route, Solution
from appliance.tracking.packs.integers import WholeNumbers

OUTSIDE = -1
EVEN = 1e-9  # costs that differ by less differ by rounding


class Program:
    """A graph's integer program. A variable counts one group's bodies on one way in to a node, or picks a node's count.

    A node needs no picks if each further body costs it the same, as with only two counts to choose from. Nor does
    going outside need variables, since it is what the bodies do that come in to a node and do not go on.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        allowed = [[count for count, cost in enumerate(table) if cost < math.inf] for table in graph.count_costs]
        if not all(allowed):
            raise Infeasible
        ranges = np.array([(counts[0], counts[-1]) for counts in allowed], int).reshape(-1, 2)
        steps = [
            [table[count + 1] - table[count] for count in range(least, most)] or [0.0]
            for table, (least, most) in zip(graph.count_costs, ranges.tolist(), strict=True)
        ]
        even = [max(step) - min(step) < EVEN for step in steps]
        picks = [(node, count) for node, one in enumerate(allowed) if not even[node] for count in one]
        each = [step[0] if is_even else 0.0 for step, is_even in zip(steps, even, strict=True)]
        exits = np.array([graph.exits.get(node, math.inf) for node in range(len(allowed))])
        leaving = np.append(np.where(exits < math.inf, exits, 0.0), 0.0)
        self._moves, costs = _moves(graph, ranges[:, 1] > 0)
        _, source, target = self._moves.T
        self._costs = np.append(
            costs + np.array(each)[target] + leaving[target] - leaving[source],
            [graph.count_costs[node][count] for node, count in picks],
        )
        self._unknowns = _constrained(graph, self._moves, np.array(picks, int).reshape(-1, 2), ranges, exits)

    def best(self) -> Solution:
        """The cheapest solution."""
        return self._solve(self._costs)

    def doubtful(self, best: Solution, margin: float) -> set[int]:
        """The nodes that another group takes over in a runner-up costing under `margin` more for each body that strays.

        Straying on to another's nodes is made that much cheaper. The nodes taken are set aside, until all stay put.
        """
        group, source, target = self._moves.T
        others = np.pad((best.counts == 0) & best.counts.any(axis=0), ((0, 0), (0, 1)))
        doubtful: set[int] = set()
        while margin > 0 and (straying := others[group, target] & ~others[group, source]).any():
            costs = self._costs.copy()
            costs[: len(straying)] -= margin * straying
            taken = np.flatnonzero(((self._solve(costs).counts > 0) & others[:, :-1]).any(axis=0))
            if not len(taken):
                break
            doubtful.update(taken.tolist())
            others[:, taken] = False
        return doubtful

    def _solve(self, costs: Floats) -> Solution:
        taken = np.repeat(self._moves, self._unknowns.cheapest(costs)[: len(self._moves)], axis=0)
        counts = np.zeros((len(self._graph.groups), len(self._graph.count_costs)), int)
        np.add.at(counts, (taken[:, 0], taken[:, 2]), 1)
        return Solution(counts, _routes(taken))


def _moves(graph: Graph, usable: Flags) -> tuple[Ints, Floats]:
    """(n, 3) group, source and target of every step that a group can reach, and the costs, with the target's visit."""
    onward: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (source, target), cost in graph.links.items():
        if usable[target]:
            onward[source].append((target, cost))
    moves, costs = [], []
    for index, group in enumerate(graph.groups):
        onward[OUTSIDE] = [(node, cost) for node, cost in group.entries.items() if usable[node]]
        waiting, reached = [OUTSIDE], {OUTSIDE}
        for source in waiting:
            for target, cost in onward[source]:
                if (total := cost + group.visits.get(target, 0.0)) < math.inf:
                    moves.append((index, source, target))
                    costs.append(total)
                    if target not in reached:
                        reached.add(target)
                        waiting.append(target)
    return np.array(moves, int).reshape(-1, 3), np.array(costs)


def _constrained(graph: Graph, moves: Ints, picks: Ints, ranges: Ints, exits: Floats) -> WholeNumbers:
    """A node holds a count in its range, or the one picked; no group exceeds its size; who cannot leave goes on."""
    nodes, groups = len(ranges), len(graph.groups)
    group, source, target = moves.T
    move, pick, inside = np.arange(len(moves)), len(moves) + np.arange(len(picks)), source != OUTSIDE
    choosing, choice = np.unique(picks[:, 0], return_inverse=True)
    held = np.isinf(exits[target]) | np.isin(group * nodes + target, (group * nodes + source)[inside])
    places, place = np.unique(
        np.append((group * nodes + target)[held], (group * nodes + source)[inside]), return_inverse=True
    )
    first_choice, first_place = nodes + groups, nodes + groups + len(choosing)
    terms: list[tuple[Ints, Ints, Ints | int]] = [
        (target, move, 1),
        (picks[:, 0], pick, -picks[:, 1]),
        (nodes + group[~inside], move[~inside], 1),
        (first_choice + choice, pick, 1),
        (first_place + place[: held.sum()], move[held], 1),
        (first_place + place[held.sum() :], move[inside], -1),
    ]
    rows, columns, values = np.hstack([np.broadcast_arrays(*term) for term in terms])
    bounds = np.zeros((first_place + len(places), 2))
    bounds[:nodes] = ranges
    bounds[choosing] = 0
    bounds[nodes:first_choice, 1] = [one.size for one in graph.groups]
    bounds[first_choice:first_place] = 1
    bounds[first_place:, 1] = np.where(np.isinf(exits[places % nodes]), 0, math.inf)
    matrix = csc_array((values.astype(float), (rows, columns)), (len(bounds), len(moves) + len(picks)))
    return WholeNumbers(matrix, bounds)


def _routes(taken: Ints) -> list[Route]:
    onward: dict[tuple[int, int], list[int]] = defaultdict(list)
    for group, source, target in taken.tolist():
        onward[group, source].append(target)
    routes = []
    for group, _, node in taken[taken[:, 1] == OUTSIDE].tolist():
        route = [node]
        while ways := onward[group, route[-1]]:
            route.append(ways.pop())
        routes.append((group, route))
    return routes
