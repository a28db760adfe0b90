"""The two ways to watch a room: a websocket, or a request that waits where sockets are blocked.

Both are bare ASGI. A Channels consumer would cost each phone more memory and a thread hop.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import parse_qs

from autobahn.exception import Disconnected
from channels.db import DatabaseSyncToAsync

from costlab.site.bridge import Message, Receive, Send
from game.rooms.live import hub, relay, screens
from game.rooms.live.frames import Audience

WAIT_SECONDS = 20
TALKED_BACK = 4008
"""Daphne lets an application close a socket only with 1000, or a code from 3000 up."""
HEADERS = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]

_admit = DatabaseSyncToAsync(
    screens.admit, thread_sensitive=False, executor=ThreadPoolExecutor(1, "door")
)


async def socket(scope: Message, receive: Receive, send: Send) -> None:
    await receive()
    admitted = await _enter(scope)
    if admitted is None:
        await send({"type": "websocket.close"})
        return
    key, audience, version, mark = admitted
    await send({"type": "websocket.accept"})

    async def deliver(text: str) -> None:
        # A socket that is half closed must not cost the rest of the room its frame.
        with suppress(Disconnected):
            await send({"type": "websocket.send", "text": text})

    watcher = hub.Watcher(deliver, mark, is_socket=True)
    with hub.watching(key, audience, watcher) as feed:
        await feed.catch_up(audience, watcher, version)
        # Actions are POSTs, so the only thing that a browser has to say is goodbye.
        if (await receive())["type"] != "websocket.disconnect":
            await send({"type": "websocket.close", "code": TALKED_BACK})


async def wait(scope: Message, receive: Receive, send: Send) -> None:
    admitted = await _enter(scope)
    text = await _next_message(*admitted, receive) if admitted else hub.GONE
    await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
    await send({"type": "http.response.body", "body": text.encode()})


async def _next_message(
    key: str, audience: Audience, version: int, mark: str, receive: Receive
) -> str:
    inbox: asyncio.Queue[str] = asyncio.Queue()

    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        inbox.put_nowait(hub.HEARTBEAT)

    watcher, listening = (
        hub.Watcher(inbox.put, mark, is_socket=False),
        asyncio.create_task(hang_up()),
    )
    try:
        with hub.watching(key, audience, watcher) as feed, suppress(TimeoutError):
            await feed.catch_up(audience, watcher, version)
            return await asyncio.wait_for(inbox.get(), WAIT_SECONDS)
        return hub.HEARTBEAT
    finally:
        listening.cancel()


async def _enter(scope: Message) -> tuple[str, Audience, int, str] | None:
    relay.start_listening()
    route = scope["url_route"]["kwargs"]
    admitted = await _admit(scope["cookies"], route["key"], route["screen"])
    mark = parse_qs(scope["query_string"].decode()).get("mark", [""])[0]
    return (route["key"], *admitted, mark) if admitted else None
