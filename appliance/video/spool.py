"""The last minutes of a live source, compressed and in memory, to be decoded again or replayed."""

import threading
from collections import deque
from typing import NamedTuple

from appliance.video.decoder import Mark
from appliance.video.packets import Packet

KEPT_S = 300.0
LIMIT_BYTES = 768 << 20  # two minutes of a dongle's Motion JPEG
WAKE_S = 1.0


class Spooled(NamedTuple):
    """A packet in its place."""

    number: int
    packet: Packet
    sent_s: float  # how much video the feed had sent with it


class Spool:
    """One thread appends, and the playhead takes; any number of others may cut stretches out."""

    def __init__(self) -> None:
        self.ageing = False  # until this is set, only the limit in bytes holds
        self.sent_s = 0.0  # of the newest packet
        self._changed = threading.Condition()
        self._packets: dict[int, Spooled] = {}  # by number
        self._marks = deque([Mark()])
        self._first = self._taken = self._marked = self._next = self._bytes = 0
        self._finished = False

    @property
    def oldest_s(self) -> float | None:
        """How far back it reaches; None while it holds nothing."""
        with self._changed:
            return self._marks[0].time_s if self._marks else None

    def append(self, packet: Packet, sent_s: float) -> None:
        """Keep the packet, and let go of the oldest."""
        with self._changed:
            self._packets[self._next], self.sent_s = Spooled(self._next, packet, sent_s), sent_s
            self._next, self._bytes = self._next + 1, self._bytes + len(packet.data)
            while self.ageing and self._oldest_is_stale():
                self._drop_before(self._marks[1].number)
            while self._bytes > LIMIT_BYTES:
                self._drop_before(self._first + 1)
            self._changed.notify_all()

    def note(self, mark: Mark) -> None:
        """Take a place from which the packets can be decoded, unless it is known."""
        with self._changed:
            if mark.number > max(self._marked, self._first - 1):
                self._marks.append(mark)
                self._marked = mark.number

    def clear(self) -> None:
        """Forget all but what the playhead has yet to take, which can be taken only once."""
        with self._changed:
            self._marks.clear()
            self._drop_before(self._taken)
            self._marked = self._next - 1

    def restart(self) -> None:
        """Begin again, for a new playhead."""
        with self._changed:
            self._drop_before(self._next)
            self._marks = deque([Mark()])
            self._first = self._taken = self._marked = self._next = 0

    def finish(self) -> None:
        """No more packets will come."""
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def mark_before(self, time_s: float) -> Mark | None:
        """Where to start for the pictures from a time on, or as early as can be."""
        with self._changed:
            return Mark.latest(self._marks, time_s) if self._marks else None

    def between(self, from_s: float, to_s: float) -> tuple[Mark, list[Packet]] | None:
        """The packets that hold a stretch, or as much of it as has come. None if its beginning is gone."""
        with self._changed:
            start = self.mark_before(from_s)
            if start is None or start.time_s > max(from_s, 0):
                return None
            stop = next((mark.number for mark in self._marks if mark.time_s > to_s), self._next)
            return start, [self._packets[number].packet for number in range(start.number, stop)]

    def backlog_s(self, number: int) -> float:
        """How much video has come since a packet."""
        with self._changed:
            spooled = self._packets.get(max(number, self._first))
            return self.sent_s - spooled.sent_s if spooled else 0.0

    def wait(self, number: int) -> bool:
        """Wait a second at most for a packet to come, or the end."""
        with self._changed:
            return self._changed.wait_for(lambda: max(number, self._first) < self._next or self._finished, WAKE_S)

    def take(self, number: int) -> Spooled | None:
        """That packet or, if it is gone, the oldest; None beyond the last."""
        with self._changed:
            if spooled := self._packets.get(max(number, self._first)):
                self._taken = spooled.number + 1
            return spooled

    def _oldest_is_stale(self) -> bool:
        marks = self._marks
        return len(marks) > 1 and marks[-1].time_s - marks[1].time_s >= KEPT_S and marks[1].number <= self._taken

    def _drop_before(self, number: int) -> None:
        while self._first < number:
            self._bytes -= len(self._packets.pop(self._first).packet.data)
            self._first += 1
        while self._marks and self._marks[0].number < self._first:
            self._marks.popleft()
