"""One good simulated recording, ffmpeg to damage it, and a way to tell which of its pictures a frame shows."""

import subprocess
import time

import numpy as np

from appliance.simulator.footage import encode
from appliance.simulator.scene import Options, Scene
from appliance.video.recording import Recording

SIZE = (640, 360)
SECONDS = 4
X264 = "-c:v libx264 -preset ultrafast -crf 16 -g 10 -threads 1"


def ffmpeg(*parts):
    """Strings are split at spaces; paths are passed whole."""
    words = [word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", "-threads", "1", *words], check=True)
    return parts[-1]


def read(*paths):
    recording = Recording(list(paths))
    return recording, list(recording.frames())


def times(frames):
    return [frame.time_s for frame in frames]


def breaks(frames):
    return [frame.time_s for frame in frames if frame.after_break]


def glance(frame, box=None):
    return frame.crop(box or (0, 0, *frame.size), (320, 180)).astype(np.float32)


def until(condition, patience_s=30):
    deadline_s = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)


class Good:
    """The scene at 50 pictures a second (`fast`), and at 25 (`path`)."""

    def __init__(self, folder):
        scene = Scene(11, Options("train", "corner", 4, seconds=SECONDS, size=SIZE, fps=50))
        frames = [scene.frame(time_s) for time_s in scene.times_s.tolist()]
        self.fast = folder / "fast.mp4"
        with self.fast.open("wb") as file:
            encode(frames, file, SIZE, 50, 14)
        self.path = ffmpeg("-i", self.fast, "-vf framestep=2", X264, "-bf 2", folder / "good.mp4")
        self._glances = np.array([glance(frame) for frame in frames])
        luma = self._glances[..., 0]
        self._moving = np.ptp(luma, axis=0) > 40
        self._luma = luma[:, self._moving]

    def true_time_s(self, frame, box=None):
        """When the skaters were where this frame shows them."""
        return int(((self._luma - glance(frame, box)[..., 0][self._moving]) ** 2).sum(axis=1).argmin()) / 50

    def assert_timed(self, frames, within_s=0.001, box=None):
        assert frames
        np.testing.assert_allclose(times(frames), [self.true_time_s(frame, box) for frame in frames], atol=within_s)

    def assert_alike(self, frame, box=None):
        """The same view, the same way up and in the same colours."""
        difference = glance(frame, box) - self._glances[round(frame.time_s * 50)]
        assert np.abs(difference).mean() < 2.5
        assert np.abs(difference.mean(axis=(0, 1))).max() < 1.5
