"""The table of limits, and input that is small to send but costly to read."""

import re
import struct
import zipfile
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from appliance.coach import commands, desk
from appliance.coach.routes import MAX_BACKUP_BYTES
from appliance.errors import UserError
from appliance.firmware import settings
from appliance.fleet import boxes
from appliance.mqtt import mosquitto
from appliance.rink import calibration
from appliance.service.settings import MAX_BOX_NAME_LENGTH
from appliance.store import backup, labels, roster_file, venues
from appliance.store.database import open_store
from appliance.store.folder import DATABASE_NAME
from appliance.timing import standings
from appliance.tracking import follower, roster
from appliance.video import packets, spool
from appliance.video.files import Files
from appliance.video.sources import open_live
from appliance.web import access, endpoint, relay, routes
from tests.service.rig import RefusedError, running
from tests.web.client import subscribe

LIMITS = {
    "Picture": [*packets.MAX_SIZE, packets.MIN_SIDE_PX],
    "Video kept for replays": [spool.KEPT_S, spool.LIMIT_BYTES],
    "People followed at once": [follower.MOST_BODIES],
    "People remembered": [roster.MOST_SKATERS],
    "Body of a command": [routes.MAX_BODY_BYTES],
    "Commands": [routes.COMMANDS_PER_MINUTE],
    "Reads": [routes.READS_PER_MINUTE],
    "Wrong pairing codes": [access.FREE_GUESSES, access.GUESSES_PER_MINUTE, access.BOX_GUESSES_PER_MINUTE],
    "Silence in the middle of a body": [endpoint.STALL_TIMEOUT_S],
    "Skaters in one command": [commands.MAX_SKATERS],
    "Practices in one page of history": [commands.MAX_PAGE],
    "Corrections to one practice": [desk.MAX_STEPS],
    "Race": [standings.MAX_LAPS, standings.MAX_TEAMS, standings.MAX_TEAM_SIZE],
    "Roster file": [roster_file.MAX_FILE_BYTES, roster_file.MAX_LINES, roster_file.MAX_LINE_LENGTH],
    "Athletes": [roster_file.MAX_ATHLETES],
    "Name": [labels.MAX_NAME_LENGTH],
    "Group or team name": [labels.MAX_GROUP_LENGTH],
    "Target": [*labels.TARGET_RANGE_S],
    "Backup sent from a tablet": [MAX_BACKUP_BYTES],
    "Backup when unpacked": [backup.MAX_FILES],
    "Known venue's file": [venues.MAX_VENUE_BYTES],
    "Known venues": [venues.MAX_VENUES],
    "Calibration": [calibration.MAX_CHARACTERS, calibration.MAX_POINTS, calibration.MAX_KEY_PARTS],
    "Time of a calibration's mark": [calibration.MAX_TIME_S],
    "Settings file": [settings.MAX_FILE_BYTES],
    "Line of a setting": [settings.MAX_LINE_LENGTH],
    "Box's name": [MAX_BOX_NAME_LENGTH],
    "Open pages at one address": [relay.MAX_PAGES_PER_ADDRESS],
    "What a page sends": [relay.MAX_PACKET_BYTES, relay.MAX_FILTERS],
    "The box's mosquitto": [mosquitto.MAX_CONNECTIONS, mosquitto.MAX_PACKET_BYTES],
    "Messages kept for a subscriber or a fleet that is away": [mosquitto.MAX_QUEUED_MESSAGES],
    "Message from a box to `rinkside fleet`": [boxes.MAX_PAYLOAD_BYTES],
}
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "MiB": 2**20}


def test_the_manual_states_the_limits_that_hold():
    manual = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    stated = {
        what: [int(n.replace(",", "")) * UNITS[unit] for n, unit in re.findall(r"(\d[\d,]*) ?([kMG]i?B)?", value)]
        for what, value in re.findall(r"^\| (.+?) \| ([^|]*\d[^|]*) \|", manual, re.MULTILINE)
    }
    assert stated == LIMITS


