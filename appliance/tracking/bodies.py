"""A body is somebody followed without a break. Which skater it is gets decided later, from its sightings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from appliance.arrays import Box, Floats, Image
from appliance.tracking.floor import Floor
from appliance.tracking.poses import Posture

# Shares of a mean silhouette that show a body: in full view; enough to go by; and the least that counts as seen.
WHOLE, WELL_SEEN, MIN_SEEN = 0.7, 0.35, 0.15
RECALLED_BODY = 0  # stands for a skater's body before a restart
CROWD = 25  # with more people than this, each gets less CPU


@dataclass(slots=True)
class Sighting:
    """One body in one frame."""

    time_s: float
    body: int
    point: Floats  # where this frame alone puts the skates, on the floor
    weight: Floats  # (2, 2) inverse covariance of the point
    state: Floats  # x, y, vx, vy from all frames so far
    box: Box
    seen: float  # share of the silhouette that shows a body and is not behind another
    clear: bool  # whole, and touching nobody
    rivals: tuple[int, ...]  # bodies that overlap this one so much that the two could be mixed up
    posture: Posture
    size: float
    cells: Image | None = None  # (n, 5) features of cells that surely belong to this body
    outline: tuple[Floats, ...] = ()


@dataclass(eq=False)
class Body:
    """What is believed about one body."""

    id: int
    state: Floats  # x, y, vx, vy on the floor
    covariance: Floats
    posture: Posture
    size: float  # against an average adult
    born_s: float
    lift_m: float = 0.0  # how much higher above the skates this body is than the pose model has it
    missing_s: float = 0.0  # how long it has gone unseen; time behind somebody counts less
    clear_s: float = 0.0  # how long it has been seen whole
    votes: dict[Posture, float] = field(default_factory=dict)  # for changing to another posture
    skater: int | None = None  # the present guess, for the identity forest
    confirmed: bool = False
    moved: bool = False
    pending: list[Sighting] = field(default_factory=list)  # held back until it is confirmed
    origin: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.origin = self.state[:2].copy()

    @property
    def speed(self) -> float:
        """Over the floor, in its units a second."""
        return math.hypot(*self.state.tolist()[2:])


def predict(bodies: Sequence[Body], floor: Floor, step_s: float) -> None:
    """The Kalman prediction, forwards or backwards in time."""
    states = np.array([body.state for body in bodies])
    sizes = np.array([body.size for body in bodies])
    turns, noise = floor.steer(states, sizes, np.full(len(bodies), step_s))
    sizes = floor.sizes_after(states, sizes, step_s)
    motion = np.tile(np.eye(4), (len(bodies), 1, 1))
    motion[:, :2, 2:], motion[:, 2:, 2:] = (np.eye(2) + turns) * (step_s / 2), turns
    spread = np.array([[step_s**2 / 3, step_s / 2], [step_s / 2, 1]]) * abs(step_s)
    added = (spread[:, None, :, None] * noise[:, None, :, None, :]).reshape(-1, 4, 4)
    covariances = motion @ np.array([body.covariance for body in bodies]) @ motion.transpose(0, 2, 1) + added
    states = (motion @ states[..., None])[..., 0]
    for body, state, covariance, size in zip(bodies, states, covariances, sizes.tolist(), strict=True):
        body.state, body.covariance, body.size = state, covariance, size


def correct(bodies: Sequence[Body], points: Floats, weights: Floats) -> None:
    """The Kalman update, with (n, 2) measured points and their (n, 2, 2) inverse covariances, which may be zero."""
    states, covariances = np.array([body.state for body in bodies]), np.array([body.covariance for body in bodies])
    gains = covariances[:, :, :2] @ np.linalg.solve(np.eye(2) + weights @ covariances[:, :2, :2], weights)
    states += (gains @ (points - states[:, :2])[..., None])[..., 0]
    covariances -= gains @ covariances[:, :2]
    for body, state, covariance in zip(bodies, states, (covariances + covariances.transpose(0, 2, 1)) / 2, strict=True):
        body.state, body.covariance = state, covariance
