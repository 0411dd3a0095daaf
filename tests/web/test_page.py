"""The page in Chromium, fed by a daemon with scripted updates."""

import itertools
import re
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from appliance.mqtt import messages
from appliance.pipeline import Update
from appliance.service.daemon import start_daemon
from appliance.timing.records import Fall
from tests.service.parts import HEALTHY, free_port, lap, position, settings, tracking

PORTRAIT = np.full((40, 30, 3), 128, np.uint8)


def daemon_on(folder, broker=None, http_port=0, health=lambda: HEALTHY):
    return start_daemon(settings(folder, broker, http_port), health, calibrated=True)


@contextmanager
def skating(daemon, people, start_s=100.0):
    """Frames keep coming, with these people in view."""
    done = threading.Event()
    ticks = itertools.takewhile(lambda _: not done.wait(0.1), itertools.count())
    thread = threading.Thread(target=daemon.feed, args=[(tracking(start_s + tick / 10, live=people) for tick in ticks)])
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def cell(page, skater, name):
    return page.locator(f'[data-skater="{skater}"] {name}')


def expect_figures(page, skater, count, last, best):
    expect(cell(page, skater, ".count")).to_have_text(count)
    expect(cell(page, skater, ".last .time")).to_have_text(last)
    expect(cell(page, skater, ".best")).to_have_text(best)


def test_the_page_s_types_have_the_fields_of_the_messages():
    source = (Path(messages.__file__).parent.parent / "web/app/src/messages.ts").read_text()
    theirs = {
        name: re.findall(r"(\w+):", body) for name, body in re.findall(r"interface (\w+) \{(.*?)\}", source, re.S)
    }
    models = [each for each in vars(messages).values() if isinstance(each, type) and issubclass(each, messages.Payload)]
    assert theirs == {model.__name__: list(model.model_fields) for model in models if model.model_fields}


def test_board_and_map_follow_the_broker_and_stop_being_live_with_the_frames(broker, page, tmp_path):
    with daemon_on(tmp_path, broker) as daemon:
        page.goto(daemon.page_url)
        daemon.feed([Update(1.0, "learning")])
        expect(page.locator(".condition")).to_have_text("Learning the rink")
        page.wait_for_load_state("networkidle")
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        daemon.feed([tracking(20, laps=[lap(1, lap_time_s=9.314), lap(2, lap_time_s=9.876)], portraits={1: PORTRAIT})])
        with skating(daemon, [position(1), position(2, x_m=0.0, y_m=0.0, skating=False)]):
            expect_figures(page, 1, "2", "9.88", "9.31")
            expect(cell(page, 1, ".speed")).to_have_text("36")
            expect(cell(page, 1, "img")).to_have_js_property("naturalWidth", 30)
            expect(page.locator(".condition")).to_have_text("Live")
            expect(page.locator(".card")).to_have_count(1)
            expect(page.locator(".dot.skating")).to_have_text("1")
            expect(page.locator(".dot.bystander")).to_have_count(1)
        assert [url for url in fetched if "picture" not in url] == []
        expect(page.locator(".condition")).to_have_text("Not live")
        expect(page.locator(".dot")).to_have_count(0)
        expect(cell(page, 1, ".speed")).not_to_have_text(re.compile(r"\d"))
    expect(page.locator(".condition")).to_have_text("Stopped")
    expect_figures(page, 1, "2", "9.88", "9.31")


def test_doubtful_easy_moved_and_withdrawn_laps_and_falls(page, tmp_path):
    with daemon_on(tmp_path) as daemon:
        daemon.feed([tracking(10, laps=[lap(1, lap_time_s=None, quality="start", set=2, set_time_s=6.5)])])
        page.goto(daemon.page_url)
        expect(cell(page, 1, ".set")).to_have_text("Set 2 · 6.50")
        daemon.feed([tracking(20, laps=[lap(2, lap_time_s=15.0, easy=True)])])
        expect_figures(page, 1, "1", "(15.00)", "\N{EN DASH}")
        daemon.feed([tracking(40, laps=[lap(3, lap_time_s=9.5), lap(4, lap_time_s=8.0, quality="estimated")])])
        expect_figures(page, 1, "3", "~8.00", "9.50")
        daemon.feed([tracking(41, laps=[lap(4, skater=2, lap_time_s=8.1, revision=2)])])
        expect_figures(page, 2, "1", "8.10", "8.10")
        expect_figures(page, 1, "2", "9.50", "9.50")
        daemon.feed([tracking(42, laps=[lap(4, skater=2, revision=3, withdrawn=True)], falls=[Fall(1, 41.0, 20, 3)])])
        for _ in ("as it happens", "from history"):
            expect(cell(page, 1, ".activity")).to_have_text("Fell")
            expect(page.locator(".card")).to_have_count(1)
            expect_figures(page, 1, "2", "9.50", "9.50")
            page.reload()


