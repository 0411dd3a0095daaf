"""Kills a daemon at random moments, restarts its broker and fills its disk, while a camera films three skaters.

`run_trial` needs only the installed package, so `make test-box` hands it a box in real systemd.
`python -m tests.service.trial --kills 10` tries a plain `rinkside run` and mosquitto.
"""

import argparse
import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from appliance.simulator.scene import Options, Scene
from appliance.video.planes import packed_420
from tests.service.parts import Mosquitto, Subscriber, eventually, free_port

SKATERS = 3
OPTIONS = Options(skaters=SKATERS, seconds=60, size=(960, 540), helmet_covers=True)
RESUME_S = 10.0
LAP_SLACK_S = 0.1
SMALL_DISK_BYTES = 500_000_000  # nothing larger is ever filled
FIRST_LAPS_S = 240  # the box may have to learn the track first


class Loop:
    """Whole laps of a train, cut where everybody is back in the same place, so that they can be played for ever."""

    def __init__(self, folder):
        self.scene, self.path = Scene(2, OPTIONS), folder / "loop.ts"
        times_s = self.scene.times_s
        places_m = self.scene.motion.places_m(times_s)[:, :SKATERS]
        apart_m = np.linalg.norm(places_m[:, None] - places_m, axis=-1).max(axis=-1)
        far_side = (places_m[:, :, 1] > 0).all(axis=1)
        allowed = far_side[:, None] & (times_s - times_s[:, None] > 15)
        first, last = np.unravel_index(np.where(allowed, apart_m, np.inf).argmin(), apart_m.shape)
        self.seconds = (last - first) / OPTIONS.fps
        x_m = places_m[first : last + 1, :, 0].T
        rows = [np.flatnonzero((x[:-1] < 0) & (x[1:] >= 0)) for x in x_m]
        crossed_s = [(at + x[at] / (x[at] - x[at + 1])) / OPTIONS.fps for x, at in zip(x_m, rows, strict=True)]
        self.laps_s = np.concatenate([np.diff(one, append=one[0] + self.seconds) for one in crossed_s])
        if not self.path.exists():
            self._film(times_s[first:last].tolist())

    def _film(self, times_s):
        """With a key frame every second, as a camera has."""
        with av.open(self.path, "w") as out:
            options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "24", "g": "25", "threads": "1"}
            stream = out.add_stream("libx264", int(OPTIONS.fps), options, width=OPTIONS.size[0], height=OPTIONS.size[1])
            for frame in map(self.scene.frame, times_s):
                out.mux(stream.encode(av.VideoFrame.from_numpy_buffer(packed_420(frame, frame.size), "yuv420p")))
            out.mux(stream.encode(None))

    @contextmanager
    def streaming(self, url):
        """Send it as MPEG-TS at its real pace."""
        stop = threading.Event()
        thread = threading.Thread(target=self._send, args=(url, stop), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _send(self, url, stop):
        with av.open(f"{url}?pkt_size=1316", "w", format="mpegts", options={"flush_packets": "1"}) as out:
            with av.open(self.path) as clip:
                stream = out.add_stream_from_template(clip.streams.video[0])
            frames, began_s = count(), time.monotonic()
            while True:
                with av.open(self.path) as clip:
                    for packet in (packet for packet in clip.demux() if packet.size):
                        frame = next(frames)
                        if stop.wait(began_s + frame / OPTIONS.fps - time.monotonic()):
                            return
                        packet.pts = packet.dts = round(frame / OPTIONS.fps / packet.time_base)
                        packet.stream = stream
                        out.mux(packet)


def run_trial(box, loop, kills, seed=1):
    """Returns the figures, or fails an assertion.

    `box` has `kill()` and `restart_broker()`, after which the process comes back by itself; the `broker`'s address,
    with a login that may keep a session; its `page_url`; the `source` URL that it listens to; and its `data_dir`,
    which is filled up if it is on a small disk of its own.
    """
    rng, resumed_s = random.Random(seed), []
    with loop.streaming(box.source), Subscriber(box.broker, session="trial") as seen:
        eventually(lambda: len(_timed_skaters(seen)) >= SKATERS, FIRST_LAPS_S)
        skaters, practice = _timed_skaters(seen), seen.payloads("lap")[-1]["practice"]
        left, broker_restarts = kills, 0
        while left:
            if rng.random() < 0.2:
                box.restart_broker()
                broker_restarts += 1
            time.sleep(rng.uniform(0, 12))
            while left > 1 and rng.random() < 0.5:  # again, while it is starting or resuming
                box.kill()
                left -= 1
                time.sleep(rng.uniform(1.2, 4))
            box.kill()
            left -= 1
            resumed_s.append(_time_to_resume(seen, practice, skaters))
        filled = shutil.disk_usage(box.data_dir).total < SMALL_DISK_BYTES
        if filled:
            _fill_disk(box, seen, practice, skaters)
        _wait_for_laps(seen, SKATERS)
        published, stored = seen.payloads("lap"), _get(box, f"api/practices/{practice}")["laps"]
        eventually(lambda: {lap["id"] for lap in stored} <= {lap["id"] for lap in seen.payloads("lap")})
    standing = check_laps(published, stored, loop.laps_s)
    assert {lap["skater"] for lap in standing} == skaters
    figures = {"kills": kills, "broker restarts": broker_restarts, "disk filled": filled, "crossings": len(standing)}
    figures |= Counter(lap["quality"] for lap in standing)
    figures |= {"median resume s": round(float(np.median(resumed_s)), 1), "longest resume s": round(max(resumed_s), 1)}
    figures |= {"load": round(os.getloadavg()[2], 1)}
    assert max(resumed_s) < RESUME_S, figures
    return figures


def check_laps(published, stored, true_laps_s):
    """No published lap is lost, changed or doubled, none measured is wrong, and the train keeps its order."""
    kept, versions = {lap["id"]: lap for lap in stored}, {}
    for lap in published:
        assert versions.setdefault((lap["id"], lap["revision"]), lap) == lap, lap
        assert lap == kept[lap["id"]] or lap["revision"] < kept[lap["id"]]["revision"], lap
    standing, own = [lap for lap in stored if not lap["withdrawn"]], defaultdict(list)
    for lap in standing:
        own[lap["skater"]].append(lap)
        if lap["quality"] == "measured":
            assert np.abs(np.subtract(true_laps_s, lap["lap_time_s"])).min() < LAP_SLACK_S, lap
    for before, lap in (pair for laps in own.values() for pair in pairwise(laps)):
        assert lap["crossed_s"] - before["crossed_s"] > 5, lap
        assert lap["lap"] == before["lap"] + (lap["lap_time_s"] is not None), lap
    ahead = {
        (one["skater"], two["skater"]): (one, two)
        for one, two in pairwise(standing)
        if two["crossed_s"] - one["crossed_s"] < 2
    }
    exchanged = [laps for (one, two), laps in ahead.items() if (two, one) in ahead]
    assert not exchanged, f"two skaters have exchanged numbers: {exchanged}"
    return standing


def _timed_skaters(seen):
    return {lap["skater"] for lap in seen.payloads("lap") if lap["quality"] == "measured"}


def _time_to_resume(seen, practice, skaters):
    """From a kill until all the skaters are live again in the same practice."""
    killed_s = time.monotonic()
    time.sleep(0.5)  # for what was on its way
    back, first = set(), len(seen.messages)

    def all_back():
        lives = [message for message in seen.messages[first:] if message.topic.endswith("/live")]
        for live in (json.loads(message.payload) for message in lives[-3:]):
            assert live["practice"] == practice
            back.update(one["skater"] for one in live["people"] if one["role"] == "skating")
        return skaters <= back

    try:
        eventually(all_back)
    except AssertionError as error:
        last = [seen.payloads(topic)[-1] for topic in ("status", "live")]
        raise AssertionError(f"Of {skaters}, only {back} came back: {last}") from error
    return time.monotonic() - killed_s


def _wait_for_laps(seen, how_many):
    def timed():
        return len({lap["id"] for lap in seen.payloads("lap") if lap["quality"] == "measured"})

    wanted = timed() + how_many
    eventually(lambda: timed() >= wanted)


def _fill_disk(box, seen, practice, skaters):
    """First the daemon's reserve keeps laps coming. Then that is taken too, and they must wait or get through."""
    filler = Path(box.data_dir, "filler")
    try:
        _top_up(filler)
        box.kill()
        _time_to_resume(seen, practice, skaters)
        _wait_for_laps(seen, SKATERS)
        for _ in range(20):
            _top_up(filler)
            time.sleep(1)
        assert any(fault["code"].startswith("disk") for fault in seen.payloads("status")[-1]["faults"])
    finally:
        filler.unlink()


def _top_up(filler):
    try:
        with filler.open("ab", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
    except OSError as error:
        assert error.errno == errno.ENOSPC


def _get(box, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(box.page_url + path) as response:
        return json.load(response)


class PlainBox:
    """`rinkside run` and mosquitto, started again by hand."""

    def __init__(self, folder, data_dir, calibration):
        self.data_dir, self._mosquitto = data_dir, Mosquitto(folder)
        self.broker, self.source, port = self._mosquitto.address, f"udp://127.0.0.1:{free_port()}", free_port()
        self.page_url = f"http://127.0.0.1:{port}/"
        options = ["--source", self.source, "--data-dir", data_dir, "--mqtt", self.broker, "--http-port", port]
        options += ["--calibration", calibration] if calibration else []
        self._command = [sys.executable, "-m", "appliance", "run", *map(str, options)]
        self._mosquitto.start()
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)

    def kill(self):
        self._process.kill()
        assert self._process.wait() == -signal.SIGKILL
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)

    def restart_broker(self):
        self._mosquitto.stop()
        self._mosquitto.start()

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._mosquitto.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--data-dir", type=Path, help="an empty folder; on a disk of under 500 MB, that is filled")
    parser.add_argument("--clip-dir", type=Path, help="where to keep the footage for the next time")
    parser.add_argument("--learn", action="store_true", help="give no calibration file")
    asked = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        loop, calibration = Loop(asked.clip_dir or folder), folder / "calibration.toml"
        calibration.write_text(loop.scene.calibration_toml())
        with closing(PlainBox(folder, asked.data_dir or folder / "data", None if asked.learn else calibration)) as box:
            print(run_trial(box, loop, asked.kills))


if __name__ == "__main__":
    main()
