"""Practices, laps, falls and pictures in SQLite, and the outbox of what the broker has yet to acknowledge."""

import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from appliance.errors import UserError
from appliance.store.folder import claim
from appliance.store.schema import migrate
from appliance.timing.records import Fall, Lap

_LAP_COLUMNS = ", ".join(f'"{field.name}"' for field in fields(Lap))
_FALL_COLUMNS = ", ".join(field.name for field in fields(Fall))


@dataclass(frozen=True)
class Pending:
    """An entry of the outbox. Numbers only ever rise."""

    number: int
    practice: str
    record: Lap | Fall


class Store:
    """Safe to share between threads. Whatever a method wrote is on the disk when it returns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._explained():
            self._connection = sqlite3.connect(path, check_same_thread=False)
            try:
                self._connection.execute("PRAGMA synchronous = FULL")  # the box is switched off by its plug
                migrate(self._connection, path)
                self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")
            except BaseException:
                self._connection.close()
                raise
        self._connection.row_factory = sqlite3.Row

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def begin_practice(self, started_at: datetime) -> str:
        """Add a practice and give its id, which is random so that it is unique among boxes whatever their clocks."""
        practice = secrets.token_hex(6)
        with self._transaction() as sql:
            sql.execute("INSERT INTO practices (id, started_at) VALUES (?, ?)", (practice, started_at.isoformat()))
        return practice

    def add(self, practice: str, records: Iterable[Lap | Fall]) -> None:
        """Keep lap revisions and falls, and post them to the outbox in the same commit. A repeat changes nothing."""
        with self._transaction() as sql:
            for record in records:
                table = f"lap_revisions (practice, {_LAP_COLUMNS})"
                if isinstance(record, Fall):
                    table = f"falls (practice, {_FALL_COLUMNS})"
                # SQLite would store a NumPy scalar as a blob.
                values = [value.item() if isinstance(value, np.generic) else value for value in astuple(record)]
                sql.execute(
                    f"INSERT INTO {table} VALUES (?{', ?' * len(values)}) ON CONFLICT DO NOTHING",
                    (practice, *values),
                )

    def laps(self, practice: str) -> list[Lap]:
        """The last revision of each lap, withdrawn ones included, in crossing order."""
        with self._transaction() as sql:
            query = f"SELECT {_LAP_COLUMNS} FROM laps WHERE practice = ? ORDER BY crossed_s, id"
            return [_lap(row) for row in sql.execute(query, (practice,))]

    def falls(self, practice: str) -> list[Fall]:
        with self._transaction() as sql:
            query = f"SELECT {_FALL_COLUMNS} FROM falls WHERE practice = ? ORDER BY time_s"
            return [Fall(*row) for row in sql.execute(query, (practice,))]

    def set_pictures(self, practice: str, jpegs: Mapping[int, bytes]) -> None:
        """Replace these skaters' pictures, and raise their revisions."""
        with self._transaction() as sql:
            sql.executemany(
                "INSERT INTO pictures VALUES (?, ?, 1, ?) "
                "ON CONFLICT DO UPDATE SET revision = revision + 1, jpeg = excluded.jpeg",
                [(practice, skater, jpeg) for skater, jpeg in jpegs.items()],
            )

    def picture_revisions(self, practice: str) -> dict[int, int]:
        """By skater, for those who have a picture."""
        with self._transaction() as sql:
            rows = sql.execute("SELECT skater, revision FROM pictures WHERE practice = ?", (practice,))
            return {row["skater"]: row["revision"] for row in rows}

    def picture(self, practice: str, skater: int) -> bytes | None:
        with self._transaction() as sql:
            query = "SELECT jpeg FROM pictures WHERE practice = ? AND skater = ?"
            row = sql.execute(query, (practice, skater)).fetchone()
            return None if row is None else bytes(row["jpeg"])

    def pending(self, after: int, limit: int) -> list[Pending]:
        """The oldest entries of the outbox whose number is above `after`, from any practice."""
        with self._transaction() as sql:
            entries = sql.execute("SELECT * FROM outbox WHERE number > ? ORDER BY number LIMIT ?", (after, limit))
            return [_pending(sql, entry) for entry in entries.fetchall()]

    def pending_count(self) -> int:
        with self._transaction() as sql:
            return int(sql.execute("SELECT count(*) FROM outbox").fetchone()[0])

    def mark_delivered(self, numbers: Iterable[int]) -> None:
        with self._transaction() as sql:
            sql.executemany("DELETE FROM outbox WHERE number = ?", [(number,) for number in numbers])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._connection:
            yield self._connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Put a full disk or a damaged file into words. The other kinds of database error are faults of ours."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise UserError(f"Cannot use {self._path}: {error}.") from error


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """The store in a data folder, which no other daemon can open meanwhile."""
    with claim(folder) as path, closing(Store(path)) as store:
        yield store


def _lap(row: sqlite3.Row) -> Lap:
    lap = Lap(*(row[field.name] for field in fields(Lap)))
    return replace(lap, withdrawn=bool(lap.withdrawn), easy=bool(lap.easy))


def _pending(sql: sqlite3.Connection, entry: sqlite3.Row) -> Pending:
    if entry["lap"] is not None:
        row = sql.execute("SELECT * FROM lap_revisions WHERE number = ?", (entry["lap"],)).fetchone()
        return Pending(entry["number"], row["practice"], _lap(row))
    query = f"SELECT practice, {_FALL_COLUMNS} FROM falls WHERE number = ?"
    practice, *values = sql.execute(query, (entry["fall"],)).fetchone()
    return Pending(entry["number"], practice, Fall(*values))
