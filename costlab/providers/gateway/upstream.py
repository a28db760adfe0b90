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

from costlab.providers.config import Connection
from costlab.providers.gateway.apis import BY_PROVIDER
from costlab.providers.gateway.asked import Asked
from costlab.providers.transport import LOOPBACK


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
    def to(cls, provider: str, connection: Connection) -> Line:
        url = BY_PROVIDER[provider].address(connection)
        host = urlsplit(url).hostname or ""
        is_direct = host in LOOPBACK or proxy_bypass(host)
        proxy = None if is_direct else getproxies().get(urlsplit(url).scheme)
        return cls(connection, url, connection.key(BY_PROVIDER[provider].key_variable), proxy)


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
        own, body = api.headers_for(line.key), api.marked(asked.body, self._marker)
        async with self._session.post(
            line.url + api.path,
            data=to_json(body | api.metered(asked.body, output_cap, line.connection)),
            headers={"content-type": "application/json", **own, **headers},
            timeout=aiohttp.ClientTimeout(total=line.connection.timeout_seconds),
            proxy=line.proxy,
            allow_redirects=False,
        ) as response:
            yield Answer(response.status, response.headers, response.content.iter_any())
