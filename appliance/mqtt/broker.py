"""The embedded broker. It has no websocket listener, so browsers reach it only through the web server's relay."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from amqtt.broker import Broker
from amqtt.session import Session

DRAIN_TIMEOUT_S = 2.0  # for subscribers to acknowledge the last laps
_LISTENER = "default"


class _Broker(Broker):
    """amqtt 0.12 with two faults mended. Both mends use its internals, which is why its version is pinned."""

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt would hand a new client the retained messages of everybody else's subscriptions."""
        subscribers = self.subscriptions.get(subscription[0], [])
        if any(subscriber.client_id == session.client_id for subscriber, _ in subscribers):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def drain(self) -> None:
        """amqtt's shutdown would discard messages that it has accepted but not passed on."""
        while not self._broadcast_queue.empty() or not all(task.done() for task in self._tasks_queue):
            await asyncio.sleep(0.01)


@asynccontextmanager
async def embedded_broker(listener: socket.socket) -> AsyncIterator[None]:
    """Serve anonymous MQTT clients on a listening socket."""
    for library in ("amqtt", "transitions"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # they log a traceback when a client merely vanishes
    broker = _Broker(
        {
            "listeners": {_LISTENER: {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Whatever amqtt raises over a client's bytes, or over its leaving, ends that client alone.
        with closing(writer), suppress(Exception, asyncio.CancelledError):
            await broker.stream_connected(reader, writer, _LISTENER)

    await broker.start()
    with closing(await asyncio.start_server(serve, sock=listener)):
        yield
    with suppress(TimeoutError):
        await asyncio.wait_for(broker.drain(), DRAIN_TIMEOUT_S)
    with suppress(TimeoutError, OSError):
        await asyncio.wait_for(broker.shutdown(), DRAIN_TIMEOUT_S)
