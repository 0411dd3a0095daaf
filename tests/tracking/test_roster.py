"""Who is who, from made-up sightings."""

from dataclasses import replace

import numpy as np

from appliance.rink.line import RacingLine
from appliance.rink.track import Track
from appliance.tracking.bodies import Sighting
from appliance.tracking.floor import Ice
from appliance.tracking.memory import Memory
from appliance.tracking.poses import Posture
from appliance.tracking.roster import Roster

LINE = RacingLine(Track())
STEP_S, MPS = 0.08, 11.0
RED, GREEN, YELLOW, NAVY, BLACK, WHITE = (
    (90, 100, 210),
    (120, 90, 70),
    (190, 50, 140),
    (50, 150, 120),
    (30, 128, 128),
    (220, 128, 128),
)


def seen(time_s, body, ahead_m, helmet, *, suit=NAVY, badge=None, rivals=(), mps=MPS):
    here, soon = LINE.points(ahead_m + mps * np.array([time_s, time_s + 0.01]), np.zeros(2))
    cells = np.array([[*helmet, -0.3, 0.05]] * 14 + [[*suit, -0.1, 0.5]] * 50 + [[*suit, 0.4, 0.5]] * 30, np.float32)
    cells[14:20, :3] = badge or suit
    state = np.append(here, (soon - here) / 0.01)
    return Sighting(
        time_s, body, here, np.eye(2) * 100, state, (0, 0, 9, 9), 0.7, not rivals, rivals, Posture.RACING, 1.0, cells
    )


def run(seconds, people, roster=None):
    """`people(time_s)` gives the sightings. Returns each body's strands, in order."""
    roster, strands = roster or Roster(Ice(None, LINE), 0.0, Memory()), {}
    for time_s in np.arange(0, seconds, STEP_S).tolist():
        sightings = people(time_s)
        tracked = roster.update(time_s, sightings, {one.body for one in sightings})
        strands |= dict.fromkeys(strand for route in tracked.routes.values() for strand in route)
    roster.finish(seconds)
    bodies = {strand.body for strand in strands}
    return {body: sorted((one for one in strands if one.body == body), key=lambda one: one.start_s) for body in bodies}


def pack_at_ten(first, second, *, swapped, badge=None):
    """Two skaters side by side from 10 to 11 s. If swapped, each body comes out on the other one."""

    def people(time_s):
        gap_m, close = min(2.0, 0.3 + abs(time_s - 10.5)), 10 <= time_s < 11
        one, two = (2, 1) if swapped and time_s > 10.5 else (1, 2)
        return [
            seen(time_s, one, gap_m, first, badge=badge, rivals=(two,) * close),
            seen(time_s, two, 0, second, rivals=(one,) * close),
        ]

    return run(20, people)


def test_helmets_undo_a_swap_between_equal_suits():
    bodies = pack_at_ten(RED, GREEN, swapped=True)
    assert (bodies[1][-1].skater, bodies[2][-1].skater) == (bodies[2][0].skater, bodies[1][0].skater)
    assert not any(strand.forked for strands in bodies.values() for strand in strands)


def test_a_small_patch_of_colour_undoes_a_swap():
    bodies = pack_at_ten(BLACK, BLACK, swapped=True, badge=RED)
    assert bodies[1][-1].skater == bodies[2][0].skater != bodies[1][0].skater


def test_black_and_white_are_told_apart():
    bodies = pack_at_ten(BLACK, WHITE, swapped=True)
    assert bodies[1][-1].skater == bodies[2][0].skater != bodies[1][0].skater


def test_a_pack_without_a_swap_changes_nothing():
    assert [
        len({strand.skater for strand in strands}) for strands in pack_at_ten(RED, GREEN, swapped=False).values()
    ] == [1, 1]


def test_twins_who_were_in_one_place_are_in_doubt():
    assert all(any(strand.forked for strand in strands) for strands in pack_at_ten(RED, RED, swapped=False).values())


