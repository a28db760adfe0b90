"""One attempt over HTTP. It is never repeated here, and no secret comes out of it."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache

import httpx
from pydantic_core import from_json

from costlab.core.responses.format import Json, word
from costlab.providers.wire import Post

LARGEST_REPLY_BYTES = 2_000_000
SHORTEST_SECRET = 12
"""A local server's dummy key, such as "ollama", could be an ordinary word in a reply."""
LONGEST_QUOTE = 300
REQUEST_ID_HEADERS = ("request-id", "x-request-id", "x-amzn-requestid")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
WORTH_RETRYING = (408, 409, 424, 429)
TURNED_AWAY = {
    401: "it did not accept the key",
    403: "the key may not use this model",
    404: "it does not know this model or address",
    429: "it is limiting the rate of calls",
}
"""Refused before any model ran. A refusal of a key is never quoted, because it can repeat one."""


@dataclass(frozen=True)
class Attempt:
    body: Json = field(default_factory=dict)
    request_id: str = ""
    failure: str | None = None
    sent: bool = True
    turned_away: bool = False
    final: bool = False
    retry_after: float | None = None
    status: int | None = None
    """Of a refusal."""
    finished: bool = True
    """False for a stream that stopped before its last count."""


@cache
def _client(*, is_local: bool) -> httpx.Client:
    return httpx.Client(trust_env=not is_local)


def send(post: Post, seconds: float) -> Attempt:
    client = _client(is_local=httpx.URL(post.url).host in LOOPBACK)
    deadline, request_id, raw = time.monotonic() + seconds, "", bytearray()
    try:
        with client.stream(
            "POST", post.url, content=post.body, headers=post.headers, timeout=seconds
        ) as response:
            request_id = request_id_in(response.headers, post.secrets)
            for chunk in response.iter_bytes():
                raw += chunk
                # The client's own timeout starts again with each byte.
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if len(raw) > LARGEST_REPLY_BYTES:
                    return Attempt({}, request_id, "the reply was far too large", final=True)
    except httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError:
        return Attempt(failure="the provider could not be reached", sent=False)
    except httpx.TimeoutException:
        return Attempt({}, request_id, f"no reply came within {seconds:g} seconds")
    except httpx.HTTPError:
        return Attempt({}, request_id, "the reply was cut off")
    body = parsed(hidden(bytes(raw), post.secrets))
    return judged(response.status_code, response.headers, body, request_id)


def request_id_in(headers: Mapping[str, str], secrets: Iterable[str]) -> str:
    named = next(filter(None, map(headers.get, REQUEST_ID_HEADERS)), "")
    return hidden(named.encode(errors="replace"), secrets).decode()[:100]


def hidden(raw: bytes, secrets: Iterable[str]) -> bytes:
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            raw = raw.replace(secret.encode(), b"[hidden]")
    return raw


def parsed(raw: bytes) -> Json | None:
    try:
        body = from_json(raw)
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def judged(status: int, headers: Mapping[str, str], body: Json | None, request_id: str) -> Attempt:
    request_id, is_success = request_id or word(body, "id")[:100], httpx.codes.is_success(status)
    # Some gateways report a failure inside a 200.
    if is_success and not (body and body.get("error")):
        unreadable = "the reply was cut off, or is not JSON" if body is None else None
        return Attempt(body or {}, request_id, unreadable)
    said = word(body, "error.message") or word(body, "message") or word(body, "error")
    quoted = f"“{said[:LONGEST_QUOTE]}”" if said and status not in (401, 403) else ""
    reasons = filter(None, [f"the provider answered {status}", TURNED_AWAY.get(status), quoted])
    return Attempt(
        body or {},
        request_id,
        ", ".join(reasons),
        status=status,
        turned_away=status in TURNED_AWAY,
        final=not (status in WORTH_RETRYING or httpx.codes.is_server_error(status) or is_success),
        retry_after=_seconds_in(headers.get("retry-after", "")),
    )


def _seconds_in(header: str) -> float | None:
    """Retry-After is a number of seconds, or a date."""
    try:
        if header[:1].isdigit():
            return float(header)
        return max((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(), 0)
    except ValueError, TypeError:
        return None
