from appliance.simulator.scene import FIRST_TRAINING_SEED
from appliance.tracking.body import BodyForest
from appliance.training import body
from appliance.training.examples import examples


def test_training_leaves_the_evaluation_seeds_alone():
    assert min(body.SEEDS) >= FIRST_TRAINING_SEED


def test_training_is_repeatable_and_learns():
    first, second = (body.fit(examples(FIRST_TRAINING_SEED)) for _ in range(2))
    assert first == second
    assert body.overlap(BodyForest(first), examples(FIRST_TRAINING_SEED + 1)) > 0.5