def test_a_twin_who_overtakes_the_other_is_known_by_their_pace():
    def people(time_s):
        fast, slow = (2, 1) if time_s > 10.5 else (1, 2)
        close = 10.3 < time_s < 10.7
        return [
            seen(time_s, fast, 0, RED, rivals=(slow,) * close),
            seen(time_s, slow, 31.5, RED, rivals=(fast,) * close, mps=MPS - 3),
        ]

    bodies = run(15, people)
    assert (bodies[1][-1].skater, bodies[2][-1].skater) == (bodies[2][0].skater, bodies[1][0].skater)


def test_twins_come_back_into_view_in_their_order():
    def people(time_s):
        return [] if 8 < time_s < 12 else [seen(time_s, body + 10 * (time_s > 8), 6.0 * body, RED) for body in (1, 2)]

    bodies = run(20, people)
    assert [bodies[body + 10][-1].skater for body in (1, 2)] == [bodies[body][0].skater for body in (1, 2)]


def test_somebody_who_leaves_in_the_first_second_and_comes_back_was_there_from_the_start():
    def people(time_s):
        return [seen(time_s, 1 + (time_s > 1), 0, RED)] * (not 0.6 < time_s < 2.5) + [seen(time_s, 9, 50, GREEN)]

    bodies = run(8, people)
    assert bodies[1][0].skater == bodies[2][-1].skater is not None


def test_an_id_outlasts_minutes_out_of_view_and_a_newcomer_does_not_take_it():
    def people(time_s):
        stays = [(0, 8, 1, 0, RED), (30, 40, 2, 5, YELLOW), (200, 210, 3, 47, RED)]
        return [seen(time_s, *who) for since_s, until_s, *who in stays if since_s <= time_s < until_s]

    first, newcomer, back = (strands[-1].skater for _, strands in sorted(run(210, people).items()))
    assert first == back != newcomer


def test_a_second_body_on_one_skater_for_a_moment_is_nobody():
    def people(time_s):
        ghost = 8 < time_s < 8.4
        return [seen(time_s, 1, 0, RED, rivals=(2,) * ghost)] + [seen(time_s, 2, 0.3, RED, rivals=(1,))] * ghost

    assert {strand.skater for strands in run(15, people).values() for strand in strands} <= {1, None}


def test_ids_outlast_a_restart_and_a_newcomer_gets_a_new_one():
    train = [(1, 0.0, RED), (2, 6.0, RED), (3, 3.0, GREEN)]
    first = Roster(Ice(None, LINE), 0.0, Memory())
    before = run(10, lambda time_s: [seen(time_s, *who) for who in train], first)
    memory = Memory.model_validate_json(first.memory(10.0).model_dump_json()).after(4.0)

    later = [(body, ahead_m + 14 * MPS, helmet) for body, ahead_m, helmet in [(4, 40.0, YELLOW), *train[::-1]]]
    after = run(8, lambda time_s: [seen(time_s, *who) for who in later], Roster(Ice(None, LINE), 0.0, memory))
    assert {body: strands[-1].skater for body, strands in after.items()} == {
        **{body: strands[-1].skater for body, strands in before.items()},
        4: 4,
    }


def test_after_a_restart_a_coach_does_not_become_a_skater_who_is_hidden_just_then():
    first = Roster(Ice(None, LINE), 0.0, Memory())
    run(10, lambda time_s: [seen(time_s, 1, 0, BLACK)], first)

    def people(time_s):
        far = seen(time_s, 1, 0, BLACK)
        coach = replace(far, point=np.zeros(2), state=np.zeros(4), cells=far.cells[::30])
        return [coach] + [seen(time_s, 2, 14 * MPS, BLACK)] * (time_s > 5)

    bodies = run(12, people, Roster(Ice(None, LINE), 0.0, first.memory(10.0).after(4.0)))
    assert (bodies[1][-1].skater, bodies[2][-1].skater) == (2, 1)
