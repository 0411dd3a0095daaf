import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.rink.line import RacingLine
from appliance.rink.track import MAX_SHIFT_M, Track

lines = st.builds(
    RacingLine,
    st.builds(Track, st.floats(5.5, 8.5), st.floats(20, 30), st.floats(-2.1, 2.1)),
    st.floats(1, 4),
    st.floats(0.3, 2),
)


def lap_of(line, count=400):
    return line.points(np.linspace(0, line.lap_m, count), np.zeros(count))


def test_the_standard_track():
    track = Track(shift_m=1.0)
    blocks_m = track.blocks_m()
    assert track.lap_m == pytest.approx(111.12, abs=0.02)
    assert blocks_m[[0, 3, 7]] == pytest.approx(np.array([[15.425, -8], [23.425, 0], [-13.425, 8]]))
    assert track.outside_m(blocks_m) == pytest.approx(np.zeros(14), abs=1e-9)
    assert track.outside_m(np.array([[0.0, 0.0], [0.0, -10.0]])) == pytest.approx([-8, 2])


@given(lines, st.floats(0, 1), st.floats(-4, 4))
def test_progress_is_the_inverse_of_points(line, share, wide_m):
    progress_m, found_m = line.progress(line.points(np.array([share * line.lap_m]), np.array([wide_m])))
    assert (progress_m[0] - share * line.lap_m + 1) % line.lap_m == pytest.approx(1, abs=1e-6)
    assert found_m[0] == pytest.approx(wide_m, abs=1e-6)


@given(lines)
def test_the_line_has_its_length_and_flows_anticlockwise_through_one_turn(line):
    points_m = lap_of(line)
    steps_m = np.diff(points_m, axis=0)
    lengths_m = np.hypot(*steps_m.T)
    flow = line.flow((points_m[1:] + points_m[:-1]) / 2)
    assert steps_m[0, 0] > 0 > points_m[0, 1]
    assert lengths_m.sum() == pytest.approx(line.lap_m, rel=1e-3)
    assert flow.forward == pytest.approx(steps_m / lengths_m[:, None], abs=0.02)
    assert flow.curvature_per_m @ lengths_m == pytest.approx(2 * np.pi, rel=0.03)
    assert flow.on_track.min() > 0.7 > 0.01 > line.flow(np.zeros((1, 2))).on_track[0]


@pytest.mark.parametrize("shift_m", [-2.1, 0.0, 1.4])
def test_refitting_finds_the_shift_and_the_swing(shift_m):
    points_m = lap_of(RacingLine(Track(shift_m=shift_m), 2.0, 0.8)) + np.random.default_rng(0).normal(0, 0.2, (400, 2))
    line = RacingLine(Track())
    for _ in range(5):
        line = line.refitted(points_m, free_shift=True)
    assert (line.track.shift_m, line.swing_m, line.apex_gap_m) == pytest.approx((shift_m, 2.0, 0.8), abs=0.15)


def test_a_given_shift_is_kept_and_a_found_one_is_bounded():
    points_m = lap_of(RacingLine(Track(shift_m=6.0)))
    line = RacingLine(Track(shift_m=1.0))
    assert line.refitted(points_m, free_shift=False).track.shift_m == 1.0
    for _ in range(10):
        line = line.refitted(points_m, free_shift=True)
    assert line.track.shift_m == MAX_SHIFT_M
