import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.rink.track import Track
from appliance.simulator.scenarios import plan
from appliance.simulator.skating import Motion

ROOM_M = 4.2


def skate(seed, scenario, skaters, seconds, children=False, clockwise=False, shift_m=0.0):
    rng = np.random.default_rng(seed)
    intentions = plan(rng, scenario, skaters, seconds, children)
    return Motion(rng, intentions, Track(shift_m=shift_m), ROOM_M, 2, clockwise), np.arange(0, seconds, 0.05)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from(["train", "race", "practice"]), st.integers(1, 30), st.booleans())
def test_nobody_passes_through_another_or_the_pads(seed, scenario, skaters, children):
    motion, times_s = skate(seed, scenario, skaters, 90, children)
    places_m = motion.places_m(times_s)
    first, second = np.triu_indices(places_m.shape[1], 1)
    assert np.linalg.norm(places_m[:, first] - places_m[:, second], axis=2).min() > 0.85
    assert Track().outside_m(places_m).max() < ROOM_M + 0.2


@pytest.mark.parametrize("shift_m", [0, -2.0])
def test_a_train_runs_wide_on_the_straights_and_tight_at_the_apex(shift_m):
    motion, times_s = skate(1, "train", 5, 60, shift_m=shift_m)
    places_m = motion.places_m(times_s)[:, :5]
    outside_m = Track(shift_m=shift_m).outside_m(places_m)
    assert outside_m.min() > 0
    assert outside_m[abs(places_m[..., 1]) < 1].mean() < 1.3 < 1.8 < outside_m[abs(places_m[..., 0]) < 2].mean()
    gaps_m = np.linalg.norm(np.diff(places_m, axis=1), axis=2)
    assert 1.4 < gaps_m.min() < gaps_m.max() < 6


@pytest.mark.parametrize(("clockwise", "way"), [(False, 1), (True, -1)])
def test_skaters_lean_into_the_curve(clockwise, way):
    motion, times_s = skate(2, "train", 1, 20, clockwise=clockwise)
    apex_s = times_s[motion.places_m(times_s)[:, 0, 0].argmax()]
    assert way * motion.velocities_mps(apex_s)[0, 1] > 8
    assert 35 < way * np.degrees(motion.poses(apex_s)[0, 2]) <= 60


def test_a_race_starts_from_a_standstill_on_the_far_straight():
    motion, _ = skate(3, "race", 4, 20)
    assert abs(motion.velocities_mps(0)[:4]).max() < 0.05
    assert (motion.places_m(0)[:4, 1] > 8).all()
    assert np.linalg.norm(motion.velocities_mps(10)[:4], axis=1).min() > 9


def test_a_practice_has_rests_and_falls_while_coaches_keep_to_the_centre():
    motion, times_s = skate(4, "practice", 20, 600)
    inside = Track().outside_m(motion.places_m(times_s)) < -1
    assert (inside[:, :20].mean(axis=0) > 0.15).all()
    assert (inside[:, :20].mean(axis=0) < 0.7).all()
    assert inside[:, 20:].all()
    assert any(motion.poses(time_s)[:, -1].max() > 0.9 for time_s in times_s[::20])
