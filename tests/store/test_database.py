import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import UserError
from appliance.store.database import Store, open_store
from appliance.store.folder import DATABASE_NAME
from appliance.store.schema import MIGRATIONS, migrate
from appliance.timing.records import Fall
from tests.service.parts import lap

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_every_field_comes_back_after_reopening(tmp_path):
    records = [lap(1, lap_time_s=None, quality="start", set=3, set_time_s=6.75), lap(2, easy=True, withdrawn=True)]
    fall = Fall(1, 21.5, 20.0, 3.5)
    with open_store(tmp_path) as store:
        practice = store.begin_practice(NOW)
        store.add(practice, [*records, fall])
    with open_store(tmp_path) as store:
        assert store.laps(practice) == records
        assert store.falls(practice) == [fall]
        assert [entry.record for entry in store.pending(0, 10)] == [*records, fall]
        assert store.laps(store.begin_practice(NOW)) == []


def test_numpy_scalars_are_stored_as_numbers(tmp_path):
    with open_store(tmp_path) as store:
        practice = store.begin_practice(NOW)
        store.add(practice, [lap(1, skater=np.int64(4), lap_time_s=np.float32(9.5), easy=np.True_)])
        assert store.laps(practice) == [lap(1, skater=4, lap_time_s=9.5, easy=True)]


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4))))
def test_the_highest_revision_holds_and_each_is_posted_once_whatever_the_order(keys):
    with closing(Store(Path(":memory:"))) as store:
        practice = store.begin_practice(NOW)
        for id, revision in keys:
            store.add(practice, [lap(id, skater=revision, revision=revision)])
        assert {each.id: each.skater for each in store.laps(practice)} == dict(sorted(keys))
        posted = [(entry.record.id, entry.record.revision) for entry in store.pending(0, 100)]
        assert posted == list(dict.fromkeys(keys))


def test_outbox_numbers_keep_rising_after_it_empties(tmp_path):
    with open_store(tmp_path) as store:
        practice = store.begin_practice(NOW)
        store.add(practice, [lap(1)])
        (first,) = store.pending(0, 10)
        store.mark_delivered([first.number])
        assert store.pending_count() == 0
        store.add(practice, [lap(2)])
        assert [entry.record.id for entry in store.pending(first.number, 10)] == [2]


def test_a_killed_process_loses_no_lap_and_frees_the_folder(tmp_path):
    script = """
import datetime, os, pathlib, sys
from appliance.store.database import open_store
from appliance.timing.records import Fall
with open_store(pathlib.Path(sys.argv[1])) as store:
    store.add(store.begin_practice(datetime.datetime.now()), [Fall(1, 2.0, 3.0, 4.0)])
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    with open_store(tmp_path) as store:
        assert [entry.record for entry in store.pending(0, 10)] == [Fall(1, 2.0, 3.0, 4.0)]


def test_a_better_picture_replaces_the_old(tmp_path):
    with open_store(tmp_path) as store:
        practice = store.begin_practice(NOW)
        store.set_pictures(practice, {1: b"blurred", 2: b"other"})
        store.set_pictures(practice, {1: b"sharp"})
        assert store.picture_revisions(practice) == {1: 2, 2: 1}
        assert (store.picture(practice, 1), store.picture(practice, 3)) == (b"sharp", None)


@pytest.mark.parametrize("exists", [False, True])
def test_the_folder_and_its_files_are_private(tmp_path, exists):
    folder = tmp_path / "data"
    if exists:
        folder.mkdir(mode=0o755)
    with open_store(folder) as store:
        store.begin_practice(NOW)
        assert mode(folder) == 0o700
        assert {mode(path) for path in folder.iterdir()} == {0o600}


def test_a_folder_with_other_files_keeps_its_permissions(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    with open_store(tmp_path):
        assert (mode(tmp_path), mode(tmp_path / DATABASE_NAME)) == (0o755, 0o600)


def test_a_second_daemon_is_turned_away(tmp_path):
    with open_store(tmp_path), pytest.raises(UserError, match="Another Rinkside is using"), open_store(tmp_path):
        pass


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="not a folder"), open_store(tmp_path / "file"):
        pass


def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    (tmp_path / DATABASE_NAME).write_text("not a database, " * 100)
    with pytest.raises(UserError, match=f"{DATABASE_NAME}: file is not a database"), open_store(tmp_path):
        pass
    assert (tmp_path / DATABASE_NAME).read_text() == "not a database, " * 100


def test_a_newer_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / DATABASE_NAME
    with closing(sqlite3.connect(path)) as connection:
        migrate(connection, path, [*MIGRATIONS, "CREATE TABLE later (x)"])
    before = path.read_bytes()
    with pytest.raises(UserError, match="written by a newer Rinkside"), open_store(tmp_path):
        pass
    assert path.read_bytes() == before


def test_a_migration_keeps_the_data_and_a_backup_and_is_all_or_nothing(tmp_path):
    with open_store(tmp_path) as store:
        store.add(store.begin_practice(NOW), [lap(1)])
    path, step = tmp_path / DATABASE_NAME, "ALTER TABLE practices ADD COLUMN note TEXT"
    with closing(sqlite3.connect(path)) as connection:
        with pytest.raises(sqlite3.OperationalError):
            migrate(connection, path, [*MIGRATIONS, step, "NONSENSE"])
        assert connection.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
        migrate(connection, path, [*MIGRATIONS, step])
        assert connection.execute("SELECT lap_time_s, note FROM laps, practices").fetchall() == [(9.5, None)]
    with closing(sqlite3.connect(f"{path}.v{len(MIGRATIONS)}")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
        assert backup.execute("SELECT lap_time_s FROM laps").fetchall() == [(9.5,)]
