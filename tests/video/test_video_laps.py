"""Damaged recordings of a lone skater through the whole pipeline: the `measured` laps are the true ones."""

import csv

import pytest

from appliance.analyze.command import analyze
from appliance.rink.calibration import parse_calibration
from appliance.simulator import truth
from appliance.simulator.footage import encode
from appliance.simulator.scene import Options, Scene
from tests.video.footage import X264, ffmpeg

SIZE = (1280, 720)


@pytest.fixture(scope="module")
def scene():
    return Scene(11, Options("train", "corner", 1, seconds=26, size=SIZE, fps=25))


@pytest.fixture(scope="module")
def video(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("laps") / "video.mp4"
    with path.open("wb") as file:
        encode(map(scene.frame, scene.times_s.tolist()), file, SIZE, 25, 20)
    return path


def analysed(scene, paths):
    out = paths[0].parent
    analyze(paths, out, parse_calibration(scene.calibration_toml()), overlay=False)
    with (out / "laps.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["quality"] == "measured"]
    return [float(row["crossed_s"]) for row in rows], [float(row["lap_time_s"]) for row in rows]


def assert_measured(found, laps):
    laps = sorted(laps, key=lambda lap: lap.crossed_s)
    assert laps
    assert found[0] == pytest.approx([lap.crossed_s for lap in laps], abs=0.15)
    assert found[1] == pytest.approx([lap.lap_time_s for lap in laps], abs=0.03)


def test_split_anamorphic_files_with_lost_pictures_and_a_wrapping_clock(scene, video, tmp_path):
    damage = "-vf select='eq(n,0)+gt(random(0),0.1)',scale=960:720,setsar=4/3 -vsync vfr -output_ts_offset 95430"
    whole = ffmpeg("-i", video, damage, X264, tmp_path / "whole.m2ts").read_bytes()
    paths, cut = [tmp_path / "00000.MTS", tmp_path / "00001.MTS"], len(whole) // 400 * 192
    paths[0].write_bytes(whole[:cut])
    paths[1].write_bytes(whole[cut:])
    assert_measured(analysed(scene, paths), truth.laps(scene))


def test_only_the_laps_across_a_jump_of_the_clock_are_not_measured(scene, video, tmp_path):
    laps = truth.laps(scene)
    jump_s = min(lap.crossed_s for lap in laps) - 4
    jump = f"+gte(N\\,{round(jump_s * 25)})*3600/TB"
    path = ffmpeg("-i", video, f"-c copy -bsf:v setts=pts=PTS{jump}:dts=DTS{jump}", tmp_path / "jump.ts")
    assert_measured(analysed(scene, [path]), [lap for lap in laps if lap.crossed_s - lap.lap_time_s > jump_s])
