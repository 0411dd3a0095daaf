from dataclasses import replace

import cv2
import numpy as np
import pytest

from appliance.errors import UserError
from appliance.rink.calibration import parse_calibration
from appliance.rink.survey import Survey
from appliance.video.frame import Frame
from tests.rink.footage import bumped, difference, dimmed, exact_toml, filmed, miss_m, painted, refilmed, surveyed

SIZE = (960, 540)
PATCH = (470, 330, 20, 40)  # on the ice


@pytest.fixture
def scene():
    return filmed(3, "corner", 9, SIZE)[0]


@pytest.fixture
def frames():
    return filmed(3, "corner", 9, SIZE)[1]


def located(frames, text=None, people=()):
    venue = surveyed(frames, text)
    return venue, [venue.locate(frame, people) for frame in frames]


def test_three_seconds_are_enough(scene, frames):
    survey = Survey(parse_calibration(exact_toml(scene)))
    assert next(frame.time_s for frame in frames if survey.add(frame)) == 3


def test_places_are_right_and_every_frame_gets_the_same_view(scene, frames):
    venue, views = located(frames, exact_toml(scene))
    assert all(view is views[0] and view.registered for view in views)
    assert miss_m(scene.camera.view(0), venue, views[0], scene.track.blocks_m()) < 0.1
    assert np.linalg.norm(venue.mount.position_m - scene.camera.eye_m) < 0.5
    assert venue.mount.rink_from_tripod[2] == pytest.approx([0, 0, 1], abs=1e-9)
    assert views[0].pan_rad == pytest.approx(0, abs=1e-9)


def test_the_background_is_the_frames_own_crop(frames):
    same = [replace(frames[0], time_s=time_s, shift_px=(0, 0.5)) for time_s in (0, 0.5, 1, 1.5, 2)]
    venue, views = located(same)
    boxes, sizes = [(101.3, 200.7, 77.5, 40.2), (-20, -20, 90, 90), (0, 0, *SIZE)], [(50, 31), (30, 30), (480, 270)]
    images, known = venue.background(views[-1], boxes, sizes)
    for image, mask, box, size in zip(images, known, boxes, sizes, strict=True):
        assert np.array_equal(image, same[0].crop(box, size))
        assert mask.all()


def test_skaters_are_not_in_the_first_background(scene, frames):
    venue = surveyed(frames)
    empty = scene.empty(scene.camera.view(0), 0)
    scene.sensor.expose(empty, 0)
    differences, _ = difference(venue, Frame(0, SIZE, empty), venue.locate(frames[0], ()))
    for x_m, y_m in scene.motion.places_m(0)[:4]:
        x, y = scene.camera.view(0).project(np.array([x_m, y_m, 0.5]))[0].astype(int)
        assert differences[y - 3 : y + 4, x - 3 : x + 4].max() < 20


@pytest.mark.parametrize("boxed", [False, True])
def test_a_ghost_goes_once_it_is_not_boxed(frames, boxed):
    frames = [painted(frame, PATCH, 30) if frame.time_s < 5 else frame for frame in frames[:163]]
    venue, views = located(frames, people=[PATCH] * boxed)
    assert (np.median(difference(venue, frames[-1], views[-1], PATCH)[0]) > 50) == boxed


@pytest.mark.parametrize("gain", [lambda t: 1 - t / 15, lambda t: 1 if t < 6 else 0.6, lambda t: 0.4 if t < 5 else 1])
def test_the_background_follows_the_light_in_every_frame(frames, gain):
    frames = [dimmed(frame, gain(frame.time_s) * (1 - 0.04 * (index % 2))) for index, frame in enumerate(frames)]
    venue, views = surveyed(frames), []
    for frame in frames:
        views.append(venue.locate(frame, ()))
        assert np.median(difference(venue, frame, views[-1], (400, 300, 200, 100))[0]) <= 3
    assert all(view is views[0] for view in views)


def test_a_jump_of_the_light_that_spares_the_colours_is_taken_in_at_once(frames):
    venue = surveyed(frames)
    for frame in frames[:151]:
        if frame is frames[150]:
            frame = replace(frame, planes=(dimmed(frame, 0.5).planes[0], *frame.planes[1:]))
        view = venue.locate(frame, ())
    whole = (0, 0, *frame.size), (320, 180)
    (background,), _ = venue.background(view, [whole[0]], [whole[1]])
    assert np.percentile(np.abs(background.astype(int) - frame.crop(*whole)), 99) <= 4


