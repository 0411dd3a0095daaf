"""Reads off the parts of a graph that leave no choice, and gives only the rest to the integer program."""

from collections import Counter
from collections.abc import Mapping

from appliance.tracking.packs.graph import Graph, Group
from appliance.tracking.packs.solver import Program


def solve(graph: Graph, margin: float) -> tuple[list[tuple[int, list[int]]], set[int]]:
    """The best routes, each with its group, and the nodes that another group could have for less than the margin."""
    routes = _lone_routes(graph)
    taken = {node for _, nodes in routes for node in nodes}
    rest = [node for node in range(len(graph.count_costs)) if node not in taken]
    if not rest:
        return routes, set()
    program = Program(_subgraph(graph, rest))
    best = program.best()
    doubtful = program.doubtful(best, margin)
    return routes + [(group, [rest[node] for node in nodes]) for group, nodes in best.routes], {
        rest[node] for node in doubtful
    }


def _lone_routes(graph: Graph) -> list[tuple[int, list[int]]]:
    """Chains that only one body can enter, that it can enter nowhere else, and that it does best to follow to the end."""
    ways_in = Counter(target for _, target in graph.links) + Counter(
        node for group in graph.groups for node in group.entries
    )
    ways_on = Counter(source for source, _ in graph.links)
    following = dict(graph.links.keys())
    routes = []
    for index, group in enumerate(graph.groups):
        if group.size != 1 or len(group.entries) != 1:
            continue
        ((node, cost),) = group.entries.items()
        chain, stops = [], [0.0]
        while ways_in[node] == 1 and ways_on[node] <= 1 and len(graph.count_costs[node]) > 1:
            chain.append(node)
            cost += group.visits.get(node, 0.0) + graph.count_costs[node][1] - graph.count_costs[node][0]
            if not ways_on[node]:
                if cost + graph.exits.get(node, float("inf")) < min(stops):
                    routes.append((index, chain))
                break
            stops.append(cost + graph.exits.get(node, float("inf")))
            cost, node = cost + graph.links[node, following[node]], following[node]
    return routes


def _subgraph(graph: Graph, nodes: list[int]) -> Graph:
    index = {node: position for position, node in enumerate(nodes)}

    def kept(costs: Mapping[int, float]) -> dict[int, float]:
        return {index[node]: cost for node, cost in costs.items() if node in index}

    return Graph(
        [graph.count_costs[node] for node in nodes],
        {(index[source], index[target]): cost for (source, target), cost in graph.links.items() if source in index},
        kept(graph.exits),
        [Group(group.size, kept(group.entries), kept(group.visits)) for group in graph.groups],
    )
