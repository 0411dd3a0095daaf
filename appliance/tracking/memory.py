"""What a tracker knows of its skaters, small enough to store, so that the next one gives them the same ids."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from appliance.tracking.bodies import RECALLED_BODY, WHOLE, Sighting
from appliance.tracking.floor import Floor, Ice
from appliance.tracking.linking import Skater
from appliance.tracking.looks import Appearance, Dictionary
from appliance.tracking.poses import Posture
from appliance.tracking.strands import Strand

ANYWHERE_AFTER_S = 600.0  # somebody unseen for this long may turn up at any place


class Remembered(BaseModel):
    """One skater."""

    model_config = ConfigDict(frozen=True)

    appearance: Appearance
    seen_s: float  # alone and whole, in all
    unseen_s: float
    state: tuple[float, float, float, float] | None  # x, y, vx, vy in the rink frame when last seen, if that is known

    @classmethod
    def of(cls, skater: Skater, last: Sighting, floor: Floor, time_s: float) -> Self:
        """A skater as of now."""
        rink = floor.on_rink(last.state[None])
        return cls(
            appearance=skater.dictionary.appearance(),
            seen_s=skater.seen_s,
            unseen_s=time_s - last.time_s,
            state=None if rink is None else rink[1][0].tolist(),
        )

    def skater(self, number: int, floor: Floor, time_s: float) -> Skater:
        """The skater again, as one who has been out of view."""
        placed = self.state is not None and isinstance(floor, Ice)
        state = np.array(self.state) if placed else np.zeros(4)
        seen_s = time_s - (self.unseen_s if placed else ANYWHERE_AFTER_S)
        last = Sighting(
            seen_s, RECALLED_BODY, state[:2], np.zeros((2, 2)), state, (0, 0, 0, 0), WHOLE, True, (), Posture.LOW, 1.0
        )
        return Skater(number, Strand([last], None, settled=True), Dictionary.of(self.appearance), self.seen_s)


class Memory(BaseModel):
    """Everybody whom a tracker knows."""

    model_config = ConfigDict(frozen=True)

    skaters: dict[int, Remembered] = {}
    numbered: int = 0  # the highest id given so far

    def after(self, gap_s: float) -> Self:
        """The same, once some time has gone by unseen."""
        later = {who: one.model_copy(update={"unseen_s": one.unseen_s + gap_s}) for who, one in self.skaters.items()}
        return self.model_copy(update={"skaters": later})
