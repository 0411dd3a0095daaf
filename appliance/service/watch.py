"""Tells the terminal about the source's faults, once when each starts and once when it clears."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from appliance.video.health import Health

PERIOD_S = 1.0  # also the time a source gets to deliver its first picture unremarked

log = logging.getLogger(__name__)


@contextmanager
def watching(health: Callable[[], Health]) -> Iterator[None]:
    """Watch from a thread, because the frame loop is blocked while no frames come."""
    done = threading.Event()

    def watch() -> None:
        fault = None
        while not done.wait(PERIOD_S):
            now = health()
            if now.state in ("waiting", "no_signal") and now.message != fault:
                log.warning(fault := now.message)
            elif now.state == "ok" and fault:
                log.info(now.message)
                fault = None

    threading.Thread(target=watch, name="watch", daemon=True).start()
    try:
        yield
    finally:
        done.set()
