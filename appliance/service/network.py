"""Listening sockets, all on loopback, and the thread that serves them."""

import asyncio
import errno
import socket
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager

from appliance.errors import UserError

LOOPBACK = "127.0.0.1"


def listen(port: int, advice: str) -> socket.socket:
    """Take a loopback port, or raise a `UserError` that ends in `advice`."""
    listener = socket.socket(proto=socket.IPPROTO_TCP)  # asyncio turns Nagle's delay off only if this is named
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((LOOPBACK, port))
        listener.listen()
    except OSError as error:
        listener.close()
        cause = "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise UserError(f"Port {port} {cause}; {advice}.") from error
    return listener


def port_if_free(port: int) -> int:
    """`port`, or 0 (any free one) if another program has it."""
    try:
        listen(port, advice="").close()
    except UserError:
        return 0
    return port


@contextmanager
def serving(servers: Sequence[AbstractAsyncContextManager[None]]) -> Iterator[None]:
    """Run servers on an event loop in another thread, and stop them in reverse order."""
    started: Future[None] = Future()
    stop: Future[None] = Future()

    async def serve() -> None:
        async with AsyncExitStack() as stack:
            try:
                for server in servers:
                    await stack.enter_async_context(server)
            except Exception as error:
                started.set_exception(error)
                return
            started.set_result(None)
            await asyncio.wrap_future(stop)

    thread = threading.Thread(target=lambda: asyncio.run(serve()), name="network", daemon=True)
    thread.start()
    try:
        started.result()
        yield
    finally:
        stop.set_result(None)
        thread.join()
