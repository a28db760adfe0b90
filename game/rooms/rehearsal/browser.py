"""Just enough of a browser for a bot: its own cookies, connections and downloads."""

import asyncio
import re
from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

import aiohttp

CONNECTIONS = 6
PATIENCE = aiohttp.ClientTimeout(total=30)
STATIC_FILE = re.compile(r'"(/static/[^"#]+)')
FONT = re.compile(r"url\(([^)]+\.woff2)\)")


class Refusal(Exception):
    """The server answered, and the answer was no."""

    def __init__(self, status: int, page: str) -> None:
        said = re.search(r'<p class="lead">([^<]*)', page) or re.match(r"([^<]{1,200})$", page)
        super().__init__(f"{said[1] if said else 'The server refused'} ({status})")
        self.status = status


FAILURES = (Refusal, aiohttp.ClientError, TimeoutError)


class Browser:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.path = ""
        """Where the last request ended up."""
        self._token = ""
        self._downloaded: set[str] = set()
        self._session = aiohttp.ClientSession(
            # One more than a browser's, because here a websocket counts as well.
            connector=aiohttp.TCPConnector(limit=CONNECTIONS + 1),
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            headers={"Origin": self.origin},
            timeout=PATIENCE,
        )

    @property
    def cookies(self) -> dict[str, str]:
        return {cookie.key: cookie.value for cookie in self._session.cookie_jar}

    async def get(self, path: str) -> str:
        async with self._session.get(urljoin(self.origin, path)) as response:
            return await self._read(response)

    async def post(
        self, path: str, form: Mapping[str, str], *, script: bool = False, follow: bool = True
    ) -> str:
        """With `script`, as the page's JavaScript would, and not as a plain form."""
        async with self._session.post(
            urljoin(self.origin, path),
            data={**form, "csrfmiddlewaretoken": self._token},
            headers={"HX-Request": "true"} if script else {},
            allow_redirects=follow,
        ) as response:
            return await self._read(response)

    async def download(self, page: str) -> None:
        """The styles, scripts, drawings and fonts of a page, each once."""
        await asyncio.gather(*map(self._download, STATIC_FILE.findall(page)))

    async def socket(self, path: str) -> aiohttp.ClientWebSocketResponse:
        return await self._session.ws_connect(self.origin + path)

    async def close(self) -> None:
        await self._session.close()

    async def _download(self, path: str) -> None:
        if path in self._downloaded:
            return
        self._downloaded.add(path)
        async with self._session.get(self.origin + path, raise_for_status=True) as response:
            content = await response.read()
        if response.content_type == "text/css":
            fonts = FONT.findall(content.decode())
            await asyncio.gather(*(self._download(urljoin(path, font)) for font in fonts))

    async def _read(self, response: aiohttp.ClientResponse) -> str:
        page = (await response.read()).decode("utf-8-sig", errors="replace")
        if not response.ok:
            raise Refusal(response.status, page)
        self.path = response.url.path
        self._token = field(page, "csrfmiddlewaretoken") or self._token
        return page


def field(page: str, name: str) -> str:
    """An input's value, or a list's first option."""
    found = re.search(rf'name="{name}"(?:[^>]*>\s*<option)? value="([^"]*)"', page)
    return found[1] if found else ""
