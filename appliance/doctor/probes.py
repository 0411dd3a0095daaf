"""Taking the readings. Nothing is changed, and a running daemon is asked rather than disturbed."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Literal

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from appliance.mqtt.address import BrokerAddress
from appliance.mqtt.messages import StatusMessage
from appliance.service.network import LOOPBACK
from appliance.video.health import Health
from appliance.video.playhead import RATE_WINDOW_S
from appliance.video.sources import open_live

ANSWER_S = 5.0
FIRST_PICTURE_S = 10.0  # a dongle tries several modes for a second each
ABSENT_S = 2.0  # a camera that has said for this long why it is not there will not come
POLL_S = 0.1
IDLE_SAMPLE_S = 1.0
TRIAL_S = 10.0  # of the clip
CROWD_COST = 3.5  # a practice of twelve at 1080p over the clip's two skaters
DAEMON_COMMAND = re.compile(rb"(rinkside|appliance)\0(box\0)?(run|demo)\0")


@dataclass(frozen=True)
class Running:
    """A daemon on this machine."""

    port: int
    status: StatusMessage
    size: tuple[int, int] | None


def find_daemon(ports: Iterable[int]) -> Running | None:
    """The first of these loopback ports on which Rinkside answers."""
    for port in ports:
        with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
            status = StatusMessage.model_validate(_read(port, "/api/practice")["status"])
            picture = _read(port, "/api/setup?show=live")["picture"]
            return Running(port, status, picture and (picture["width"], picture["height"]))
    return None


def _read(port: int, path: str) -> Any:
    with closing(HTTPConnection(LOOPBACK, port, timeout=ANSWER_S)) as connection:
        connection.request("GET", path)
        return json.load(connection.getresponse())


def try_source(name: str) -> tuple[Health, tuple[int, int] | None]:
    """Its health after some seconds of pictures, or else after waiting for them; and their size."""
    with open_live(name) as source:
        began_s, first = time.monotonic(), source.health.message
        while (health := source.health).state in ("waiting", "no_signal"):
            absent = health.state == "waiting" and health.message != first
            if time.monotonic() - began_s > (ABSENT_S if absent else FIRST_PICTURE_S):
                return health, None
            time.sleep(POLL_S)
        size, until_s = None, time.monotonic() + RATE_WINDOW_S
        source.while_waiting = source.close  # a second without a picture ends the trial too
        for frame in source.frames():
            size = frame.size
            if time.monotonic() > until_s or (now := source.health).state == "ended":
                break
            health = now
        return health, size


def broker_refusal(address: BrokerAddress, transport: Literal["tcp", "websockets"] = "tcp") -> str | None:
    """Why the broker does not take a connection, or None if it does. Nothing is published."""
    answers: list[ReasonCode] = []
    client = Client(CallbackAPIVersion.VERSION2, transport=transport)
    client.connect_timeout = ANSWER_S
    client.username_pw_set(address.username, address.password)
    client.on_connect = lambda _client, _data, _flags, reason, _more: answers.append(reason)
    try:
        client.connect(address.host, address.port, keepalive=int(ANSWER_S))
    except OSError as error:
        return (error.strerror or "it does not answer").lower()
    until_s = time.monotonic() + ANSWER_S
    while not answers and time.monotonic() < until_s and not client.loop(POLL_S):
        pass
    client.disconnect()
    if not answers:
        return "it does not answer as an MQTT broker"
    return str(answers[0]).lower() if answers[0].is_failure else None


def spare_core() -> float:
    """The share of one core that goes unused. Tracking is one thread, so more idle cores do not help it."""
    (idle, looped), began_s = _ticks(), time.monotonic()
    time.sleep(IDLE_SAMPLE_S)
    (idle_now, looped_now), ticks = _ticks(), (time.monotonic() - began_s) * os.sysconf("SC_CLK_TCK")
    busiest = max((looped_now[pid] - looped[pid] for pid in looped.keys() & looped_now.keys()), default=0)
    return min(idle_now - idle, ticks - busiest) / ticks


def _ticks() -> tuple[int, dict[str, int]]:
    """The clock ticks that all cores have idled, and by process those that a daemon's frame loop has used."""
    looped = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if DAEMON_COMMAND.search((process / "cmdline").read_bytes()):
                fields = (process / "task" / process.name / "stat").read_bytes().rpartition(b")")[2].split()
                looped[process.name] = int(fields[11]) + int(fields[12])
    _, _, _, _, idle, waiting, *_ = Path("/proc/stat").read_text().split()
    return int(idle) + int(waiting), looped


def practice_load() -> float:
    """The share of a core that a busy practice would take, judged by tracking the self-check's clip."""
    from appliance.pipeline import follow
    from appliance.selfcheck import CLIP
    from appliance.setup.files import read_calibration
    from appliance.video.recording import Recording

    updates = follow(Recording([CLIP / "video.mp4"]), read_calibration(CLIP / "calibration.toml"))
    first = next(update for update in updates if update.venue)
    began_s = time.process_time()
    last = next(update for update in updates if update.time_s >= first.time_s + TRIAL_S)
    return CROWD_COST * (time.process_time() - began_s) / (last.time_s - first.time_s)
