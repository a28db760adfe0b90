"""Keeps each static response in memory, so that a hall's first visit never reaches a thread."""

from costlab.site.bridge import Bridge, Message, Receive, Send


class StaticCache:
    def __init__(self, pages: Bridge) -> None:
        self._pages = pages
        self._kept: dict[tuple[str, bytes], tuple[Message, Message]] = {}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["method"] != "GET" or b"range" in headers:
            await self._pages(scope, receive, send)
            return
        encoding = b"gzip" if b"gzip" in headers.get(b"accept-encoding", b"") else b"identity"
        key = scope["path"], encoding
        response = self._kept.get(key)
        if response is None:
            shared = [(b"host", headers.get(b"host", b"")), (b"accept-encoding", encoding)]
            response = await self._pages.respond({**scope, "headers": shared}, receive)
            if response[0]["status"] == 200:
                self._kept[key] = response
        for message in response:
            await send(message)
