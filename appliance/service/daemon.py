"""The daemon's wiring. Frames are followed on the calling thread; the disk and the network are served from others."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from appliance import pipeline
from appliance.coach import routes
from appliance.coach.desk import Desk
from appliance.coach.library import Library
from appliance.mqtt.address import BrokerAddress
from appliance.mqtt.messages import topic_root
from appliance.mqtt.publisher import Publisher
from appliance.record.clock import Clock, SystemTime, TabletDate
from appliance.record.recorder import Recorder
from appliance.rink.calibration import Calibration
from appliance.service.health import BoxRoutes, Machine
from appliance.service.network import open_network
from appliance.service.replay import Replays
from appliance.service.reporter import Reporter
from appliance.service.settings import Settings
from appliance.service.supervisor import BEAT_S, Supervisor, find_supervisor
from appliance.service.watch import watching
from appliance.setup.guide import Guide
from appliance.setup.routes import SetupRoutes
from appliance.store.database import Store, open_store
from appliance.tracking import identity_forest
from appliance.tracking.memory import Memory
from appliance.video.health import Health
from appliance.video.live import LiveSource

DELIVERY_AT_END_S = 10.0  # long enough for a broker to restart
DELIVERY_AT_STOP_S = 1.0  # somebody is waiting for the prompt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Daemon:
    """A running store, broker connection and web server."""

    store: Store
    recorder: Recorder
    reporter: Reporter
    desk: Desk
    library: Library
    publisher: Publisher
    supervisor: Supervisor
    health: Callable[[], Health]
    page_url: str
    broker: BrokerAddress

    def memory(self) -> Memory | None:
        """What a tracker that starts now should know, if a practice has been resumed."""
        with self.recorder.looking() as lifecycle:
            return lifecycle.memory(self.health().lag_s)

    def feed(self, updates: Iterable[pipeline.Update]) -> None:
        """Nothing between two updates waits for the disk or the network. All are recorded when this returns."""
        for update in updates:
            lag_s, state = self.health().lag_s, self.reporter.state
            self.recorder.submit(update, lag_s)
            if live := self.reporter.follow(update, lag_s):
                self.publisher.send_live(live)
            if self.reporter.state != state:
                self.publisher.wake()
            self.beat()
        self.recorder.drain()

    def beat(self) -> None:
        """Tell systemd that the frame loop turns, unless the recorder does not. If that has crashed, so does this."""
        if self.recorder.check():
            self.supervisor.beat(self.reporter.line)

    def end(self) -> None:
        """The source has ended."""
        self.recorder.finish()
        self.reporter.end()
        self.publisher.wake()


@contextmanager
def start_daemon(
    settings: Settings,
    health: Callable[[], Health],
    *,
    from_file: bool = False,
    more_routes: Callable[[Desk, Reporter], Sequence[object]] = lambda *_: (),
    system_time: SystemTime | None = None,
) -> Iterator[Daemon]:
    """Open the store and the ports, and resume any practice. On leaving, say what the broker did not get."""
    supervisor = find_supervisor(settings.box)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(settings.data_dir))
        clock, machine = Clock(system_time or SystemTime(), store.note(TabletDate)), Machine(settings)
        recorder = stack.enter_context(closing(Recorder(store, clock, whole=from_file)))
        reporter = Reporter(store, clock, recorder, machine, health)
        desk, library = Desk(store, clock, recorder), Library(store, recorder, settings.box, reporter.status)
        groups = [*routes.groups(library, desk), BoxRoutes(machine, reporter.status), *more_routes(desk, reporter)]
        network = stack.enter_context(open_network(settings, groups))
        publisher = Publisher(network.broker, settings.box, store, reporter)
        recorder.on_news = publisher.wake
        stack.enter_context(watching(health))
        stack.enter_context(_taking_leave(settings, recorder, reporter, publisher))
        yield Daemon(
            store, recorder, reporter, desk, library, publisher, supervisor, health, network.page_url, network.broker
        )


@contextmanager
def _taking_leave(settings: Settings, recorder: Recorder, reporter: Reporter, publisher: Publisher) -> Iterator[None]:
    """Deliver what there is. Only a return or an interrupt counts as having stopped."""
    crashed = False
    try:
        yield
    except Exception:
        crashed = True
        raise
    finally:
        recorder.close()  # before the publisher, which delivers what that stores
        if not crashed:
            reporter.end()
        if left := publisher.flush(DELIVERY_AT_STOP_S):
            log.warning(
                "The broker has not taken %d message(s); they stay in %s and go out on the next run.",
                left,
                settings.data_dir,
            )
        publisher.close(crashed=crashed)


def time_practice(
    source: LiveSource,
    calibration: Calibration | None,
    settings: Settings,
    *,
    from_file: bool = False,
    on_start: Callable[[Daemon], None] = lambda _: None,
) -> None:
    """Run until interrupted or, with `exit_at_end`, until the source ends. The source is closed then."""
    with suppress(KeyboardInterrupt), source, ExitStack() as stack:
        replays, guide = Replays(source.spool), Guide(settings.data_dir, calibration)

        def more_routes(desk: Desk, reporter: Reporter) -> list[object]:
            return [replays.serving(desk, reporter), SetupRoutes(guide)]

        started = start_daemon(settings, lambda: source.health, from_file=from_file, more_routes=more_routes)
        daemon = stack.enter_context(started)
        print(f"Page:  {daemon.page_url}\nMQTT:  {daemon.broker}, topics {topic_root(settings.box)}#", flush=True)
        on_start(daemon)
        source.while_waiting = daemon.beat
        threading.Thread(target=identity_forest.warm_up, name="warm-up").start()  # while the survey waits for video
        next(source.frames(), None)  # the memory must know how long the first frame was in coming
        updates = pipeline.follow(source, calibration, memory=daemon.memory(), told=guide.tell)
        daemon.feed(replays.watching(guide.watching(updates)))
        daemon.end()
        ending = source.health
        log.info(ending.message)
        if ending.dropped:
            log.warning("%d frame(s) were skipped because this machine fell behind.", ending.dropped)
        if settings.exit_at_end:
            daemon.publisher.flush(DELIVERY_AT_END_S)
        else:
            log.info("The page stays up until you press Ctrl-C.")
            while True:
                daemon.beat()
                time.sleep(BEAT_S)
