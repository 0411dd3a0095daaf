"""Pulled plugs, wrong clocks, full disks, and backups."""

import random
import shutil
import subprocess
import sys
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from appliance.cli.data import backup, restore
from appliance.errors import UserError
from appliance.record.clock import SystemTime
from appliance.store import tracks
from appliance.store.folder import DATABASE_NAME
from tests.service.command import ROOT
from tests.service.parts import PATIENCE_S, Subscriber, cap_database, eventually
from tests.service.rig import Evening, RefusedError, film, running, stored_rows
from tests.service.trial import check_laps
from tests.service.understudy import LAP_S

PAIR = Evening(skaters=2)
TODAY = datetime.fromisoformat("2027-03-01T18:00:00+09:00")


class Board(SystemTime):
    """A machine whose uptime is what the test says, and whose clock is years out."""

    def __init__(self, boot="first", up_s=100.0):
        self.boot, self.up_s, self.wrong_s = boot, up_s, 1.5e9

    def uptime_s(self):
        return self.up_s

    def booted_at_s(self):
        return self.wrong_s

    def is_synchronised(self):
        return False


def play(rig, machine, until_s):
    """In step with the machine's uptime."""
    first_frame_s = machine.up_s - rig.now_s

    def in_step(update):
        machine.up_s = first_frame_s + update.time_s
        return update

    rig.play(until_s, change=in_step)


def pull_plug(rig, folder):
    """Leaves in `folder` what was on the disk at this moment."""
    with rig.daemon.recorder.looking():
        shutil.copytree(rig.folder, folder / "data")
    return folder


def dates(rig):
    return [(datetime.fromisoformat(one["started_at"]), one["date_trusted"]) for one in rig.history()]


@pytest.fixture
def cut(tmp_path):
    """A folder whose practice, with a name and a date, lost its power 30 s in; and that practice's laps."""
    with running(tmp_path / "before", PAIR, system_time=(machine := Board())) as rig:
        rig.post("/api/date", now=TODAY.isoformat())
        play(rig, machine, 30)
        rig.post(f"{rig.path}/names", names=[{"skater": 1, "name": "Kim"}])
        return pull_plug(rig, tmp_path / "after"), rig.snapshot()["laps"]


def test_a_practice_goes_on_after_a_power_cut(cut):
    folder, before = cut
    with running(folder, PAIR, system_time=(machine := Board("second", up_s=40.0))) as rig:
        assert rig.daemon.memory().skaters.keys() == {1, 2}
        rig.post("/api/date", now=(TODAY + timedelta(seconds=80)).isoformat())
        play(rig, machine, 30)
        laps = rig.snapshot()["laps"]
    assert laps[:4] == before
    assert [(one["name"], one["lap"], one["set"], one["quality"]) for one in laps[4::2]] == [
        ("Kim", 1, 2, "start"),
        ("Kim", 2, 2, "measured"),
    ]
    assert laps[4]["crossed_s"] == pytest.approx(before[0]["crossed_s"] + 70)


def test_a_box_switched_on_with_nobody_skating_soon_ends_the_old_practice(cut):
    with running(cut[0], system_time=(machine := Board("second", up_s=40.0))) as rig:
        machine.up_s += 200
        rig.feed([])
        assert rig.snapshot()["practice"]["state"] == "ended"


def test_a_tablet_that_shows_the_cut_to_have_lasted_a_day_parts_the_two_practices(cut):
    folder, before = cut
    with running(folder, PAIR, system_time=(machine := Board("second", up_s=40.0))) as rig:
        play(rig, machine, 30)
        rig.post("/api/date", now=(TODAY + timedelta(days=1, seconds=30)).isoformat())
        play(rig, machine, 35)
        assert dates(rig) == [(TODAY + timedelta(days=1), True), (TODAY, True)]
        assert rig.snapshot(before[0]["practice"])["laps"] == before
        laps = rig.snapshot()["laps"]
        assert [one["lap"] for one in laps] == [0, 0, 1, 1, 2, 2]
        assert [one["crossed_s"] for one in laps[:4]] == [one["crossed_s"] for one in before]
        assert rig.get(f"{rig.path}/laps/{laps[2]['id']}")["profile"]


def test_a_jumping_clock_changes_no_time_and_no_order_and_a_tablet_mends_the_dates(tmp_path):
    with running(tmp_path, PAIR, system_time=(machine := Board())) as rig:
        play(rig, machine, 15)
        machine.wrong_s += 3e7
        play(rig, machine, 35)
        first, timed = rig.practice, [one for update in film(PAIR).until(35) for one in update.laps]
        assert [one["lap_time_s"] for one in rig.snapshot()["laps"]] == [one.lap_time_s for one in timed]
        rig.post(f"{rig.path}/end")
        machine.wrong_s -= 9e7
        rig.post("/api/practice/start")
        assert [one["id"] for one in rig.history()] == [rig.practice, first]
        assert [trusted for _, trusted in dates(rig)] == [False, False]
        with pytest.raises(RefusedError, match="the year is 1970"):
            rig.post("/api/date", now=datetime.fromtimestamp(0, UTC).isoformat())
        rig.post("/api/date", now=TODAY.isoformat())
        assert dates(rig) == [(TODAY - timedelta(seconds=15), True), (TODAY - timedelta(seconds=35), True)]
        assert rig.snapshot()["practice"]["started_at"].endswith("+09:00")