@pytest.mark.parametrize("part", ["a", ' "a.\\"" ', "\t'a\"'", '""'])
@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", "a = {{{} = 1}}"])
def test_a_key_of_many_parts_is_refused_before_it_is_parsed(part, form):
    for parts, cause in ((calibration.MAX_KEY_PARTS, "not a known key"), (calibration.MAX_KEY_PARTS + 1, "by dots")):
        with pytest.raises(UserError, match=cause):
            calibration.parse_calibration(form.format(".".join([part] * parts)))


def test_a_long_run_of_accents_is_not_composed_but_the_longest_name_is():
    accents = "a" + "\u0301\u0316" * 2000
    assert labels.MAX_NAME_LENGTH < len(labels.plain(accents)) <= labels.MAX_READ_LENGTH
    assert labels.plain("\u03b1\u0313\u0300\u0345" * labels.MAX_NAME_LENGTH) == "\u1f82" * labels.MAX_NAME_LENGTH
    read = settings.parse_settings(f"# {accents}\nname = {accents}\ncountry = NL", "file")
    assert (read.country, read.problems) == ("NL", ("file, line 2: a setting is at most 2000 characters long.",))


@pytest.mark.parametrize(
    ("members", "method"),
    [
        ({DATABASE_NAME: bytes(1000)}, zipfile.ZIP_DEFLATED),
        ({"venues/1": bytes(venues.MAX_VENUE_BYTES + 1)}, zipfile.ZIP_DEFLATED),
        ({f"venues/{number}": b"" for number in range(backup.MAX_FILES)}, zipfile.ZIP_STORED),
        ({f"{number}".ljust(60_000): b"" for number in range(20)}, zipfile.ZIP_STORED),
        ({}, zipfile.ZIP_BZIP2),
        ({}, zipfile.ZIP_LZMA),
    ],
)
def test_a_backup_that_no_box_wrote_is_refused_before_it_is_unpacked(tmp_path, monkeypatch, members, method):
    with open_store(tmp_path / "data") as store, zipfile.ZipFile(path := tmp_path / "a.zip", "w", method) as archive:
        for name, content in ({DATABASE_NAME: store.path.read_bytes()} | members).items():
            archive.writestr(name, content)
    monkeypatch.delattr(zipfile.ZipFile, "extractall")
    with pytest.raises(UserError, match="not a Rinkside backup"):
        backup.restore_folder(path, tmp_path / "data")


def test_an_upload_may_not_fill_the_disk(tmp_path, monkeypatch):
    with running(tmp_path) as rig, pytest.raises(RefusedError, match=r"413 .* the limit is 5 kB"):
        monkeypatch.setattr(endpoint, "shutil", SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=10_000)))
        rig.post("/api/restore", upload=bytes(5001))


def test_a_page_cannot_fill_the_broker_with_subscriptions():
    guard, asking = relay.ListenOnly("box/"), subscribe("box/lap", "box/live")
    assert guard.feed(allowed := asking * (relay.MAX_FILTERS // 2)) == allowed
    with pytest.raises(relay.ForbiddenPacketError):
        guard.feed(asking)


def test_a_picture_far_too_large_is_not_decoded_to_find_that_out(tmp_path):
    jpeg = cv2.imencode(".jpg", np.zeros((96, 96), np.uint8))[1].tobytes()
    at = jpeg.index(b"\xff\xc0") + 5
    large = jpeg[:at] + struct.pack(">HH", 5000, 5000) + jpeg[at + 4 : -2] + bytes(100_000) + jpeg[-2:]
    (path := tmp_path / "large.mjpeg").write_bytes(2 * large)
    with pytest.raises(UserError, match="only ones larger than 4096x2304"):
        Files([path])


def test_a_mistyped_address_too_long_for_a_file_s_name_keeps_its_password():
    with pytest.raises(UserError, match="must start with a scheme"):
        open_live(f"box:hunter2@camera?token={'x' * 300}")
