"""Where the gateway sends a call. Each upstream has its own prompt cache, which starts cold."""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from costlab.core.responses.format import Json, table, tables
from costlab.providers import anthropic, openai
from costlab.providers.config import Connection
from costlab.providers.gateway.apis import CHAT, MESSAGES
from costlab.providers.gateway.asked import Asked
from costlab.providers.transport import LOOPBACK

PROVIDERS = {"anthropic": anthropic, "openai": openai}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


class Upstream(Protocol):
    @property
    def secrets(self) -> tuple[str, ...]: ...

    def send(
        self, asked: Asked, output_cap: int, headers: Mapping[str, str]
    ) -> AbstractAsyncContextManager[Answer]: ...


@dataclass(frozen=True)
class Line:
    """To one provider."""

    connection: Connection
    url: str
    key: str = field(repr=False)
    proxy: str | None = field(repr=False)

    @classmethod
    def to(cls, provider: str, connection: Connection) -> "Line":
        url = PROVIDERS[provider].address(connection)
        host = urlsplit(url).hostname or ""
        is_direct = host in LOOPBACK or proxy_bypass(host)
        proxy = None if is_direct else getproxies().get(urlsplit(url).scheme)
        return cls(connection, url, connection.key(PROVIDERS[provider].KEY_VARIABLE), proxy)


class LiveUpstream:
    def __init__(self, session: aiohttp.ClientSession, lines: Mapping[str, Line]) -> None:
        self._session, self._lines = session, lines
        self.secrets = tuple(line.key for line in lines.values())
        # Digits, so that every marker is as many tokens as every other.
        self._marker = f"[{secrets.randbelow(10**12):012}] "

    @asynccontextmanager
    async def send(
        self, asked: Asked, output_cap: int, headers: Mapping[str, str]
    ) -> AsyncIterator[Answer]:
        api, line = asked.api, self._lines[asked.api.provider]
        own = PROVIDERS[api.provider].headers_for(line.key)
        async with self._session.post(
            line.url + api.path,
            data=to_json(
                _marked(asked, self._marker) | _metered(asked, output_cap, line.connection)
            ),
            headers={"content-type": "application/json", **own, **headers},
            timeout=aiohttp.ClientTimeout(total=line.connection.timeout_seconds),
            proxy=line.proxy,
            allow_redirects=False,
        ) as response:
            yield Answer(response.status, response.headers, response.content.iter_any())


def _metered(asked: Asked, output_cap: int, connection: Connection) -> Json:
    """The fields that make a call bounded, and make it say what it used."""
    api = asked.api
    fields = {} if api is MESSAGES else openai.ordinary_tier(connection)
    if api is CHAT:
        # A server can ignore the name that the application chose.
        given = {name: asked.body[name] for name in api.cap_fields if asked.body.get(name)}
        name = openai.output_cap_field(connection)
        fields |= {} if given and name != "max_tokens" else {name: output_cap}
        if asked.streams:
            fields["stream_options"] = table(asked.body, "stream_options") | {"include_usage": True}
    elif asked.output_cap is None:
        fields[api.cap_fields[0]] = output_cap
    return fields


def _marked(asked: Asked, marker: str) -> Json:
    """A cache needs an exact prefix, so one that opens with the marker is shared with no other."""
    body = dict(asked.body)
    if tools := tables(body, "tools"):
        first, inner = tools[0], table(tools[0], "function")
        described = _opened(inner or first, "description", marker)
        body["tools"] = [first | {"function": described} if inner else described, *tools[1:]]
    if asked.api is not CHAT:
        return _opened(body, "system" if asked.api is MESSAGES else "instructions", marker)
    if messages := tables(body, "messages"):
        body["messages"] = [_opened(messages[0], "content", marker), *messages[1:]]
    return body


def _opened(holder: Json, name: str, marker: str) -> Json:
    content = holder.get(name) or ""
    if isinstance(content, list):
        return holder | {name: [{"type": "text", "text": marker}, *content]}
    return holder | {name: f"{marker}{content}"}
