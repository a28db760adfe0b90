"""Runs Django's WSGI handler on a few threads, with one hop each way for a request.

Django's ASGI handler makes over a dozen, and each one is a wait for the interpreter's lock.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2wsgi.wsgi import build_environ

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

THREADS = 2
"""Python runs one at a time, and more were measured to be slower."""


class Bridge:
    def __init__(self, wsgi: Any) -> None:
        self._wsgi = wsgi
        self._pool = ThreadPoolExecutor(THREADS, "pages")
        # Requests queue on the event loop, so the threads fall quiet while it sends a room a slide.
        self._turn = asyncio.Semaphore(THREADS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        for message in await self.respond(scope, receive):
            await send(message)

    async def respond(self, scope: Any, receive: Receive) -> tuple[Message, Message]:
        body: Any = io.BytesIO()
        while True:
            message = await receive()
            body.write(message.get("body", b""))
            if not message.get("more_body"):
                break
        body.seek(0)
        environ = build_environ(scope, body)
        async with self._turn:
            return await asyncio.get_running_loop().run_in_executor(self._pool, self._run, environ)

    def _run(self, environ: Any) -> tuple[Message, Message]:
        start: Message = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [
                (n.lower().encode(), v.strip().encode("latin1")) for n, v in headers
            ]

        response = self._wsgi(environ, start_response)
        try:
            return start, {"type": "http.response.body", "body": b"".join(response)}
        finally:
            response.close()
