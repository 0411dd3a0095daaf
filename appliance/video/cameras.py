"""Finding a capture device, and a mode that it really delivers."""

import errno
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av

from appliance.errors import UserError
from appliance.video import v4l2
from appliance.video.packets import Packet
from appliance.video.streams import Packets, arriving

DEVICES = Path("/dev")
TRIAL_S = 1.0
TRIAL_MODES = 6  # a second each, so a camera that is slow in every mode still starts soon
DELIVERED_FPS = 20  # a dongle that cannot keep its promise gives 5 to 10
AS_GOOD = 0.8  # of the best rate, which a better mode need not beat


class Camera:
    """The device at a path, or with None any device. Found anew at each connection, since replugging renumbers it."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._card: str | None = None

    def packets(self, part: int) -> Packets:
        """Packets until the device is unplugged."""
        device = self._find()
        options = _working_mode(device)
        self._card = device.card
        with closing(_read(device, options, part)) as packets:
            yield from packets

    def _find(self) -> v4l2.Device:
        paths = [self._path] if self._path and self._path.exists() else _numbered()
        devices, refused = [], None
        for path in paths:
            try:
                devices.append(v4l2.identify(path))
            except OSError as error:
                refused = path if error.errno in (errno.EACCES, errno.EPERM) else refused
        found = [each for each in devices if each and (self._path in (None, each.path) or each.card == self._card)]
        if found:
            return min(found, key=lambda each: (each.card != self._card, not each.usb))
        if refused:
            raise UserError(f"{refused} cannot be opened: add this user to the group 'video'.")
        raise UserError(f"Waiting for {self._path or 'a camera'} to be plugged in.")


def _numbered() -> list[Path]:
    return sorted(DEVICES.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name))


def _working_mode(device: v4l2.Device) -> dict[str, str]:
    """The best mode that keeps its promise, or else the one that comes closest. Empty leaves it to the driver."""
    tried = []
    for mode in v4l2.modes(device.path)[:TRIAL_MODES]:
        try:
            with closing(_read(device, mode.options(), 0)) as packets:
                fps = _delivered_fps(packets)
        except (av.FFmpegError, UserError):
            continue
        if fps >= DELIVERED_FPS:
            return mode.options()
        tried.append((fps, mode))
    return next((mode.options() for fps, mode in tried if fps >= AS_GOOD * max(fps for fps, _ in tried)), {})


def _delivered_fps(packets: Iterator[Packet]) -> float:
    next(packets, None)  # a device may take a while over its second picture
    stamps_s = []
    for packet in packets:
        stamps_s.append(packet.order_s)
        if stamps_s[-1] - stamps_s[0] >= TRIAL_S:
            return (len(stamps_s) - 1) / (stamps_s[-1] - stamps_s[0])
    return 0.0


def _read(device: v4l2.Device, options: dict[str, str], part: int) -> Packets:
    with av.open(str(device.path), format="v4l2", container_options=options) as container:
        for packet in arriving(container, device.card, part):
            yield replace(packet, format=replace(packet.format, warms_up=True))
