"""The `rinkside` command as a user runs it."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from appliance.mqtt.address import BrokerAddress

RINKSIDE = [sys.executable, "-m", "appliance"]
ROOT = Path(__file__).parent.parent.parent
ANY_PORTS = ["--http-port", "0", "--mqtt-port", "0"]


def rinkside(*arguments):
    return subprocess.run([*RINKSIDE, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True, timeout=300)


@contextmanager
def running(*arguments, env=None):
    """A daemon that has printed its addresses: the process, the page's and the broker's."""
    command = [*RINKSIDE, *map(str, arguments), *ANY_PORTS]
    with subprocess.Popen(
        command, cwd=ROOT, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            printed = ""
            while "MQTT:" not in printed:
                printed += (line := process.stdout.readline())
                assert line, process.stderr.read()
            page_url, broker = re.findall(r"\w+://[^\s,]+", printed)
            yield process, page_url, BrokerAddress.parse(broker)
        finally:
            process.kill()
