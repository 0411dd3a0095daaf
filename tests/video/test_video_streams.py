"""Real streams on loopback, sent by the test at their own pace."""

import os
import socket
import threading
import time
from contextlib import suppress
from itertools import islice

import av
import numpy as np
import pytest

from appliance.errors import UserError
from appliance.video import streams
from appliance.video.sources import open_live
from tests.video.footage import X264, breaks, ffmpeg, times, until


@pytest.fixture(scope="module")
def pictures(good, tmp_path_factory):
    """The recording as a transport stream, cut at each picture."""
    path = ffmpeg("-i", good.path, X264, "-crf 24", tmp_path_factory.mktemp("stream") / "a.ts")
    with av.open(path) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    data = path.read_bytes()
    return [data[start:end] for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]


@pytest.fixture
def listener():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(30)
        yield listener


def address(listener):
    return "{}:{}".format(*listener.getsockname())


def send(write, pictures):
    start_s = time.monotonic()
    for index, picture in enumerate(pictures):
        time.sleep(max(start_s + index / 25 - time.monotonic(), 0))
        write(picture)


@pytest.mark.parametrize("fault", ["drops", "hangs"])
def test_a_stream_is_reopened_and_time_runs_on(pictures, listener, monkeypatch, fault):
    monkeypatch.setattr(streams, "READ_TIMEOUT_S", 1.0)
    listener.listen()
    with open_live(f"tcp://{address(listener)}") as source, listener.accept()[0] as first:
        send(first.sendall, pictures[:30])
        until(lambda: source.health.state != "waiting")
        if fault == "drops":
            first.close()
        with listener.accept()[0] as second:
            assert source.health.state == "waiting"
            send(second.sendall, pictures[:30])  # the camera restarted, and its clock with it
            frames = list(islice(source.frames(), 50))
    steps_s = np.diff(times(frames))
    gap = int(steps_s.argmax())
    assert breaks(frames) == [frames[gap + 1].time_s]
    assert steps_s[gap] > streams.RETRY_S / 2
    assert np.delete(steps_s, gap) == pytest.approx(0.04, abs=1e-4)


def test_udp_is_joined_midway(good, pictures):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        with socket.socket(type=socket.SOCK_DGRAM) as spare:
            spare.bind(("127.0.0.1", 0))
            host, port = spare.getsockname()

        def write(data):
            for start in range(0, len(data), 1316):
                sender.sendto(data[start : start + 1316], (host, port))

        with open_live(f"udp://{host}:{port}?localaddr={host}") as source:
            send(write, pictures[5:55])
            frames = list(islice(source.frames(), 10))
    first_s = good.true_time_s(frames[0])
    assert [good.true_time_s(frame) - first_s for frame in frames] == pytest.approx(times(frames))


def test_pictures_without_timestamps_are_timed_as_they_arrive(good, tmp_path):
    ffmpeg("-i", good.path, "-t 2 -q:v 5", tmp_path / "%03d.jpg")
    os.mkfifo(tmp_path / "pipe")
    with open_live(str(tmp_path / "pipe")) as source, (tmp_path / "pipe").open("wb", buffering=0) as pipe:
        photos = [path.read_bytes() for path in sorted(tmp_path.glob("*.jpg"))]
        send(pipe.write, photos[:30])
        until(lambda: source.health.state == "ok")
        time.sleep(0.6)
        send(pipe.write, photos[30:])
        frames = list(islice(source.frames(), 30))
    assert np.diff(times(frames)).max() > 0.4  # counting pictures would give 0.04


def test_a_whole_recording_behind_a_url_is_played_once(good, listener, tmp_path):
    body = ffmpeg("-i", good.path, "-t 0.6", X264, "-movflags faststart", tmp_path / "a.mp4").read_bytes()
    listener.listen()
    with open_live(f"http://{address(listener)}/a.mp4") as source, listener.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        frames = list(source.frames())
    assert len(frames) == 15
    good.assert_timed(frames)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize(
    "form", ["admin:hunter2@{}/live", "admin:hunter2@hunter2@{}", "{}/user=a_password=hunter2", "{}/?key=a@hunter2"]
)
def test_credentials_never_appear(listener, capfd, scheme, form):
    def refuse():
        with suppress(OSError), listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(f"{scheme.upper()}/1.0 401 Unauthorized\r\nCSeq: 1\r\n\r\n".encode())

    listener.listen()
    threading.Thread(target=refuse, daemon=True).start()
    with open_live(f"{scheme}://{form.format(address(listener))}") as source:
        until(lambda: ": " in source.health.message)
        message = source.health.message
    assert message.startswith("Waiting for ")
    assert "hunter2" not in message + "".join(capfd.readouterr())


def test_a_stream_that_is_not_there_is_waited_for(listener):
    with open_live(f"rtsp://admin:hunter2@{address(listener)}/live") as source:
        until(lambda: source.health.message == f"Waiting for rtsp://{address(listener)}: connection refused.")
        assert source.health.state == "waiting"


@pytest.mark.parametrize(
    ("src", "cause"),
    [
        ("gopher://admin:hunter2@camera/", "not supported"),
        ("admin:hunter2@camera/live", "must start with a scheme"),
        ("/dev/null", "not a camera"),
        ("no such file.mp4", "does not exist"),
    ],
)
def test_what_can_never_work_is_refused_at_once(src, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        open_live(src)
    assert "hunter2" not in str(refusal.value)