def test_the_page_says_when_the_broker_is_away_and_ends_up_complete(mosquitto, page, tmp_path):
    mosquitto.start()
    with daemon_on(tmp_path, mosquitto.address) as daemon:
        daemon.feed([tracking(10, laps=[lap(1)])])
        page.goto(daemon.page_url)
        with skating(daemon, [position(1)]):
            expect(page.locator(".condition")).to_have_text("Live")
        mosquitto.stop()
        daemon.feed([tracking(200, laps=[lap(2, lap_time_s=9.0)])])
        expect(page.locator(".advice")).to_contain_text("MQTT broker")
        expect_figures(page, 1, "2", "9.00", "9.00")
        mosquitto.start()
        daemon.feed([tracking(201, laps=[lap(3, lap_time_s=9.25)])])
        with skating(daemon, [position(1)], start_s=202):
            expect(page.locator(".condition")).to_have_text("Live")
            expect_figures(page, 1, "3", "9.25", "9.00")


def test_an_open_page_moves_on_to_the_next_practice(broker, page, tmp_path):
    port = free_port()
    with daemon_on(tmp_path, broker, port) as daemon:
        daemon.feed([tracking(10, laps=[lap(1, skater=7)])])
        page.goto(daemon.page_url)
        expect(cell(page, 7, ".count")).to_have_text("1")
    with daemon_on(tmp_path, broker, port) as daemon:
        daemon.feed([tracking(10, laps=[lap(1, skater=3)])])
        expect(page.locator(".card .number")).to_have_text(["3"])


def test_a_socket_that_falls_silent_is_replaced(page, tmp_path):
    sockets = []

    def relay_all_but_the_first(socket):
        sockets.append(socket)
        if len(sockets) > 1:
            socket.connect_to_server()

    page.route_web_socket("**/mqtt", relay_all_but_the_first)
    with daemon_on(tmp_path) as daemon, skating(daemon, []):
        page.goto(daemon.page_url)
        expect(page.locator(".condition")).to_have_text("Live")
    assert len(sockets) > 1


def test_a_camera_fault_is_shown_as_text(page, tmp_path):
    fault = replace(HEALTHY, state="no_signal", message="<b>The camera</b> sends no picture.")
    with daemon_on(tmp_path, health=lambda: fault) as daemon:
        page.goto(daemon.page_url)
        expect(page.locator(".condition")).to_have_text("No picture")
        expect(page.locator(".advice")).to_have_text(fault.message)


def test_skipped_frames_are_reported(page, tmp_path):
    dropped = itertools.count()
    with (
        daemon_on(tmp_path, health=lambda: replace(HEALTHY, message="Behind.", dropped=next(dropped))) as daemon,
        skating(daemon, []),
    ):
        page.goto(daemon.page_url)
        expect(page.locator(".advice")).to_have_text("Behind.")


@pytest.mark.parametrize("skaters", [4, 14, 30])
def test_every_skater_fits_a_tablet_and_nothing_overlaps_on_a_phone(page, tmp_path, skaters):
    laps = [
        lap(id, skater=id // 6 + 1, lap_time_s=38.88, quality="measured" if id % 4 == 1 else "estimated")
        for id in range(6 * skaters)
    ]
    overflows = "(all, size) => all.filter(each => each['scroll' + size] > each['client' + size] + 1).length"
    with daemon_on(tmp_path) as daemon:
        daemon.feed([tracking(10, laps=laps)])
        page.goto(daemon.page_url)
        with skating(daemon, []):
            expect(page.locator(".condition")).to_have_text("Live")
            expect(page.locator(".card")).to_have_count(skaters)
            for width, height in (1180, 820), (820, 1180), (390, 844):
                page.set_viewport_size({"width": width, "height": height})
                assert page.locator("html, .board, .card, .last, .earlier").evaluate_all(overflows, "Width") == 0
                assert page.locator("html" if width < 800 else "html, .board").evaluate_all(overflows, "Height") == 0
