"""Random forests: fitted by scikit-learn, exported by skl2onnx and run by onnxruntime."""

from itertools import compress
from typing import Any

import numpy as np
import onnxruntime

from appliance.arrays import Floats


def export(model: Any) -> bytes:
    """A fitted scikit-learn forest classifier as ONNX. The same forest always gives the same bytes."""
    # skl2onnx takes seconds to load, and running a forest does not need it.
    from skl2onnx.common.data_types import FloatTensorType
    from skl2onnx.convert import convert_sklearn

    inputs = [("features", FloatTensorType([None, model.n_features_in_]))]
    graph = convert_sklearn(model, "forest", inputs, options={id(model): {"zipmap": False}})  # by name is twice as slow
    graph.opset_import.sort(key=lambda opset: opset.domain)
    if model.n_classes_ > 2:  # with two, only one class's votes are written
        _drop_empty_votes(graph.graph.node[0])
    return bytes(graph.SerializeToString())


def _drop_empty_votes(trees: Any) -> None:
    """A leaf votes for a few of thirty classes, but is exported with a weight for each, and all are added up."""
    votes = [one.ints or one.floats for one in trees.attribute if one.name.startswith("class_")]
    cast = [weight > 0 for weight in next(one for one in trees.attribute if one.name == "class_weights").floats]
    for column in votes:
        column[:] = list(compress(column, cast))


class Forest:
    """An exported forest, run on the calling thread alone."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def votes(self, features: Floats) -> Floats:
        """(n, classes) probabilities for (n, k) float32 features, in the order of the model's `classes_`."""
        return np.asarray(self._session.run(["probabilities"], {"features": features})[0]).clip(0, 1)
