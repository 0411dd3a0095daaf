"""A stretch of kept packets as an MP4 file in memory, in the H.264 that every browser plays."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise, takewhile

import av
from av.container import OutputContainer

from appliance.arrays import Image
from appliance.video.clock import STEADY_GAP_S
from appliance.video.decoder import Decoder, Mark
from appliance.video.packets import Packet, decode, open_codec
from appliance.video.planes import packed_420

TICKS_PER_S = 90_000
LAST_PICTURE_TICKS = 3000  # every other picture lasts until the next
PLAYABLE_PIXELS = ("yuv420p", "yuvj420p")
REORDER_PACKETS = 18  # H.264 holds back at most 16 pictures


@dataclass(frozen=True)
class Quality:
    """How to code video that cannot be passed on as the camera coded it."""

    longest_side_px: int
    crf: int


@dataclass(frozen=True)
class Excerpt:
    """An MP4 file."""

    data: bytes
    began_s: float  # the source's time of its first picture


def excerpt(start: Mark, packets: Sequence[Packet], from_s: float, to_s: float, quality: Quality) -> Excerpt | None:
    """The pictures between two times, from packets that begin at a mark. None if there are none."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        first = _playable_first(start, packets)
        if first is None:
            began_s = _recode(container, start, packets, (from_s, to_s), quality)
        else:
            began_s = _copy(container, first, start.time_s, packets, (from_s, to_s))
    return None if began_s is None else Excerpt(file.getvalue(), began_s)


def fitted(size: tuple[int, int], longest_side_px: int) -> tuple[tuple[int, int], float]:
    """The even width and height of a picture that is shrunk if need be, and its scale."""
    scale = min(longest_side_px / max(size), 1.0)
    width, height = (round(side * scale / 2) * 2 for side in size)
    return (width, height), scale


def write_h264(
    container: OutputContainer,
    pictures: Iterable[tuple[float, Image]],
    size: tuple[int, int],
    coding: Mapping[str, str],
) -> None:
    """Code pictures, given with their times and as `packed_420` packs them."""
    stream = container.add_stream("libx264", 30, {"colorspace": "bt709", **coding})
    stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
    stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_S)
    for time_s, packed in pictures:
        picture = av.VideoFrame.from_numpy_buffer(packed, "yuv420p")
        picture.pts = round(time_s * TICKS_PER_S)
        container.mux(stream.encode(picture))
    container.mux(stream.encode(None))


def _playable_first(start: Mark, packets: Sequence[Packet]) -> av.VideoFrame | None:
    """The first picture, if a browser would show the packets as the tracker saw them, and at the same times."""
    if not packets or not packets[0].key or any(one.shown_us is None or one.hidden for one in packets):
        return None
    form, stamps_us = packets[0].format, sorted(one.shown_us or 0 for one in packets)
    steady = all(0 < later - earlier < STEADY_GAP_S * 1e6 for earlier, later in pairwise(stamps_us))
    if form.codec != "h264" or form.quarter_turns or start.interlaced or not steady or packets[-1].format != form:
        return None
    codec = open_codec(form)
    try:
        first = next((picture for one in packets[:REORDER_PACKETS] for picture in decode(codec, one)), None)
    except av.FFmpegError:
        return None
    square = (form.pixel_aspect or codec.sample_aspect_ratio or 1) == 1
    if first is None or first.interlaced_frame or first.format.name not in PLAYABLE_PIXELS or not square:
        return None
    return first if first.pts == packets[0].shown_us and start.size in (None, (first.width, first.height)) else None


def _copy(
    container: OutputContainer,
    first: av.VideoFrame,
    first_s: float,
    packets: Sequence[Packet],
    span_s: tuple[float, float],
) -> float | None:
    """Pictures before the stretch, which later ones build on, get negative times, so that players skip them."""
    timed = [(first_s + ((one.shown_us or 0) - (first.pts or 0)) / 1e6, one) for one in packets]
    timed = [(time_s, one) for time_s, one in timed if time_s >= first_s]
    wanted = [index for index, (time_s, _) in enumerate(timed) if span_s[0] <= time_s <= span_s[1]]
    if not wanted:
        return None
    began_s = min(timed[index][0] for index in wanted)
    shown = [round((time_s - began_s) * TICKS_PER_S) for time_s, _ in timed[: wanted[-1] + 1]]
    in_order = sorted(shown)
    delay = max(ordered - ticks for ordered, ticks in zip(in_order, shown, strict=True))
    stream = _coded_stream(container, (first.width, first.height), packets[0].format.extradata)
    for index, (ticks, (_, packet)) in enumerate(zip(shown, timed, strict=False)):
        raw = av.Packet(packet.data)
        raw.stream, raw.time_base, raw.is_keyframe = stream, Fraction(1, TICKS_PER_S), packet.key
        raw.pts, raw.dts, raw.duration = ticks, in_order[index] - delay, LAST_PICTURE_TICKS
        container.mux(raw)
    return began_s


def _coded_stream(container: OutputContainer, size: tuple[int, int], extradata: bytes | None) -> av.VideoStream:
    """Only a stream made from a template keeps the parameter sets it is given; any other gets an encoder's."""
    with av.open(io.BytesIO(), "w", format="mp4") as scratch:
        stream = container.add_stream_from_template(scratch.add_stream("libx264"))
    stream.width, stream.height = size
    stream.codec_context.extradata, stream.time_base = extradata, Fraction(1, TICKS_PER_S)
    return stream


def _recode(
    container: OutputContainer, start: Mark, packets: Sequence[Packet], span_s: tuple[float, float], quality: Quality
) -> float | None:
    decoder = Decoder(start, least_side_px=quality.longest_side_px)
    decoded = takewhile(lambda frame: frame.time_s <= span_s[1], decoder.frames(packets))
    frames = (frame for frame in decoded if frame.time_s >= span_s[0])
    if (first := next(frames, None)) is None:
        return None
    size, _ = fitted(first.size, quality.longest_side_px)
    pictures = ((frame.time_s - first.time_s, packed_420(frame, size)) for frame in chain([first], frames))
    write_h264(container, pictures, size, {"preset": "ultrafast", "crf": str(quality.crf), "g": "30", "threads": "1"})
    return first.time_s
