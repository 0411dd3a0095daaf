"""A live source, fed packet by packet by the test, so that nothing depends on how fast the machine is."""

import queue
import threading
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.video import live, playhead, spool
from appliance.video.decoder import Decoder
from appliance.video.files import Files
from appliance.video.live import LiveSource
from appliance.video.pace import Pace
from appliance.video.packets import Format, Packet
from appliance.video.recording import Recording
from appliance.video.sources import open_live, play_frames
from tests.video.footage import X264, breaks, ffmpeg, read, times, until


class Camera:
    def __init__(self):
        self._items = queue.Queue()
        self.source = LiveSource(self._feed, "the camera")

    def _feed(self, _stop):
        while (item := self._items.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
            self._items.task_done()

    def send(self, items):
        for item in items:
            self._items.put(item)
        self._items.join()

    def end(self, failure=None):
        self._items.put(failure)


def arriving(path, part=0, at_s=0.0):
    packets = list(Files([path]).packets())
    return [
        replace(packet, arrived_s=at_s + packet.order_s, format=replace(packet.format, part=part)) for packet in packets
    ]


@pytest.fixture(scope="module")
def packets(good, tmp_path_factory):
    return arriving(ffmpeg("-i", good.path, X264, tmp_path_factory.mktemp("live") / "camera.mp4"))


@pytest.fixture
def camera():
    camera = Camera()
    yield camera
    camera.end()
    camera.source.close()


def test_a_file_is_played_with_the_very_frames_of_its_recording(good, tmp_path):
    path = ffmpeg("-i", good.path, "-t 1 -vf fps=60,noise=alls=3:allf=t", X264, "-bf 2", tmp_path / "a.mp4")
    with open_live(str(path)) as source:
        opening = list(islice(source.frames(), 10))
        played = list(source.frames(thinned=True))
        until(lambda: source.health.state == "ended")
    expected = list(Recording([path]).frames(thinned=True))
    assert times(opening) == times(read(path)[1][:10])
    assert times(played) == times(expected)
    assert all(np.array_equal(a.planes[0], b.planes[0]) for a, b in zip(played, expected, strict=True))


def test_frames_are_played_through_a_codec(good):
    with play_frames(read(good.path)[1][:15]) as source:
        played = list(source.frames(thinned=True))
    assert len(played) == 15
    good.assert_timed(played)
    good.assert_alike(played[-1])


def test_nothing_is_lost_between_the_opening_and_the_live_edge(good, packets, camera):
    camera.send(packets[:20])
    assert len(list(islice(camera.source.frames(), 15))) == 15
    camera.send(packets[20:70])
    assert camera.source.health.lag_s == pytest.approx(55 / 25, abs=0.1)
    frames = camera.source.frames(thinned=True)
    taken = list(islice(frames, 70))
    camera.send(packets[70:])
    camera.end()
    taken += frames
    assert (len(taken), camera.source.health.dropped) == (100, 0)
    good.assert_timed(taken)


def test_catching_up_decodes_nothing_twice(packets, camera, monkeypatch):
    camera.send(packets[:5])
    fed, feed = [], Decoder.feed
    monkeypatch.setattr(Decoder, "feed", lambda decoder, packet: fed.append(packet) or feed(decoder, packet))
    camera.send(packets[5:])
    camera.end()
    assert len(list(camera.source.frames(thinned=True))) == len(fed) == 100


@pytest.fixture
def impatient(monkeypatch):
    for name, value in {"SLACK_S": 0.58, "GAIN": 0, "LIVE_S": 0.5}.items():
        monkeypatch.setattr(playhead, name, value)


@pytest.mark.parametrize("hopeless_s", [9, 0.5], ids=["decoded", "undecoded"])
def test_falling_behind_drops_the_oldest_frames_and_says_so(good, packets, camera, impatient, monkeypatch, hopeless_s):
    monkeypatch.setattr(playhead, "HOPELESS_S", hopeless_s)
    monkeypatch.setattr(playhead, "SLACK_S", 1.5)
    frames = camera.source.frames(thinned=True)
    camera.send(packets[:1])
    taken = [next(frames)]
    camera.send(packets[1:])
    taken += islice(frames, 2)  # the first was decoded ahead
    health = camera.source.health
    assert "falling behind" in health.message and health.lag_s <= 1.5
    camera.end()
    taken += frames
    assert len(taken) + camera.source.health.dropped == 100 and 20 < len(taken) < 42
    good.assert_timed(taken)
    again = list(camera.source.frames(3.5))
    assert times(again) == pytest.approx(np.arange(88, 100) / 25)
    assert np.array_equal(again[-1].planes[0], taken[-1].planes[0])


def test_a_consumer_too_slow_to_catch_up_gets_fewer_frames_at_their_right_times(good, packets, camera, impatient):
    camera.send(packets[:10])
    frames, taken = camera.source.frames(thinned=True), []
    for sent in range(10, 100, 2):
        taken.append(next(frames))
        assert taken[-1].time_s >= (sent - 28) / 25
        camera.send(packets[sent : sent + 2])
    assert camera.source.health.dropped > 15
    assert np.diff(times(taken)).max() < 0.17
    good.assert_timed(taken)


def test_a_break_in_a_dropped_frame_is_passed_on(packets, camera, impatient):
    frames = camera.source.frames(thinned=True)
    camera.send(packets[:1])
    next(frames)
    set_back = [replace(one, shown_us=one.shown_us - 10**8, decoded_us=one.decoded_us - 10**8) for one in packets]
    camera.send(packets[1:25] + set_back[25:75])
    camera.end()
    taken = list(frames)
    assert camera.source.health.dropped > 40 and len(breaks(taken)) == 1


def test_erasing_the_video_leaves_the_consumer_what_it_has_not_seen(good, packets, camera):
    camera.send(packets[:60])
    frames = camera.source.frames(thinned=True)
    taken = list(islice(frames, 30))
    camera.source.spool.clear()
    camera.send(packets[60:])
    camera.end()
    taken += frames
    assert len(taken) == 100
    good.assert_timed(taken)
    assert camera.source.spool.oldest_s >= 60 / 25


def test_the_spool_rolls_on_within_its_limit(good, packets, camera, monkeypatch):
    monkeypatch.setattr(spool, "LIMIT_BYTES", sum(len(packet.data) for packet in packets[-55:]))
    frames = camera.source.frames(thinned=True)
    for packet in packets:
        camera.send([packet])
        next(frames)
    camera.end()
    assert camera.source.spool.between(1.0, 3.0) is None
    frames = list(camera.source.frames(thinned=True))
    assert (frames[0].time_s, frames[-1].time_s) == (camera.source.spool.oldest_s, 3.96)
    assert 1.5 < frames[0].time_s < 3.1
    good.assert_timed(frames)


def test_a_consumer_can_go_back_and_carry_on(good, packets, camera):
    frames = camera.source.frames(thinned=True)
    camera.send(packets[:70])
    first = list(islice(frames, 70))
    camera.send(packets[70:])
    camera.end()
    again = list(camera.source.frames(2.2, thinned=True))
    assert times(first[:55] + again) == pytest.approx(np.arange(100) / 25)
    assert np.array_equal(again[0].planes[0], first[55].planes[0])
    mark, stretch = camera.source.spool.between(2.2, 2.5)
    assert mark.time_s <= 2.2 and times(Decoder(mark).frames(stretch))[-1] >= 2.5


def test_a_waiting_consumer_shows_that_it_is_alive(camera, monkeypatch):
    monkeypatch.setattr(live, "WAKE_S", 0.01)
    camera.source.while_waiting = camera.end
    assert list(camera.source.frames(thinned=True)) == []


@pytest.mark.parametrize("first_stamp_s", [0, 0.96, 1], ids=["restarted", "the same stamp", "as if nothing happened"])
def test_time_runs_on_across_a_reconnection(good, packets, camera, tmp_path, first_stamp_s):
    later = ffmpeg("-ss 3 -i", good.path, X264, f"-output_ts_offset {first_stamp_s}", tmp_path / "again.mkv")
    again = arriving(later, part=1, at_s=3 - first_stamp_s)
    camera.send([*packets[:25], "Waiting for the camera: no such device."])
    assert (camera.source.health.state, camera.source.health.message[-15:]) == ("waiting", "no such device.")
    camera.send(again)
    assert camera.source.health.state == "ok"
    camera.end()
    frames = list(camera.source.frames(thinned=True))
    assert (len(frames), breaks(frames)) == (50, [3.0])
    good.assert_timed(frames)


def test_practice_starts_when_the_colour_bars_end(packets, camera, tmp_path):
    bars = ffmpeg("-f lavfi -i smptebars=s=640x360:d=12", X264, tmp_path / "bars.mp4")
    camera.send(arriving(bars, part=1, at_s=-12))
    health = camera.source.health
    assert (health.state, health.message, health.fps) == ("no_signal", "No signal: the picture is colour bars.", 0)
    camera.send(packets[:5])
    assert camera.source.health.state == "ok"
    assert next(camera.source.frames(thinned=True)).time_s == 0


def test_silence_is_reported_without_any_frame_to_prompt_it(packets, camera, monkeypatch):
    camera.send(packets[:5])
    monkeypatch.setattr(live, "SILENT_S", 0.05)
    until(lambda: camera.source.health.message == "No pictures are coming from the camera.")
    assert camera.source.health.state == "waiting"


@pytest.mark.parametrize("sent", [0, 10])
@pytest.mark.parametrize("thinned", [False, True])
def test_closing_from_another_thread_releases_the_consumer(packets, camera, monkeypatch, thinned, sent):
    monkeypatch.setattr(live, "CLOSE_WAIT_S", 0)
    camera.send(packets[:sent])
    taken = []
    consumer = threading.Thread(target=lambda: taken.extend(camera.source.frames(thinned=thinned)))
    consumer.start()
    until(lambda: len(taken) == sent)
    camera.source.close()
    consumer.join(30)
    assert (consumer.is_alive(), camera.source.health.state) == (False, "ended")


def test_a_failure_of_the_reader_reaches_the_consumer(packets, camera):
    camera.send(packets[:3])
    camera.end(MemoryError("no room"))
    with pytest.raises(MemoryError):
        list(camera.source.frames(thinned=True))


def test_a_reader_that_is_overtaken_goes_on_from_a_key_frame(good, packets, camera, monkeypatch):
    monkeypatch.setattr(spool, "LIMIT_BYTES", sum(len(packet.data) for packet in packets[-55:]))
    camera.send(packets)
    camera.end()
    frames = list(camera.source.frames())
    assert 1.5 < frames[0].time_s < 3.1 and frames[-1].time_s == 3.96
    good.assert_timed(frames)


@given(st.lists(st.sampled_from([-3600.0, -5.0, 0.04, 0.04, 0.1, 5.0]), max_size=30), st.integers(0, 3))
def test_a_file_is_paced_by_its_stamps_less_their_jumps(steps_s, delay):
    pace, stamps_us = Pace(), np.cumsum([0, *(round(step_s * 1e6) for step_s in steps_s)]).tolist()
    for stamp_us in stamps_us:
        pace.count(Packet(Format(""), b"", stamp_us, stamp_us - delay * 40_000, key=True))
        wait_s = pace.wait_s(0.0, 0.0)
    assert wait_s == pytest.approx(max(sum(step for step in steps_s if abs(step) < 1) - delay * 0.04, 0), abs=1e-6)
