"""Keeping the reader in step with the clock: not ahead of a file's own pace, and never far behind a camera's."""

from appliance.video.packets import Packet

LATE_S = 3.0  # decoding alone is this far behind, so packets must go undecoded
SLOW_FEED_S = 0.25  # a file this late is no longer excused by its buffers
BLOCKED_S = 0.012  # a read that took this long waited for the sender, so nothing was piled up
LONGEST_STEP_S = 1.0  # between packets; more is a jump in their stamps


class Pace:
    """Is told of every packet, with the time. Reads no clock of its own."""

    def __init__(self) -> None:
        self.late_s = 0.0
        self._start_s: float | None = None  # when a file's first picture was due
        self._order_s = 0.0
        self._owed_s = 0.0  # video still to be skipped
        self._shedding = False
        self._sent_s = float("inf")  # when a stream's last packet could have been read

    def admit(self, packet: Packet, now_s: float, read_s: float) -> bool:
        """Whether to decode a packet that took `read_s` to read. Decoding can only resume at a key frame."""
        step_s, self._order_s = packet.order_s - self._order_s, packet.order_s
        steady = 0 <= step_s <= LONGEST_STEP_S
        if packet.arrived_s is not None:
            self._sent_s = min(self._sent_s + step_s, now_s) if steady and read_s < BLOCKED_S else now_s
            self.late_s = now_s - self._sent_s
        elif self._start_s is not None and self.late_s > SLOW_FEED_S:
            self._start_s += read_s  # skipping cannot hurry a slow disk or a slow simulator
        if self._shedding:
            self._owed_s -= step_s if steady else LONGEST_STEP_S
            if self._owed_s <= 0 and packet.key:
                self._shedding, self.late_s = False, 0.0
        elif self.late_s > LATE_S:
            self._shedding, self._owed_s = True, self.late_s
        return not self._shedding

    def wait_s(self, time_s: float, now_s: float) -> float:
        """How long until a file's picture at `time_s` is due."""
        if self._start_s is None:
            self._start_s = now_s - time_s
        early_s = self._start_s + time_s - now_s
        self.late_s = max(-early_s, 0)
        return max(early_s, 0)
