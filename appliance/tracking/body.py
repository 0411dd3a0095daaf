"""The shipped body forest: which cells of a window are a person, and not ice, reflection, shadow, glare or pads."""

from importlib.resources import files

import numpy as np

from appliance.arrays import Flags, Floats, Image
from appliance.tracking.body_features import candidates
from appliance.tracking.forest import Forest

MODEL = files("appliance.tracking") / "models" / "body.onnx"


class BodyForest:
    """Trained on simulated footage by `python -m appliance.training`."""

    def __init__(self, onnx: bytes | None = None) -> None:
        """Without a model given, the shipped one."""
        self._forest = Forest(onnx or MODEL.read_bytes())

    def probabilities(self, pictures: list[Image], backgrounds: list[Image], known: list[Flags]) -> list[Floats]:
        """For each window, the (h, w) float32 probability that a cell is part of a body.

        Pictures and backgrounds are (h, w, 3) YUV with cells of 0.035 to 0.09 m at the skater, and `known` says where
        the background has been seen. Each window's result is the same whatever others it is passed with.
        """
        if not pictures:
            return []
        asked = candidates(pictures, backgrounds, known)
        sheet = np.zeros(asked.shape, np.float32)
        if len(asked.cells):
            sheet.put(asked.cells, self._forest.votes(asked.features)[:, 1])
        return [sheet[window] for window in asked.windows]