@pytest.mark.parametrize("at_s", [2, 5])
@pytest.mark.parametrize(
    ("turn_rad", "zoom"), [((0, 0.002, 0), 1), ((0.02, 0.02, 0.01), 1), ((0, 0.25, 0), 1), ((0, 0, 0), 1.35)]
)
def test_a_bump_or_a_new_zoom_is_recovered_from(scene, frames, at_s, turn_rad, zoom):
    truth = bumped(scene.camera.view(0), turn_rad, zoom)
    frames = frames[: 25 * at_s] + refilmed(frames[25 * at_s : 25 * at_s + 85], scene.camera.view(0), truth)
    venue, views = located(frames, exact_toml(scene))
    assert all(
        miss_m(truth, venue, view, scene.track.blocks_m()) < 0.2 for view in views[25 * at_s :] if view.registered
    )
    assert all(view.registered for view in views[25 * at_s + 10 :])
    assert all(view is views[-1] for view in views[25 * at_s + 25 :])
    differences, known = difference(venue, frames[-1], views[-1])
    assert known.all()
    assert np.mean(differences > 20) < 0.01


@pytest.mark.parametrize("from_s", [0, 1.5, 5])
def test_darkness_is_reported_and_does_no_harm(scene, frames, from_s):
    frames = [dimmed(frame, 0) if from_s <= frame.time_s < from_s + 2 else frame for frame in frames]
    venue, views = located(frames, exact_toml(scene))
    dark = views[int(25 * from_s) + 10 : int(25 * from_s) + 50]
    assert not any(view.registered for view in dark)
    assert not venue.background(dark[0], [PATCH], [(10, 10)])[1][0].any()
    assert views[-1].registered
    assert miss_m(scene.camera.view(0), venue, views[-1], scene.track.blocks_m()) < 0.1
    assert np.mean(difference(venue, frames[-1], views[-1])[0] > 20) < 0.01


def test_another_capture_mode_changes_nothing(frames):
    def halved(frame):
        planes = (cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in frame.planes)
        return replace(frame, planes=tuple(planes))

    frames = [halved(frame) if frame.time_s > 5 else frame for frame in frames]
    venue, views = located(frames)
    assert all(view is views[0] for view in views)
    assert np.mean(difference(venue, frames[-1], views[-1])[0] > 20) < 0.01


def test_one_frame_gives_a_venue(scene, frames):
    venue, (view,) = located(frames[:1], scene.finish_line_toml())
    ends = parse_calibration(scene.finish_line_toml()).finish_line.pixels
    assert venue.mount is None
    assert view.pixels_from_rays(venue.finish_rays) == pytest.approx(np.array(ends))


@pytest.mark.parametrize("size", [(16, 16), (64, 2000), (2000, 64), (360, 640)])
@pytest.mark.parametrize("noise", [0, 200])
def test_pictures_of_nothing_end_up_unregistered(size, noise):
    rng = np.random.default_rng(0)
    shapes = [size[::-1], (size[1] // 2, size[0] // 2), (size[1] // 2, size[0] // 2)]
    frames = [
        Frame(index / 4, size, tuple(rng.integers(20, 21 + noise, shape, np.uint8) for shape in shapes))
        for index in range(12)
    ]
    venue = surveyed(frames[:4])
    views = [venue.locate(frame, [(-50, -50, 20, 20), (5, 5, 1e5, 0)]) for frame in frames]
    assert not any(view.registered for view in views[8:])
    assert venue.background(views[0], [], []) == ([], [])


def test_marks_after_the_end_and_empty_videos_are_refused(frames):
    with pytest.raises(UserError, match=r"mark at 9\.5 s, but the video ends at 8\.96 s"):
        surveyed(frames, "[finish_line]\ntime_s = 9.5\npixels = [[10, 10], [20, 20]]")
    with pytest.raises(UserError, match="no pictures"):
        surveyed([])


def test_bad_marks_are_refused_at_the_first_frame(scene, frames):
    good = parse_calibration(exact_toml(scene))
    x, y = good.point[2].pixel
    for pixel, message in [((x, y + 40), "point 3 .* contradicts"), ((961, y), "point 3 .* outside the 960x540")]:
        points = (*good.point[:2], good.point[2].model_copy(update={"pixel": pixel}), *good.point[3:])
        with pytest.raises(UserError, match=message):
            Survey(good.model_copy(update={"point": points})).add(frames[0])
