from dataclasses import replace

import cv2
import numpy as np
import pytest

from appliance.errors import UserError
from appliance.rink import sphere, survey
from appliance.rink.calibration import parse_calibration
from tests.rink.footage import difference, dimmed, filmed, miss_m, painted, surveyed

SIZE = (640, 360)


@pytest.fixture
def scene():
    return filmed(5, "handheld", 22, SIZE)[0]


@pytest.fixture
def frames():
    return filmed(5, "handheld", 22, SIZE)[1]


def skaters_miss_m(scene, venue, frame, view):
    return miss_m(scene.camera.view(frame.time_s), venue, view, scene.motion.places_m(frame.time_s)[:4])


def check_every_frame(scene, venue, frames, may_be_lost=lambda time_s: False):
    """No frame is lost without cause, and none that is registered is far off."""
    misses_m = []
    for frame in frames:
        view = venue.locate(frame, ())
        assert view.registered or may_be_lost(frame.time_s), frame.time_s
        if view.registered and not may_be_lost(frame.time_s):
            misses_m.append(skaters_miss_m(scene, venue, frame, view))
    assert np.mean(misses_m) < 0.15
    assert max(misses_m) < 0.35


def test_a_handheld_pan_and_zoom_is_registered_and_has_a_background(scene, frames):
    venue = surveyed(frames, scene.calibration_toml())
    assert np.linalg.norm(venue.mount.position_m - scene.camera.eye_m) < 0.2
    misses_m, unexplained = [], []
    for frame in frames:
        view = venue.locate(frame, ())
        assert view.registered
        assert view.focal_px == pytest.approx(scene.camera.view(frame.time_s).focal_px, rel=0.01)
        misses_m.append(skaters_miss_m(scene, venue, frame, view))
        differences, known = difference(venue, frame, view, (160, 90, 320, 180))
        unexplained.append((np.median(differences), 1 - known.mean()))
    assert np.mean(misses_m) < 0.1
    assert np.all(np.mean(unexplained, axis=0) < [3, 0.01])


def test_the_same_frames_give_the_same_views(frames):
    venues = [surveyed(frames[:60]) for _ in range(2)]
    assert all(venues[0].locate(frame, ()) == venues[1].locate(frame, ()) for frame in frames[:100])


def test_a_finish_line_alone_is_in_its_place_on_every_lap(scene, frames):
    venue = surveyed(frames, scene.finish_line_toml())
    line = parse_calibration(scene.finish_line_toml()).finish_line
    ends_m = scene.camera.eye_m + scene.camera.view(line.time_s).rays(np.array(line.pixels))
    seen_s = []
    for frame in frames:
        view, truth = venue.locate(frame, ()), scene.camera.view(frame.time_s)
        if truth.shows(ends_m).all():
            assert view.pixels_from_rays(venue.finish_rays) == pytest.approx(truth.project(ends_m)[0], abs=1.5)
            seen_s.append(frame.time_s)
    assert np.ptp(seen_s) > 8


def test_lost_frames_and_darkness_are_recovered_from_in_the_survey_and_after(scene, frames):
    marks_s = parse_calibration(scene.calibration_toml()).moments_s
    start_s = marks_s[int(np.diff(marks_s).argmax())] + 0.2
    dark = [(start_s, start_s + 0.8), (16, 17)]
    frames = [dimmed(f, 0) if any(a <= f.time_s < b for a, b in dark) else f for f in frames if not 19 < f.time_s < 20]
    frames = [frame for index, frame in enumerate(frames) if index % 7 != 3]
    venue = surveyed(frames, scene.calibration_toml())
    check_every_frame(scene, venue, frames, lambda t: any(a - 0.5 < t < b + 0.8 for a, b in [*dark, (19, 20)]))


def test_a_cut_in_the_survey_is_bridged_by_how_the_keyframes_look(scene, frames):
    frames = frames[:200] + [replace(frame, time_s=frame.time_s - 4) for frame in frames[300:420]]
    venue = surveyed(frames)
    early, late = (venue.locate(frame, ()) for frame in (frames[100], frames[270]))
    truths = [scene.camera.view(index / 25).camera_from_rink[2] for index in (100, 370)]
    assert late.registered
    turn = early.tripod_from_camera[:, 2] @ late.tripod_from_camera[:, 2]
    assert np.arccos(turn) == pytest.approx(np.arccos(truths[0] @ truths[1]), abs=0.005)


def test_captions_and_borders_are_background(scene, frames):
    def burned(frame):
        frame = painted(painted(frame, (0, 0, 40, 360), 16), (420, 300, 150, 30), 40)
        cv2.putText(frame.planes[0], f"REC 0:{int(frame.time_s):02}", (425, 323), 0, 0.8, (235,), 2)
        return frame

    frames = [burned(frame) for frame in frames[:400]]
    venue = surveyed(frames, scene.calibration_toml())
    for frame in frames:
        view = venue.locate(frame, ())
        assert view.registered
        assert skaters_miss_m(scene, venue, frame, view) < 0.35
        for box in (0, 0, 40, 360), (425, 305, 80, 20):
            differences, known = difference(venue, frame, view, box)
            assert known.all()
            assert not differences.any()


def test_marks_after_the_chart_is_full_are_looked_up_and_the_panorama_stays_small(scene, frames, monkeypatch):
    monkeypatch.setattr(survey, "MAX_KEYFRAMES", 12)
    monkeypatch.setattr(sphere, "MAX_CELLS", 700_000)
    venue = surveyed(frames, scene.calibration_toml())
    check_every_frame(scene, venue, frames[:400])
    assert venue._panorama._sphere._image.size <= 4 * 710_000


@pytest.mark.parametrize("keyframes", [12, survey.MAX_KEYFRAMES], ids=["looked up", "charted"])
def test_marks_on_pictures_that_were_not_decoded_are_placed_between_their_neighbours(
    scene, frames, monkeypatch, keyframes
):
    monkeypatch.setattr(survey, "MAX_KEYFRAMES", keyframes)
    marked = {round(time_s * 25) for time_s in parse_calibration(scene.calibration_toml()).moments_s} - {0}
    thinned = [
        replace(frame, skipped_s=(frames[index - 1].time_s,) * (index - 1 in marked))
        for index, frame in enumerate(frames[: max(marked)])
        if index not in marked
    ]
    check_every_frame(scene, surveyed(thinned, scene.calibration_toml()), frames[:200])


def test_a_camera_that_starts_to_pan_after_the_survey_stays_registered(frames):
    waiting = [replace(frames[0], time_s=index / 5) for index in range(25)]
    frames = waiting + [replace(frame, time_s=frame.time_s + 5) for frame in frames[:300]]
    venue = surveyed(frames)
    views = [venue.locate(frame, ()) for frame in frames]
    assert np.mean([view.registered for view in views]) > 0.95


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda index, point: {"rink": (point.rink[0], -point.rink[1])}, "mirror image"),
        (lambda index, point: {"time_s": point.time_s + 0.4 * (index == 1)}, "point 2 .* contradicts"),
    ],
)
def test_bad_points_are_refused(scene, frames, fault, message):
    good = parse_calibration(scene.calibration_toml())
    points = tuple(point.model_copy(update=fault(index, point)) for index, point in enumerate(good.point))
    opening = survey.Survey(good.model_copy(update={"point": points}))
    assert any(opening.add(frame) for frame in frames)
    with pytest.raises(UserError, match=message):
        opening.finish()
