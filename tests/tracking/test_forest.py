import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from appliance.tracking.forest import Forest, export


@pytest.mark.parametrize("classes", [2, 5])
def test_an_exported_forest_votes_as_the_fitted_one(classes):
    features = np.random.default_rng(0).random((400, 3), np.float32)
    model = RandomForestClassifier(4, max_depth=5, random_state=0).fit(features, (features[:, 0] * classes).astype(int))
    assert Forest(export(model)).votes(features) == pytest.approx(model.predict_proba(features), abs=1e-5)
    assert export(model) == export(model)
