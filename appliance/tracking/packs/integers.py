"""Integer programs in HiGHS. SciPy's interface to it would start each solve afresh."""

import highspy
import numpy as np
from scipy.sparse import csc_array

from appliance.arrays import Floats, Ints
from appliance.tracking.packs.graph import Infeasible

WHOLE = 1e-6
# Presolving costs more than it saves.
OPTIONS: dict[str, float | str] = {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "presolve": "off"}


class WholeNumbers:
    """Unknowns from 0 up, whose sums by a matrix's rows lie within (rows, 2) bounds."""

    def __init__(self, matrix: "csc_array[np.float64]", bounds: Floats) -> None:
        self._matrix, self._bounds = matrix, bounds
        self._relaxed = self._model(whole=False)

    def cheapest(self, costs: Floats) -> Ints:
        """Each call starts from the last one's answer. Flows are nearly always whole unasked, and asking is slow."""
        if not len(costs):
            if (self._bounds[:, 0] > 0).any():
                raise Infeasible
            return np.zeros(0, int)
        values = _solved(self._relaxed, costs)
        if np.abs(values - np.rint(values)).max() > WHOLE:
            values = _solved(self._model(whole=True), costs)
        return np.rint(values).astype(int)

    def _model(self, *, whole: bool) -> highspy.Highs:
        highs, matrix = highspy.Highs(), self._matrix
        for name, value in OPTIONS.items():
            highs.setOptionValue(name, value)
        rows, count = matrix.shape
        zeros, (lower, upper) = np.zeros(count), self._bounds.T.copy()
        shape = count, rows, matrix.nnz, int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), 0.0
        entries = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data
        highs.passModel(*shape, zeros, zeros, zeros + np.inf, lower, upper, *entries, np.full(count, whole, np.int32))
        return highs


def _solved(highs: highspy.Highs, costs: Floats) -> Floats:
    highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs.astype(np.float64))
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        raise Infeasible
    return np.array(highs.getSolution().col_value)
