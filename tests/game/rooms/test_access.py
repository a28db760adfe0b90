"""Who gets in, and who may do what."""

import re

import pytest
from django.core.management import call_command
from django.test import Client

from game.models import Investigation
from game.rooms import limits
from game.rooms.hosts import host_path
from game.rooms.live.screens import admit
from game.rooms.models import Room, Seat
from game.rooms.urls import host_patterns
from tests.support import CASE

HOST_PATHS = [re.sub("<.*>", "1", str(route.pattern)) for route in host_patterns]


def cookies_of(person):
    return {name: cookie.value for name, cookie in person.client.cookies.items()}


@pytest.mark.parametrize("format", ["talk", "teams"])
def test_only_a_rooms_own_hosts_control_or_export_it(open_room, format):
    host = open_room(format)
    outsiders = [host.guest("Owls"), host.stranger(), open_room(format)]
    version = host.room.version
    for outsider in outsiders:
        for path in HOST_PATHS:
            form = {"do": "next", "version": version}
            answers = (
                outsider.client.get(host.url + path),
                outsider.client.post(host.url + path, form),
            )
            assert {answer.status_code for answer in answers} - {405} == {403}, path
        for screen in ("stage", "console", "board", "preflight"):
            assert admit(cookies_of(outsider), host.room.key, screen) is None
    assert admit(cookies_of(host), host.room.key, "stage")
    assert host.room.version == version


def test_only_a_host_creates_rooms(talk):
    guest = talk.guest()
    assert guest.client.get("/host/link/guess/").status_code == 403
    assert guest.client.post("/host/", {"format": "talk", "case": CASE}).status_code == 403
    assert Room.objects.count() == 1


def test_a_shared_link_gives_one_room_until_it_is_replaced(talk):
    helper, link = Client(), f"/host/share/{talk.room.host_key}/"
    helper.get(link)
    assert helper.get(f"{talk.url}console/").status_code == 200
    assert helper.post(f"{talk.url}clone/").status_code == 403
    talk.post("change/", do="dismiss")
    assert [helper.get(path).status_code for path in (link, talk.url)] == [403, 403]
    assert talk.read("console/")


def test_a_new_host_link_ends_the_old_one_and_keeps_the_rooms(talk, capsys):
    old = host_path()
    call_command("new_host_link")
    call_command("rooms")
    printed = capsys.readouterr().out
    assert host_path() in printed
    assert talk.room.host_key in printed
    assert talk.client.get(old).status_code == 403
    assert talk.client.post("/host/", {"format": "talk", "case": CASE}).status_code == 403
    assert talk.read("console/")


def test_a_code_joins_in_one_step_and_never_takes_a_second_seat(talk):
    guest = talk.stranger()
    assert "You are in" in guest.type_code(talk.room.spaced_code.lower()).text
    guest.type_code(talk.room.code)
    guest.join()
    assert Seat.objects.count() == 1


@pytest.mark.parametrize("typed", ["BBBBBB", "", "hello", "\0" * 6, "B" * 5000])
def test_a_wrong_code_gets_a_plain_message(talk, typed):
    answer = talk.stranger().type_code(typed)
    assert (answer.status_code, "No room has that code" in answer.text) == (400, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"do": "close"}, "This room has closed."),
        ({"do": "lock"}, "not taking new players"),
        ({"do": "capacity", "value": "1"}, "This room is full."),
    ],
)
def test_a_shut_room_says_why_by_link_and_by_code(talk, change, message):
    talk.guest()
    talk.post("change/", **change)
    for answer in (talk.guest().arrival, talk.stranger().type_code(talk.room.code)):
        assert (answer.status_code, message in answer.text) == (409, True)
    assert Seat.objects.count() == 1


def test_a_guesser_is_stopped_and_a_neighbour_at_the_same_address_is_not(talk):
    guesser = talk.stranger()
    for _ in range(limits.MOST_WRONG_CODES["player"]):
        guesser.type_code("BBBBBB")
    assert guesser.type_code(talk.room.code).status_code == 429
    assert talk.stranger().type_code(talk.room.code).status_code == 200


def test_dropping_the_cookie_buys_no_more_guesses_and_the_qr_code_still_works(talk, monkeypatch):
    monkeypatch.setitem(limits.MOST_WRONG_CODES, "address", 3)
    answers = [
        talk.stranger().type_code("BBBBBB", headers={"X-Forwarded-For": f"192.0.2.{n}"})
        for n in range(4)
    ]
    assert [answer.status_code for answer in answers] == [400, 400, 400, 429]
    assert "You are in" in talk.guest().read()


def test_one_players_flood_does_not_limit_another(talk, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ACTIONS", 2)
    flooder, neighbour = talk.go_to_vote().guest(), talk.guest()
    assert [flooder.vote("model").status_code for _ in range(3)] == [204, 204, 429]
    assert neighbour.vote("model").status_code == 204


def test_a_clone_has_the_settings_and_no_players(teams):
    teams.guest("Owls")
    teams.post("change/", do="capacity", value="30")
    teams.post("clone/")
    clone = Room.objects.latest("id")
    assert (clone.in_teams, clone.capacity, clone.seats.count()) == (True, 30, 0)
    assert clone.code != teams.room.code


def test_deleting_a_room_removes_its_seats_and_games(teams):
    guest = teams.guest("Owls")
    teams.post("delete/")
    assert (Seat.objects.count(), Investigation.objects.count()) == (0, 0)
    assert "There is no room at this link" in guest.read(guest.game + "lab/")
