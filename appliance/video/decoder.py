"""Packets to the frames that are worth looking at. The same packets always give the same frames."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import av

from appliance.video.blank import blank_reason
from appliance.video.change import CUT_LEVELS, Change, ChangeWatch
from appliance.video.clock import Clock
from appliance.video.frame import Frame
from appliance.video.packets import MAX_SIZE, Format, Packet, check_size, decode, open_codec
from appliance.video.planes import Planes, displayed_size, in_video_range, planes_of, upright
from appliance.video.thinning import Thinning

FRAME_PERIOD_S = 1 / 31  # more frames than this cost time and add no accuracy
EARLY_S = 0.011  # a frame may come this much before it is due; less than a step at 50 a second leaves over
BLANK_S = 0.5  # a shorter blank is a flash or a cut, not a lost signal
LOOK_EVERY_S = 0.25  # for a blank picture that fades in; a cut to one is looked at at once
MARK_EVERY_S = 0.9
SMEARED_S = 2.0  # damage lasts until the next key frame, which cameras send within this


@dataclass(frozen=True)
class Trouble:
    """How often one kind of thing went wrong, and when first."""

    count: int = 0
    first_s: float = 0.0

    def again(self, time_s: float) -> "Trouble":
        return Trouble(self.count + 1, self.first_s if self.count else time_s)

    def where(self) -> str:
        return f"at {self.first_s:.1f} s" + (f" and in {self.count - 1} more places" if self.count > 1 else "")


@dataclass(frozen=True)
class Mark:
    """A key picture, with all that a decoder needs to start there and give the same times. By default, the start."""

    number: int = 0  # of its packet
    time_s: float = 0.0
    stamp_us: int | None = None
    size: tuple[int, int] | None = None
    interlaced: bool = False
    troubles: tuple[Trouble, Trouble, Trouble] = (Trouble(), Trouble(), Trouble())

    @staticmethod
    def latest(marks: "Sequence[Mark]", time_s: float) -> "Mark":
        """The last of some marks in order that is not after a time, or else the first."""
        return marks[max(bisect_right(marks, time_s, key=lambda mark: mark.time_s) - 1, 0)]


class Decoder:
    """Decodes, times and screens one recording or one practice, across all its files or connections."""

    def __init__(
        self,
        start: Mark | None = None,
        *,
        thinned: bool = False,
        least_side_px: int = MAX_SIZE[0],
        on_mark: Callable[[Mark], None] = lambda _: None,
    ) -> None:
        """Where that saves decoding, `thinned` leaves out every other picture, and planes shrink to the least side."""
        start = start or Mark()
        self.clock = Clock(start.time_s)
        self.no_signal: str | None = None  # the end of "the picture is ..."
        self._watch = ChangeWatch(interlaced=start.interlaced)
        self._thinned, self._thinning = thinned, Thinning(independent=False)
        self._least_side_px = least_side_px
        self._on_mark, self._marked_s = on_mark, start.time_s
        self._number = start.number  # of the next packet
        self._keys: dict[int | None, int] = {}  # the last key packet's number, by its stamp
        self._awaited_us = start.stamp_us  # pictures before it build on what came earlier
        self._format = Format("")
        self._codec: av.VideoCodecContext | None = None
        self._hidden_us: set[int | None] = set()
        self._arrived_s: float | None = None
        self._size = start.size
        self._due_s = self._seen_s = self._look_s = start.time_s
        self._blank: str | None = None
        self._damaged_s: float | None = None
        self._broken = self._warming_up = False
        self._damage, self._jumps, self._outages = start.troubles

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the video so far, a sentence for each kind."""
        kinds = [
            (self._damage, "The video is damaged {}; pictures there are left out."),
            (self._jumps, "The video's timestamps jump {}; laps across a jump are estimated."),
            (self._outages, "The video has no signal {}."),
        ]
        return [sentence.format(trouble.where()) for trouble, sentence in kinds if trouble.count]

    @property
    def part(self) -> int:
        """The file or connection that the last packet came from."""
        return self._format.part

    def frames(self, packets: Iterable[Packet]) -> Iterator[Frame]:
        """Every frame in the packets."""
        for packet in packets:
            yield from self.feed(packet)
        yield from self.flush()

    def feed(self, packet: Packet) -> list[Frame]:
        """The frames that this packet releases."""
        frames = []
        if self._codec is None or packet.format.part != self._format.part:
            frames = self.flush()
            self._format, self._codec = packet.format, open_codec(packet.format, self._least_side_px)
            self._thinning = Thinning(independent=self._codec.codec.intra_only)
            self._warming_up = packet.format.warms_up and self._awaited_us is None
            if packet.arrived_s is not None:
                self.clock.interrupt()
        self._arrived_s = packet.arrived_s
        if packet.key:
            self._keys = {packet.shown_us: self._number}
        self._number += 1
        if packet.hidden:
            self._hidden_us.add(packet.shown_us)
        spared = self._thinned and self._thinning.spares(packet)
        if spared and self._codec.codec.intra_only:
            return frames
        self._codec.skip_frame = "NONREF" if spared else "DEFAULT"
        try:
            pictures = decode(self._codec, packet)
        except av.FFmpegError:
            pictures = []
            if self._size and self._awaited_us is None:  # joined midway, the first packets cannot be decoded
                self._note_damage()
        return frames + self._screen(pictures)

    def pass_over(self, packets: int) -> None:
        """Count packets that go undecoded, so that later marks have the right numbers."""
        self._number += packets

    def flush(self) -> list[Frame]:
        """The frames that the decoder still holds, at the end of a file or connection."""
        try:
            return self._screen(self._codec.decode(None)) if self._codec else []
        except av.FFmpegError:
            self._note_damage()
            return []

    def _screen(self, pictures: list[av.VideoFrame]) -> list[Frame]:
        return [frame for picture in pictures if (frame := self._frame(picture))]

    def _frame(self, picture: av.VideoFrame) -> Frame | None:
        stamp_us = picture.best_effort_timestamp
        if stamp_us is None or stamp_us in self._hidden_us:
            self._hidden_us.discard(stamp_us)
            return None
        if self._awaited_us is not None and stamp_us < self._awaited_us:
            return None
        self._awaited_us = None
        skipped_ago_s = self._thinning.passed_over(stamp_us)
        planes, full_range = planes_of(picture)
        change = self._watch.compare(planes[0])
        guessed = self.clock.advance(stamp_us / 1e6, self._arrived_s, lambda: self._watch.moved_one_step(change))
        if guessed is None:
            return None
        time_s = self.clock.time_s
        if guessed:
            self._broken = True
            self._jumps = self._jumps.again(time_s)
        if self._smeared(picture):
            return None
        if stamp_us in self._keys and time_s - self._marked_s >= MARK_EVERY_S and not self._broken:
            troubles, self._marked_s = (self._damage, self._jumps, self._outages), time_s
            self._on_mark(Mark(self._keys[stamp_us], time_s, stamp_us, self._size, self._watch.interlaced, troubles))
        new = self._watch.is_new(change, time_s, picture.key_frame)
        warming_up, self._warming_up = self._warming_up, False
        if not self._has_signal(planes, change) or not new or warming_up or time_s < self._due_s - EARLY_S:
            return None
        room_s = time_s - self._due_s + EARLY_S
        skipped_s = [round(time_s - ago_s, 6) for ago_s in skipped_ago_s if FRAME_PERIOD_S - EARLY_S < ago_s < room_s]
        self._due_s = max(self._due_s, time_s) + FRAME_PERIOD_S
        return replace(self._dress(picture, planes, full_range), skipped_s=tuple(skipped_s))

    def _note_damage(self) -> None:
        if self._damaged_s is None:
            self._damaged_s = self.clock.time_s
            self._damage = self._damage.again(self.clock.time_s)

    def _smeared(self, picture: av.VideoFrame) -> bool:
        """Whether to leave the picture out as damaged. Where a key frame is long in coming, a smear beats nothing."""
        if picture.is_corrupt:
            self._note_damage()
        if self._damaged_s is None:
            return False
        overdue = self.clock.time_s - self._damaged_s > SMEARED_S
        self._broken = self._broken or overdue
        if picture.key_frame and not picture.is_corrupt:
            self._damaged_s = None
            return False
        return picture.is_corrupt or not overdue

    def _has_signal(self, planes: Planes, change: Change) -> bool:
        if change.overall > CUT_LEVELS or self._blank or self.clock.time_s >= self._look_s:
            self._blank, self._look_s = blank_reason(planes), self.clock.time_s + LOOK_EVERY_S
        blank = self._blank
        if not blank:
            self._seen_s = self.clock.time_s
        lasting = blank if self.clock.time_s - self._seen_s >= BLANK_S else None
        reason = lasting or ("frozen" if self._watch.frozen else None)
        if reason and not self.no_signal:
            self._outages = self._outages.again(self.clock.time_s)
        self.no_signal = reason
        return not blank

    def _dress(self, picture: av.VideoFrame, planes: Planes, full_range: bool) -> Frame:
        form = self._format
        if self._size is None:  # kept from here on, so that pixels keep their meaning if the resolution changes
            aspect = form.pixel_aspect or (self._codec and self._codec.sample_aspect_ratio) or Fraction(1)
            self._size = displayed_size((picture.width, picture.height), aspect, form.quarter_turns)
            check_size(self._size, "The picture")
        field = form.first_field if picture.interlaced_frame or self._watch.interlaced else None
        frame = upright(planes, self.clock.time_s, self._size, field, form.quarter_turns)
        broken, self._broken = self._broken, False
        return replace(frame, planes=in_video_range(frame.planes) if full_range else frame.planes, after_break=broken)
