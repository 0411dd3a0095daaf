"""Times the pack solver on a shot as long and crowded as Miura and Kubo's: `python -m tests.bench.packs`."""

import math
import sys
import time
from collections import Counter
from itertools import product

import numpy as np
from scipy.sparse.csgraph import connected_components

from appliance.tracking.packs.graph import Graph, Group
from appliance.tracking.packs.parts import solve

LIMIT_S = 0.5  # for the paper's kind of graph; the leaky ones show the worst case, which has no limit
FRAMES, TEAM = 181, 7
TOUCH_M = 1.0
MARGIN = 2.5
LEAK_COST = 10.0


def shot(seed, *, leaky=False):
    """Two teams mill about and merge into blobs. Gives the graph, and the true (teams, nodes) counts.

    If `leaky`, a body may appear or vanish in any blob, at a cost, so that no chain can be contracted.
    """
    random = np.random.default_rng(seed)
    homes_m, phases = random.uniform(0, 8, (2 * TEAM, 2)), random.uniform(0, 2 * math.pi, (2 * TEAM, 2))
    rates = random.uniform(0.02, 0.06, (2 * TEAM, 2))
    blobs, nodes = np.zeros((FRAMES, 2 * TEAM), int), 0
    for frame in range(FRAMES):
        points_m = homes_m + 2 * np.sin(phases + rates * frame)
        count, labels = connected_components(np.linalg.norm(points_m[:, None] - points_m, axis=2) < TOUCH_M)
        blobs[frame], nodes = nodes + labels, nodes + count
    truth = np.array([np.bincount(team.ravel(), minlength=nodes) for team in np.hsplit(blobs, 2)])
    sizes = truth.sum(axis=0) + random.normal(0, 0.45, nodes)
    count_costs = [
        [min((count - size) ** 2 / 0.4, 12.0) if abs(count - size) < 3 else math.inf for count in range(2 * TEAM + 1)]
        for size in sizes.tolist()
    ]
    links = dict.fromkeys(zip(blobs[:-1].ravel().tolist(), blobs[1:].ravel().tolist(), strict=True), 0.0)
    unlike = np.where(truth > 0, 0.0, 2.0) + random.normal(0, 0.5, truth.shape)
    leaks = dict.fromkeys(range(nodes), LEAK_COST) if leaky else {}
    entries, exits = (leaks | dict.fromkeys(blobs[frame].tolist(), 0.0) for frame in (0, -1))
    groups = [Group(TEAM, entries, dict(enumerate(row))) for row in unlike.tolist()]
    return Graph(count_costs, links, exits, groups), truth


def main():
    slowest_s = 0.0
    for leaky, seed in product((False, True), range(3)):
        graph, truth = shot(seed, leaky=leaky)
        began_s = time.process_time()
        routes, doubtful = solve(graph, MARGIN)
        took_s = time.process_time() - began_s
        slowest_s = slowest_s if leaky else max(slowest_s, took_s)
        counts = Counter((team, node) for team, nodes in routes for node in nodes)
        right = np.mean([[counts[0, node], counts[1, node]] == true for node, true in enumerate(truth.T.tolist())])
        merges = sum(ways > 1 for ways in Counter(target for _, target in graph.links).values())
        print(
            f"{FRAMES} frames, {truth.shape[1]} nodes, {merges} merges{', leaky' * leaky}: {took_s:.3f} s of CPU, "
            f"{right:.1%} of nodes counted right, {len(doubtful)} in doubt"
        )
    if slowest_s >= LIMIT_S:
        sys.exit(f"The slowest took over {LIMIT_S} s.")


if __name__ == "__main__":
    main()
