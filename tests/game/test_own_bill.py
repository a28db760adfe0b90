"""Uploads, on a real server, and the calculators."""

import gzip
import re
import socket
from sqlite3 import connect

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from game.workbench.calculators.view import CALCULATORS
from tests.people import Person
from tests.provider import PRICES
from tests.services import eventually
from tests.support import hidden

SECRET = "card-4111"
LOG = (
    "timestamp,model,input_tokens,output_tokens,cache_read_tokens,conversation_id,prompt\n"
    + "".join(f"2027-01-0{day},m,{day}000,0,0,{SECRET}-{day},{SECRET * 80_000}\n" for day in (1, 2))
)
WINDOWS = (
    "?baseline_from=2027-01-01&baseline_to=2027-01-01&current_from=2027-01-02&current_to=2027-01-02"
)


@pytest.fixture
def person(live_server_and_folder):
    return Person(live_server_and_folder[0].url)


def upload(person, content, **form):
    form["csrfmiddlewaretoken"] = hidden(person.get("/bill/"), "csrfmiddlewaretoken")
    files = {"log": (f"{SECRET}.csv", content), "prices": ("p.toml", PRICES)}
    path = person.client.post("/bill/upload/", data=form, files=files).url.path
    eventually(lambda: "is being read" not in person.get(path))
    return path


def test_only_counters_are_kept_for_their_owner_until_deleted(person, live_server_and_folder):
    server, folder = live_server_and_folder
    path = upload(person, LOG)
    assert "The bill is 2.00" in person.get(path + WINDOWS)
    assert "# Guards register" in person.get(f"{path}{WINDOWS}&download=md")
    assert [
        file
        for file in folder.rglob("*")
        if file.is_file() and SECRET.encode() in file.read_bytes()
    ] == []
    stranger = Person(server.url)
    upload(stranger, LOG)
    stranger.post("/bill/", f"{path}delete/")
    assert {
        stranger.client.get(path + tail).status_code
        for tail in ("", "reading/", f"{WINDOWS}&download=html")
    } == {404}
    assert "2 calls, 2027-01-01 to 2027-01-02" in person.get("/bill/")
    person.post("/bill/", f"{path}delete/")
    assert person.client.get(path).status_code == 404
    with connect(folder / "costlab.sqlite3") as database:
        assert (
            database.execute(
                "SELECT 1 FROM game_upload WHERE id = ?", [re.sub(r"\W|bill", "", path)]
            ).fetchall()
            == []
        )


def test_a_bad_window_or_figure_is_told_on_the_page(person):
    path = upload(person, LOG.replace("input_tokens", "--help"), input_tokens="--help")
    assert "The bill is 2.00" in person.get(path + WINDOWS)
    assert "is empty. The log covers" in person.get(
        path + WINDOWS.replace("2027-01-02", "2028-01-02")
    )
    assert "Enter a number" in person.get(f"{path}{WINDOWS}&invoice=NaN")


def test_a_gzip_bomb_is_refused_and_leaves_nothing(person, live_server_and_folder):
    path = upload(person, gzip.compress(b"0" * 10_000_000) * 200)
    assert "The file: it unpacks to over 400 times its size" in person.get(path)
    assert list((live_server_and_folder[1] / "incoming").iterdir()) == []


def test_an_oversized_upload_is_refused_before_its_body_is_sent(live_server_and_folder):
    with socket.create_connection(("127.0.0.1", int(live_server_and_folder[0].port)), 10) as link:
        link.sendall(
            b"POST /bill/upload/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 60000000\r\n\r\n"
        )
        assert link.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("link", "told"),
    [
        ("cache/", "One hour is cheapest, and saves 52%"),
        ("cache/?gap=1&calls=20", "Five minutes is cheapest, and saves 84.3%"),
        ("cache/?prefix=1000", "under the minimum"),
        ("bill/?write=1.25&invoice=6.1", "The bill is 4.65"),
        ("bill/?invoice=6.1", "Something structural"),
        ("resolved/?follow_up=2", "$80,800.00"),
        ("resolved/?b_resolved=0", "nothing resolved"),
        ("resolved/?volume=lots", "give a whole number from"),
    ],
)
def test_a_calculator_lives_in_its_link(client, link, told):
    assert told in client.get(f"/calculators/{link}").text


@settings(max_examples=90, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(CALCULATORS)), st.data())
def test_any_figures_within_the_limits_give_an_answer(client, name, data):
    fields = {
        key: field
        for group in CALCULATORS[name].fields().values()
        for key, field in group.items()
        if key != "first"
    }
    figures = {
        key: data.draw(st.sampled_from([f.min_value, f.max_value, f.initial or 1]))
        for key, f in fields.items()
    }
    assert "Share these figures" in client.get(f"/calculators/{name}/", figures).text
