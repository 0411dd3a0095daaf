"""Times each command, on small and large input: `python -m tests.bench.interfaces`.

The scenes last 15 s, so start-up and the survey weigh more here than in a real practice.
"""

import json
import subprocess
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.simulator.scene import Options, Scene
from tests.bench.accuracy import film
from tests.bench.usage import rinkside
from tests.service.command import running

SEED, USUAL = 106, Options("practice", "corner", 12, seconds=15.0, size=(1920, 1080), fps=30.0)
H264, MJPEG = "-c:v libx264 -preset veryfast -crf 23", "-c:v mjpeg -q:v 4 -pix_fmt yuvj422p"


def recoded(seed, options, size, coding):
    """A scene's video at another size or in another codec, and its calibration."""
    folder = film(seed, options)
    video = folder / f"{size[1]}p-{coding.split()[1]}.mkv"
    if not video.exists():
        command = ["ffmpeg", "-v", "error", "-i", folder / "video.mp4", "-s", "{}x{}".format(*size), *coding.split()]
        subprocess.run([*command, video], check=True)
        video.with_suffix(".toml").write_text(Scene(seed, replace(options, size=size)).calibration_toml(), "utf-8")
    return video, "--calibration", video.with_suffix(".toml")


def filmed(skaters):
    folder = film(SEED, replace(USUAL, skaters=skaters))
    return folder / "video.mp4", "--calibration", folder / "calibration.toml"


def first_frame_s(data):
    """From the command until its status has seen a picture."""
    began_s = time.monotonic()
    with running("run", "--source", *filmed(12), "--data-dir", data) as (_, page_url, _):
        while json.load(urllib.request.urlopen(page_url + "api/practice"))["status"]["state"] == "waiting":
            time.sleep(0.02)
        return time.monotonic() - began_s


def filmed_analyses():
    return {
        "1 skater, 1080p": filmed(1),
        "12 skaters, 1080p": filmed(12),
        "30 skaters, 1080p": filmed(30),
        "12 skaters, 720p": recoded(SEED, USUAL, (1280, 720), H264),
        "12 skaters, 4K": recoded(SEED, USUAL, (3840, 2160), H264),
        "12 skaters, 1080p MJPEG": recoded(SEED, USUAL, USUAL.size, MJPEG),
        "12 skaters, 1080p, overlay": (*filmed(12), "--overlay"),
        "12 skaters, 4K, overlay": (*recoded(SEED, USUAL, (3840, 2160), H264), "--overlay"),
        "12 skaters, 1080p, no calibration": filmed(12)[:1],
    }


def main(out):
    with ProcessPoolExecutor(1) as elsewhere:  # a command's peak memory starts from that of its parent
        analyses = elsewhere.submit(filmed_analyses).result()
    commands = {"--help": ["--help"]} | {
        f"analyze, {name}": ["analyze", *arguments, "--out", out / "results"] for name, arguments in analyses.items()
    }
    for name, arguments in commands.items():
        print("{:44} {:6.2f} s, {:6.2f} s of CPU, {:4} MB".format(name, *rinkside(*arguments)), flush=True)
    print(f"{'run, to the first frame':44} {first_frame_s(out / 'data'):6.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
