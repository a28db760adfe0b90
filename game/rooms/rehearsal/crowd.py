"""A hall of bots. They join, watch and vote as phones do, and time it."""

import asyncio
import json
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import ClientWebSocketResponse, WSMsgType

from game.rooms.rehearsal.browser import FAILURES, Browser, Refusal

JOINS_A_SECOND = 55
VOTES_A_SECOND = 220
LONGEST_WAIT_SECONDS = 30
CHOICE = re.compile(r'name="choice" value="([^"]+)"')


@dataclass
class Bot:
    browser: Browser
    socket: ClientWebSocketResponse
    frame: str = ""
    """The latest message, left unparsed so that reading it delays no other bot."""
    heard_at: float = 0


class Crowd:
    def __init__(self, link: str) -> None:
        self.link = link
        self.path = urlsplit(link).path.rstrip("/") + "/"
        self.bots: list[Bot] = []
        self.errors: Counter[str] = Counter()
        self.join_seconds: list[float] = []
        self.vote_seconds: list[float] = []
        self.votes_sent = 0
        self._random = random.Random(0)
        self._browsers: list[Browser] = []
        self._listeners: list[asyncio.Task[None]] = []

    async def join(self, players: int) -> None:
        await self._paced([self._join] * players, JOINS_A_SECOND, self.join_seconds)
        await self.all_hear(since=0)

    async def vote(self, choices: Sequence[str]) -> None:
        weights = [self._random.random() ** 2 for _ in choices]

        def voter(bot: Bot) -> Callable[[], Awaitable[object]]:
            choice = {"choice": self._random.choices(choices, weights)[0]}
            return lambda: bot.browser.post(f"{self.path}vote/", choice, script=True)

        self.votes_sent += len(self.bots)
        await self._paced(list(map(voter, self.bots)), VOTES_A_SECOND, self.vote_seconds)

    async def all_hear(self, since: float) -> float | None:
        """When the last bot received a frame, once each has had one after `since`."""
        waiting, deadline = self.bots, time.perf_counter() + LONGEST_WAIT_SECONDS
        while waiting := [bot for bot in waiting if bot.heard_at <= since]:
            if time.perf_counter() > deadline:
                self.errors["A slide never reached a phone"] += len(waiting)
                return None
            await asyncio.sleep(0.02)
        return max((bot.heard_at for bot in self.bots), default=None)

    @property
    def screen(self) -> str:
        """What the phones show, or nothing if the room has gone."""
        message = json.loads(max(self.bots, key=lambda bot: bot.heard_at).frame or "{}")
        return str(message["parts"]["phone"][1]) if "phone" in message.get("parts", ()) else ""

    @property
    def choices(self) -> list[str]:
        return CHOICE.findall(self.screen)

    async def leave(self) -> None:
        for listener in self._listeners:
            listener.cancel()
        await asyncio.gather(*self._listeners, return_exceptions=True)
        await asyncio.gather(*(browser.close() for browser in self._browsers))

    async def _paced(
        self, jobs: Sequence[Callable[[], Awaitable[object]]], rate: int, seconds: list[float]
    ) -> None:
        """Each is timed from when it was due, so a server that falls behind cannot hide it."""

        async def timed(job: Callable[[], Awaitable[object]], due: float) -> None:
            try:
                await job()
                seconds.append(time.perf_counter() - due)
            except FAILURES as failure:
                self.errors[str(failure) or type(failure).__name__] += 1

        start = time.perf_counter()
        async with asyncio.TaskGroup() as running:
            for number, job in enumerate(jobs):
                due = start + number / rate
                await asyncio.sleep(due - time.perf_counter())
                running.create_task(timed(job, due))

    async def _join(self) -> None:
        browser = Browser(self.link)
        self._browsers.append(browser)
        await browser.download(await browser.get(self.path))
        page = await browser.post(self.path, {})
        live = re.search(r'data-url="([^"]+)"', page)
        if live is None or 'id="ballot"' not in page:
            raise Refusal(200, "That room is not a talk")
        await browser.download(page)
        bot = Bot(browser, await browser.socket(live[1]))
        self.bots.append(bot)
        self._listeners.append(asyncio.create_task(self._listen(bot, live[1])))

    async def _listen(self, bot: Bot, path: str) -> None:
        while True:
            async for message in bot.socket:
                if message.type is WSMsgType.TEXT and message.data != "{}":
                    bot.frame, bot.heard_at = message.data, time.perf_counter()
            self.errors["A socket dropped"] += 1
            while bot.socket.closed:
                await asyncio.sleep(self._random.uniform(1, 4))
                with suppress(*FAILURES):
                    bot.socket = await bot.browser.socket(path)
