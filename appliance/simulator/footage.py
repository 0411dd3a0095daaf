"""A scene as files: H.264 video, a calibration and the truth."""

import csv
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from appliance.simulator import truth
from appliance.simulator.scene import Scene
from appliance.video.frame import Frame

QUALITY_CRF = (19, 27)  # from a good camcorder to a stream; the seed picks
BT709 = 1


def write(scene: Scene, out: Path) -> None:
    """Write `video.mp4`, `calibration.toml`, `truth_laps.csv` and `truth_tracks.csv` into the folder."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "calibration.toml").write_text(scene.calibration_toml(), encoding="utf-8")
    with (out / "truth_laps.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([truth.TrueLap._fields, *truth.laps(scene)])
    with (out / "truth_tracks.csv").open("w", newline="", encoding="utf-8") as file:
        tracks = csv.writer(file)
        tracks.writerow(truth.TruePosition._fields)

        def frames() -> Iterator[Frame]:
            for time_s in scene.times_s.tolist():
                frame, drawn = scene.shot(time_s)
                tracks.writerows(truth.positions(scene, time_s, drawn))
                yield frame

        with (out / "video.mp4").open("wb") as video:
            crf = int(np.random.default_rng(scene.seed).integers(*QUALITY_CRF))
            encode(frames(), video, scene.options.size, scene.options.fps, crf)


def encode(frames: Iterable[Frame], file: BinaryIO, size: tuple[int, int], fps: float, crf: int) -> None:
    """Write 4:2:0 frames as H.264 in MP4, evenly spaced. One thread, so that the bytes do not depend on the machine."""
    with av.open(file, "w", format="mp4") as container:
        options = {"crf": str(crf), "preset": "superfast", "threads": "1"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        stream.width, stream.height = size
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = BT709
        for index, frame in enumerate(frames):
            packed = np.concatenate([plane.ravel() for plane in frame.planes]).reshape(-1, size[0])
            picture = av.VideoFrame.from_numpy_buffer(packed, format="yuv420p")
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
