"""Narrows each node's range of counts by the hard constraints (Miura and Kubo, sections 3.1 and 5)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from appliance.arrays import Ints
from appliance.tracking.packs.graph import Graph, Infeasible

Limit = tuple[list[int], list[int], int]  # the first nodes hold at most this many more bodies than the second


def narrowed(graph: Graph) -> Graph:
    """The same graph, with an infinite cost on each count that the constraints rule out."""
    allowed = [[count for count, cost in enumerate(table) if cost < math.inf] for table in graph.count_costs]
    if not all(allowed):
        raise Infeasible
    if not any(counts[0] or counts[-1] > 1 for counts in allowed):
        return graph  # no body is certain to be anywhere, and no node has room for a crowd: there is nothing to spread
    low, high = np.array([(counts[0], counts[-1]) for counts in allowed]).T
    limits = [*_inequalities(graph), *_equalities(graph), *_sums(graph)]
    spare = np.array([limit[2] for limit in limits])
    less_in, less = _members([limit[0] for limit in limits])
    more_in, more = _members([limit[1] for limit in limits])
    width = math.inf
    while width > (width := (high - low).sum()):
        slack = spare + np.bincount(more_in, high[more], len(spare)) - np.bincount(less_in, low[less], len(spare))
        if slack.min() < 0 or (low > high).any():
            raise Infeasible
        highest, lowest = low[less] + slack[less_in], high[more] - slack[more_in]
        np.minimum.at(high, less, highest.astype(int))
        np.maximum.at(low, more, lowest.astype(int))
    tables = zip(graph.count_costs, low.tolist(), high.tolist(), strict=True)
    return replace(graph, count_costs=[[math.inf] * least + list(one[least : most + 1]) for one, least, most in tables])


def _members(sides: list[list[int]]) -> tuple[Ints, Ints]:
    """For every node on one side of every limit: the limit's index, and the node."""
    pairs = np.array([(index, node) for index, nodes in enumerate(sides) for node in nodes], int).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def _inequalities(graph: Graph) -> Iterator[Limit]:
    """A node's bodies came from nodes before it or from outside, and go on to nodes after it if they cannot leave."""
    before, after, entering = defaultdict(list), defaultdict(list), _entering(graph)
    for source, target in graph.links:
        before[target].append(source)
        after[source].append(target)
    for node in range(len(graph.count_costs)):
        yield [node], before[node], entering[node]
        if node not in graph.exits:
            yield [node], after[node], 0


def _equalities(graph: Graph) -> Iterator[Limit]:
    """Links that share a source or a target form a block, which hands on all the bodies that it is given."""
    nodes, entering = len(graph.count_costs), _entering(graph)
    block_of = [{end} for end in range(2 * nodes)]  # every node as a source, then as a target
    for source, target in graph.links:
        small, large = sorted((block_of[source], block_of[nodes + target]), key=len)
        if small is not large:
            large |= small
            for end in small:
                block_of[end] = large
    for block in {id(block): block for block in block_of if len(block) > 2}.values():
        sources, targets = [end for end in block if end < nodes], [end - nodes for end in block if end >= nodes]
        yield targets, sources, sum(entering[node] for node in targets)
        if graph.exits.keys().isdisjoint(sources):
            yield sources, targets, 0


def _sums(graph: Graph) -> Iterator[Limit]:
    """No route has two nodes of the same depth, such as those of one frame, so these hold at most all the bodies."""
    depths = [0] * len(graph.count_costs)
    for source, target in sorted(graph.links):
        depths[target] = max(depths[target], depths[source] + 1)
    layers = defaultdict(list)
    for node, depth in enumerate(depths):
        layers[depth].append(node)
    bodies = sum(group.size for group in graph.groups)
    return ((layer, [], bodies) for layer in layers.values())


def _entering(graph: Graph) -> Counter[int]:
    """How many bodies could come in at each node."""
    entering: Counter[int] = Counter()
    for group in graph.groups:
        entering.update(dict.fromkeys(group.entries, group.size))
    return entering
