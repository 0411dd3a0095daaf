"""Fits the body forest, and measures it on venues that it has not seen."""

from collections.abc import Iterable

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from appliance.arrays import Flags, Floats
from appliance.simulator.scene import FIRST_TRAINING_SEED
from appliance.tracking.body import BodyForest
from appliance.tracking.body_features import candidates
from appliance.tracking.forest import export
from appliance.training.examples import Example

SEEDS = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + 100)
TREES, DEPTH, LEAVES = 5, 14, 2400  # time per cell grows with trees and depth, the file with trees and leaves
CELLS_PER_WINDOW = 220  # so that windows full of misplaced background do not crowd out the rest


def fit(examples: Iterable[Example]) -> bytes:
    """The forest as ONNX. The same examples always give the same forest."""
    rng = np.random.default_rng(0)
    features, labels = zip(*(_cells(rng, example) for example in examples), strict=True)
    forest = RandomForestClassifier(
        TREES,
        criterion="entropy",
        max_depth=DEPTH,
        max_leaf_nodes=LEAVES,
        min_samples_leaf=15,
        max_features=0.4,
        max_samples=0.6,
        random_state=0,
    )
    return export(forest.fit(np.vstack(features), np.concatenate(labels)))


def overlap(forest: BodyForest, examples: Iterable[Example]) -> float:
    """Intersection over union of the cells found and the true ones, over all the windows."""
    both = either = 0
    for example in examples:
        found = forest.probabilities([example.picture], [example.background], [example.known])[0] > 0.5
        both += int((found & example.body).sum())
        either += int((found | example.body).sum())
    return both / either


def _cells(rng: np.random.Generator, example: Example) -> tuple[Floats, Flags]:
    asked = candidates([example.picture], [example.background], [example.known])
    body = np.zeros(asked.shape, bool)
    body[asked.windows[0]] = example.body
    kept = rng.permutation(len(asked.cells))[:CELLS_PER_WINDOW]
    return asked.features[kept], body.take(asked.cells[kept])
