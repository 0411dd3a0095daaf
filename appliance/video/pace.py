"""How much video a feed has sent, and when a file's next packet is due."""

from appliance.video.packets import Packet

SLOW_FEED_S = 0.25  # a file this late is no longer excused by its buffers
LONGEST_STEP_S = 1.0  # between packets; more is a jump in their stamps


class Pace:
    """Is told of every packet. Reads no clock of its own."""

    def __init__(self) -> None:
        self.sent_s = 0.0  # since the first picture, less any jumps
        self.late_s = 0.0
        self._order_s: float | None = None
        self._start_s: float | None = None  # when a file's first picture was due

    def count(self, packet: Packet) -> None:
        """Move `sent_s` on to this packet."""
        step_s = packet.order_s - ((packet.shown_us or 0) / 1e6 if self._order_s is None else self._order_s)
        self.sent_s += step_s if abs(step_s) <= LONGEST_STEP_S else 0.0
        self._order_s = packet.order_s

    def wait_s(self, now_s: float, read_s: float) -> float:
        """How long until a file's last counted packet is due, which took `read_s` to read."""
        if self._start_s is None:
            self._start_s = now_s
        elif self.late_s > SLOW_FEED_S:
            self._start_s += read_s  # nothing can hurry a slow disk or a slow simulator
        early_s = self._start_s + self.sent_s - now_s
        self.late_s = max(-early_s, 0)
        return max(early_s, 0)
