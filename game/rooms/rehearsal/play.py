"""The two kinds of rehearsal, and their report."""

import asyncio
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any

from costlab.core.gate.evidence import p95
from game.rooms.rehearsal.crowd import Crowd
from game.rooms.rehearsal.presenter import Presenter
from game.rooms.talk.plot import Move

Report = dict[str, Any]
Say = Callable[[str], None]
VOTES_HELD = 3
QUIET_SECONDS = 0.2


async def whole_talk(host_link: str, players: int, say: Say) -> Report:
    """Bots fill a room of their own and play it to the end. The room is deleted afterwards."""
    async with AsyncExitStack() as tidy:
        presenter = Presenter(host_link)
        tidy.push_async_callback(presenter.leave)
        crowd = Crowd(await presenter.open_room(players))
        tidy.push_async_callback(crowd.leave)
        say(f"Joining {players:,} bots.")
        await crowd.join(players)
        broadcasts = await present(presenter, crowd, say) if crowd.bots else []
        return report(crowd, await presenter.votes_counted(), broadcasts)


async def present(presenter: Presenter, crowd: Crowd, say: Say) -> list[float]:
    """The short route, with a second round. Returns the seconds that each slide took to arrive."""
    broadcasts, votes = [], 0
    await presenter.look()
    await presenter.press("pace:short")
    while (button := await presenter.look()) != Move.NONE:
        if crowd.choices:
            votes += 1
            say(f"Vote {votes}.")
            await crowd.vote(crowd.choices)
        command = "again" if votes == 1 and button != Move.CLOSE_VOTE else "next"
        if button in (Move.BREAK_TIE, Move.COUNT_HANDS) or (
            votes >= VOTES_HELD and button == Move.ASK_SUSPECT
        ):
            await presenter.press("pace:finish")
            continue
        await asyncio.sleep(QUIET_SECONDS)
        pressed_at = time.perf_counter()
        await presenter.press(command)
        last_heard = await crowd.all_hear(since=pressed_at)
        if last_heard is None:
            break
        broadcasts.append(last_heard - pressed_at)
    return broadcasts


async def audience(link: str, players: int, say: Say) -> Report:
    """Bots join a speaker's room, and vote whenever asked until the talk ends or Ctrl+C."""
    crowd, voted_on = Crowd(link), set()
    try:
        with suppress(asyncio.CancelledError):
            await crowd.join(players)
            say(f"{len(crowd.bots):,} bots are in. Give your talk. Press Ctrl+C to stop them.")
            while crowd.bots and crowd.screen and "Carry on alone" not in crowd.screen:
                if (choices := crowd.choices) and choices[0] not in voted_on:
                    voted_on.add(choices[0])
                    await crowd.vote(choices)
                await asyncio.sleep(QUIET_SECONDS)
        # A player cannot read the export, but a vote is acknowledged only once it is stored.
        return report(crowd, len(crowd.vote_seconds), [])
    finally:
        await crowd.leave()


def report(crowd: Crowd, votes_counted: int, broadcasts: Sequence[float]) -> Report:
    return {
        "joined": len(crowd.bots),
        "errors": crowd.errors.total(),
        "votes_sent": crowd.votes_sent,
        "votes_counted": votes_counted,
        "join_p95_ms": milliseconds(p95, crowd.join_seconds),
        "vote_p95_ms": milliseconds(p95, crowd.vote_seconds),
        "broadcast_ms": milliseconds(statistics.median, broadcasts),
        "slowest_broadcast_ms": milliseconds(max, broadcasts),
        "problems": dict(crowd.errors.most_common(5)),
    }


def milliseconds(summary: Callable[[Any], Any], seconds: Sequence[float]) -> int | None:
    return round(summary([round(each * 1000) for each in seconds])) if seconds else None
