"""What lets a practice go on after the daemon was killed or the plug was pulled."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from appliance.record.clock import Clock
from appliance.tracking.memory import ANYWHERE_AFTER_S, Memory


class Bookmark(BaseModel):
    """Where a running practice stood. `time_s`, `uptime_s` and `date` are one moment."""

    practice: str
    time_s: float
    idle_s: float  # since anybody skated
    boot: str
    uptime_s: float
    date: datetime
    date_trusted: bool
    memory: Memory
    memory_age_s: float


@dataclass(frozen=True)
class Gap:
    """The time from a bookmark to a moment of this boot."""

    seconds: float
    known: bool  # otherwise it is the least that can have passed: a box that is off has no clock


def gap_since(mark: Bookmark, clock: Clock, uptime_s: float) -> Gap:
    if mark.boot == clock.system.boot:
        return Gap(uptime_s - mark.uptime_s, known=True)
    if mark.date_trusted and clock.trusted:
        return Gap(max(uptime_s, (clock.date_at(uptime_s) - mark.date).total_seconds()), known=True)
    return Gap(uptime_s, known=False)


def memory_after(mark: Bookmark, gap: Gap, numbered: int) -> Memory:
    """For a new tracker, which must give nobody a number up to `numbered`."""
    memory = mark.memory.model_copy(update={"numbered": max(mark.memory.numbered, numbered)})
    return memory.after(mark.memory_age_s + gap.seconds if gap.known else ANYWHERE_AFTER_S)
