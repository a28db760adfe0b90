"""Keeps each static response in memory, so that a hall's first visit never reaches a thread."""

from collections.abc import Awaitable, Callable
from typing import Any

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


class StaticCache:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._kept: dict[tuple[str, bool], tuple[Message, Message]] = {}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["method"] != "GET" or b"range" in headers:
            await self._application(scope, receive, send)
            return
        compressed = b"gzip" in headers.get(b"accept-encoding", b"")
        key = scope["path"], compressed
        messages = self._kept.get(key)
        if messages is None:
            plain = [
                (b"host", headers.get(b"host", b"")),
                *[(b"accept-encoding", b"gzip")] * compressed,
            ]
            messages = await self._fetch({**scope, "headers": plain}, receive)
            if messages[0]["status"] == 200:
                self._kept[key] = messages
        for message in messages:
            await send(message)

    async def _fetch(self, scope: Message, receive: Receive) -> tuple[Message, Message]:
        sent: list[Message] = []

        async def collect(message: Message) -> None:
            sent.append(message)

        await self._application(scope, receive, collect)
        start, *rest = sent
        body = b"".join(message.get("body", b"") for message in rest)
        headers = [header for header in start["headers"] if header[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(body)))
        return {**start, "headers": headers}, {"type": "http.response.body", "body": body}
