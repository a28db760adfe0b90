"""Keeps this process's watchers up to date. A frame is rendered once and handed to each of them.

The database is the truth. An announcement only makes a room look sooner than its next tick, so
one that is lost costs a second.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count

from channels.db import DatabaseSyncToAsync

from game.rooms.live import screens
from game.rooms.live.frames import Audience, Frame

TICK_SECONDS = 1
HEARTBEAT_TICKS = 10
HEARTBEAT = "{}"
GONE = '{"gone": true}'

logger = logging.getLogger(__name__)
_serial = count()
# Its own thread, so that a slide never queues behind pages, sockets or replays.
_render = DatabaseSyncToAsync(
    screens.render, thread_sensitive=False, executor=ThreadPoolExecutor(1, "frames")
)


@dataclass(eq=False, slots=True)
class Watcher:
    send: Callable[[str], Awaitable[None]]
    mark: str
    """Of the frame that it has."""
    is_socket: bool
    beat: int = field(default_factory=lambda: next(_serial) % HEARTBEAT_TICKS)
    """Heartbeats are spread over the ticks, so that they never hold up a slide."""

    async def show(self, frame: Frame) -> None:
        if self.mark != frame.mark:
            self.mark = frame.mark
            await self.send(frame.message)


class Feed:
    """One room's watchers in this process."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.watchers: dict[Audience, set[Watcher]] = {}
        self.frames: dict[Audience, Frame] = {}
        self.news = asyncio.Event()
        self.task = asyncio.create_task(self._run())

    async def catch_up(self, audience: Audience, watcher: Watcher, version: int) -> None:
        frame = self.frames.get(audience)
        if frame and frame.version >= version and audience.visitor_id is None:
            await watcher.show(frame)
        else:
            self.news.set()

    async def _run(self) -> None:
        ticks, next_tick = 0, time.monotonic() + TICK_SECONDS
        while self.watchers:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.news.wait(), next_tick - time.monotonic())
            self.news.clear()
            try:
                await self._refresh()
                if time.monotonic() >= next_tick:
                    await self._beat(ticks % HEARTBEAT_TICKS)
            except Exception:
                # The database may be back by the next tick, and the room must outlive the error.
                logger.exception("Could not refresh a room's screens")
            if time.monotonic() >= next_tick:
                ticks, next_tick = ticks + 1, time.monotonic() + TICK_SECONDS
        del feeds[self.key]

    async def _refresh(self) -> None:
        audiences = list(self.watchers)
        players = (
            w for a in audiences if a.screen in ("phone", "player") for w in self.watchers[a]
        )
        self.frames = await _render(self.key, audiences, sum(w.is_socket for w in players))
        # The few screens that everyone is looking at go first.
        for audience in sorted(audiences, key=lambda audience: audience.screen == "phone"):
            frame = self.frames.get(audience)
            for watcher in list(self.watchers.get(audience, ())):
                await (watcher.show(frame) if frame else watcher.send(GONE))

    async def _beat(self, beat: int) -> None:
        due = [w for ws in self.watchers.values() for w in ws if w.is_socket and w.beat == beat]
        for watcher in due:
            await watcher.send(HEARTBEAT)


feeds: dict[str, Feed] = {}


@contextmanager
def watching(key: str, audience: Audience, watcher: Watcher) -> Iterator[Feed]:
    feed = feeds.get(key) or feeds.setdefault(key, Feed(key))
    feed.watchers.setdefault(audience, set()).add(watcher)
    try:
        yield feed
    finally:
        feed.watchers[audience].discard(watcher)
        if not feed.watchers[audience]:
            del feed.watchers[audience]


def wake(key: str) -> None:
    """Safe from any thread."""
    if feed := feeds.get(key):
        feed.task.get_loop().call_soon_threadsafe(feed.news.set)
