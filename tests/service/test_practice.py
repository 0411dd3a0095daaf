"""From updates to messages, without the network."""

import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import UserError
from appliance.pipeline import Update
from appliance.service.practice import Practice
from appliance.service.settings import box_name
from appliance.store.database import open_store
from tests.service.parts import HEALTHY, lap, position, tracking

PORTRAIT = np.zeros((40, 30, 3), np.uint8)


class Rig:
    def __init__(self, store):
        self.lag_s = 0.0
        self.practice = Practice(store, "rink", lambda: replace(HEALTHY, lag_s=self.lag_s), calibrated=True)

    def step(self, update, lag_s=0.0):
        self.lag_s = lag_s
        self.practice.record(update)
        return self.practice.live(update)


@pytest.fixture
def rig(tmp_path):
    with open_store(tmp_path) as store:
        yield Rig(store)


def test_positions_from_the_catch_up_are_not_live_but_its_laps_are_kept(rig):
    assert rig.step(Update(8.0, "learning")) is None
    assert rig.practice.status().state == "learning"
    assert rig.step(tracking(0.0, live=[position(1)])) is None
    assert rig.step(tracking(9.0, live=[position(1)], laps=[lap(1, crossed_s=8.8)]), lag_s=0.8) is None
    assert (rig.practice.status().state, rig.practice.status().pending) == ("catching_up", 1)
    assert rig.step(tracking(10.0, live=[position(1)]), lag_s=0.1).time_s == 10
    assert rig.step(tracking(11.0), lag_s=0.8) is not None
    assert rig.step(tracking(12.0), lag_s=1.5) is None


def test_only_those_who_keep_skating_become_skaters_and_have_pictures_stored(rig):
    for tenth in range(50):
        coach_crosses_track = 10 <= tenth < 20
        people = [position(1, skating=tenth < 40), position(2, skating=coach_crosses_track)]
        live = rig.step(tracking(tenth / 10, live=people, portraits={} if tenth else {1: PORTRAIT, 2: PORTRAIT}))
    assert [(person.role, person.picture) for person in live.people] == [("resting", 1), ("bystander", None)]
    assert rig.practice.snapshot().pictures == {1: 1}


def test_the_last_better_picture_is_stored_at_the_end(rig):
    rig.step(tracking(10.0, laps=[lap(1)], portraits={1: PORTRAIT}))
    for tenth in range(1, 6):
        rig.step(tracking(10 + tenth / 10, portraits={1: PORTRAIT}))
    assert rig.practice.snapshot().pictures == {1: 1}
    rig.practice.end()
    assert rig.practice.snapshot().pictures == {1: 2}


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("rink-2", "rink-2"),
        (" Ice Hall / North ", "Ice-Hall-North"),
        ("a/+/#", "a"),
        ("Zoe\u0308", "Zoë"),
        ("최민정", "최민정"),
    ],
)
def test_box_names(typed, name):
    assert box_name(typed) == name


@pytest.mark.parametrize("typed", ["", "#", "x" * 65])
def test_a_box_name_needs_some_letters_and_not_too_many(typed):
    with pytest.raises(UserError, match="--box"):
        box_name(typed)


@given(st.text(st.characters(), max_size=20))
def test_a_box_name_is_one_topic_level_whatever_is_typed(typed):
    name = box_name("a" + typed)
    assert not set(name) & set("/+#$ ")
    assert not [character for character in name if unicodedata.category(character).startswith("C")]
