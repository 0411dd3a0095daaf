"""Scores a long simulated practice, half of it in one suit, without writing gigabytes of video.

    python -m tests.bench.practice [SKATERS ...] [--seed N] [--seconds S] [--own-helmets]

Frames go to the pipeline uncompressed, at 12.5 a second: those that the tracker would use of a camera's 25.
"""

import argparse
import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.pipeline import follow
from appliance.rink.calibration import parse_calibration
from appliance.simulator import truth
from appliance.simulator.scene import Options, Scene
from appliance.simulator.scoring import score
from appliance.store.exports import TrackWriter, standing_laps, write_laps


class Filming:
    """A source that writes down the truth as it goes."""

    def __init__(self, scene, folder):
        self.scene, self.folder, self.calls = scene, folder, 0

    def frames(self, since_s=0.0, *, thinned=False):
        """The first call is the survey's. With a calibration nothing is tracked twice."""
        self.calls += 1
        return self._tracked() if self.calls > 1 else map(self.scene.frame, self.scene.times_s.tolist())

    def _tracked(self):
        with (self.folder / "truth_laps.csv").open("w", newline="") as file:
            csv.writer(file).writerows([truth.TrueLap._fields, *truth.laps(self.scene)])
        with (self.folder / "truth_tracks.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(truth.TruePosition._fields)
            for time_s in self.scene.times_s.tolist():
                frame, drawn = self.scene.shot(time_s)
                rows.writerows(truth.positions(self.scene, time_s, drawn))
                yield frame


def practise(scene, folder):
    laps = []
    with (folder / "tracks.csv").open("w", newline="") as file:
        tracks = TrackWriter(file)
        for update in follow(Filming(scene, folder), parse_calibration(scene.calibration_toml())):
            tracks.write(update.settled)
            laps += update.laps
    with (folder / "laps.csv").open("w", newline="") as file:
        write_laps(file, laps)
    print(score(folder, folder), "ids with laps:", len({lap.skater for lap in standing_laps(laps) if lap.lap_time_s}))


def scene_of(skaters, seed=23, seconds=900.0, own_helmets=False):
    options = Options(
        "practice",
        "corner",
        skaters,
        seconds,
        (1920, 1080),
        12.5,
        in_club_suit=skaters // 2,
        helmet_covers=not own_helmets,
    )
    return Scene(seed, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, argument_default=argparse.SUPPRESS
    )
    parser.add_argument("crowds", type=int, nargs="*", default=[20, 30], metavar="SKATERS")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--own-helmets", action="store_true", help="no coloured helmet covers")
    options = vars(parser.parse_args())
    for skaters in options.pop("crowds"):
        with TemporaryDirectory() as folder:
            practise(scene_of(skaters, **options), Path(folder))
