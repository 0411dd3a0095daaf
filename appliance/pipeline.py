"""The one pipeline behind `run` and `analyze`: frames in, laps and positions out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from appliance.arrays import Image
from appliance.rink.track import Track
from appliance.timing.records import Fall, Lap, Position
from appliance.video.frame import Frame


class Source(Protocol):
    """Frames that can be gone through twice at the start: once to learn the venue, once to follow the skaters."""

    def opening(self) -> Iterator[Frame]:
        """Frames from the first on, for as long as the caller takes them."""

    def frames(self) -> Iterator[Frame]:
        """Frames from the first on again, to the end."""


@dataclass(frozen=True)
class Update:
    """What one frame changed."""

    time_s: float
    state: Literal["learning", "tracking", "lost"]  # learning the venue; or the camera's direction is known, or not
    track: Track | None = None  # None while positions on the ice are unknown
    live: Sequence[Position] = ()  # everyone in view now
    settled: Sequence[Position] = ()  # final rows for frames some seconds ago, in time order
    laps: Sequence[Lap] = ()  # new and revised
    falls: Sequence[Fall] = ()
    portraits: Mapping[int, Image] = field(default_factory=dict)  # BGR, by skater, when a better one was seen
