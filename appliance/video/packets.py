"""Compressed pictures as plain records, so that they can be kept and decoded a second time."""

from dataclasses import dataclass
from fractions import Fraction

import av
from av.container import InputContainer
from av.stream import Disposition

from appliance.errors import UserError
from appliance.video.planes import Field

MAX_SIZE = (4096, 2304)  # cinema 4K at 16:9, either way up
# For decoders, also those that FFmpeg starts to examine a stream. They round the size up.
SIZE_GUARD = {"max_pixels": str(MAX_SIZE[0] * (MAX_SIZE[1] + 64))}
MIN_SIDE_PX = 96  # nobody could be seen in less
BOTTOM_FIELD_FIRST = (3, 5)  # FFmpeg's AV_FIELD_BB and AV_FIELD_BT


@dataclass(frozen=True)
class Format:
    """What a decoder must be told about a stream."""

    codec: str
    codec_tag: str = ""
    extradata: bytes | None = None
    stored_size: tuple[int, int] = (0, 0)
    pixel_format: str | None = None
    bits_per_sample: int = 0
    color_range: int = 0
    pixel_aspect: Fraction | None = None
    first_field: Field = "top"
    quarter_turns: int = 0  # anticlockwise, to stand upright
    warms_up: bool = False  # the first picture may be stale, or a logo that only the second shows to be frozen
    part: int = 0  # which file, or which connection: a new one needs a new decoder


@dataclass(frozen=True)
class Packet:
    """One compressed picture. Stamps are microseconds on the sender's clock."""

    format: Format
    data: bytes
    shown_us: int | None
    decoded_us: int | None
    key: bool
    hidden: bool = False  # cut off by an edit, and only there for later pictures to build on
    arrived_s: float | None = None  # on the monotonic clock; None from a file

    @property
    def order_s(self) -> float:
        """A stamp that rises from packet to packet, even where pictures are stored out of order."""
        return ((self.shown_us if self.decoded_us is None else self.decoded_us) or 0) / 1e6


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first moving picture in the container, if it is one that can be used."""
    streams = [stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition]
    if not streams:
        raise UserError(f"{name} holds {'sound but ' if container.streams.audio else ''}no video.")
    if not streams[0].codec_context:
        raise UserError(f"{name} is in a video format that cannot be decoded.")
    if streams[0].width:
        check_size((streams[0].width, streams[0].height), name)
    return streams[0]


def check_size(size: tuple[int, int], name: str) -> None:
    """Refuse a picture that is too large or too small."""
    if max(size) > MAX_SIZE[0] or min(size) > MAX_SIZE[1]:
        raise UserError(f"{name} is {size[0]}x{size[1]} pixels, and the most is {MAX_SIZE[0]}x{MAX_SIZE[1]}.")
    if min(size) < MIN_SIDE_PX:
        raise UserError(f"{name} is {size[0]}x{size[1]} pixels, and the least is {MIN_SIDE_PX} each way.")


def has_timestamps(container: InputContainer) -> bool:
    """False for bare pictures one after another, for which FFmpeg makes times up by counting."""
    kind = container.format
    return not (av.format.Flags.no_timestamps in av.format.Flags(kind.flags) or kind.name.endswith(("_pipe", "image2")))


def format_of(stream: av.VideoStream, part: int, quarter_turns: int = 0) -> Format:
    """The stream's own description."""
    codec = stream.codec_context
    return Format(
        codec=codec.name,
        codec_tag=codec.codec_tag if codec.name != "rawvideo" else "",
        extradata=codec.extradata,
        stored_size=(codec.width, codec.height),
        pixel_format=codec.pix_fmt,
        bits_per_sample=codec.bits_per_coded_sample,
        color_range=codec.color_range,
        pixel_aspect=stream.sample_aspect_ratio,
        first_field="bottom" if codec.field_order in BOTTOM_FIELD_FIRST else "top",
        quarter_turns=quarter_turns,
        part=part,
    )


def packet_of(packet: "av.Packet[av.VideoStream]", form: Format) -> Packet:
    """A copy that outlives the container."""
    shown_us, decoded_us = (
        None if ticks is None else round(ticks * packet.time_base * 1_000_000) for ticks in (packet.pts, packet.dts)
    )
    return Packet(form, bytes(packet), shown_us, decoded_us, packet.is_keyframe, packet.is_discard)


def open_codec(form: Format, least_side_px: int = MAX_SIZE[0]) -> av.VideoCodecContext:
    """A decoder on one thread: more threads cost more in all, and hold pictures back.

    Motion JPEG is decoded at half size, which is quicker, if its longer side then still has `least_side_px`.
    """
    codec = av.CodecContext.create(form.codec, "r")
    assert isinstance(codec, av.VideoCodecContext)
    codec.thread_count = 1
    halved = form.codec == "mjpeg" and max(form.stored_size) >= 2 * least_side_px
    codec.options = SIZE_GUARD | {"lowres": str(int(halved))}
    codec.extradata = form.extradata
    codec.width, codec.height = form.stored_size
    codec.bits_per_coded_sample = form.bits_per_sample
    codec.color_range = form.color_range
    if form.codec_tag:
        codec.codec_tag = form.codec_tag
    if form.pixel_format:
        codec.pix_fmt = form.pixel_format
    return codec


def decode(codec: av.VideoCodecContext, packet: Packet) -> list[av.VideoFrame]:
    """The pictures that this packet releases, stamped in microseconds."""
    padded = av.Packet(len(packet.data))  # FFmpeg reads a little past the end, so it must make the buffer itself
    padded.update(packet.data)
    padded.pts, padded.dts, padded.is_keyframe = packet.shown_us, packet.decoded_us, packet.key
    return codec.decode(padded)
