import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.tracking.body import MODEL, BodyForest
from appliance.training import body
from appliance.training.examples import examples

ICE, NAVY, RED = (200, 128, 128), (45, 140, 122), (90, 108, 200)
FOREST = BodyForest()


def figure():
    """A crouched skater whose skates end on row 29."""
    mask = np.zeros((50, 50), np.uint8)
    cv2.line(mask, (20, 16), (30, 14), 1, 4)
    cv2.line(mask, (20, 17), (24, 28), 1, 2)
    cv2.line(mask, (20, 17), (15, 28), 1, 2)
    return mask > 0


def painted(*coats):
    window = np.full((50, 50, 3), ICE, np.uint8)
    for mask, colour in coats:
        window[mask] = colour
    return cv2.GaussianBlur(window, (3, 3), 0.5)


def ask(picture, background, known=True):
    return FOREST.probabilities([picture], [background], [np.full((50, 50), known)])[0]


@pytest.mark.parametrize("known", [True, False])
def test_a_skater_ends_where_the_reflection_begins(known):
    mirrored = np.roll(figure()[::-1], 10, axis=0)
    found = ask(painted((mirrored, (160, 131, 127)), (figure(), NAVY)), painted() * known, known) > 0.5
    assert (found & figure()).sum() / (found | figure()).sum() > 0.85
    assert np.flatnonzero(found.any(axis=1))[-1] == np.flatnonzero(figure().any(axis=1))[-1] == 29


def test_a_ghost_is_nobody():
    assert ask(painted(), painted((figure(), NAVY))).max() < 0.2


def test_misplaced_pads_are_nobody():
    rows = np.indices((50, 50))[0]
    assert ask(painted((rows < 20, RED)), painted((rows < 18, RED))).max() < 0.4


def test_a_red_suit_shows_before_red_pads():
    pads = np.indices((50, 50))[0] < 22
    assert ask(painted((pads, RED), (figure(), (72, 113, 184))), painted((pads, RED)))[figure() & pads].mean() > 0.5


def test_no_windows_and_empty_ice_give_nothing():
    assert FOREST.probabilities([], [], []) == []
    assert not ask(painted(), painted()).any()


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=4), st.integers(0, 99))
def test_windows_of_any_size_do_not_affect_each_other(shapes, seed):
    rng = np.random.default_rng(seed)
    windows = [
        (*rng.integers(0, 256, (2, *shape, 3), np.uint8), rng.random(shape) < rng.integers(3) / 2) for shape in shapes
    ]
    together = FOREST.probabilities(*map(list, zip(*windows, strict=True)))
    for window, result in zip(windows, together, strict=True):
        assert (result.shape, result.dtype) == (window[2].shape, np.float32)
        assert np.array_equal(result, FOREST.probabilities(*([part] for part in window))[0])


def test_the_shipped_forest_is_small_and_finds_bodies_at_unseen_venues():
    assert len(MODEL.read_bytes()) < 1_000_000
    assert body.overlap(FOREST, [example for seed in (20, 21, 22) for example in examples(seed)]) > 0.72
