"""A source that runs on whether or not anyone keeps up."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Self

from appliance.video.frame import Frame
from appliance.video.health import Health, State
from appliance.video.pace import Pace
from appliance.video.packets import Packet
from appliance.video.playhead import Playhead
from appliance.video.spool import WAKE_S, Spool

Feed = Callable[[threading.Event], Generator[Packet | str, None, None]]
"""Yields packets until the event is set, and a sentence whenever it has something to say instead."""

SILENT_S = 1.5  # no picture for this long is a fault, and far less than a lap
BEHIND_S = 5.0  # how long a dropped frame is reported for
CLOSE_WAIT_S = 1.0  # a read cannot be interrupted, so the thread may take until its timeout to end
IDLE_S = 2.0  # of pictures without a signal are kept before the first good one
NO_LAG_S = 0.1  # a frame or two that wait


class LiveSource:
    """Reads a feed into the spool on a thread of its own, until the feed ends or the source is closed.

    That thread decodes only up to the first good picture. From then on a second one decodes what the consumer asks for,
    one frame ahead, so nothing is decoded twice while the consumer catches up.
    """

    def __init__(self, feed: Feed, name: str) -> None:
        self._name = name
        self._stop, self._begun = threading.Event(), threading.Event()
        self.spool = Spool()
        self.while_waiting: Callable[[], None] = lambda: None  # called at least each second on the consumer's thread
        self._pace, self._playhead = Pace(), Playhead(self.spool)
        self._decoding = ThreadPoolExecutor(1, "decode")
        self._note: str | None = f"Waiting for {name}."
        self._heard_s = self._dropped_s = -math.inf
        self._handed_s: float | None = None  # how much had been sent with the consumer's last frame
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(feed,), name="video", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop reading, and make `frames` return. Any thread may call it, more than once."""
        self._stop.set()
        self._begun.set()
        self.spool.finish()
        self._thread.join(CLOSE_WAIT_S)

    @property
    def health(self) -> Health:
        """How the source is doing now. Any thread may ask, also while no frames come."""
        state, message = self._state(time.monotonic())
        lag_s = 0.0 if self._handed_s is None else self.spool.sent_s - self._handed_s
        lag_s = lag_s * (lag_s > NO_LAG_S) + self._pace.late_s
        fps = self._playhead.fps if state == "ok" else 0.0
        return Health(state, message, round(fps, 1), self._playhead.dropped, round(lag_s, 2))

    def frames(self, since_s: float = 0.0, *, thinned: bool = False) -> Iterator[Frame]:
        """Frames from a time on, or the oldest still held, as fast as they are taken and then as they come.

        Each call takes the place of the one before. The `thinned` ones are shed when they are not taken in time.
        """
        while not self._begun.wait(WAKE_S):
            self.while_waiting()
        self._decoding.submit(self._playhead.seek, since_s, thinned=thinned).result()
        coming = self._decoding.submit(self._next_frames)
        while (frames := coming.result()) is not None and not self._stop.is_set():
            self._handed_s = self._playhead.sent_s
            coming = self._decoding.submit(self._next_frames)
            if not frames:
                self.while_waiting()
            yield from (frame for frame in frames if frame.time_s >= since_s)
        if self._failure:
            raise self._failure

    def _next_frames(self) -> list[Frame] | None:
        """Empty if a second goes by without one."""
        until_s, dropped = time.monotonic() + WAKE_S, self._playhead.dropped
        while (frames := self._playhead.advance()) == [] and time.monotonic() < until_s and not self._stop.is_set():
            pass
        if self._playhead.dropped > dropped:
            self._dropped_s = time.monotonic()
        return frames

    def _state(self, now_s: float) -> tuple[State, str]:
        if self._stop.is_set() or not self._thread.is_alive():
            return "ended", str(self._failure or (not self._stop.is_set() and self._note) or "The video has ended.")
        if self._note:
            return "waiting", self._note
        if now_s - self._heard_s + self._playhead.blind_s > SILENT_S:
            return "waiting", f"No pictures are coming from {self._name}."
        if self._playhead.no_signal:
            return "no_signal", f"No signal: the picture is {self._playhead.no_signal}."
        if now_s - self._dropped_s < BEHIND_S:
            return "ok", "The box is falling behind, and skips frames to keep up."
        return "ok", f"Receiving video from {self._name}."

    def _run(self, feed: Feed) -> None:
        try:
            with closing(feed(self._stop)) as items:
                asked_s = time.monotonic()
                for item in items:
                    if self._stop.is_set():
                        return
                    if isinstance(item, str):
                        self._note = item
                    else:
                        self._receive(item, time.monotonic() - asked_s)
                    asked_s = time.monotonic()
        except Exception as error:  # raised again in the consumer's thread
            self._failure = error
        finally:
            self.spool.finish()
            self._begun.set()

    def _receive(self, packet: Packet, read_s: float) -> None:
        self._pace.count(packet)
        if packet.arrived_s is None:
            self._stop.wait(self._pace.wait_s(time.monotonic(), read_s))
        if self._begun.is_set():
            self.spool.append(packet, self._pace.sent_s)
        elif not self._look_for_start(packet):
            return
        self._heard_s, self._note = time.monotonic(), None

    def _look_for_start(self, packet: Packet) -> bool:
        """Practice begins with the first good picture, however long colour bars came before. True once any shows."""
        decoder = self._playhead.decoder
        stale = decoder.clock.time_s > IDLE_S or packet.format.part != decoder.part
        if packet.arrived_s is not None and packet.key and stale:
            no_signal = self._playhead.no_signal
            self.spool.restart()
            self._playhead = Playhead(self.spool)
            self._playhead.no_signal = no_signal
        self.spool.append(packet, self._pace.sent_s)
        if self._playhead.advance():
            self._handed_s = self.spool.sent_s - self._playhead.decoder.clock.time_s
            self._begun.set()
        return self._begun.is_set() or self._playhead.no_signal is not None
