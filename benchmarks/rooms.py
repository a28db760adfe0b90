"""Times a full hall against one server process on SQLite. Run it with `make benchmark`."""

import asyncio
import gc
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

import psutil

from costlab.cli.child import Server, serving
from costlab.core.gate.evidence import p95
from costlab.site.network import open_files_limit
from game.rooms.rehearsal import play
from game.rooms.rehearsal.browser import Browser
from game.rooms.rehearsal.crowd import Crowd
from game.rooms.rehearsal.presenter import Presenter

CLIENTS = 50
SECONDS = 4
REPLAYS = 300
LAYERS = ("model", "context", "retrieval", "tools", "agent")
DECOYS = {"model": "pin-model", "retrieval": "one-passage", "agent": "two-calls"}

Job = Callable[[Browser, int], Awaitable[object]]


def row(what: str, figure: object) -> None:
    print(f"| {what} | {figure} |", flush=True)


def cpu_seconds(server: Server) -> float:
    return float(sum(psutil.Process(server.process.pid).cpu_times()[:2]))


def spread(seconds: Sequence[float]) -> str:
    summaries = {"median": statistics.median, "p95": p95, "slowest": max}
    return ", ".join(f"{name} {play.milliseconds(f, seconds)} ms" for name, f in summaries.items())


@asynccontextmanager
async def talk(server: Server, players: int) -> AsyncIterator[tuple[Presenter, Crowd]]:
    presenter = Presenter(server.host_link)
    crowd = Crowd(await presenter.open_room(players))
    yield presenter, crowd
    assert not crowd.errors, crowd.errors
    await crowd.leave()
    await presenter.leave()


async def hall(server: Server, players: int) -> None:
    process, peak = psutil.Process(server.process.pid), 0

    async def weigh() -> None:
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            await asyncio.sleep(0.5)

    weighing = asyncio.create_task(weigh())
    async with talk(server, players) as (presenter, crowd):
        start, before = time.perf_counter(), cpu_seconds(server)
        await crowd.join(players)
        took, joined = time.perf_counter() - start, cpu_seconds(server)
        row(f"{players:,} join in {took:.1f} s", spread(crowd.join_seconds))
        broadcasts = await play.present(presenter, crowd, lambda _: None)
        played = cpu_seconds(server)
        assert await presenter.votes_counted() == crowd.votes_sent
        row(f"{crowd.votes_sent:,} votes, all counted once", spread(crowd.vote_seconds))
        row(f"{len(broadcasts)} slides, from the click to the last phone", spread(broadcasts))
        each = [1000 * used / players for used in (joined - before, played - joined)]
        row("Server CPU for each player", "{:.1f} ms to join, {:.1f} ms for the talk".format(*each))
        row("Peak memory", f"{peak / 2**20:.0f} MB")
    weighing.cancel()


async def flat_out(name: str, browsers: Sequence[Browser], job: Job) -> None:
    """Each client sends its next request as soon as the last is answered."""
    turns, seconds, start = itertools.count(), [], time.perf_counter()

    async def client(own: Sequence[Browser]) -> None:
        for browser in itertools.cycle(own):
            if (began := time.perf_counter()) > start + SECONDS:
                return
            await job(browser, next(turns))
            seconds.append(time.perf_counter() - began)

    await asyncio.gather(*(client(browsers[n::CLIENTS]) for n in range(CLIENTS)))
    row(name, f"{len(seconds) / (time.perf_counter() - start):.0f} a second, {spread(seconds)}")


async def talk_throughput(server: Server) -> None:
    async with talk(server, 200) as (presenter, crowd):
        await crowd.join(200)
        await presenter.go_to_vote()
        await asyncio.sleep(1)
        phones, room, choices = [bot.browser for bot in crowd.bots], crowd.path, crowd.choices
        await flat_out("Talk: the phone's page", phones, lambda b, n: b.get(room))
        await flat_out(
            "Talk: exhibits", phones, lambda b, n: b.get(f"{room}exhibits/{LAYERS[n % 5]}/")
        )
        await flat_out(
            "Talk: vote",
            phones,
            lambda b, n: b.post(f"{room}vote/", {"choice": choices[n % 3]}, script=True),
        )


async def workshop_throughput(server: Server) -> None:
    host = Presenter(server.host_link)
    link = await host.open_room(200, "workshop")
    players = [Browser(link) for _ in range(200)]
    for player in players:
        await player.get(link)
        await player.post(link, {})
        game = player.path.removesuffix("case-file/")
        for step in ("case-file/accept/", "crime-scene/reproduce/"):
            await player.post(game + step, {})

    def accuse(player: Browser, turn: int) -> Awaitable[str]:
        suspect, charge = list(DECOYS.items())[turn // len(players) % len(DECOYS)]
        form = {"suspect": suspect, "charge": charge}
        return player.post(f"{game}line-up/accuse/", form, follow=False)

    def label(player: Browser, turn: int) -> Awaitable[str]:
        form = {"label": ("cleared", "suspect")[turn % 2]}
        return player.post(f"{game}crime-scene/{LAYERS[turn % 5]}/label/", form, script=True)

    await flat_out("Workshop: accuse", players, accuse)
    await flat_out("Workshop: label", players, label)
    for page in ("case-file", "crime-scene", "crime-scene/context", "line-up", "lab"):
        await flat_out(f"Workshop: {page} page", players, lambda b, n, p=page: b.get(f"{game}{p}/"))
    await asyncio.gather(host.leave(), *(player.close() for player in players))


async def replays(server: Server, players: int = 2000) -> None:
    async with talk(server, players) as (presenter, crowd):
        await crowd.join(players)
        await presenter.go_to_vote()
        await asyncio.sleep(1)
        journey = f"/journey/case/room_{crowd.path.split('/')[2]}/scene/0/"

        async def replay(browser: Browser) -> float:
            start = time.perf_counter()
            await browser.download(await browser.get(journey))
            assert len([frame async for frame in await browser.socket(journey)]) > 1
            return time.perf_counter() - start

        slides, votes = [], []
        replaying = asyncio.gather(*(replay(bot.browser) for bot in crowd.bots[:REPLAYS]))

        async def keep_voting() -> None:
            form = {"choice": crowd.choices[0]}
            for bot in itertools.takewhile(lambda _: not replaying.done(), crowd.bots[REPLAYS:]):
                start = time.perf_counter()
                await bot.browser.post(f"{crowd.path}vote/", form, script=True)
                votes.append(time.perf_counter() - start)
                await asyncio.sleep(0.02)

        voting = asyncio.create_task(keep_voting())
        while not replaying.done():
            await asyncio.sleep(0.2)
            await presenter.look()
            start = time.perf_counter()
            await presenter.press("extend")
            slides.append((await crowd.all_hear(since=start) or float("inf")) - start)
        await voting
        row(f"{REPLAYS} of {players:,} open the Journey together", spread(await replaying))
        row("A vote meanwhile", spread(votes))
        row("A slide meanwhile", spread(slides))


PARTS: dict[str, Callable[[Server], Awaitable[None]]] = {
    "200": lambda server: hall(server, 200),
    "2000": lambda server: hall(server, 2000),
    "talk": talk_throughput,
    "workshop": workshop_throughput,
    "replays": replays,
}

if __name__ == "__main__":
    open_files_limit()
    gc.disable()
    print("| What | Measured |\n|---|---|")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as data, serving(data) as running:
            asyncio.run(PARTS[part](running))
