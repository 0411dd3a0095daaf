"""Feeds that come and go: network streams and pipes, and the reopening that devices share with them."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import av
from av.container import InputContainer

from appliance.errors import UserError
from appliance.video.packets import SIZE_GUARD, Packet, format_of, has_timestamps, packet_of, video_stream

Packets = Generator[Packet, None, None]

OPEN_TIMEOUT_S = 8.0
READ_TIMEOUT_S = 3.0  # a stream silent for this long has hung
BLOCKED_S = 0.012  # a read that took this long waited for the sender, so nothing was piled up
RETRY_S = 0.5
BURST_PACKETS = 150  # more than FFmpeg reads ahead while it examines a stream
OPTIONS = {
    "analyzeduration": "500000",  # microseconds; the decoder learns the rest from the stream itself
    "formatprobesize": "32768",  # bytes; FFmpeg would otherwise wait for a megabyte of bare JPEGs
    "fpsprobesize": "0",
    "rtsp_flags": "prefer_tcp",  # a lost packet smears every picture up to the next key frame
    "overrun_nonfatal": "1",
}


def reconnecting(
    connect: Callable[[int], Packets], name: str, stop: threading.Event
) -> Generator[Packet | str, None, None]:
    """Packets from one numbered connection after another, with a sentence between. Ends only when told to."""
    for part in count():
        try:
            yield from connect(part)
            yield f"Waiting for {name}, which has stopped sending."
        except UserError as error:
            yield str(error)
        except av.ExitError:
            yield f"Waiting for {name}, which sends nothing."
        except (av.FFmpegError, OSError) as error:  # only `strerror`, since the rest repeats the address
            yield f"Waiting for {name}: {(error.strerror or 'it cannot be read').lower()}."
        if stop.wait(RETRY_S):
            return


def url_feed(url: str, name: str, stop: threading.Event) -> Generator[Packet | str, None, None]:
    """A stream's packets. An address that turns out to be a whole recording is played once, like a file."""
    played = False

    def connect(part: int) -> Packets:
        nonlocal played
        with _open(url) as container:
            if url.lower().startswith("http") and container.duration and container.size and container.size > 0:
                played = True
                yield from _packets(container, name, part)
            else:
                yield from arriving(container, name, part)

    with closing(reconnecting(connect, name, stop)) as items:
        for item in items:
            if played and isinstance(item, str):
                return
            yield item


def pipe_packets(path: Path, part: int) -> Packets:
    """One writer's packets from a named pipe."""
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)  # any other way of opening it can block for ever
    try:
        with _open(f"pipe:{descriptor}") as container:
            yield from arriving(container, str(path), part)
    finally:
        os.close(descriptor)


def arriving(container: InputContainer, name: str, part: int) -> Packets:
    """The container's packets with the time each arrived, which also stands in for a missing stamp."""
    stamped = has_timestamps(container)
    packets = (replace(packet, arrived_s=time.monotonic()) for packet in _packets(container, name, part))
    burst = _read_ahead(packets)
    now_s = time.monotonic()
    if stamped:
        for packet in burst:
            yield replace(packet, arrived_s=now_s - min(abs(burst[-1].order_s - packet.order_s), OPEN_TIMEOUT_S))
        yield from packets
    else:  # when the burst's pictures came is unknown, so they only serve for later ones to build on
        yield from (replace(packet, shown_us=None, decoded_us=None) for packet in burst)
        for packet in packets:
            now_us = round(time.monotonic() * 1e6)
            yield replace(packet, shown_us=now_us, decoded_us=now_us)


def _read_ahead(packets: Iterator[Packet]) -> list[Packet]:
    """The packets that piled up while the stream was opened, and the first that had to be waited for."""
    burst, asked_s = [], time.monotonic()
    for packet in packets:
        burst.append(packet)
        if time.monotonic() - asked_s > BLOCKED_S or len(burst) >= BURST_PACKETS:
            break
        asked_s = time.monotonic()
    return burst


def _open(url: str) -> InputContainer:
    timeouts_s = OPEN_TIMEOUT_S, READ_TIMEOUT_S
    return av.open(url, options=SIZE_GUARD, container_options=OPTIONS, timeout=timeouts_s, metadata_errors="replace")


def _packets(container: InputContainer, name: str, part: int) -> Iterator[Packet]:
    stream = video_stream(container, f"The signal from {name}")
    form = format_of(stream, part)
    return (packet_of(packet, form) for packet in container.demux(stream) if packet.size)
