"""The overlay video. It is drawn in a second pass, once every id and lap time is final."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import av
import cv2

from appliance.analyze.drawing import Painter
from appliance.arrays import Image
from appliance.rink.track import Track
from appliance.timing.records import Lap, Position
from appliance.video.excerpts import fitted, write_h264
from appliance.video.frame import Frame
from appliance.video.planes import packed_420

LONGEST_SIDE_PX = 1920
SAME_FRAME_S = 0.002
CODING = {"preset": "ultrafast", "crf": "24", "threads": "1"}  # the next preset costs more than tracking does


class Journal:
    """Positions with their outlines, kept in a file between the two passes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._batches = 0

    def write(self, positions: Sequence[Position]) -> None:
        """Add positions, which come in time order."""
        pickle.dump(positions, self._file)
        self._batches += 1

    def read(self) -> Iterator[Position]:
        """All that were written."""
        self._file.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._file)


def write_overlay(
    path: Path,
    frames: Iterable[Frame],
    size: tuple[int, int],
    positions: Iterator[Position],
    laps: Sequence[Lap],
    track: Track | None,
) -> None:
    """The frames with everyone's outline and last lap. Positions and laps are in time order."""
    painter = Painter(*overlay_size(size), track)
    coming, last_laps = deque(lap for lap in laps if lap.lap_time_s is not None), dict[int, str]()

    def paint(picture: Image, time_s: float, people: list[Position]) -> None:
        while coming and coming[0].crossed_s <= time_s:
            lap = coming.popleft()
            last_laps[lap.skater] = f"{lap.lap_time_s:.2f} s" + (" est." if lap.quality == "estimated" else "")
        painter.paint(picture, people, last_laps)

    write_video(path, frames, size, positions, paint)


def overlay_size(size: tuple[int, int]) -> tuple[tuple[int, int], float]:
    """The width and height of the overlay for frames of this size, and how much it magnifies them."""
    return fitted(size, LONGEST_SIDE_PX)


def write_video(
    path: Path,
    frames: Iterable[Frame],
    size: tuple[int, int],
    positions: Iterator[Position],
    paint: Callable[[Image, float, list[Position]], None],
) -> None:
    """Write H.264 in MP4, each frame at its own time, once `paint` has drawn that time's people on it in BGR."""
    size, _ = overlay_size(size)

    def painted() -> Iterator[tuple[float, Image]]:
        for frame, people in _pair(frames, positions):
            picture = cv2.cvtColor(packed_420(frame, size), cv2.COLOR_YUV2BGR_I420)
            paint(picture, frame.time_s, people)
            yield frame.time_s, cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)

    with av.open(f"file:{path}", "w", format="mp4", container_options={"movflags": "faststart"}) as container:
        write_h264(container, painted(), size, CODING)


def _pair(frames: Iterable[Frame], positions: Iterator[Position]) -> Iterator[tuple[Frame, list[Position]]]:
    position = next(positions, None)
    for frame in frames:
        people = []
        while position and position.time_s < frame.time_s + SAME_FRAME_S:
            if position.time_s > frame.time_s - SAME_FRAME_S:
                people.append(position)
            position = next(positions, None)
        yield frame, people
