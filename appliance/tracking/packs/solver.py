"""The most likely counts and routes, exactly, as an integer program with one flow per group."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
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
        solution = self._solve([self._constraint])
        if solution is None:
            raise Infeasible
        return solution

    def runner_up(self, best: Solution, nodes: Collection[int]) -> Solution | None:
        """The cheapest solution that brings, into any of these nodes, a group that `best` does not have there."""
        group, _, target = self._moves.T
        intruding = np.isin(target, list(nodes)) & (best.counts[group, target] == 0)
        if not intruding.any():
            return None
        row = np.zeros(len(self._costs))
        row[: len(intruding)] = intruding
        return self._solve([self._constraint, LinearConstraint(row[None], lb=1)])

    def doubtful(self, best: Solution, nodes: Collection[int], margin: float) -> set[int]:
        """Those of the nodes that another group enters in some solution within the margin of the best."""
        left = set(nodes)
        while left and (other := self.runner_up(best, left)) and other.cost - best.cost < margin:
            left -= set(np.flatnonzero(((other.counts > 0) & (best.counts == 0)).any(axis=0)).tolist())
        return set(nodes) - left

    def _solve(self, constraints: Sequence[LinearConstraint]) -> Solution | None:
        result = milp(self._costs, integrality=1, bounds=Bounds(0), constraints=constraints, options={"mip_rel_gap": 0})
        if result.x is None:
            return None
        flows = np.rint(result.x[: len(self._moves)]).astype(int)
        taken = np.repeat(self._moves, flows, axis=0)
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
