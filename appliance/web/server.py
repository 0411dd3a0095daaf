"""The HTTP routes: the page, the practice so far, pictures, and the way to the broker."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from appliance.mqtt.messages import Snapshot
from appliance.store.database import Store
from appliance.web.relay import relay

PAGE_FOLDER = Path(__file__).parent / "static"
SHUTDOWN_TIMEOUT_S = 0.25  # lets the last messages through to open pages, which never hang up by themselves

_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",  # also keeps children's pictures out of the browser's disk cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Site:
    """What the routes serve. The broker is named by host and port only, so its login cannot leak to a page."""

    store: Store
    snapshot: Callable[[], Snapshot]
    broker_host: str
    broker_port: int
    topic_root: str

    async def page(self, _request: web.Request) -> web.StreamResponse:
        if not PAGE_FOLDER.is_dir():
            raise web.HTTPServiceUnavailable(text="The page has not been built; run `make page` in the checkout.")
        return web.FileResponse(PAGE_FOLDER / "index.html")

    async def practice(self, _request: web.Request) -> web.Response:
        return web.json_response(text=await asyncio.to_thread(lambda: self.snapshot().model_dump_json()))

    async def picture(self, request: web.Request) -> web.Response:
        practice, skater = request.match_info["practice"], int(request.match_info["skater"])
        jpeg = await asyncio.to_thread(self.store.picture, practice, skater)
        if jpeg is None:
            raise web.HTTPNotFound(text="There is no picture of this skater.")
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def mqtt(self, request: web.Request) -> web.WebSocketResponse:
        return await relay(request, self.broker_host, self.broker_port, self.topic_root)


@asynccontextmanager
async def web_server(listener: socket.socket, site: Site) -> AsyncIterator[None]:
    """Serve the site on a listening socket."""
    app = web.Application(middlewares=[_own_page_only])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/", site.page)
    app.router.add_get("/api/practice", site.practice)
    app.router.add_get("/api/practices/{practice:[0-9a-f]+}/skaters/{skater:[0-9]{1,9}}/picture", site.picture)
    app.router.add_get("/mqtt", site.mqtt)
    if PAGE_FOLDER.is_dir():
        app.router.add_static("/static", PAGE_FOLDER)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_TIMEOUT_S)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Turn away other web sites open in the same browser.

    One that points its own name at this machine is told by its Host; any other by its Origin or, where the browser
    sends none, by Sec-Fetch-Site. They may still link to the page.
    """
    if not _LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
        raise web.HTTPForbidden(text="Open this page at 127.0.0.1 or localhost.")
    own_origin = f"http://{request.host}"
    foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and request.path != "/"
    if foreign or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="Other web sites may not use this box.")
    return await handler(request)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    # Older Safari does not count a page's own websocket as 'self'.
    websocket = f" ws://{request.host}" if _LOOPBACK_HOST.fullmatch(request.host) else ""
    response.headers["Content-Security-Policy"] = (
        f"default-src 'self'; connect-src 'self'{websocket}; frame-ancestors 'none'; base-uri 'none'"
    )
