"""Runs `analyze` on footage with truth and prints a row of figures for each folder.

    python -m tests.bench.accuracy [--without PART] [FOLDER ...]

With no folder it films simulated scenes that training never saw, and keeps them in `out/bench`.
"""

import argparse
import csv
import io
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.analyze.command import analyze
from appliance.rink.calibration import parse_calibration
from appliance.simulator import footage
from appliance.simulator.scene import Options, Scene
from appliance.simulator.scoring import score
from tests.bench.ablation import PARTS, without

SCENES = {
    101: Options("train", "corner", 4, size=(1920, 1080), shift_m=1.5),
    102: Options("train", "corner", 4, size=(1920, 1080), clockwise=True),
    103: Options("race", "pan", 4),
    104: Options("race", "pan", 4, shift_m=-1.0),
}


def filmed():
    for seed, options in SCENES.items():
        folder = Path("out", "bench", f"{options.scenario}-{options.camera}-{seed}")
        if not folder.exists():
            footage.write(Scene(seed, options), folder.with_suffix(".part"))
            folder.with_suffix(".part").rename(folder)
        yield folder


def figures(folder):
    calibration = parse_calibration((folder / "calibration.toml").read_text(encoding="utf-8"))
    with TemporaryDirectory() as out, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        began_s = time.process_time()
        analyze(list(folder.glob("video.*")), Path(out), calibration, overlay=False)
        cpu_s = time.process_time() - began_s
        with Path(out, "laps.csv").open(encoding="utf-8") as file:
            timed = {row["skater"] for row in csv.DictReader(file) if row["lap_time_s"]}
        return asdict(score(folder, Path(out))) | {"ids_with_laps": len(timed), "cpu_s": cpu_s}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--without", choices=PARTS)
    arguments = parser.parse_args()
    with without(arguments.without):
        for folder in arguments.folders or filmed():
            print(folder.name, *(f"{name}={round(value, 3)}" for name, value in figures(folder).items()), flush=True)
