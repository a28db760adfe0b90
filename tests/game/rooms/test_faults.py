"""Rooms on real servers, while things go wrong."""

import asyncio
import json
import socket
import sqlite3
import ssl
from contextlib import ExitStack, asynccontextmanager, closing, suppress

import httpx
import pytest
from websockets.sync.client import connect

from costlab.cli.child import serving
from game.rooms.rehearsal.browser import FAILURES
from game.rooms.rehearsal.crowd import Crowd
from game.rooms.rehearsal.presenter import Presenter
from tests import services
from tests.support import CASE, costlab, hidden


@asynccontextmanager
async def open_vote(players, *servers):
    """The presenter uses the first server, and each server has a crowd."""
    presenter = Presenter(servers[0].host_link)
    link = await presenter.open_room(players * len(servers))
    crowds = [Crowd(link.replace(servers[0].url, server.url)) for server in servers]
    try:
        await asyncio.gather(*(crowd.join(players) for crowd in crowds))
        await presenter.go_to_vote()
        await all_see("Who did it?", *crowds)
        yield presenter, *crowds
    finally:
        await asyncio.gather(presenter.browser.close(), *(crowd.leave() for crowd in crowds))


async def all_see(text, *crowds):
    async with asyncio.timeout(20):
        while not all(text in bot.frame for crowd in crowds for bot in crowd.bots):
            await asyncio.sleep(0.02)


async def press(presenter, command):
    await presenter.look()
    await presenter.press(command)


def test_every_acknowledged_vote_survives_sigkill_once(tmp_path):
    async def play(servers):
        first = servers.enter_context(serving(tmp_path))
        async with open_vote(60, first) as (presenter, crowd):
            acknowledged, choice = [], {"choice": crowd.choices[0]}

            async def vote(bot):
                with suppress(*FAILURES):
                    await bot.browser.post(f"{crowd.path}vote/", choice, script=True)
                    acknowledged.append(bot.browser.cookies["costlab_visitor"])
                    if len(acknowledged) == 20:
                        first.process.kill()

            await asyncio.gather(*map(vote, crowd.bots))
            first.process.wait()
            servers.enter_context(serving(tmp_path, first.port))
            with closing(sqlite3.connect(tmp_path / "costlab.sqlite3")) as database:
                stored = database.execute(
                    "select token from rooms_vote join rooms_seat seat on seat.id = seat_id"
                    " join shopbot_visitor visitor on visitor.id = visitor_id"
                ).fetchall()
            assert 20 <= len(acknowledged) < 60
            assert {stored.count((token,)) for token in acknowledged} == {1}
            # No phone can know whether an unanswered vote arrived, so they all try again.
            await asyncio.gather(*map(vote, crowd.bots))
            await press(presenter, "next")
            await all_see("60 votes", crowd)

    with ExitStack() as servers:
        asyncio.run(play(servers))


def test_a_third_of_the_sockets_drop_during_a_vote(server):
    async def play():
        async with open_vote(30, server) as (presenter, crowd):
            for bot in crowd.bots[::3]:
                bot.socket.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            await crowd.vote(crowd.choices)
            await press(presenter, "next")
            await all_see("30 votes", crowd)
            assert crowd.errors == {"A socket dropped": 10}

    asyncio.run(play())


def test_stalled_and_huge_requests_delay_no_one(server):
    head = "POST {} HTTP/1.1\r\nHost: localhost\r\n{}\r\n\r\n"

    async def play(connections):
        def send(text):
            end = connections.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            end.sendall(text.encode())
            return end

        async with open_vote(10, server) as (presenter, crowd):
            # More of each than the server has threads, and none of them ever finishes.
            for path in [f"{crowd.path}vote/", f"{presenter.room}present/", "/join/"] * 10:
                send(f"GET {path} HT")
                send(head.format(path, "Content-Length: 900000") + "x" * 1000)
                huge = send(head.format(path, "Content-Length: 5000000000"))
                assert huge.recv(12) == b"HTTP/1.1 413"
            await crowd.vote(crowd.choices)
            await press(presenter, "next")
            await all_see("10 votes", crowd)
            assert not crowd.errors

    with ExitStack() as connections:
        asyncio.run(play(connections))


