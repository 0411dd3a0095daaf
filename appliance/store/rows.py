"""The database's rows as records, and the queries that give them."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, TypeAdapter

from appliance.errors import NotFoundError
from appliance.rink.track import Track
from appliance.store.book import ShownLap
from appliance.store.database import Store, unpacked
from appliance.store.edits import Edits, Step
from appliance.timing.records import Fall, Lap
from appliance.timing.standings import RacePlan, Standings
from appliance.timing.summary import Summary
from appliance.tracking.looks import Appearance

LOOKS_PER_ATHLETE = 3  # people own a suit or two, and outgrow them

State = Literal["running", "paused", "ended"]
TRACK_JSON: TypeAdapter[Track] = TypeAdapter(Track)


@dataclass(frozen=True)
class Athlete:
    """Somebody in the club's roster. A *skater* is a number within one practice."""

    id: int
    name: str
    group: str | None = None
    target_s: float | None = None


@dataclass(frozen=True)
class Heading:
    """A practice, apart from what happened in it."""

    number: int
    id: str  # random, so that it is unique among boxes whatever their clocks
    state: State
    started_at: str  # ISO 8601, local time
    date_trusted: bool
    boot: str
    started_uptime_s: float
    duration_s: float = 0.0
    track: Track | None = None


@dataclass(frozen=True)
class Skater:
    """A row of the board, with the `Summary` of its laps. `group` and `target_s` are those set for this practice."""

    skater: int
    revision: int = 0
    athlete: int | None = None
    group: str | None = None
    target_s: float | None = None
    picture: int | None = None
    look: int | None = None
    suggestion: int | None = None
    look_alike: bool = False
    merged_into: int | None = None
    laps: int = 0
    counted: int = 0
    best_s: float | None = None
    mean_s: float | None = None
    top_speed_mps: float | None = None
    distance_m: float | None = None


@dataclass(frozen=True)
class Visit(Summary):
    """An athlete at one practice. Estimated and easy laps are in `laps` and `distance_m`, and are not `counted`."""

    practice: str
    started_at: datetime
    date_trusted: bool
    skater: int
    lap_m: float | None  # the track's length; times on different tracks do not compare


class RaceRecord(BaseModel):
    """A race as it was armed, and how it stood when last worked out."""

    number: int
    revision: int = 1
    plan: RacePlan
    names: tuple[str | None, ...]  # of the plan's teams
    distance_m: int | None
    armed_s: float
    ended_s: float | None = None
    cancelled: bool = False
    teams: tuple[tuple[int, ...], ...]  # those of the plan, after any merges
    standings: Standings


Record = TypeVar("Record", Lap, ShownLap, Fall, Skater)
_TABLES = {Lap: "found_laps", ShownLap: "laps", Fall: "falls", Skater: "skaters"}


def records(sql: sqlite3.Connection, kind: type[Record], practice: int) -> list[Record]:
    """All of a practice's records of one kind."""
    columns = ", ".join(f'"{field.name}"' for field in fields(kind))
    return [kind(*row) for row in sql.execute(f"SELECT {columns} FROM {_TABLES[kind]} WHERE practice = ?", (practice,))]


def put_record(store: Store, practice: int, record: Lap | Fall | Skater) -> None:
    store.put(_TABLES[type(record)], {"practice": practice} | vars(record))


def heading(sql: sqlite3.Connection, practice_id: str) -> Heading:
    row = sql.execute("SELECT * FROM practices WHERE id = ?", (practice_id,)).fetchone()
    if row is None:
        raise NotFoundError("There is no such practice; it may have been discarded.")
    return replace(Heading(**dict(row)), track=TRACK_JSON.validate_json(row["track"]) if row["track"] else None)


def put_heading(store: Store, practice: Heading) -> None:
    store.put("practices", vars(practice) | {"track": practice.track and TRACK_JSON.dump_json(practice.track).decode()})


