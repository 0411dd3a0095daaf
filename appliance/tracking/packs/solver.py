"""The most likely counts and routes, exactly, as an integer program with one flow per group."""

import math
from collections import defaultdict

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array

from appliance.arrays import Floats, Ints
from appliance.tracking.packs.graph import Graph, Solution

OUTSIDE = -1


class Infeasible(Exception):
    """No reading satisfies the graph's ranges."""


class Program:
    """A graph's integer program. A variable counts one group's bodies on one link, or picks one node's count."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._moves, costs = _moves(graph)
        picks = [
            (node, count)
            for node, table in enumerate(graph.count_costs)
            for count, cost in enumerate(table)
            if cost < math.inf
        ]
        self._costs = np.array(costs + [graph.count_costs[node][count] for node, count in picks])
        self._constraint = _constraint(graph, self._moves, np.array(picks).reshape(-1, 2))

    def best(self) -> Solution:
        """The cheapest solution."""
        return self._solve(self._costs)

    def doubtful(self, best: Solution, margin: float) -> set[int]:
        """The nodes that another group takes over in a runner-up costing under `margin` more for each body that strays.

        Straying on to another's route is made that much cheaper, and whoever then still stays put is sure.
        """
        group, source, target = self._moves.T
        others = np.pad((best.counts == 0) & best.counts.any(axis=0), ((0, 0), (0, 1)))
        straying = others[group, target] & ~others[group, source]
        doubtful: set[int] = set()
        while straying.any():
            costs = self._costs.copy()
            costs[: len(straying)] -= margin * straying
            taken = set(np.flatnonzero(((self._solve(costs).counts > 0) & others[:, :-1]).any(axis=0)).tolist())
            if taken <= doubtful:
                break
            doubtful |= taken
            straying &= ~np.isin(target, list(taken))
        return doubtful

    def _solve(self, costs: Floats) -> Solution:
        """Flows are nearly always whole numbers unasked, and asking takes ten times as long."""
        result = milp(costs, constraints=self._constraint)
        if result.x is not None and np.abs(result.x - np.rint(result.x)).max() > 1e-6:
            result = milp(costs, integrality=1, constraints=self._constraint, options={"mip_rel_gap": 0})
        if result.x is None:
            raise Infeasible
        taken = np.repeat(self._moves, np.rint(result.x[: len(self._moves)]).astype(int), axis=0)
        counts = np.zeros((len(self._graph.groups), len(self._graph.count_costs) + 1), int)
        np.add.at(counts, (taken[:, 0], taken[:, 2]), 1)
        return Solution(float(result.fun), counts[:, :-1], _routes(taken))


def _moves(graph: Graph) -> tuple[Ints, list[float]]:
    """(n, 3) group, source and target of every step that a group can reach, and the costs, with the target's visit."""
    onward: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (source, target), cost in graph.links.items():
        onward[source].append((target, cost))
    for source, cost in graph.exits.items():
        onward[source].append((OUTSIDE, cost))
    moves, costs = [], []
    for index, group in enumerate(graph.groups):
        onward[OUTSIDE] = list(group.entries.items())
        waiting, reached = [OUTSIDE], {OUTSIDE}
        for source in waiting:
            for target, cost in onward[source]:
                if (total := cost + group.visits.get(target, 0.0)) < math.inf:
                    moves.append((index, source, target))
                    costs.append(total)
                    if target not in reached:
                        reached.add(target)
                        waiting.append(target)
    return np.array(moves, int).reshape(-1, 3), costs


def _constraint(graph: Graph, moves: Ints, picks: Ints) -> LinearConstraint:
    """Every body that enters a node leaves it; a node holds the one count picked for it; no group exceeds its size."""
    nodes, groups = len(graph.count_costs), len(graph.groups)
    group, source, target = moves.T
    move, pick = np.arange(len(moves)), len(moves) + np.arange(len(picks))
    into, out_of = target != OUTSIDE, source != OUTSIDE
    places, balance = np.unique(
        np.append((group * nodes + target)[into], (group * nodes + source)[out_of]), return_inverse=True
    )
    first_balance = 2 * nodes + groups
    terms: list[tuple[Ints, Ints, Floats | Ints | int]] = [
        (picks[:, 0], pick, 1),
        (nodes + picks[:, 0], pick, -picks[:, 1]),
        (nodes + target[into], move[into], 1),
        (2 * nodes + group[~out_of], move[~out_of], 1),
        (first_balance + balance[: into.sum()], move[into], 1),
        (first_balance + balance[into.sum() :], move[out_of], -1),
    ]
    rows, columns, values = np.hstack([np.broadcast_arrays(*term) for term in terms])
    matrix = csr_array((values.astype(float), (rows, columns)), (first_balance + len(places), len(moves) + len(picks)))
    lowest = np.zeros(matrix.shape[0])
    lowest[:nodes] = 1
    highest = lowest.copy()
    highest[2 * nodes : first_balance] = [one.size for one in graph.groups]
    return LinearConstraint(matrix, lowest, highest)


def _routes(taken: Ints) -> list[tuple[int, list[int]]]:
    onward: dict[tuple[int, int], list[int]] = defaultdict(list)
    for group, source, target in taken.tolist():
        onward[group, source].append(target)
    routes = []
    for group, _, node in taken[taken[:, 1] == OUTSIDE].tolist():
        route = []
        while node != OUTSIDE:
            route.append(node)
            node = onward[group, node].pop()
        routes.append((group, route))
    return routes
