"""The surveyed frames from which the first panorama is made, within a fixed amount of memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from appliance.arrays import Flags
from appliance.rink.camera import View
from appliance.rink.sphere import Shot
from appliance.video.frame import Frame

EVERY_S = 0.45  # a skater is gone from a place by then
EVERY_PICTURES = 0.2  # of panning, so that five shots show each place
MAX_BYTES = 90_000_000
MAX_STILL_SHOTS = 9
MAX_MOVING_WIDTH = 1920  # the sphere keeps no more detail than this


@dataclass(frozen=True)
class _Kept:
    frame: Frame
    place: int
    hidden: Flags | None
    progress: float  # in shots


def _progress(time_s: float, travelled: float) -> float:
    return time_s / EVERY_S + travelled / EVERY_PICTURES


class Shots:
    """Frames spread evenly over time and over the camera's path."""

    def __init__(self) -> None:
        self._kept: list[_Kept] = []

    def wants(self, time_s: float, travelled: float) -> bool:
        """Whether a frame is worth keeping, after the camera has panned this many pictures in all."""
        return not self._kept or _progress(time_s, travelled) >= self._kept[-1].progress + 1

    def add(self, frame: Frame, place: int, travelled: float, hidden: Flags | None) -> None:
        """Keep the frame at a place of the chain, and let go of the most dispensable if there are too many."""
        # Resizing also copies, so that the decoder gets its buffers back.
        scale = 0.5 if place and max(frame.planes[0].shape) > MAX_MOVING_WIDTH else 1.0
        y, u, v = (cv2.resize(plane, None, fx=scale, fy=scale) for plane in frame.planes)
        frame = replace(frame, planes=(y, u, v))
        self._kept.append(_Kept(frame, place, hidden, _progress(frame.time_s, travelled)))
        while len(self._kept) > 3 and (self._bytes() > MAX_BYTES or (not place and len(self._kept) > MAX_STILL_SHOTS)):
            # Waiting adds little once a place has been seen a few times, so the path counts for more than the time.
            gaps = np.diff([kept.progress - 0.9 * kept.frame.time_s / EVERY_S for kept in self._kept])
            del self._kept[1 + int((gaps[:-1] + gaps[1:]).argmin())]

    def take(self, views: Sequence[View], otherwise: View) -> list[Shot]:
        """The frames whose place has a registered view, or else the first as `otherwise`. None is kept any longer."""
        kept, self._kept = self._kept, []
        shots = [Shot(shot.frame, views[shot.place], shot.hidden) for shot in kept if views[shot.place].registered]
        return shots or [Shot(kept[0].frame, otherwise)]

    def _bytes(self) -> int:
        return sum(plane.nbytes for kept in self._kept for plane in kept.frame.planes)
