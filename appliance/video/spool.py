"""The packets since the start of a live source, kept so that its opening can be decoded again."""

import os
import pickle
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from appliance.video.packets import Packet

MEMORY_BYTES = 32 << 20  # 15 s of a camcorder's H.264, so that the disk is seldom touched
LIMIT_BYTES = 2 << 30  # ten minutes at 28 Mbit/s
FOLDER = os.environ.get("TMPDIR", "/var/tmp")  # /tmp is often kept in memory


class Spool:
    """Written by one thread, and read from the start by any number of others."""

    def __init__(self) -> None:
        with ExitStack() as stack:
            self._file = stack.enter_context(tempfile.SpooledTemporaryFile(MEMORY_BYTES, buffering=0, dir=FOLDER))
            self._cleanup = stack.pop_all()
        self._changed = threading.Condition()
        self._bytes = 0
        self._growing = True

    def append(self, packet: Packet) -> None:
        """Keep the packet. Once the limit is reached or the disk is full, nothing more is kept."""
        with self._changed:
            if not self._growing:
                return
            record = pickle.dumps(packet)
            written = 0
            if self._bytes + len(record) <= LIMIT_BYTES:
                with suppress(OSError):
                    self._file.seek(0, os.SEEK_END)
                    written = self._file.write(record)
            self._growing = written == len(record)
            self._bytes += written if self._growing else 0
            self._changed.notify_all()

    def finish(self) -> None:
        """No more packets will come: readers stop after the last."""
        with self._changed:
            self._growing = False
            self._changed.notify_all()

    def discard(self) -> None:
        """Free the space: readers stop at once."""
        with self._changed:
            self._bytes = 0
            self._cleanup.close()
            self.finish()

    def packets(self) -> Iterator[Packet]:
        """From the first on, waiting for those yet to come."""
        position = 0
        while True:
            with self._changed:
                while self._growing and position >= self._bytes:
                    self._changed.wait()
                if position >= self._bytes:
                    return
                self._file.seek(position)
                try:
                    packet = pickle.load(self._file)
                except (EOFError, pickle.UnpicklingError):  # the disk filled as the memory spilled to it
                    return
                position = self._file.tell()
            yield packet
