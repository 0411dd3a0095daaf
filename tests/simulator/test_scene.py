import csv
import subprocess
import sys
import tomllib

import av
import numpy as np
import pytest

from appliance.errors import UserError
from appliance.rink.calibration import parse_calibration
from appliance.simulator import truth
from appliance.simulator.figures import owners
from appliance.simulator.scene import Options, Scene

SIZE = (640, 360)


@pytest.fixture(scope="module", params=["corner", "side", "pan", "handheld"])
def scene(request):
    return Scene(5, Options(camera=request.param, seconds=26, size=SIZE))


def test_a_frame_depends_on_the_seed_and_the_time_alone(scene):
    first = scene.frame(3.0)
    again = Scene(5, scene.options)
    again.frame(9.0)
    assert all(np.array_equal(a, b) for a, b in zip(first.planes, again.frame(3.0).planes, strict=True))
    assert [plane.shape for plane in first.planes] == [(360, 640), (180, 320), (180, 320)]


def test_rays_and_projection_are_inverse(scene):
    view, pixels = scene.camera.view(4.0), np.random.default_rng(0).uniform((0, 0), SIZE, (50, 2))
    assert view.project(view.eye_m + 20 * view.rays(pixels))[0] == pytest.approx(pixels, abs=0.2)


def test_the_blocks_are_drawn_where_they_project():
    scene = Scene(5, Options(size=(1280, 720), seconds=1))
    view = scene.camera.view(0)
    luma = scene.empty(view, 0)[0].astype(float)
    pixels, depths_m = view.project(np.pad(scene.track.blocks_m(), ((0, 0), (0, 1)), constant_values=0.02))
    offsets = []
    for x, y in pixels[np.argsort(depths_m)[:5]]:
        rows, columns = np.mgrid[int(y) - 5 : int(y) + 6, int(x) - 6 : int(x) + 7]
        darkness = np.maximum(np.median(luma[rows, columns]) - luma[rows, columns] - 20, 0)
        offsets.append([np.average(columns + 0.5 - x, weights=darkness), np.average(rows + 0.5 - y, weights=darkness)])
    assert np.median(offsets, axis=0) == pytest.approx([0, 0], abs=0.4)


def test_taps_are_about_a_pixel_off(scene):
    text = scene.calibration_toml()
    parse_calibration(text)
    points = tomllib.loads(text)["point"]
    errors_px = [scene.camera.view(p["time_s"]).project(np.array([*p["rink"], 0]))[0] - p["pixel"] for p in points]
    assert len(points) == 11
    assert 0.3 < np.std(errors_px) < 2
    assert (len({point["time_s"] for point in points}) > 1) == scene.camera.moving


def test_the_finish_line_alone_is_a_calibration():
    scene = Scene(5, Options(size=SIZE, seconds=1))
    parse_calibration(scene.finish_line_toml())
    inner_px = tomllib.loads(scene.finish_line_toml())["finish_line"]["pixels"][0]
    assert inner_px == pytest.approx(scene.camera.view(0).project(np.array([0, -8, 0]))[0], abs=4)


def test_true_boxes_fit_the_painted_bodies(scene):
    misfits_px = []
    for time_s in np.arange(0, 12, 0.5):
        drawn = scene.shot(time_s)[1]
        owner = owners(drawn, SIZE)
        for row in truth.positions(scene, time_s, drawn):
            rows, columns = np.nonzero(owner == row.skater)
            if row.visible > 0.97:
                painted = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
                misfits_px.append(np.subtract(painted, (row.left, row.top, row.left + row.width, row.top + row.height)))
    assert len(misfits_px) > 5
    assert abs(np.median(misfits_px, axis=0)).max() < 1


def test_true_laps_end_on_the_finish_line(scene):
    laps = truth.laps(scene)
    assert {lap.skater for lap in laps} == {1, 2, 3, 4}
    for lap in laps:
        assert 8 < lap.lap_time_s < 14
        for time_s in (lap.crossed_s, lap.crossed_s - lap.lap_time_s):
            x_m, y_m = scene.motion.places_m(time_s)[lap.skater - 1]
            assert abs(x_m) < 0.005
            assert y_m < -8


def test_a_rest_is_no_lap_in_either_direction():
    for clockwise in (False, True):
        scene = Scene(6, Options("practice", skaters=5, seconds=240, size=(128, 72), clockwise=clockwise))
        laps = [lap for lap in truth.laps(scene) if lap.skater == 1]
        assert len(laps) > 5
        assert max(lap.lap_time_s for lap in laps) < 25
        assert np.diff([lap.crossed_s for lap in laps]).max() > 30


@pytest.mark.parametrize(
    "options", [{"skaters": 0}, {"skaters": 31}, {"seconds": float("nan")}, {"size": (641, 360)}, {"shift_m": 3}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(UserError, match="must be"):
        Options(**options)


def test_the_command_writes_a_clip_with_its_truth(tmp_path):
    arguments = ["--seed", "7", "--skaters", "2", "--seconds", "2", "--size", "322x182", "--fps", "10"]
    subprocess.run([sys.executable, "-m", "appliance.simulator", *arguments, "--out", tmp_path], check=True)
    with av.open(tmp_path / "video.mp4") as video:
        pictures = list(video.decode(video=0))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(20) / 10)
    rendered = Scene(7, Options(skaters=2, seconds=2, size=(322, 182), fps=10)).frame(0.5).planes[0]
    assert abs(pictures[5].to_ndarray()[:182].astype(int) - rendered).mean() < 5
    with (tmp_path / "truth_tracks.csv").open() as file:
        assert {row["skater"] for row in csv.DictReader(file)} == {"1", "2"}
    assert (tmp_path / "truth_laps.csv").read_text() == "skater,crossed_s,lap_time_s,required\n"
    parse_calibration((tmp_path / "calibration.toml").read_text())
