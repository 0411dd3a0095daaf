"""What Linux's video devices say about themselves, and which of their modes to ask for."""

import fcntl
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

# Request numbers and layouts from linux/videodev2.h, the same on x86-64 and arm64.
QUERYCAP = 0x80685600, struct.Struct("16s32s32sIII12x")
ENUM_FMT = 0xC0405602, struct.Struct("III32s4s16x")
ENUM_FRAMESIZES = 0xC02C564A, struct.Struct("I4sIII24x")
ENUM_FRAMEINTERVALS = 0xC034564B, struct.Struct("I4sIIIII24x")
CAP_VIDEO_CAPTURE, CAP_VIDEO_M2M, CAP_STREAMING = 0x1, 0x8000, 0x4000000
BUF_TYPE_VIDEO_CAPTURE = DISCRETE = 1

NOT_CAMERAS = {"bcm2835-isp", "pispbe"}  # a Raspberry Pi's image processors pose as capture devices
# FFmpeg's names, best first: over USB 2, uncompressed pictures are often promised and seldom delivered.
FORMATS = {
    b"MJPG": "mjpeg",
    b"YUYV": "yuyv422",
    b"UYVY": "uyvy422",
    b"NV12": "nv12",
    b"YU12": "yuv420p",
    b"H264": "h264",
}
WANTED_PIXELS = 1920 * 1080  # more costs time, and finds no more skaters
WANTED_FPS = 30
ENOUGH_FPS = 23  # film rate and up


@dataclass(frozen=True)
class Device:
    """A video device that captures."""

    path: Path
    card: str  # its maker's name for it
    usb: bool


@dataclass(frozen=True)
class Mode:
    """One way in which a device offers to deliver."""

    format: str
    size: tuple[int, int]
    fps: Fraction

    def options(self) -> dict[str, str]:
        """How FFmpeg is asked for it."""
        return {"input_format": self.format, "video_size": "{}x{}".format(*self.size), "framerate": str(self.fps)}


def identify(path: Path) -> Device | None:
    """None if it is something else, such as a codec or a camera's metadata. Raises `OSError` if it will not open."""
    answer = _ask(path, QUERYCAP, b"", b"", b"", 0, 0, 0)
    if answer is None:
        return None
    driver, card, bus = (text.split(b"\0")[0].decode(errors="replace") for text in QUERYCAP[1].unpack(answer)[:3])
    abilities = QUERYCAP[1].unpack(answer)[5] & (CAP_VIDEO_CAPTURE | CAP_VIDEO_M2M | CAP_STREAMING)
    if abilities != CAP_VIDEO_CAPTURE | CAP_STREAMING or driver in NOT_CAMERAS:
        return None
    return Device(path, card, bus.startswith("usb"))


def modes(path: Path) -> list[Mode]:
    """The modes on offer, best first. There are none where the signal sets the mode, as on analogue inputs."""
    offered = [
        Mode(FORMATS[code], size, fps)
        for code in _codes(path)
        if code in FORMATS
        for size in _sizes(path, code)
        for fps in _rates(path, code, size)
    ]
    best: dict[tuple[str, tuple[int, int]], Mode] = {}
    for mode in sorted(offered, key=_rank):
        best.setdefault((mode.format, mode.size), mode)
    return list(best.values())


def _rank(mode: Mode) -> tuple[Fraction | int, ...]:
    pixels = mode.size[0] * mode.size[1]
    return (
        -min(mode.fps, Fraction(ENOUGH_FPS)),
        max(pixels, WANTED_PIXELS),
        -pixels,
        list(FORMATS.values()).index(mode.format),
        abs(mode.fps - WANTED_FPS),
    )


def _codes(path: Path) -> Iterator[bytes]:
    for answer in _list(path, ENUM_FMT, BUF_TYPE_VIDEO_CAPTURE, 0, b"", b""):
        yield ENUM_FMT[1].unpack(answer)[4]


def _sizes(path: Path, code: bytes) -> Iterator[tuple[int, int]]:
    for answer in _list(path, ENUM_FRAMESIZES, code, 0, 0, 0):
        kind, width, height = ENUM_FRAMESIZES[1].unpack(answer)[2:]
        if kind == DISCRETE:
            yield width, height


def _rates(path: Path, code: bytes, size: tuple[int, int]) -> Iterator[Fraction]:
    for answer in _list(path, ENUM_FRAMEINTERVALS, code, *size, 0, 0, 0):
        kind, seconds, frames = ENUM_FRAMEINTERVALS[1].unpack(answer)[4:]
        if seconds:  # of a range, this is the shortest interval
            fps = Fraction(frames, seconds)
            yield fps if kind == DISCRETE else min(fps, Fraction(WANTED_FPS))


def _list(path: Path, request: tuple[int, struct.Struct], *fields: int | bytes) -> Iterator[bytes]:
    index = 0
    while answer := _ask(path, request, index, *fields):
        yield answer
        index += 1


def _ask(path: Path, request: tuple[int, struct.Struct], *fields: int | bytes) -> bytes | None:
    """The driver's answer, or None if it has none."""
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        return fcntl.ioctl(descriptor, request[0], request[1].pack(*fields))
    except OSError:
        return None
    finally:
        os.close(descriptor)
