"""Choosing a device and a mode, against made-up drivers. `make test-v4l2` does it against a real one."""

from itertools import count

import pytest

from appliance.errors import UserError
from appliance.video import cameras, v4l2
from appliance.video.cameras import Camera
from appliance.video.packets import Format, Packet

CAPTURE = v4l2.CAP_VIDEO_CAPTURE | v4l2.CAP_STREAMING
METADATA = 0x800000 | v4l2.CAP_STREAMING
DONGLE = {
    b"YUYV": {(1920, 1080): [5], (1280, 720): [10], (720, 480): [30]},
    b"MJPG": {(3840, 2160): [30], (1920, 1080): [60, 30, 10], (1280, 720): [60, 30]},
}


class Bench:
    def __init__(self, folder):
        self.folder, self.devices = folder, {}
        self.delivers = lambda options: int(options["framerate"])

    def plug(self, number, card="USB Video", driver="uvcvideo", bus="usb-1", abilities=CAPTURE):
        path = self.folder / f"video{number}"
        path.touch()
        self.devices[path] = (driver.encode(), card.encode(), bus.encode(), 0, 0, abilities)
        return path

    def ask(self, path, request, *fields):
        if request == v4l2.QUERYCAP:
            if self.devices[path] is None:
                raise PermissionError(13, "Permission denied")
            return request[1].pack(*self.devices[path])
        index, code = fields[:2]
        if request == v4l2.ENUM_FMT:
            answers = [(index, 1, 0, b"", code) for code in DONGLE]
        elif request == v4l2.ENUM_FRAMESIZES:
            answers = [(index, code, 1, *size) for size in DONGLE[code]]
        else:
            answers = [(*fields[:4], 1, 1, fps) for fps in DONGLE[code][fields[2:4]]]
        return request[1].pack(*answers[index]) if index < len(answers) else None

    def read(self, device, options, _part):
        self.opened = device.path.name, " ".join(options.values())
        for index in count():
            stamp_us = round(index * 1e6 / self.delivers(options))
            yield Packet(Format(""), b"", stamp_us, stamp_us, True)

    def connect(self, camera):
        next(camera.packets(0))
        return self.opened


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setattr(cameras, "DEVICES", tmp_path)
    monkeypatch.setattr(cameras, "_read", bench.read)
    monkeypatch.setattr(v4l2, "_ask", bench.ask)
    return bench


def test_requests_have_the_size_that_their_numbers_state():
    for number, layout in (v4l2.QUERYCAP, v4l2.ENUM_FMT, v4l2.ENUM_FRAMESIZES, v4l2.ENUM_FRAMEINTERVALS):
        assert number >> 16 & 0x3FFF == layout.size


def test_auto_passes_over_a_pis_own_devices_and_asks_for_full_hd_at_full_rate(bench):
    bench.plug(0, driver="bcm2835-isp", bus="platform")
    bench.plug(1, abilities=CAPTURE | v4l2.CAP_VIDEO_M2M)
    bench.plug(2, card="unicam", bus="platform")
    bench.plug(9, abilities=METADATA)
    bench.plug(10)
    assert bench.connect(Camera(None)) == ("video10", "mjpeg 1920x1080 30")


def test_a_mode_that_is_promised_but_not_delivered_is_passed_over(bench):
    bench.plug(0)
    bench.delivers = lambda options: 8 if options["video_size"] == "1920x1080" else 30
    assert bench.connect(Camera(None))[1] == "mjpeg 1280x720 30"


def test_a_camera_that_is_slow_in_every_mode_keeps_the_best(bench):
    bench.plug(0)
    bench.delivers = lambda options: 14 if options["video_size"] == "1920x1080" else 15
    assert bench.connect(Camera(None))[1] == "mjpeg 1920x1080 30"


@pytest.mark.parametrize("named", [False, True])
def test_a_replugged_device_is_found_under_its_new_number(bench, named):
    path = bench.plug(0)
    camera = Camera(path if named else None)
    assert bench.connect(camera)[0] == "video0"
    path.unlink()
    with pytest.raises(UserError, match="to be plugged in"):
        bench.connect(camera)
    bench.plug(1, card="Another")
    bench.plug(2)
    assert bench.connect(camera)[0] == "video2"


def test_a_device_that_may_not_be_opened_names_the_remedy(bench):
    bench.devices[bench.plug(0)] = None
    with pytest.raises(UserError, match="group 'video'"):
        bench.connect(Camera(None))
