"""Video files, read as fast as they are asked for."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av

from appliance.video.frame import Frame
from appliance.video.planes import displayed_size, planes_of, upright

MIN_GAP_S = 0.025  # thins 50 and 60 frames a second to half


class Recording:
    """One recording."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.warnings: list[str] = []
        with av.open(paths[0]) as container:
            self.duration_s = (container.duration or 0) / av.time_base
        self.size = next(self.frames()).size

    def opening(self) -> Iterator[Frame]:
        """Frames from the first on, for as long as the caller takes them."""
        return self.frames()

    def frames(self) -> Iterator[Frame]:
        """Frames from the first to the last."""
        with av.open(self._paths[0]) as container:
            stream = container.streams.video[0]
            stream.thread_count = 1
            first_s, last_s = None, -1.0
            for picture in container.decode(stream):
                first_s = picture.time if first_s is None else first_s
                if picture.time - first_s - last_s < MIN_GAP_S:
                    continue
                last_s, turns = picture.time - first_s, round(picture.rotation / 90) % 4
                size = displayed_size((picture.width, picture.height), stream.sample_aspect_ratio or Fraction(1), turns)
                yield upright(planes_of(picture), last_s, size, "top" if picture.interlaced_frame else None, turns)
