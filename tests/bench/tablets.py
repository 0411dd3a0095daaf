"""Times each crossing's way to 30 tablets: `python -m tests.bench.tablets VIDEO CALIBRATION [--browsers N]`.

`rinkside run --lan` plays the video in a network namespace. A few tablets are the real page in Chromium, timed to the
frame that shows the lap. The others do what the page does on the wire, and are timed to the message's arrival. The
clock starts when the moment of the crossing is due from the camera. Use a quiet machine: all share its processors.
With `--core-share` the daemon and its broker get one core, and the daemon is stopped for the rest of every 20 ms.
"""

import argparse
import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np

from tests.service.parts import chromium
from tests.web.client import BOX, IN_OWN_NETWORK, Device, connect, subscribe

TURN_S = 0.02
LIMIT_S = 0.5
OPENING_S = 20.0  # the first seconds of a source are surveyed, and then caught up with
PAGE = f"http://{BOX}:8080/"

# The daemon, which also says when its first picture was due, and in the end what serving the network cost.
DAEMON = """
import asyncio, resource, time
from appliance.cli import main
from appliance.video.pace import Pace
wait_s, run = Pace.wait_s, asyncio.run
def first_wait_s(*arguments):
    Pace.wait_s = wait_s
    print("began", time.time(), flush=True)
    return wait_s(*arguments)
Pace.wait_s = first_wait_s
used = lambda: ("network", time.thread_time(), "cpu", time.process_time(), "peak", resource.getrusage(0).ru_maxrss)
asyncio.run = lambda serving: (run(serving), print(*used(), flush=True))
main()
"""
# Notes the lap times on the screen, after each frame in which they changed.
WATCH_SCREEN = """
window.shown = [];
const note = (times) => requestAnimationFrame(() => setTimeout(() => shown.push([Date.now() / 1000, times])));
let last = "";
new MutationObserver(() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), times = [];
  while (texts.nextNode()) times.push(...(texts.currentNode.data.match(/\\d+\\.\\d\\d/g) ?? []));
  if (String(times) !== last) note(times);
  last = String(times);
}).observe(document, { subtree: true, childList: true, characterData: true });
"""


async def listen(token, heard):
    """One light tablet. `heard` gets (time, payload) for each lap and status."""
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as session,
        session.ws_connect(PAGE + "mqtt") as page,
    ):
        await page.send_bytes(connect()[:10] + b"\0\0" + connect()[12:] + subscribe("rinkside/bench/#"))  # no keepalive
        await (await session.get(PAGE + "api/practice")).read()
        unread = b""
        async for message in page:
            unread += message.data
            while whole := _first_packet(unread):
                kind, body, unread = whole
                if kind >> 4 == 3:
                    end = 2 + int.from_bytes(body[:2])
                    if kind & 6:
                        await page.send_bytes(b"\x40\x02" + body[end : end + 2])
                    if body[2:end].endswith((b"/lap", b"/status")):
                        heard.append((time.time(), json.loads(body[end + (2 if kind & 6 else 0) :])))


def _first_packet(data):
    start = 3 if data[1:2] >= b"\x80" else 2
    end = start + sum((byte & 127) << 7 * place for place, byte in enumerate(data[1:start]))
    return (data[0], data[start:end], data[end:]) if len(data) >= end else None


def confine(daemon, share):
    while share < 1 and daemon.poll() is None:
        for what, span in ((signal.SIGSTOP, 1 - share), (signal.SIGCONT, share)):
            daemon.send_signal(what)
            time.sleep(span * TURN_S)


def replay(daemon, heard, every_s):
    """Ask for the video of the latest lap, again and again."""
    while not time.sleep(every_s) and daemon.poll() is None:
        for lap in [lap for _, lap in heard if lap.get("lap_time_s")][-1:]:
            began_s, path = time.monotonic(), f"api/practices/{lap['practice']}/laps/{lap['id']}/video.mp4"
            with suppress(OSError), urllib.request.urlopen("http://127.0.0.1:8080/" + path) as video:
                print(f"Replay: {len(video.read()) / 1e6:.1f} MB after {time.monotonic() - began_s:.1f} s")


