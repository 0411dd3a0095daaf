"""How a live source is doing."""

from dataclasses import dataclass
from typing import Literal

State = Literal["waiting", "ok", "no_signal", "ended"]


@dataclass(frozen=True)
class Health:
    """A snapshot. `waiting` means that no pictures come; `no_signal`, that those that come show nothing."""

    state: State
    message: str  # one plain sentence, free of credentials
    fps: float  # usable frames over the last two seconds
    dropped: int  # frames shed since the start because the box fell behind
    lag_s: float  # how far the consumer is behind the camera
