"""The forest that learns during practice which cells are whose (Liu 2.3)."""

from collections import deque
from collections.abc import Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from appliance.arrays import Floats
from appliance.tracking.bodies import CROWD
from appliance.tracking.forest import Forest, export

TREES, DEPTH, LEAF_CELLS = 5, 9, 8
CELLS_PER_LESSON = 12
LESSONS = 48  # kept per skater: about a lap's worth
FIRST_LESSONS = 3
MOST_SKATERS = 48  # those taught longest ago are forgotten
SWAP_AFTER_S = 0.6  # of video time from starting a fit to using it, so that a recording replays the same
FIRST_GAP_S, USUAL_GAP_S = 0.6, 30.0  # between fits; the gap doubles from the one to the other
NEWCOMER_GAP_S = 5.0
LIKENESS_RANGE = (0.05, 4.0)


class IdentityForest:
    """Refitted on another thread from cells whose owner is certain."""

    def __init__(self) -> None:
        self._lessons: dict[int, deque[Floats]] = {}
        self._forest: Forest | None = None
        self._columns: dict[int, int] = {}
        self._fitting: Future[tuple[Forest, list[int]]] | None = None
        self._fitted_s = -np.inf
        self._fits = 0
        self._worker = ThreadPoolExecutor(1, "identity-forest")

    def teach(self, skater: int, cells: Floats) -> None:
        """Keep some of (n, 5) features of one sighting."""
        lessons = self._lessons[skater] = self._lessons.pop(skater, deque(maxlen=LESSONS))
        lessons.append(cells[np.linspace(0, len(cells) - 1, CELLS_PER_LESSON).astype(int)])
        if len(self._lessons) > MOST_SKATERS:
            del self._lessons[next(iter(self._lessons))]

    def forget(self) -> None:
        """Drop all lessons. The forest in use stays until the next one is ready."""
        self._lessons, self._fitting, self._fitted_s = {}, None, -np.inf

    def knows(self, skater: int | None) -> bool:
        """Whether the forest in use has this skater."""
        return skater in self._columns

    def advance(self, time_s: float) -> None:
        """Swap in a forest whose time has come, or start the next fit."""
        waited_s = time_s - self._fitted_s
        if self._fitting is not None:
            if waited_s >= SWAP_AFTER_S * _thrift(self._lessons):
                self._forest, skaters = self._fitting.result()
                self._columns, self._fitting = {skater: column for column, skater in enumerate(skaters)}, None
            return
        ready = sorted(skater for skater, lessons in self._lessons.items() if len(lessons) >= FIRST_LESSONS)
        gap_s = min(USUAL_GAP_S, FIRST_GAP_S * 2 ** min(self._fits, 8))
        if not all(map(self.knows, ready)):
            gap_s = min(gap_s, NEWCOMER_GAP_S * _thrift(ready))
        if len(ready) > 1 and waited_s >= gap_s:
            self._fitted_s, self._fits = time_s, self._fits + 1
            cells = {skater: np.vstack(self._lessons[skater])[:: _thrift(ready)] for skater in ready}
            self._fitting = self._worker.submit(_fit, cells)

    def likeness(self, skaters: Sequence[int], tables: Sequence[Floats]) -> list[Floats]:
        """For each known skater and (n, 5) features: how much likelier each cell is for them than for just anybody."""
        if self._forest is None or not sum(map(len, tables)):
            return [np.ones(len(table)) for table in tables]
        counts, step = [len(table) for table in tables], _thrift(self._columns)  # neighbouring cells share an answer
        votes = self._forest.votes(np.ascontiguousarray(np.vstack(tables)[::step]))
        own = votes[np.arange(sum(counts)) // step, np.repeat([self._columns[skater] for skater in skaters], counts)]
        return np.split(np.clip(own * len(self._columns), *LIKENESS_RANGE), np.cumsum(counts[:-1], dtype=int))

    def close(self) -> None:
        """Let the other thread go."""
        self._worker.shutdown(wait=False, cancel_futures=True)


def warm_up() -> None:
    """Load the libraries that a fit needs, which would hold up the first one by a second."""
    _fit({skater: np.full((LEAF_CELLS, 5), skater, np.float32) for skater in (1, 2)})


def _thrift(skaters: Sized) -> int:
    """In a crowd, half the cells are used, and fits take twice as long to come round."""
    return 2 if len(skaters) > CROWD else 1


def _fit(cells: dict[int, Floats]) -> tuple[Forest, list[int]]:
    from sklearn.ensemble import RandomForestClassifier  # slow to load, and needed only here

    model = RandomForestClassifier(
        TREES, max_depth=DEPTH, min_samples_leaf=LEAF_CELLS, max_features=3, class_weight="balanced", random_state=0
    )
    model.fit(np.vstack(list(cells.values())), np.repeat(list(cells), [len(table) for table in cells.values()]))
    return Forest(export(model)), list(cells)