def edits(sql: sqlite3.Connection, practice: int) -> Edits:
    rows = sql.execute("SELECT step FROM edits WHERE practice = ? ORDER BY number", (practice,))
    return Edits([Step.model_validate_json(row["step"]) for row in rows])


def races(sql: sqlite3.Connection, practice: int) -> list[RaceRecord]:
    rows = sql.execute("SELECT race FROM races WHERE practice = ? ORDER BY number", (practice,))
    return [RaceRecord.model_validate_json(row["race"]) for row in rows]


def athletes(sql: sqlite3.Connection) -> dict[int, Athlete]:
    """The roster, by id."""
    return {row["id"]: Athlete(*row) for row in sql.execute("SELECT * FROM athletes")}


def athlete_in(roster: Mapping[int, Athlete], athlete: int) -> Athlete:
    if athlete not in roster:
        raise NotFoundError("There is no such athlete in the roster.")
    return roster[athlete]


def picture(sql: sqlite3.Connection, practice: int, skater: int) -> bytes:
    query = """
        SELECT jpeg FROM skaters JOIN pictures ON pictures.practice = skaters.practice AND pictures.revision = picture
        WHERE skaters.practice = ? AND skaters.skater = ?"""
    if (row := sql.execute(query, (practice, skater)).fetchone()) is None:
        raise NotFoundError("There is no picture of this skater.")
    return bytes(row["jpeg"])


def known_looks(sql: sqlite3.Connection, before: int) -> dict[int, list[Appearance]]:
    """By athlete, how they looked at their last few practices before one."""
    query = """
        SELECT appearance FROM skaters JOIN looks ON looks.practice = skaters.practice AND looks.skater = look
        WHERE athlete = ? AND skaters.practice < ? ORDER BY skaters.practice DESC LIMIT ?"""
    looks = {
        athlete: [unpacked(Appearance, look) for (look,) in sql.execute(query, (athlete, before, LOOKS_PER_ATHLETE))]
        for athlete in athletes(sql)
    }
    return {athlete: found for athlete, found in looks.items() if found}


def history(sql: sqlite3.Connection, before: float, limit: int) -> list[sqlite3.Row]:
    """Practices with their numbers of skaters and laps, newest first."""
    query = """
        SELECT number, id, started_at, date_trusted, duration_s,
            (SELECT count(*) FROM skaters WHERE practice = number AND laps > 0) AS skaters,
            (SELECT coalesce(sum(laps), 0) FROM skaters WHERE practice = number) AS laps
        FROM practices WHERE number < ? ORDER BY number DESC LIMIT ?"""
    return sql.execute(query, (before, limit)).fetchall()


def visits(sql: sqlite3.Connection, athlete: int) -> list[Visit]:
    """An athlete's summary at each practice, oldest first."""
    query = """
        SELECT id AS practice, started_at, date_trusted, skater, track,
            laps, counted, best_s, mean_s, top_speed_mps, distance_m
        FROM skaters JOIN practices ON number = skaters.practice WHERE athlete = ? ORDER BY skaters.practice"""
    return [_visit(**row) for row in sql.execute(query, (athlete,))]


def practices_naming(sql: sqlite3.Connection, athlete: int) -> list[str]:
    """The ids of the practices in which a skater has or once had an athlete's name."""
    query = """
        SELECT id FROM practices WHERE number IN (
            SELECT practice FROM edits, json_each(step, '$.changes') AS change
            WHERE change.value ->> 'kind' = 'athlete' AND change.value ->> 'value' = ?)"""
    return [row["id"] for row in sql.execute(query, (athlete,))]


def _visit(started_at: str, date_trusted: int, track: str | None, **rest: Any) -> Visit:
    lap_m = None if track is None else round(TRACK_JSON.validate_json(track).lap_m, 2)
    return Visit(started_at=datetime.fromisoformat(started_at), date_trusted=bool(date_trusted), lap_m=lap_m, **rest)