def play(video, calibration, browsers, tablets, core_share, replay_every):
    """What the daemon printed, what each light tablet heard, and what each screen showed."""
    *others, own = sorted(os.sched_getaffinity(0))
    if core_share:
        os.sched_setaffinity(0, others)
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        pages = [browser.new_context(viewport={"width": 1180, "height": 820}).new_page() for _ in range(browsers)]
        command = [sys.executable, "-c", DAEMON, "run", "--lan", "--exit-at-end", "--box", "bench", "--source", video]
        command += ["--calibration", calibration, "--data-dir", stack.enter_context(TemporaryDirectory())]
        command[:0] = ["taskset", "--cpu-list", str(own)] if core_share else []
        daemon = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        threading.Thread(target=confine, args=(daemon, core_share or 1), daemon=True).start()
        stack.callback(daemon.terminate)
        printed = ""
        while "MQTT:" not in printed and daemon.poll() is None:
            printed += daemon.stdout.readline()
        invitation = Device("http://127.0.0.1:8080/").get("/api/codes").json["viewer"]
        token = Device(PAGE).paired(invitation["code"]).session["token"]
        heard = [[] for _ in range(tablets - browsers)]
        if replay_every:
            threading.Thread(target=replay, args=(daemon, heard[0], replay_every), daemon=True).start()

        async def listen_all():
            await asyncio.gather(*(listen(token, each) for each in heard))

        threading.Thread(target=lambda: asyncio.run(listen_all()), daemon=True).start()
        for page in pages:
            page.add_init_script(WATCH_SCREEN)
            page.goto(invitation["url"])
        printed += daemon.stdout.read()
        return printed, heard, [page.evaluate("shown") for page in pages]


def arrivals(heard, since_s=OPENING_S):
    """When each timed lap first came, and the lap, by id."""
    laps = [(at_s, lap) for at_s, lap in heard if lap.get("lap_time_s") and lap["crossed_s"] > since_s]
    return {lap["id"]: (at_s, lap) for at_s, lap in reversed(laps)}


def appearance_s(shown, lap, crossed_at_s):
    """When the lap's time was next written on the screen, rounded either way."""
    texts, before = {f"{lap['lap_time_s'] + nudge:.2f}" for nudge in (-0.0006, 0.0006)}, Counter()
    for at_s, times in shown:
        if at_s > crossed_at_s and texts & (Counter(times) - before).keys():
            return at_s
        before = Counter(times)
    return 1e99


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("video")
    parser.add_argument("calibration")
    parser.add_argument("--browsers", type=int, default=2)
    parser.add_argument("--tablets", type=int, default=30)
    parser.add_argument("--core-share", type=float)
    parser.add_argument("--replay-every", type=float, metavar="SECONDS")
    options = parser.parse_args()
    printed, heard, screens = play(**vars(options))
    began_s, network_s, cpu_s, peak_kb = (
        float(re.search(rf"{word} (\S+)", printed)[1]) for word in ("began", "network", "cpu", "peak")
    )
    laps = [lap for _, lap in arrivals(heard[0]).values()]
    wire_s = [at_s - began_s - lap["crossed_s"] for each in heard for at_s, lap in arrivals(each).values()]
    due = [(lap, began_s + lap["crossed_s"]) for lap in laps]
    screen_s = [appearance_s(shown, lap, at_s) - at_s for shown in screens for lap, at_s in due]
    last = [status for _, status in heard[0] if "source" in status][-1]
    for what, delays_s, tablets in (("message", wire_s, len(heard)), ("screen", screen_s, len(screens))):
        if tablets:
            median_s, high_s = np.percentile(delays_s, [50, 95], method="higher")
            print(f"To {what}: median {median_s:.3f} s, 95% {high_s:.3f} s ({len(delays_s)} of {len(laps) * tablets})")
    if wire_s:
        waits = [(lap["crossed_s"], at_s - began_s - lap["crossed_s"]) for at_s, lap in arrivals(heard[0], 0).values()]
        late = [f"{wait_s:.1f} s at {at_s:.0f} s" for at_s, wait_s in sorted(waits) if wait_s > LIMIT_S]
        print(f"Late messages, the opening included: {len(late)} of {len(waits)}", *late, sep="; ")
    print(f"Frames dropped: {last['source']['dropped']}. Load: {os.getloadavg()[0]:.1f}")
    print(f"Of a core: {100 * cpu_s / last['time_s']:.0f}%, of which serving {100 * network_s / last['time_s']:.1f}%")
    print(f"Peak: {peak_kb / 1024:.0f} MB, of which {Path(options.video).stat().st_size / 2**20:.0f} MB is kept video")
    sys.exit(bool(last["source"]["dropped"] or np.percentile(screen_s or wire_s, 95, method="higher") > LIMIT_S))


if __name__ == "__main__":
    if "RINKSIDE_OWN_NETWORK" in os.environ:
        main()
    os.environ["RINKSIDE_OWN_NETWORK"] = "1"
    os.execvp(IN_OWN_NETWORK[0], [*IN_OWN_NETWORK, sys.executable, "-m", "tests.bench.tablets", *sys.argv[1:]])
