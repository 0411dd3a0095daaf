"""Decides who goes which way when bodies of one group part (Miura and Kubo, section 7)."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from scipy.optimize import linear_sum_assignment

from appliance.tracking.packs.graph import Route

Turning = Callable[[Sequence[int], Sequence[int]], float]
"""The cost of one body having taken the first nodes and going on by the second, of which there may be none."""


def smoothest(routes: Sequence[Route], turning: Turning) -> list[Route]:
    """The same steps, with the ways in to each shared node paired with the ways on at the least cost, in time order."""
    paired = [list(nodes) for _, nodes in routes]
    waiting: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))  # by node and group
    for body, (group, nodes) in enumerate(routes):
        waiting[nodes[0]][group].append(body)
    for node in sorted({node for nodes in paired for node in nodes}):
        for group, bodies in waiting.pop(node).items():
            cuts = [paired[body].index(node) + 1 for body in bodies]
            pasts = [paired[body][:cut] for body, cut in zip(bodies, cuts, strict=True)]
            futures = [paired[body][cut:] for body, cut in zip(bodies, cuts, strict=True)]
            if len({tuple(future[:1]) for future in futures}) > 1:
                _, order = linear_sum_assignment([[turning(past, future) for future in futures] for past in pasts])
                futures = [futures[index] for index in order]
            for body, past, future in zip(bodies, pasts, futures, strict=True):
                paired[body] = past + future
                if future:
                    waiting[future[0]][group].append(body)
    return [(group, nodes) for (group, _), nodes in zip(routes, paired, strict=True)]
