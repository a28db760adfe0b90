"""Passes one reply on to the application, and reads all of it, whether or not anyone listens."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import aiohttp
from aiohttp import web

from costlab.core.responses.format import Response
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.upstream import Answer, Upstream
from costlab.providers.transport import Attempt, hidden, judged, parsed, request_id_in

SENT_ON = ("anthropic-version", "anthropic-beta")
SENT_BACK = (
    "content-type",
    "retry-after",
    "retry-after-ms",
    "x-should-retry",
    "request-id",
    "x-request-id",
)
EVENT_END = re.compile(rb"\r?\n\r?\n")
DATA = re.compile(rb"^data: ?(.*?)\r?$", re.MULTILINE)
LARGEST_PART_BYTES = 20_000_000
Relayed = tuple[web.StreamResponse, Attempt]


def refusal(status: int, message: str, *, retry: bool = False) -> web.Response:
    """In a shape that both official clients read."""
    body = {"type": "error", "error": {"type": "costlab_gateway", "message": message}}
    return web.json_response(body, status=status, headers={"x-should-retry": str(retry).lower()})


async def relay(request: web.Request, upstream: Upstream, asked: Asked, output_cap: int) -> Relayed:
    try:
        async with upstream.send(asked, output_cap, _only(SENT_ON, request.headers, ())) as answer:
            if answer.status == 200 and "event-stream" in answer.headers.get("content-type", ""):
                return await _stream(request, asked, answer, upstream.secrets)
            return await _whole(answer, upstream.secrets)
    except aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError:
        attempt = Attempt(failure="the provider could not be reached", sent=False)
    except aiohttp.ClientError, TimeoutError:
        attempt = Attempt(failure="the reply was cut off, or came too late")
    return refusal(502, f"No answer: {attempt.failure}.", retry=True), attempt


async def _whole(answer: Answer, secrets: tuple[str, ...]) -> Relayed:
    received = bytearray()
    async for chunk in answer.chunks:
        received += chunk
        _check_size(received)
    raw, headers = hidden(bytes(received), secrets), answer.headers
    attempt = judged(answer.status, headers, parsed(raw), request_id_in(headers, secrets))
    if answer.status in (401, 403):
        # The provider's own words can quote part of the key.
        return refusal(answer.status, f"No answer: {attempt.failure}."), attempt
    return web.Response(
        status=answer.status, body=raw, headers=_only(SENT_BACK, headers, secrets)
    ), attempt


async def _stream(
    request: web.Request, asked: Asked, answer: Answer, secrets: tuple[str, ...]
) -> Relayed:
    out = web.StreamResponse(headers=_only(SENT_BACK, answer.headers, secrets))
    attempt = Attempt(request_id=request_id_in(answer.headers, secrets))
    so_far, rest = Response({}, finished=False), b""
    with suppress(ConnectionError):
        await out.prepare(request)
    try:
        async for chunk in answer.chunks:
            *events, rest = EVENT_END.split(rest + chunk)
            _check_size(rest)
            passed = []
            for event in events:
                body = parsed(b"\n".join(DATA.findall(event))) or {}
                if body.get("error") or body.get("type") == "error":
                    attempt = replace(attempt, failure="the stream ended in an error")
                elif body:
                    folded, _ = asked.api.format.fold(so_far if so_far.events else None, body, True)
                    # An event of a kind that we do not know is no part of the count.
                    so_far = folded if folded.events else so_far
                if not asked.api.is_unasked_for(body, asked.body):
                    passed.append(event + b"\n\n")
            with suppress(ConnectionError):
                await out.write(hidden(b"".join(passed), secrets))
    except aiohttp.ClientError, TimeoutError:
        attempt = replace(attempt, failure="the stream was cut off")
        if request.transport:
            request.transport.close()
    return out, replace(attempt, body=so_far.body, finished=so_far.finished)


def _check_size(part: bytes | bytearray) -> None:
    if len(part) > LARGEST_PART_BYTES:
        raise aiohttp.ClientPayloadError


def _only(
    names: tuple[str, ...], headers: Mapping[str, str], secrets: tuple[str, ...]
) -> dict[str, str]:
    found = ((name, headers[name].encode(errors="replace")) for name in names if name in headers)
    return {name: hidden(value, secrets).decode() for name, value in found}
