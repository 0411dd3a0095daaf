"""The transition graph: blobs, the ways between them, and the groups of bodies that travel through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from appliance.arrays import Ints

Link = tuple[int, int]
Route = tuple[int, list[int]]  # a body's group, and its nodes in order


@dataclass(frozen=True)
class Group:
    """Bodies that cannot be told apart: one known person, a team, or all strangers.

    They wait at the node for "outside the picture", and come in at most once each. All costs are negative log
    likelihoods.
    """

    size: int
    entries: Mapping[int, float]  # the nodes that they can come in at
    visits: Mapping[int, float] = field(default_factory=dict)  # for each body in a node; 0 if not given, inf if never


@dataclass(frozen=True)
class Graph:
    """Nodes are numbered in time order, so that every link leads to a higher number."""

    count_costs: Sequence[Sequence[float]]  # per node: the cost of holding 0, 1, 2... bodies; inf outside its range
    links: Mapping[Link, float]  # for each body that takes it
    exits: Mapping[int, float]  # the nodes from which a body can go outside
    groups: Sequence[Group]


@dataclass(frozen=True)
class Solution:
    """The most likely reading of a graph."""

    counts: Ints  # (groups, nodes)
    routes: list[Route]  # one for each body that came in


class Infeasible(Exception):
    """No reading satisfies the graph's ranges."""
