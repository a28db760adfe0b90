"""Who may use a live source, and what the pages show. The server and the provider are real."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from json import dumps, loads
from sqlite3 import connect

import pytest

from costlab.cli.child import serving
from tests.people import Person, host_of
from tests.provider import ANSWER, KEY, Say, body_for
from tests.services import eventually, postgresql
from tests.support import costlab, hidden


def ledger(folder):
    with connect(folder / "costlab.sqlite3") as database:
        rows = database.execute("SELECT nanos, state FROM shopbot_spend").fetchall()
    return [(Decimal(nanos) / 10**9, state) for nanos, state in rows]


@pytest.fixture
def site(live_server_and_folder, provider):
    server, folder = live_server_and_folder
    provider.turn_on(folder, cap=100)
    return server


@pytest.fixture
def folder(live_server_and_folder):
    return live_server_and_folder[1]


@pytest.fixture
def host(site):
    return host_of(site)


def test_a_visitor_gets_only_the_synthetic_source(site, provider):
    visitor = Person(site.url)
    assert "Live: test" not in visitor.get("/chat/")
    assert visitor.ask().status_code == visitor.client.get("/host/live/").status_code == 403
    trial = visitor.post("/chat/", "/host/live/trials/", source="test")
    assert (trial.status_code, provider.received) == (403, [])
    assert visitor.ask(source="synthetic").status_code == 200


def test_a_hosts_live_answer_has_a_receipt_a_journey_and_a_history(host, provider):
    first = host.ask()
    page = host.wait(first)
    assert all(text in page for text in (ANSWER, "req-1", "req-2", "test-prices"))
    assert "stored live" in host.get(re.search(r'href="(/journey/[^"]+)', page)[1])
    host.wait(host.ask(first.url.path, question="<b>And</b> when?"))
    assert ANSWER.encode() in provider.received[2].raw
    assert "req-4" in host.get("/host/live/")
    assert not any(KEY in page or "<b>And" in page for page in host.seen)


def test_a_failure_is_shown_as_one(host, provider):
    provider.script = [Say(f"Wrong key {KEY}", status=401)]
    page = host.wait(host.ask())
    assert "The live model gave no answer: the provider answered 401" in page
    assert ("ShopBot: " in page, KEY in page + host.get("/host/live/")) == (False, False)


def test_a_slow_call_shows_progress_and_is_made_once(site, host, provider):
    provider.script = [Say(wait=20)]
    form = host.get("/chat/")
    same = {name: hidden(form, name) for name in ("conversation", "ticket")}
    asked, again = host.ask(**same), host.ask(**same)
    assert (again.url, host.ask().status_code) == (asked.url, 409)
    assert Person(site.url).ask(source="synthetic").status_code == 200
    eventually(lambda: "Call 1: waiting for m." in host.get(asked.url.path))
    poll = re.search(r'hx-get="([^"]+)', asked.text)[1]
    assert Person(site.url).client.get(poll).status_code == 404
    provider.hurry.set()
    assert ANSWER in host.wait(asked)
    assert len(provider.received) == 1


def test_a_grant_is_for_one_rooms_players_until_it_ends(site, host, provider):
    room = host.open_room("1")
    player = Person(site.url).join(room)
    assert "Ask ShopBot on a live model" in player.get(f"/r/{room.split('/')[-2]}/")
    assert ANSWER in player.wait(player.ask())
    elsewhere = host.post(room, f"{room}clone/").url.path
    assert Person(site.url).join(elsewhere).ask().status_code == 403
    host.post(room, f"{room}change/", do="close")
    assert player.ask().status_code == 403
    host.post(room, f"{room}change/", do="reopen")
    provider.script = [Say(tool=("get_orders", {}), wait=20)]
    asked = player.ask()
    eventually(lambda: len(provider.received) == 3)
    host.post(room, f"{room}grant/", revoke="")
    provider.hurry.set()
    assert "not open to you" in player.wait(asked)
    assert len(provider.received) == 3


def test_a_rooms_own_host_cannot_spend_or_raise_its_cap(site, host):
    room, helper = host.open_room("0.001"), Person(site.url)
    helper.get(re.search(r'"host-link" readonly value="([^"]+)', host.get(room))[1])
    assert helper.post(room, f"{room}grant/", source="test", cap="9").status_code == 403
    assert helper.ask().status_code == 403
    assert "This room's live budget has $0.001000 left" in helper.wait(helper.join(room).ask())
    for cap in ("-1", "NaN", "a lot", "1e99"):
        assert host.post(room, f"{room}grant/", source="test", cap=cap).status_code == 400


def test_a_crowd_waits_for_reservations_to_come_back_and_is_not_turned_away(site, host, provider):
    room = host.open_room("0.1")
    players = [Person(site.url).join(room) for _ in range(6)]
    provider.script = [Say(wait=0.1)] * 6
    for player, asked in [(player, player.ask()) for player in players]:
        assert ANSWER in player.wait(asked)


def test_a_broken_file_turns_live_off_and_nothing_else(site, host, folder, provider):
    (folder / "live.toml").write_text("cap_usd = ")
    assert "Every source is off" in host.get("/host/live/")
    assert (host.ask().status_code, host.ask(source="synthetic").status_code) == (403, 200)
    provider.turn_on(folder, prices=None)
    assert "has no full price" in host.get("/host/live/")
    assert "has no full price" in host.ask().text
    assert provider.received == []


def try_for_real(host, **form):
    return host.wait(host.post("/host/live/", "/host/live/trials/", source="test", **form))


def test_trying_it_for_real_shows_the_lesson_on_observed_counters(host, provider):
    provider.pace = 0.11  # Any faster, and two calls can share the second that the greeting names.
    page = try_for_real(host)
    assert "The release broke the cache" in page
    assert len(provider.received) == 8
    shares = re.findall(r"(Synthetic|Observed): ([\d.]+)% from the cache", page)
    assert [(name, float(share) > 0) for name, share in shares] == [
        ("Synthetic", True),
        ("Observed", True),
        ("Synthetic", False),
        ("Observed", False),
    ]
    try_for_real(host, handbook="on")
    assert len(provider.received[8].raw) > len(provider.received[0].raw) + 4000


NO_COUNTER = b'{"content": [{"text": "Hi"}], "usage": {"input_tokens": 9, "output_tokens": 1}}'


@pytest.mark.parametrize(
    ("say", "minimum", "headline"),
    [
        (Say(usage=(3000, 0, 0, 9)), 4096, "The prefix is too short for this model"),
        (Say(usage=(3000, 0, 0, 9)), None, "Nothing was cached"),
        (Say(usage=(10, 3000, 0, 9)), None, "written, and never read"),
        (Say(raw=NO_COUNTER), None, "This server does not say"),
        (Say(), None, "did not break this cache"),
        (Say(raw=NO_COUNTER.replace(b"9,", b'9, "cache_read_input_tokens": 7,')), None, "7 tokens"),
        (Say(status=404), None, "It did not finish"),
    ],
)
def test_a_trial_explains_whatever_it_sees(host, provider, folder, say, minimum, headline):
    provider.turn_on(folder, cap=100, minimum_prefix=minimum)
    provider.script = [say] * 4
    assert headline in try_for_real(host)
    assert len(provider.received) == (4 if say.status == 200 else 1)


def test_fifty_chats_never_overrun_a_nearly_spent_budget_even_across_a_kill(provider, tmp_path):
    cap, billed = Decimal("0.6"), []

    def dearest(received):
        """Bills a token for each byte, as a one-hour write, and the whole output cap."""
        billed.append((len(received.raw) * 6 + 400 * 15) / Decimal(10**6))
        say = Say(usage=(0, len(received.raw), 0, 400), wait=wait)
        reply = body_for("anthropic", say)
        reply["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": len(received.raw)}
        return replace(say, raw=dumps(reply).encode())

    provider.improvise, wait = dearest, 60
    provider.turn_on(tmp_path, cap=cap / 2)
    with serving(tmp_path) as server, ThreadPoolExecutor(50) as pool:
        room = host_of(server).open_room("100")
        players = list(pool.map(lambda _: Person(server.url).join(room), range(50)))
        before = list(pool.map(Person.ask, players))
        eventually(lambda: 3 <= len(billed) == len(ledger(tmp_path)))
        server.process.kill()
    assert {state for _, state in ledger(tmp_path)} == {"reserved"}
    assert sum(billed) <= cap / 2
    interrupted, wait = len(billed), 0.2
    provider.turn_on(tmp_path, cap=cap)
    with serving(tmp_path, server.port), ThreadPoolExecutor(50) as pool:
        pages = list(pool.map(Person.wait, players, before))
        assert all("The server stopped before" in page for page in pages)
        for _ in range(2):
            pages = list(pool.map(lambda player: player.wait(player.ask()), players))
    assert all("The live budget has" in page for page in pages)
    assert len(billed) == len(ledger(tmp_path)) > interrupted
    assert cap * 2 / 3 < sum(billed) <= sum(held for held, _ in ledger(tmp_path)) <= cap


def test_two_processes_on_postgresql_share_one_cap(provider, tmp_path):
    provider.improvise = lambda received: Say(usage=None, wait=0.3)
    provider.turn_on(tmp_path, cap=0.3)
    with (
        postgresql() as database,
        serving(tmp_path, DATABASE_URL=database) as one,
        serving(tmp_path, DATABASE_URL=database) as other,
        ThreadPoolExecutor(12) as pool,
    ):
        hosts = [host_of(server) for server in (one, other) * 6]
        pages = list(pool.map(lambda host: host.wait(host.ask()), hosts))
    refused = [page for page in pages if "The live budget has" in page]
    worst = Decimal(re.search(r"up to \$([\d.]+),", refused[0])[1])
    assert len(provider.received) == 12 - len(refused) == Decimal("0.3") // worst > 0


def test_the_command_shares_the_ledger_and_exits_1_on_a_failure(provider, tmp_path):
    def chat(*more):
        return costlab("chat", "Hi", "--source", "test", *more, COSTLAB_DATA_DIR=str(tmp_path))

    assert (chat().returncode, provider.received) == (2, [])
    provider.turn_on(tmp_path, cap=0.12, api="bedrock")
    provider.script = [Say(), Say(status=400)]
    answered = loads(chat("--json").stdout)
    assert (answered["answer"], answered["charge_usd"]) == (ANSWER, "0.0009")
    failed = chat("--json")
    assert (failed.returncode, loads(failed.stdout)["answer"]) == (1, None)
    assert [state for _, state in ledger(tmp_path)] == ["exact", "at_most"]
    refused = chat()
    assert (refused.returncode, "The live budget has" in refused.stderr) == (2, True)
