"""The one decoder of a live source. It goes back when asked to, and sheds frames when it is too far behind."""

import math
from collections import deque
from dataclasses import replace

from appliance.video.decoder import Decoder
from appliance.video.frame import Frame
from appliance.video.spool import Spool, Spooled

RATE_WINDOW_S = 2.0
SLACK_S = 10.0  # after going back, the backlog may grow by this much,
GAIN = 0.1  # and must then shrink by this much each second,
LIVE_S = 3.0  # down to this, which rides out a refit or a burst
HOPELESS_S = 3.0  # this much over, decoding alone is too slow, and packets go undecoded


class Playhead:
    """A place in the spool. One thread at a time moves it; any may read its attributes."""

    def __init__(self, spool: Spool) -> None:
        self.dropped = 0
        self.fps = 0.0  # this and the next two are as of the newest packet that was ever decoded
        self.no_signal: str | None = None
        self.blind_s = 0.0  # for how long packets have given no picture
        self.sent_s = 0.0  # of the last packet taken
        self.decoder = Decoder(on_mark=spool.note)
        self._spool, self._number = spool, 0
        self._newest, self._pictured_s = -1, 0.0
        self._recent_s: deque[float] = deque()
        self._allowed_s, self._allowed_at_s = math.inf, 0.0
        self._skipping = self._broken = False

    def seek(self, time_s: float, *, thinned: bool) -> None:
        """Go back to a time, or as near as the spool allows. Only `thinned` frames are ever shed."""
        if start := self._spool.mark_before(time_s):
            self.decoder, self._number = Decoder(start, thinned=thinned, on_mark=self._spool.note), start.number
            self._skipping = self._broken = False
        self._allowed_at_s = self._spool.sent_s
        self._allowed_s = self._spool.backlog_s(self._number) + SLACK_S if thinned else math.inf

    def advance(self) -> list[Frame] | None:
        """The frames that the next packet releases; none if it is long in coming, and None at the end."""
        if not self._spool.wait(self._number):
            return []
        if (spooled := self._spool.take(self._number)) is None:
            return self.decoder.flush() or None
        lost, self._number, self.sent_s = spooled.number - self._number, spooled.number + 1, spooled.sent_s
        newest_s = self._spool.sent_s
        excess_s = newest_s - self.sent_s - max(self._allowed_s - GAIN * (newest_s - self._allowed_at_s), LIVE_S)
        self._skipping = self._skipping or lost > 0 or excess_s > HOPELESS_S
        self._skipping = self._skipping and not (spooled.packet.key and excess_s <= 0)
        self.dropped += lost + self._skipping
        self.decoder.pass_over(lost + self._skipping)
        frames = [] if self._skipping else self._decode(spooled)
        if excess_s > 0:
            self.dropped += len(frames)
            self._broken = self._broken or any(frame.after_break for frame in frames)
            return []
        if frames and self._broken:
            frames[0], self._broken = replace(frames[0], after_break=True), False
        return frames

    def _decode(self, spooled: Spooled) -> list[Frame]:
        before_s = self.decoder.clock.time_s
        frames = self.decoder.feed(spooled.packet)
        if spooled.number > self._newest:
            self._newest = spooled.number
            if frames or self.decoder.clock.time_s > before_s:
                self.no_signal = self.decoder.no_signal or (None if frames else self.no_signal)
                self._pictured_s = self.sent_s
            self.blind_s = self.sent_s - self._pictured_s
            self._count(frames)
        return frames

    def _count(self, frames: list[Frame]) -> None:
        recent_s = self._recent_s
        recent_s.extend(time_s for frame in frames for time_s in (*frame.skipped_s, frame.time_s))
        now_s = self.decoder.clock.time_s
        while recent_s and recent_s[0] < now_s - RATE_WINDOW_S:
            recent_s.popleft()
        self.fps = (len(recent_s) - 1) / max(now_s - recent_s[0], 0.2) if recent_s else 0.0
