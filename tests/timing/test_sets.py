"""What begins and ends a set, and who gets no row at all."""

import numpy as np
import pytest

from tests.timing.practice import LAP_M, practise, skater, walker


def from_a_standstill(go_s, top_mps=13.0, lag_s=2.5):
    return lambda times_s: top_mps * -np.expm1(-np.maximum(times_s - go_s, 0) / lag_s)


def at_paces(*laps_s):
    """From 20 m before the line, changing pace just after each crossing."""
    corners, time_s = [], 20 * laps_s[0] / LAP_M
    for lap_s in laps_s:
        corners += [(time_s + 1.0, LAP_M / lap_s), (time_s + lap_s, LAP_M / lap_s)]
        time_s += lap_s
    return practise([skater(time_s + 3, corners)], time_s + 3, fps=24).laps()


def test_a_trip_through_the_centre_ends_the_set():
    record = practise([skater(35, wide_m=[(14, 0.0), (16, -6.0), (18, -6.0), (20, 0.0)])], 35)
    assert record.qualities() == "smsm"
    assert [(lap.set, lap.lap) for lap in record.laps()] == [(1, 0), (1, 1), (2, 1), (2, 2)]


def test_circling_inside_the_blocks_earns_no_row():
    assert practise([skater(40, 6.0, wide_m=-5.0)], 40).told == []


@pytest.mark.parametrize("noise_m", [0.06, 0.2])
@pytest.mark.parametrize(("stop_s", "qualities"), [(1.0, "smmm"), (4.0, "smsm"), (70.0, "smsm")])
def test_a_long_stop_ends_the_set(stop_s, qualities, noise_m):
    pace = [(14, 12.0), (16, 0.0), (16 + stop_s, 0.0), (19 + stop_s, 12.0)]
    assert practise([skater(38 + stop_s, pace)], 38 + stop_s, noise_m=noise_m).qualities() == qualities


@pytest.mark.parametrize("down_s", [2.0, 25.0])
def test_a_fall_is_one_event_and_ends_the_set(down_s):
    pace = [(15, 12.0), (17, 0.0), (15.5 + down_s, 0.0), (19 + down_s, 12.0)]
    person = skater(38 + down_s, pace, fallen=lambda s: 15 < s < 15 + down_s and not 16.0 < s % 20 < 16.2)
    record = practise([person], 38 + down_s)
    (fall,) = record.falls
    assert (fall.skater, fall.time_s) == (1, pytest.approx(15, abs=0.1))
    assert (fall.x_m, fall.y_m) == pytest.approx(person.state(fall.time_s)[:2], abs=0.3)
    assert record.qualities() == "smsm"


def test_a_fall_goes_only_to_whoever_it_turns_out_to_be():
    person = skater(
        14, [(5, 12.0), (7, 0.0)], fallen=lambda s: s > 5, owner=lambda s, now: (1 + (now > 7 and s > 3.6), True)
    )
    assert [fall.skater for fall in practise([person], 14).falls] == [2]


def test_sliding_over_the_line_is_no_lap_and_no_start():
    record = practise([skater(20, [(11.3, 12.0), (14, 0.0)], fallen=lambda s: s > 11.3)], 20)
    assert (record.qualities(), len(record.falls)) == ("s", 1)


def test_kneeling_at_a_block_or_a_stumble_is_no_fall():
    steward = walker(14, [(0, 14, -5), (3, 14, -8)], fallen=lambda s: s > 4)
    record = practise([steward, skater(14, fallen=lambda s: 5 < s < 5.3)], 14)
    assert (record.falls, record.qualities()) == ([], "sm")


def test_turning_round_begins_a_set():
    assert practise([skater(24, [(5, 12.0), (9, -12.0)])], 24).qualities() == "ssm"


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0, -9)],
        [(0, -1, -9), (5, -1, -9), (6.5, 1, -9), (14, 1, -9), (15.5, -1, -9)],
        [(0, -14, -10), (18, 14, -10), (36, -14, -10)],
        [(0, -4, -2), (5, 4, -13), (10, 4, -13), (15, -4, -2)],
        [(0, -12, -4), (6, 12, -4), (12, -12, -4)],
    ],
    ids=["stands on it", "steps over it", "strolls along the straight", "crosses to the pads", "glides in the centre"],
)
@pytest.mark.parametrize("noise_m", [0.06, 0.2])
def test_a_coach_at_the_line_gets_no_row(corners, noise_m):
    assert practise([walker(30, corners)], 30, noise_m=noise_m).told == []


def test_easy_laps_between_efforts_and_a_cool_down_are_marked():
    laps = at_paces(10, 10.5, 18, 18, 10, 11, 16)[1:]
    assert [lap.easy for lap in laps] == [False, False, True, True, False, False, True]
    assert [lap.set for lap in laps] == [1, 1, 1, 1, 2, 2, 2]


def test_a_warm_up_is_a_set_of_its_own_and_its_pace_is_easy_once_an_effort_is_known():
    laps = at_paces(17, 17, 10, 17)[1:]
    assert [(lap.set, lap.easy) for lap in laps] == [(1, False), (1, False), (2, False), (2, True)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("from_m", [LAP_M / 2 - 0.5, -0.7], ids=["far straight", "finish straight"])
def test_a_set_from_a_standstill_gets_its_opening_split_and_total_time(from_m, way, seed):
    person = skater(26, from_a_standstill(4.0, 13.0 * way), from_m=from_m * way)
    record = practise([person], 26, seed=seed, noise_m=0.1)
    assert record.qualities() == "s" + "m" * (len(record.laps()) - 1)
    true_s = person.crossings_s()
    assert [lap.set_time_s for lap in record.laps()] == pytest.approx(true_s[true_s < 26] - 4.0, abs=0.15)
    assert {lap.set for lap in record.laps()} == {1}


def test_so_does_a_child():
    person = skater(30, from_a_standstill(3.0, 3.2, 1.5), from_m=LAP_M / 2)
    (lap,) = practise([person], 30).laps()
    assert lap.set_time_s == pytest.approx(person.crossings_s()[0] - 3.0, abs=0.15)


def test_the_first_lap_from_a_standstill_is_not_easy():
    def pace(times_s):
        return np.interp(times_s, [17, 19], [14.0, 0.0]) + from_a_standstill(23.0, lag_s=3.0)(times_s)

    laps = practise([skater(39, pace, from_m=2 * LAP_M - 252.7)], 39).laps()
    assert [lap.quality for lap in laps] == ["start", "measured", "start", "measured"]
    assert laps[-1].lap_time_s > 1.3 * laps[1].lap_time_s
    assert (laps[-1].easy, laps[-1].set_time_s is None) == (False, False)


def test_a_flying_start_or_one_from_the_centre_has_no_total_time():
    centre = skater(20, from_a_standstill(2.0), from_m=LAP_M / 2, wide_m=[(3, -6.0), (6, 0.0)])
    laps = practise([skater(20), centre], 20).laps()
    assert [lap.set_time_s for lap in laps] == [None] * 4