def test_on_a_full_disk_laps_wait_unpublished_and_none_is_lost(tmp_path):
    with running(tmp_path) as rig, Subscriber(rig.daemon.broker) as subscriber:
        rig.play(25)
        with cap_database(rig.daemon.store):
            rig.play(60)
            status = rig.snapshot()["status"]
            assert (status["time_s"], [fault["code"] for fault in status["faults"]]) == (60, ["disk_refuses"])
            assert {one["id"] for one in subscriber.payloads("lap")} <= {one["id"] for one in rig.snapshot()["laps"]}
            with pytest.raises(RefusedError, match=r"Nothing was changed.*disk is full"):
                rig.post(f"{rig.path}/end")
        eventually(lambda: len(subscriber.payloads("lap")) == 20)
        eventually(lambda: not rig.snapshot()["status"]["faults"])
        assert rig.snapshot()["laps"] == subscriber.payloads("lap")


def test_old_paths_make_room_and_laps_stay(tmp_path, monkeypatch):
    with running(tmp_path, PAIR) as rig:
        rig.play(35)
        rig.post(f"{rig.path}/end")
        path, laps = rig.path, rig.snapshot()["laps"]
    monkeypatch.setattr(tracks, "MAX_DISK_SHARE", 0)
    with running(tmp_path) as rig:
        eventually(lambda: "tracks" not in stored_rows(rig))
        assert rig.get(path)["laps"] == laps
        assert rig.get(f"{path}/laps/{laps[2]['id']}")["profile"] is None
        assert b"<svg" in rig.get(f"{path}/report.html")


def test_kills_and_a_broker_restart_lose_and_double_no_lap(tmp_path, mosquitto):
    """The real processes at twenty times the pace, without video. `trial.py` has the long form."""
    mosquitto.start()
    rng = random.Random(1)
    command = [sys.executable, "-m", "tests.service.understudy", tmp_path, str(mosquitto.address)]
    with Subscriber(mosquitto.address, session="coach") as subscriber:
        for life in range(4):
            heard = subscriber.payloads("lap")
            with subprocess.Popen(command, cwd=ROOT) as process:
                try:
                    wanted = len({one["id"] for one in heard}) + 4
                    eventually(lambda wanted=wanted: len({one["id"] for one in subscriber.payloads("lap")}) >= wanted)
                    if life == 1:
                        mosquitto.stop()
                        mosquitto.start()
                    time.sleep(rng.uniform(0, 0.5))
                finally:
                    process.kill()
        with running(tmp_path, broker=mosquitto.address) as rig:
            assert rig.daemon.publisher.flush(PATIENCE_S) == 0
            (practice,) = rig.history()
            stored = rig.snapshot(practice["id"])["laps"]
        eventually(lambda: {one["id"] for one in subscriber.payloads("lap")} == {one["id"] for one in stored})
    assert {one["skater"] for one in check_laps(subscriber.payloads("lap"), stored, [LAP_S])} == {1, 2}


def test_a_backup_of_a_running_box_restores_over_a_damaged_one(tmp_path):
    file, other = tmp_path / "club.zip", tmp_path / "other"
    with running(tmp_path, PAIR) as rig:
        rig.play(25)
        rig.post(f"{rig.path}/names", names=[{"skater": 1, "name": "Zoë"}])
        (rig.folder / "venues").mkdir()
        (rig.folder / "venues/1.json").write_text("{}")
        backup(file, rig.folder)
        path, laps = rig.path, rig.snapshot()["laps"]
        with pytest.raises(UserError, match="Another Rinkside is using"):
            restore(file, rig.folder)
    with pytest.raises(UserError, match="exists already"):
        backup(file, rig.folder)
    assert zipfile.ZipFile(file).namelist() == [DATABASE_NAME, "venues/1.json"]
    (other / "data").mkdir(parents=True)
    (other / "data" / DATABASE_NAME).write_text("damaged")
    restore(file, other / "data")
    assert (other / "data" / f"{DATABASE_NAME}.replaced").read_text() == "damaged"
    with running(other) as rig:
        assert (rig.get(path)["laps"], (rig.folder / "venues/1.json").read_text()) == (laps, "{}")


def test_a_tablet_saves_and_restores_a_backup_and_a_bad_one_changes_nothing(tmp_path):
    with running(tmp_path, PAIR) as rig, Subscriber(rig.daemon.broker) as subscriber:
        rig.play(25)
        saved, path, laps = rig.get("/api/backup"), rig.path, rig.snapshot()["laps"]
        with pytest.raises(RefusedError, match="End the practice"):
            rig.post("/api/restore", upload=saved)
        rig.post(f"{path}/discard")
        rig.post("/api/athletes", name="Kim")
        for bad in (b"text", saved[:-99], saved[:500] + b"x" * 9 + saved[509:]):
            with pytest.raises(RefusedError, match="not a Rinkside backup, or is damaged"):
                rig.post("/api/restore", upload=bad)
        assert stored_rows(rig) == {"athletes": 1}
        rig.post("/api/restore", upload=saved)
        assert (rig.get(path)["laps"], rig.get("/api/athletes")["athletes"]) == (laps, [])
        rig.post("/api/practice/start")
        subscriber.wait_for("practice", id=rig.practice)
        assert (rig.daemon.publisher.flush(PATIENCE_S), len(rig.history())) == (0, 2)
