"""Where the ice is, from how large people look: on a plane, size grows with the dip below the horizon."""

import math
from collections import deque

import numpy as np

from appliance.arrays import Floats

PITCHES_RAD = np.radians(np.arange(-12, 30.1, 0.5))  # how much further down the camera looks than the survey has it
HEIGHTS_M = np.geomspace(1.0, 30.0, 120)
USUAL_HEIGHT_M, HEIGHT_SPREAD = 6.0, 0.7  # a seat in the stands; spreads are of logarithms
SIZE_SPREAD = 0.12  # builds and postures
STRAY = 0.15  # how likely a size is that fits nothing: a pack, a limb, a spectator
PANNED_PITCH_RAD, STILL_PITCH_RAD = np.radians([0.7, 6.0])  # how far off the survey may be
MEMORY_VOTES = 400.0  # some minutes
RECENT_VOTES, MOVED_M = 20, 0.3  # somebody who stands still does not vote again and again
LEAST_DESCENT = 0.01  # rays that would miss the ice are bent down, so that everything stays finite


def descents(rays: Floats, pitch_rad: float | Floats) -> Floats:
    """The sine of the dip of (n, 3) unit rays below the horizon, kept above zero."""
    descent = rays[:, 0] * np.sin(pitch_rad) - rays[:, 2] * np.cos(pitch_rad)
    return np.asarray((descent + np.hypot(descent, LEAST_DESCENT)) / 2)


def ground_from_rays(rays: Floats, pitch_rad: float) -> Floats:
    """Where (n, 3) unit rays meet the ice: (n, 2) camera heights ahead of the tripod and to its left."""
    ahead = rays[:, 0] * math.cos(pitch_rad) + rays[:, 2] * math.sin(pitch_rad)
    return np.asarray(np.column_stack([ahead, rays[:, 1]]) / descents(rays, pitch_rad)[:, None])


class Horizon:
    """The camera's height and pitch that most people's sizes vote for."""

    def __init__(self) -> None:
        self.height_m, self.pitch_rad = USUAL_HEIGHT_M, 0.0
        self.votes = 0
        self._recent: deque[Floats] = deque(maxlen=RECENT_VOTES)
        self._tally = np.zeros((len(PITCHES_RAD), len(HEIGHTS_M)))
        self.panned = False  # a pan shows the survey the vertical and the lens; otherwise they are guesses

    def vote(self, rays: Floats, distances_m: Floats) -> None:
        """Count people whose skates are on (n, 3) unit rays, and who look as if they were so far away."""
        apart_m = np.linalg.norm(rays[:, None] - np.reshape(self._recent, (-1, 3)), axis=2) * distances_m[:, None]
        fresh = (apart_m > MOVED_M).all(axis=1)
        rays, distances_m = rays[fresh], distances_m[fresh]
        if not len(rays):
            return
        self._recent.extend(rays)
        heights_m = descents(rays, PITCHES_RAD[:, None]) * distances_m
        misses = np.log(heights_m[..., None] / HEIGHTS_M) / SIZE_SPREAD
        self._tally *= math.exp(-len(rays) / MEMORY_VOTES)
        self._tally += np.log(np.exp(-(misses**2) / 2) + STRAY).sum(axis=1)
        self.votes += len(rays)
        if self.panned:  # with a long tail, since it may have stood still during the survey
            odd_pitch = 3 * np.log1p((PITCHES_RAD / PANNED_PITCH_RAD) ** 2 / 5)
        else:
            odd_pitch = (PITCHES_RAD / STILL_PITCH_RAD) ** 2 / 2
        odd_height = (np.log(HEIGHTS_M / USUAL_HEIGHT_M) / HEIGHT_SPREAD) ** 2 / 2
        row, column = divmod(int((self._tally - odd_pitch[:, None] - odd_height).argmax()), len(HEIGHTS_M))
        self.pitch_rad, self.height_m = float(PITCHES_RAD[row]), float(HEIGHTS_M[column])

    def distances_m(self, rays: Floats) -> Floats:
        """How far along (n, 3) unit rays the ice is."""
        return self.height_m / descents(rays, self.pitch_rad)
