"""MQTT over a websocket for the page, relayed to the broker's TCP port, so that any broker will do.

The page can only listen. It connects anonymously, with no will and under a name of the relay's choosing, and may
subscribe to this box's topics alone. Any other packet ends its connection.
"""

import asyncio
import secrets
import struct
from contextlib import closing, suppress

from aiohttp import WSMsgType, web

MAX_PACKET_BYTES = 2048  # a page's largest is its one SUBSCRIBE, of about 200 bytes
CONNECT_TIMEOUT_S = 3.0
HEARTBEAT_S = 20.0  # finds tablets that went to sleep without closing

# First bytes of the MQTT 3.1.1 packets that a listener needs.
_CONNECT, _SUBSCRIBE = 0x10, 0x82
_PUBACK, _UNSUBSCRIBE, _PINGREQ, _DISCONNECT = 0x40, 0xA2, 0xC0, 0xE0
_PROTOCOL = b"\x00\x04MQTT\x04"
_CLEAN_SESSION = b"\x02"


class ForbiddenPacketError(Exception):
    """The page sent something that a listener has no need of."""


class ListenOnly:
    """Checks one page's bytes on their way to the broker, however they are cut into websocket messages."""

    def __init__(self, root: str) -> None:
        self._root = root.encode()
        self._unread = b""

    def feed(self, data: bytes) -> bytes:
        """What to pass on for the packets that `data` completes."""
        self._unread += data
        allowed = []
        while span := _body_span(self._unread):
            start, end = span
            packet, self._unread = self._unread[:end], self._unread[end:]
            allowed.append(self._check(packet, packet[start:]))
        return b"".join(allowed)

    def _check(self, packet: bytes, body: bytes) -> bytes:
        kind = packet[0]
        if kind == _CONNECT and body.startswith(_PROTOCOL) and len(body) >= len(_PROTOCOL) + 3:
            return _anonymous_connect(keepalive=body[len(_PROTOCOL) + 1 :][:2])
        if kind == _SUBSCRIBE and self._only_our_topics(body[2:]):
            return packet
        if kind == _UNSUBSCRIBE and self._only_our_topics(body[2:], qos_bytes=0):
            return packet
        if (kind, len(body)) in ((_PUBACK, 2), (_PINGREQ, 0), (_DISCONNECT, 0)):
            return packet
        raise ForbiddenPacketError

    def _only_our_topics(self, filters: bytes, qos_bytes: int = 1) -> bool:
        """Whether these are whole topic filters, each a length, a text and perhaps a QoS, all below the root."""
        while True:
            end = 2 + int.from_bytes(filters[:2])
            if len(filters) < end + qos_bytes or not filters[2:end].startswith(self._root):
                return False
            filters = filters[end + qos_bytes :]
            if not filters:
                return True


def _body_span(data: bytes) -> tuple[int, int] | None:
    """Where the first packet's body starts and ends, or None while it is incomplete."""
    length = 0
    for place, byte in enumerate(data[1:3]):  # two bytes of seven bits reach well past the limit
        length |= (byte & 0x7F) << 7 * place
        continues = byte & 0x80
        if length > MAX_PACKET_BYTES or (continues and place == 1):
            raise ForbiddenPacketError
        if not continues:
            start = place + 2
            return (start, start + length) if len(data) >= start + length else None
    return None


def _anonymous_connect(keepalive: bytes) -> bytes:
    client_id = f"page{secrets.token_hex(8)}".encode()
    body = _PROTOCOL + _CLEAN_SESSION + keepalive + struct.pack("!H", len(client_id)) + client_id
    return bytes([_CONNECT, len(body)]) + body


async def relay(request: web.Request, host: str, port: int, root: str) -> web.WebSocketResponse:
    """Serve one page until it or the broker leaves."""
    try:
        reader, writer = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_TIMEOUT_S)
    except OSError as error:
        raise web.HTTPBadGateway(text="The MQTT broker cannot be reached.") from error
    page = web.WebSocketResponse(
        protocols=["mqtt"], max_msg_size=2 * MAX_PACKET_BYTES, heartbeat=HEARTBEAT_S, compress=False
    )
    with closing(writer):
        await page.prepare(request)
        directions = [
            asyncio.create_task(_to_broker(page, writer, ListenOnly(root))),
            asyncio.create_task(_to_page(reader, page)),
        ]
        try:
            await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for direction in directions:
                direction.cancel()
    return page


async def _to_broker(page: web.WebSocketResponse, writer: asyncio.StreamWriter, guard: ListenOnly) -> None:
    with suppress(OSError, ForbiddenPacketError):
        async for message in page:
            if message.type is not WSMsgType.BINARY:
                return
            writer.write(guard.feed(message.data))
            await writer.drain()


async def _to_page(reader: asyncio.StreamReader, page: web.WebSocketResponse) -> None:
    with suppress(OSError):
        while data := await reader.read(2**16):
            await page.send_bytes(data)