def test_a_phone_that_stops_reading_holds_up_no_other(server):
    async def play(stalled):
        async with open_vote(3, server) as (presenter, crowd):
            cookie = crowd.bots[0].browser.cookies["costlab_visitor"]
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            stalled.connect(("127.0.0.1", int(server.port)))
            stalled.sendall(
                f"GET {crowd.path.replace('/r/', '/live/')}player/ HTTP/1.1\r\nHost: localhost\r\n"
                f"Origin: {server.url}\r\nCookie: costlab_visitor={cookie}\r\n"
                "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
            )
            assert stalled.recv(12) == b"HTTP/1.1 101"
            for _ in range(40):
                await press(presenter, "extend")
            await crowd.vote(crowd.choices)
            await press(presenter, "next")
            await all_see("3 votes", crowd)

    with socket.socket() as stalled:
        asyncio.run(play(stalled))


def test_two_processes_share_a_room_and_outlive_a_redis_restart(tmp_path):
    async def play(redis, first, second):
        async with open_vote(15, first, second) as (presenter, *crowds):
            redis.close()
            await asyncio.gather(*(crowd.vote(crowd.choices[:1]) for crowd in crowds))
            await press(presenter, "next")
            await all_see("30 votes", *crowds)
            preflight = f"{presenter.room}preflight/"
            assert "It does not answer" in await presenter.browser.get(preflight)

            address = redis.enter_context(services.redis(port))
            client = redis.enter_context(Redis.from_url(address))
            services.eventually(lambda: client.pubsub_numsub("costlab.rooms")[0][1] == 2)
            await press(presenter, "next")
            await all_see("Which change", *crowds)
            assert "It answers" in await presenter.browser.get(preflight)
            assert [crowd.errors for crowd in crowds] == [{}, {}]

    Redis, port = pytest.importorskip("redis").Redis, services.free_port()
    with services.postgresql() as database, ExitStack() as redis:
        shared = {"DATABASE_URL": database, "REDIS_URL": redis.enter_context(services.redis(port))}
        with (
            serving(tmp_path / "first", **shared) as first,
            serving(tmp_path / "second", **shared) as second,
        ):
            asyncio.run(play(redis, first, second))
    assert list(tmp_path.glob("*/*.sqlite3")) == []


def test_a_room_works_behind_the_documented_tls_proxy(tmp_path):
    port = services.free_port()
    origin = f"https://localhost:{port}"
    with (
        serving(tmp_path / "data", COSTLAB_PUBLIC_URL=origin) as server,
        services.tls_proxy(tmp_path, port, server.port) as certificate,
    ):
        trust = ssl.create_default_context(cafile=certificate)
        options = {"follow_redirects": True, "trust_env": False, "headers": {"Origin": origin}}
        with httpx.Client(verify=trust, **options) as host:
            token = hidden(host.get(server.host_link).text, "csrfmiddlewaretoken")
            form = {"format": "talk", "case": CASE, "csrfmiddlewaretoken": token}
            room = host.post(f"{origin}/host/", data=form)
            key = room.url.path.split("/")[-2]
            assert f"{origin}/r/{key}/" in room.text
            assert all(cookie.secure for cookie in host.cookies.jar)
        with connect(
            f"wss://localhost:{port}/live/{key}/stage/",
            ssl=trust,
            origin=origin,
            proxy=None,
            additional_headers={"Cookie": f"costlab_visitor={host.cookies['costlab_visitor']}"},
        ) as stage:
            assert "Scan to join" in stage.recv(10)


def test_a_rehearsal_plays_a_whole_talk_and_counts_every_vote():
    result = costlab("rehearse", "--players", "12", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["joined"], report["errors"]) == (0, 12, 0)
    assert 24 <= report["votes_sent"] == report["votes_counted"] <= 72
    assert all(report[name] >= 0 for name in ("join_p95_ms", "vote_p95_ms", "broadcast_ms"))


def test_a_rehearsal_says_why_it_cannot_start(server):
    for url, message in {
        "localhost": "must start with http",
        f"{server.url}/host/link/wrong/": "This is for hosts",
    }.items():
        result = costlab("rehearse", "--url", url)
        assert (result.returncode, message in result.stderr) == (2, True)
