import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.simulator.body import PARTS, Build, bodies, capsules

BLADES = np.array(PARTS) == "blade"
share = st.floats(0, 1)
builds = st.integers(0, 999).map(lambda seed: Build.random(np.random.default_rng(seed)))
leans = st.floats(-1.05, 1.05)


def top_m(body):
    return (body[:, [2, 5]].max(axis=1) + body[:, 6]).max()


def undersides_m(body):
    return body[:, [2, 5]].min(axis=1) - body[:, 6]


@pytest.mark.parametrize(
    ("lean_rad", "crouch", "low_m", "high_m"), [(0, 0, 1.7, 1.8), (0, 1, 0.95, 1.15), (1.0, 1, 0.65, 0.8)]
)
def test_an_adult_is_as_tall_as_a_real_one(lean_rad, crouch, low_m, high_m):
    for phase in np.linspace(0, 1, 9):
        assert low_m < top_m(capsules(Build(), phase=phase, lean_rad=lean_rad, crouch=crouch)) < high_m


@given(builds, share, leans, share, share)
def test_a_blade_is_on_the_ice_and_nothing_is_under_it(build, phase, lean_rad, crouch, effort):
    undersides = undersides_m(capsules(build, phase=phase, lean_rad=lean_rad, crouch=crouch, effort=effort))
    assert undersides[BLADES].min() == pytest.approx(0, abs=0.01)
    assert undersides.min() > -0.03


@given(builds, leans, share, share)
def test_the_origin_is_between_the_skates_over_a_stride(build, lean_rad, crouch, effort):
    stride = bodies([build] * 32, np.array([[phase / 32, lean_rad, crouch, effort, 0] for phase in range(32)]))
    middle_m = stride[:, BLADES, :6].reshape(-1, 3).mean(axis=0)
    assert np.hypot(*middle_m[:2]) < 0.02


def test_leaning_left_takes_the_head_left_and_the_left_hand_to_the_ice():
    body = capsules(Build(), phase=0.3, lean_rad=1.0, crouch=1)
    assert body[PARTS.index("helmet"), 1] > 0.5
    assert undersides_m(body)[PARTS.index("hand")] < 0.03


def test_a_glider_keeps_still_and_the_fallen_lie_low():
    early, late = (capsules(Build(), phase=phase, lean_rad=0.2, crouch=0.5, effort=0) for phase in (0.1, 0.6))
    assert early == pytest.approx(late)
    assert top_m(capsules(Build(), phase=0, lean_rad=0.3, crouch=0.7, effort=0, fallen=1)) < 0.6
