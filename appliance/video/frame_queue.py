"""The bounded queue between the reader thread and the pipeline."""

import threading
from collections import deque
from dataclasses import replace

from appliance.video.frame import Frame

DEPTH_FRAMES = 32  # about a second: enough to ride out a refit or a slow write
DEPTH_BYTES = 128 << 20  # a second of 1080p in 4:2:2, or a third of one in 4K
EDGE_FRAMES = 4  # kept until the consumer has caught up, so that it can step across


class FrameQueue:
    """The newest frames, numbered from 0. When it is full the oldest is dropped."""

    def __init__(self) -> None:
        self.produced = 0
        self.newest_s = 0.0
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._depth = EDGE_FRAMES
        self._last_break = -1
        self._finished = False

    @property
    def oldest(self) -> int:
        """The number of the oldest frame still here."""
        with self._changed:
            return self.produced - len(self._frames)

    def put(self, frame: Frame) -> None:
        """Add a frame, without ever waiting."""
        fit = DEPTH_BYTES // sum(plane.size for plane in frame.planes)
        if frame.shift_px != (0, 0):  # a field keeps the whole picture alive
            fit //= 2
        with self._changed:
            self._frames.append(frame)
            self.produced += 1
            self.newest_s = frame.time_s
            while len(self._frames) > min(self._depth, fit):
                self._pop()
            self._changed.notify_all()

    def holds_from(self, number: int) -> bool:
        """Whether no frame from this one on has been dropped. If so, the queue takes its full depth to keep them."""
        with self._changed:
            if number >= self.oldest:
                self._depth = DEPTH_FRAMES
            return number >= self.oldest

    def finish(self) -> None:
        """No more frames will come."""
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def wait_for_first(self) -> None:
        """Return once there has been a frame, or none will come."""
        with self._changed:
            self._changed.wait_for(lambda: self.produced or self._finished)

    def take(self, number: int) -> tuple[int, Frame] | None:
        """Wait for this frame, or give the oldest after it, with its number. None at the end."""
        with self._changed:
            self._depth = DEPTH_FRAMES
            self._changed.wait_for(lambda: self.produced > number or self._finished)
            while self._frames:
                taken = self.oldest
                frame = self._pop()
                if taken >= number:
                    return taken, replace(frame, after_break=self._last_break >= number)  # also if that was dropped
            return None

    def _pop(self) -> Frame:
        if self._frames[0].after_break:
            self._last_break = self.oldest
        return self._frames.popleft()
