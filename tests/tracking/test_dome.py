"""Learning the ice and the track with no calibration points."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.rink.camera import Camera, Mount, View
from appliance.rink.line import RacingLine
from appliance.rink.track import Track
from appliance.simulator import footage
from appliance.simulator.scene import Options, Scene
from appliance.tracking import poses, stature
from appliance.tracking.captions import Captions
from appliance.tracking.dome import Dome
from appliance.tracking.floor import Ice
from appliance.tracking.horizon import Horizon
from appliance.tracking.oval import Oval, fit_oval
from appliance.tracking.poses import Posture
from tests.bench.accuracy import figures

LINE = RacingLine(Track())
MOUNT = Mount(np.array([3.0, -24.0, 7.0]), cv2.Rodrigues(np.array([0, 0, math.pi / 2]))[0])
TRUE_OVAL = Oval(LINE, 1.0, np.array([3.0, -24.0, math.pi / 2, math.log(7.0), 0.0, 0.0]))


def sighted(points_m):
    """Unit rays to points on the ice, and their distances."""
    rays = MOUNT.rays_from_rink(np.column_stack([points_m, np.zeros(len(points_m))]))
    distances_m = np.linalg.norm(rays, axis=1)
    return rays / distances_m[:, None], distances_m


def on_line(progress_m):
    return LINE.points(np.asarray(progress_m, float), np.zeros(len(progress_m)))


def horizon_at(height_m):
    horizon = Horizon()
    horizon.height_m, horizon.votes, horizon.panned = height_m, 1, True
    return horizon


@pytest.mark.parametrize("pitch_deg", [-6, 0, 8])
def test_sizes_give_the_horizon_though_a_third_are_wrong(pitch_deg):
    rng, horizon = np.random.default_rng(0), Horizon()
    rays, distances_m = sighted(on_line(rng.uniform(0, LINE.lap_m, 120)))
    distances_m *= np.exp(rng.normal(0, 0.08, 120))
    distances_m[::3] *= rng.uniform(0.4, 4, 40)
    horizon.vote(rays @ cv2.Rodrigues(np.radians([0, pitch_deg, 0]))[0], distances_m)
    assert horizon.height_m == pytest.approx(7.0, rel=0.08)
    assert math.degrees(horizon.pitch_rad) == pytest.approx(pitch_deg, abs=1.1)


def test_somebody_standing_still_votes_once():
    horizon = Horizon()
    for _ in range(5):
        horizon.vote(*sighted(np.zeros((1, 2))))
    assert horizon.votes == 1


@pytest.mark.parametrize(("posture", "lean_rad"), [(Posture.UPRIGHT, 0), (Posture.RACING, 0), (Posture.RACING, 0.9)])
@pytest.mark.parametrize("zoom", [1, 3])
def test_a_shape_tells_its_area_at_any_scale(posture, lean_rad, zoom):
    pose = poses.pose(posture, lean_rad, math.pi / 2, 0.25)
    lump = cv2.resize(pose.body, None, fx=zoom, fy=zoom) > 0.45
    assert stature.area_m2(lump.astype(np.float32)) == pytest.approx(pose.area_m2, rel=0.2)


def test_a_bar_is_nobody():
    assert stature.area_m2(np.pad(np.ones((4, 60), np.float32), 10)) is None


@pytest.mark.parametrize("direction", [1.0, -1.0])
def test_a_lap_places_the_track_either_way_round(direction):
    rng, starts_m = np.random.default_rng(1), np.arange(0, LINE.lap_m, 3.0)
    ends = [on_line(starts_m + ahead_m) + rng.normal(0, 0.2, (len(starts_m), 2)) for ahead_m in (0, 4 * direction)]
    strides = np.stack([sighted(points_m)[0] for points_m in ends], axis=1)
    oval = fit_oval(strides, None, horizon_at(7.7), LINE, None)
    assert oval.whole
    assert oval.direction == direction
    assert np.abs(oval.rink_from_rays(strides[:, 0]) - ends[0]).max() < 1.0


def test_a_game_shows_no_track():
    rng = np.random.default_rng(2)
    starts_m = rng.uniform((-28, -13), (28, 13), (60, 2))
    strides = np.stack([sighted(starts_m)[0], sighted(starts_m + rng.normal(0, 2, (60, 2)))[0]], axis=1)
    assert fit_oval(strides, None, horizon_at(7.0), LINE, None) is None


@given(st.floats(0, LINE.lap_m))
@settings(max_examples=25)
def test_with_the_true_oval_the_dome_foresees_what_the_ice_does(progress_m):
    dome, ice = Dome(), Ice(MOUNT, LINE)
    dome.horizon, dome.oval = horizon_at(7.0), TRUE_OVAL
    points_m = on_line([progress_m, progress_m + 0.011])
    rays = sighted(points_m)[0]
    on_ice, on_dome = (np.append(two[0], (two[1] - two[0]) * 1000)[None] for two in (points_m, dome.from_rays(rays)))
    view = View((1280, 720), 2000.0, math.atan2(rays[0, 1], rays[0, 0]), math.asin(rays[0, 2]))
    assert Camera(MOUNT, view).ice_from_image(np.array([[640.0, 360.0]])) == pytest.approx(points_m[:1])
    (true,) = ice.place(view, on_ice, [Posture.RACING], np.ones(1))
    (guess,) = dome.place(view, on_dome, [Posture.RACING], dome.usual_sizes(on_dome[:, :2]))
    assert guess.angles_rad[0] == pytest.approx(true.angles_rad[0], abs=0.02)
    assert guess.px_per_m == pytest.approx(true.px_per_m, rel=0.08)
    assert math.dist(guess.centre_px, true.centre_px) < 0.1 * true.px_per_m
    assert dome.on_rink(on_dome)[1] == pytest.approx(on_ice, abs=0.1)


@given(st.lists(st.floats(-70, 70), min_size=4, max_size=4), st.booleans())
@settings(max_examples=40)
def test_any_state_stays_finite_even_above_the_horizon(state, with_oval):
    dome, states = Dome(), np.array([state])
    dome.oval = TRUE_OVAL if with_oval else None
    sizes = dome.sizes_after(states, np.ones(1), 0.07)
    (placement,) = dome.place(View((640, 360), 800.0), states, [Posture.RACING], sizes)
    results = (sizes, placement.centre_px, *dome.steer(states, sizes, np.array([0.07])))
    assert all(np.isfinite(result).all() for result in results)


def test_a_caption_is_masked_in_a_pan_and_scenery_never():
    scenery = cv2.resize(np.random.default_rng(3).integers(0, 255, (40, 90), np.uint8), (720, 270))
    captions, masks = Captions(), []
    for shift, text in ((0, "6:47"), (0, "6:47"), (30, "6:47"), (30, "6:47"), (60, "")):
        luma = scenery[:, shift : shift + 480].copy()
        if text:
            luma[215:250, 90:200] = 20
            cv2.putText(luma, text, (105, 242), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 240, 2)
        captions.observe(luma, View((480, 270), 600.0, -shift / 600))
        masks.append(captions.mask)
    assert [mask is not None for mask in masks] == [False, False, True, True, False]
    assert masks[3][225:242, 110:160].all()
    assert not masks[3][:200].any()


def test_a_finish_line_alone_gives_every_lap(tmp_path):
    scene = Scene(301, Options("train", "corner", 3, seconds=26, fps=15))
    footage.write(scene, tmp_path)
    (tmp_path / "calibration.toml").write_text(scene.finish_line_toml())
    got = figures(tmp_path)
    assert got["laps_found"] == got["laps_required"] >= 3
    assert got["laps_false"] == got["extra_skaters"] == 0
    assert got["identity"] >= 0.9
