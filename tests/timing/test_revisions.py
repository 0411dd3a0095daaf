"""How laps and positions follow what tracking believes."""

import pickle
from collections import Counter

import pytest

from appliance.timing import timer
from appliance.timing.timer import Timer
from appliance.tracking.floor import Ice
from appliance.tracking.strands import Tracked
from tests.timing.practice import LINE, practise, skater

SECOND_CROSSING_S = 11.63  # of `skater` as it comes


def taken_for(true, wrong):
    """Round the second crossing, and for over a second after it."""
    return lambda time_s, now_s: (wrong, False) if time_s > 10.5 and now_s < 13 else (true, True)


def history(record, near_s):
    return [lap for _, lap in record.told if abs(lap.crossed_s - near_s) < 0.08]


def test_a_change_of_owner_revises_the_same_lap():
    leader, follower = skater(26, owner=taken_for(1, 2)), skater(26, from_m=-22, owner=taken_for(2, 1))
    record = practise([leader, follower], 26, noise_m=0.01)
    first, second = history(record, leader.crossings_s()[1])
    assert (first.skater, first.quality, first.revision) == (2, "estimated", 1)
    assert (second.id, second.skater, second.quality, second.revision) == (first.id, 1, "measured", 2)
    assert second.lap_time_s == pytest.approx(LINE.lap_m / 12, abs=0.01)
    assert record.qualities(1) == record.qualities(2) == "smm"
    assert all(when - lap.crossed_s < 5 for when, lap in record.told)


def test_after_a_restart_no_crossing_is_told_that_a_second_one_could_leave_with_the_wrong_skater():
    early, later = skater(26), skater(26, from_m=-60, owner=lambda _, now_s: (3 if now_s < 7 else 2, True))
    assert early.crossings_s()[0] < 3 < later.crossings_s()[0] < 6
    record = practise([early, later], 26, noise_m=0.01, resumed=True)
    assert (record.qualities(1), record.qualities(2)) == ("sm", "smm")
    assert {lap.skater for _, lap in record.told} == {1, 2}
    assert all(when - lap.crossed_s < 0.4 for when, lap in record.told if lap.lap_time_s and lap.revision == 1)


def test_lap_counts_follow_the_owner():
    record = practise([skater(26, owner=taken_for(1, 9))], 26, noise_m=0.01)
    assert [(lap.id, lap.skater, lap.lap, lap.quality) for _, lap in record.told] == [
        (1, 1, 0, "start"),
        (2, 9, 0, "start"),
        (2, 1, 1, "measured"),
        (3, 1, 2, "measured"),
    ]


def test_a_lap_whose_owner_stays_in_doubt_stays_estimated_and_so_does_the_next():
    record = practise([skater(36, owner=lambda time_s, now_s: (1, not 10.5 < time_s < 13))], 36)
    assert record.qualities() == "seem"


def test_a_vanished_crossing_is_withdrawn_and_its_id_is_never_used_again():
    ghost = skater(13, from_m=-143, shown=lambda s, point: s > 10.6, owner=taken_for(None, 2))
    record = practise([skater(26), ghost], 26, noise_m=0.01)
    told, withdrawn = history(record, ghost.crossings_s()[-1])
    assert (withdrawn.id, withdrawn.revision, withdrawn.withdrawn) == (told.id, 2, True)
    assert record.qualities() == "smm"
    assert told.id not in {lap.id for lap in record.laps()}


def test_a_guess_at_who_came_back_invents_no_crossing():
    gone = skater(6)
    stranger = skater(20, shown=lambda s, point: s > 15, owner=lambda s, now_s: (1, False) if now_s < 17 else (2, True))
    assert [lap.quality for _, lap in practise([gone, stranger], 20).told] == ["start"]


def test_nothing_is_revised_needlessly():
    people = [skater(36, from_m=-20 - 2 * place) for place in range(4)]
    assert {lap.revision for _, lap in practise(people, 36, noise_m=0.02).told} == {1}
    assert max(lap.revision for _, lap in practise(people, 36, noise_m=0.2).told) <= 2


@pytest.mark.parametrize("fps", [24, 25, 30])
@pytest.mark.parametrize("gone_s", [(11.9, 40), (11.9, 16), (11.75, 12.6)])
def test_a_lap_is_final_within_five_seconds_even_if_its_skater_then_vanishes(gone_s, fps):
    person = skater(45, shown=lambda time_s, point: not gone_s[0] < time_s < gone_s[1])
    record = practise([person], 45, fps=fps, noise_m=0.15)
    assert record.laps()[1].crossed_s == pytest.approx(SECOND_CROSSING_S, abs=0.1)
    assert all(when - lap.crossed_s < 5 for when, lap in record.told)


@pytest.mark.parametrize("fps", [25, 30])
def test_positions_come_in_order_with_one_row_per_skater_per_frame(fps):
    people = [
        skater(20, owner=taken_for(1, 2)),
        skater(20, from_m=-22, owner=taken_for(2, 1)),
        skater(20, from_m=40, shown=lambda time_s, point: not 5 < time_s < 9),
    ]
    record = practise(people, 20, fps=fps)
    rows = [(one.time_s, one.skater) for one in record.positions]
    assert rows == sorted(set(rows))
    assert [time_s for time_s, who in rows if who == 1] == record.frames_s
    third = {time_s for time_s, who in rows if who == 3}
    assert (
        {s for s in record.frames_s if not 4.9 < s < 9.1} <= third <= {s for s in record.frames_s if not 5.1 < s < 8.9}
    )
    for one in record.positions:
        assert (one.x_m, one.y_m) == pytest.approx(people[one.skater - 1].state(one.time_s)[:2], abs=0.25)
        assert (one.speed_mps, one.skating) == (pytest.approx(12, abs=0.7), True)


def test_live_positions_tell_skaters_from_those_who_rest():
    seen = []
    people = [skater(2), skater(2, 4.0, wide_m=-6.0), skater(2, 0.0)]
    practise(people, 2, watch=lambda timer, tracked: seen.append(timer.live(tracked)))
    assert Counter((one.skater, one.skating) for live in seen for one in live) == {
        (1, True): 31,
        (2, False): 31,
        (3, False): 31,
    }


def test_a_practice_with_nobody_in_it():
    alone = Timer(Ice(None, LINE), None)
    alone.note_frame(0.0, sound=True)
    timed = alone.update(Tracked(0.0, {}, {}, set(), float("inf")))
    assert (timed.laps, timed.settled, timed.falls) == ([], [], [])


def test_a_skater_who_was_gone_for_minutes_counts_on():
    record = practise([skater(234, shown=lambda time_s, point: not 14 < time_s < 214)], 234)
    assert [(lap.lap, lap.set) for lap in record.laps()] == [(0, 1), (1, 1), (1, 2), (2, 2)]


def test_memory_stops_growing_while_ids_come_and_go(monkeypatch):
    monkeypatch.setattr(timer, "MOST_ABSENT", 5)
    sizes = {}

    def weigh(timer, tracked):
        if tracked.time_s % 20 == 0:
            sizes[tracked.time_s] = len(pickle.dumps(timer))

    passing = [skater(at_s + 2, since_s=at_s) for at_s in range(0, 400, 4)]
    practise([skater(400), skater(400, 0.0), *passing], 400, fps=10, watch=weigh, breaks_s=range(0, 400, 2))
    assert max(size for at_s, size in sizes.items() if at_s > 260) < 1.05 * max(sizes[s] for s in range(100, 261, 20))
