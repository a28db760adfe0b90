"""Keeps each static response ready to send, because most of a hall's requests are for these."""

from costlab.site.bridge import Bridge, Message, Receive, Send

_kept: dict[tuple[bytes, bytes], bytes] = {}


def kept_response(path: bytes, accepted_encodings: bytes) -> bytes | None:
    """The whole response, head and body, if that file has been served before."""
    return _kept.get((path, _encoding(accepted_encodings)))


class StaticCache:
    """Sees only what `kept_response` did not have."""

    def __init__(self, pages: Bridge) -> None:
        self._pages = pages

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["method"] != "GET" or b"range" in headers:
            await self._pages(scope, receive, send)
            return
        encoding = _encoding(headers.get(b"accept-encoding", b""))
        shared = [(b"host", headers.get(b"host", b"")), (b"accept-encoding", encoding)]
        start, body = await self._pages.respond({**scope, "headers": shared}, receive)
        if start["status"] == 200:
            _kept[scope["path"].encode(), encoding] = _as_sent(start["headers"], body["body"])
        await send(start)
        await send(body)


def _encoding(accepted: bytes) -> bytes:
    return b"gzip" if b"gzip" in accepted else b"identity"


def _as_sent(headers: list[tuple[bytes, bytes]], body: bytes) -> bytes:
    sized = dict(headers) | {b"content-length": b"%d" % len(body)}
    return b"\r\n".join([b"HTTP/1.1 200 OK", *map(b": ".join, sized.items()), b"", body])
