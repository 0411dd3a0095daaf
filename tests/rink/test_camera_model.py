from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.rink.camera import DISTORTION_RANGE, Camera, Mount, View
from appliance.rink.light import median
from appliance.rink.warp import maps

SIZE = (1280, 720)
PIXELS = np.random.default_rng(0).random((50, 2)) * SIZE
views = st.builds(
    View,
    size=st.just(SIZE),
    focal_px=st.floats(600, 5000),
    pan_rad=st.floats(-3, 3),
    tilt_rad=st.floats(-1.2, 0.3),
    roll_rad=st.floats(-0.3, 0.3),
    distortion=st.floats(*DISTORTION_RANGE),
    overhang=st.floats(-0.05, 0.05),
    sweep_rad=st.tuples(st.floats(-0.002, 0.002), st.floats(-0.01, 0.01), st.floats(-0.005, 0.005)),
)


def test_the_frames_are_as_documented():
    rays = View(SIZE, 640).rays_from_pixels(np.array([[640, 360], [1280, 360], [640, -280]]))
    assert rays == pytest.approx(np.array([[2**0.5, 0, 0], [1, -1, 0], [1, 0, 1]]) / 2**0.5)


@given(views)
def test_pixels_come_back_from_their_rays(view):
    rays = view.rays_from_pixels(PIXELS)
    assert np.linalg.norm(rays, axis=1) == pytest.approx(1)
    assert view.pixels_from_rays(7 * rays) == pytest.approx(PIXELS, abs=0.2)


@given(views)
def test_nothing_folds_back_into_the_picture(view):
    view = replace(view, overhang=0)
    angles = np.linspace(0, np.pi, 400)
    rays = np.column_stack([np.sin(angles), np.zeros(400), np.cos(angles)]) @ view.tripod_from_camera.T
    pixels = view.pixels_from_rays(np.vstack([rays, np.zeros(3)]))
    assert np.isfinite(pixels).all()
    reach_px = np.linalg.norm(pixels[:-1] - np.divide(SIZE, 2), axis=1)
    assert np.all(np.diff(reach_px[angles < 1.5]) > 0)
    assert np.all(reach_px[angles > 1.5] > 2 * SIZE[0])


@given(views, st.lists(st.floats(-0.2, 0.2), min_size=4, max_size=4))
def test_a_motion_is_found_again(view, motion):
    assert view.motion_to(view.moved(np.array(motion))) == pytest.approx(motion, abs=1e-7)


def test_overhang_is_a_lens_in_front_of_its_pivot():
    view, points_m = View(SIZE, 1500, 0.3, -0.4, 0.05), np.array([[20.0, 3, 0], [12, 6, 0], [40, 9, 0]])
    pivot_m = np.array([0, 0, 8.0])
    lens_m = pivot_m + 0.5 * view.tripod_from_camera[:, 2]
    pixels = Camera(Mount(pivot_m, np.eye(3)), replace(view, overhang=0.5 / lens_m[2])).image_from_rink(points_m)
    assert pixels == pytest.approx(Camera(Mount(lens_m, np.eye(3)), view).image_from_rink(points_m))


def test_the_ice_and_the_horizon():
    camera = Camera(Mount(np.array([-10.0, 2, 10]), np.eye(3)), View(SIZE, 300, tilt_rad=-np.pi / 4))
    assert camera.image_from_rink(np.array([[0.0, 2, 0]]))[0] == pytest.approx([640, 360])
    below, above = camera.ice_from_image(np.array([[640.0, 360], [640, 50]]))
    assert below == pytest.approx([0, 2])
    assert np.isnan(above).all()


@given(views, st.integers(1, 200), st.integers(1, 90), st.floats(0.3, 5))
def test_a_mesh_stands_in_for_projecting_every_cell(view, width, height, cell_px):
    other = replace(view, pan_rad=view.pan_rad + 0.02, sweep_rad=(0, 0, 0))

    def project(pixels):
        return other.pixels_from_rays(view.rays_from_pixels(pixels))

    (dense,) = maps([(100, 50, width * cell_px, height * cell_px)], [(width, height)], project)
    centres = (np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5) * cell_px + (100, 50)
    assert np.abs(dense.reshape(-1, 2) - project(centres.reshape(-1, 2))).max() < 0.5


@pytest.mark.parametrize("count", [1, 3, 5, 9])
def test_the_median_of_images(count):
    images = np.random.default_rng(count).integers(0, 256, (count, 20, 30), np.uint8)
    assert np.array_equal(median(list(images)), np.median(images, axis=0))
