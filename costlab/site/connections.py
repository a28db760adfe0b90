"""Daphne's two kinds of connection, changed so that no one client can slow the rest."""

from functools import lru_cache
from typing import Any
from weakref import WeakSet

from autobahn.websocket.protocol import PreparedMessage
from daphne.http_protocol import WebRequest
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings

from costlab.site.static_cache import kept_response

MOST_UNSENT_BYTES = 500_000
MOST_UPLOADING_BYTES = 120_000_000
LINGER_SECONDS = 1

_uploads: WeakSet[BoundedRequest] = WeakSet()


class BoundedRequest(WebRequest):  # type: ignore[misc]
    """Twisted would otherwise keep and parse a body of any size before Django could refuse it."""

    received = 0
    refused = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(0)  # Keeps the body in memory, and not in a temporary file.
        self._check(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        self._check(self.received)
        if not self.refused:
            super().handleContentChunk(data)

    def process(self) -> Any:
        if self.refused:
            return None
        response = self._kept_response()
        if response is None:
            return super().process()
        _write_now(self.transport, response)
        self.startedWriting = 1
        return self.finish()

    def _kept_response(self) -> bytes | None:
        if self.method != b"GET" or self.getHeader(b"range"):
            return None
        return kept_response(self.path, self.getHeader(b"accept-encoding") or b"")

    def _check(self, size: int) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if size <= limit or self.refused:
            return
        # The request has no path of its own until its whole body has come.
        if self.channel._path == settings.UPLOAD_PATH.encode():
            limit += settings.LARGEST_UPLOAD_BYTES
            _uploads.add(self)
        held = (each.received for each in _uploads if not (each.finished or each._disconnected))
        if size > limit:
            self._refuse(f"A request may hold at most {limit:,} bytes.")
        elif sum(held) > MOST_UPLOADING_BYTES:
            self._refuse("Other logs are arriving. Try again in a moment.")

    def _refuse(self, text: str) -> None:
        self.refused = True
        head = "HTTP/1.1 413 Too Large\r\nContent-Type: text/plain\r\nConnection: close\r\n"
        transport = self.channel.transport
        transport.write(f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode())
        # The rest is never read. Closing at once could discard the answer before the client saw it.
        transport.pauseProducing()
        transport.reactor.callLater(LINGER_SECONDS, transport.abortConnection)


class EagerSocket(WebSocketProtocol):  # type: ignore[misc]
    """Frames a message once for a whole room, and writes it without waiting for the event loop."""

    def serverSend(self, content: str | bytes, binary: bool = False) -> None:
        if self.state != self.STATE_OPEN:
            return
        if _unsent(self.transport) > MOST_UNSENT_BYTES:
            # It has stopped reading. If it comes back, it needs only the latest frame.
            self.dropConnection(abort=True)
            return
        _write_now(self.transport, _framed(content))

    def onMessage(self, payload: bytes, is_binary: bool) -> None:
        if self.state == self.STATE_OPEN:
            super().onMessage(payload, is_binary)
        else:
            # After our goodbye nothing reads its messages, and they would pile up.
            self.dropConnection(abort=True)


def _unsent(transport: Any) -> int:
    return int(len(transport.dataBuffer) + transport._tempDataLen)


def _write_now(transport: Any, data: bytes) -> None:
    sent = 0 if _unsent(transport) else transport.writeSomeData(data)
    # Twisted queues what is left, and deals with a connection that has failed.
    transport.write(data[sent:] if isinstance(sent, int) else data)


@lru_cache(maxsize=16)
def _framed(content: str | bytes) -> bytes:
    payload = content.encode() if isinstance(content, str) else content
    message = PreparedMessage(payload, isinstance(content, bytes), False, True)
    return bytes(message.payloadHybi)
