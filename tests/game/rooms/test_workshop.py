import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from game.rooms.models import Recovery, Seat, Team
from game.rooms.seats import LARGEST_TEAM
from game.rooms.workshop.standings import standings

MISS = ("model", "small-model")


def seat_path():
    return f"seats/{Seat.objects.earliest('id').pk}/"


def test_a_team_shares_its_lives_and_another_team_does_not(teams):
    first, second, rival = (teams.guest(name) for name in ("Night Owls", " night  OWLS", "Larks"))
    first.reach_lineup().accuse(*MISS)
    second.accuse(*MISS)
    assert "2 Lives" in second.read()
    assert "3 Lives" in rival.read()
    assert [(row["team"], row["players"]) for row in teams.results()] == [
        ("Night Owls", "2"),
        ("Larks", "1"),
    ]


@pytest.mark.parametrize("name", ["", " \u202e ", "x" * 31])
def test_a_bad_team_name_is_refused(teams, name):
    assert teams.guest(name).arrival.status_code == 400
    assert not Team.objects.exists()


def test_a_full_team_says_so(teams):
    arrivals = [teams.guest("Owls").arrival for _ in range(LARGEST_TEAM + 1)]
    assert "which is the most" in arrivals[-1].text


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ('<img src=x onerror="x()">', '<img src=x onerror="x()">'),
        ("\t=1+1", "'=1+1"),
        ('@SUM(A1),"x";=2', '\'@SUM(A1),"x";=2'),
        ("-Équipe 探偵 {{ x }}", "'-Équipe 探偵 {{ x }}"),
    ],
)
def test_a_team_name_stays_text(teams, name, cell):
    guest = teams.guest(name)
    pages = [
        teams.client.get(f"{teams.url}board/"),
        teams.client.get(f"{teams.url}teams/{Team.objects.get().pk}/"),
        teams.stranger().client.get(guest.link),
        guest.arrival,
    ]
    for page in pages:
        assert html.escape(name.strip()) in page.text
        assert "<img" not in page.text
    assert teams.results()[0]["team"] == cell
    assert name.strip() not in teams.read("stage/") + teams.read("debrief/")


def test_the_board_shows_who_is_stuck_and_why(workshop):
    workshop.guest()
    struggler = workshop.guest().reach_lineup()
    struggler.act("hint/", seen="0")
    for miss in (("model", "pin-model"), ("agent", "two-calls"), MISS):
        struggler.accuse(*miss)
    rows = standings(workshop.room, timezone.now() + timedelta(minutes=6))
    assert [(row.stage, row.idle_minutes, len(row.play.hints), row.trouble) for row in rows] == [
        ("Case file", 6, 0, ["Idle"]),
        ("Lab", 6, 1, ["Idle", "Out of Lives"]),
    ]
    assert "Model: Send everything to the small model" in workshop.read("board/")


def test_the_board_makes_no_more_queries_for_more_players(workshop, django_assert_num_queries):
    for _ in range(8):
        workshop.guest().reach_lineup().accuse(*MISS)
    room = workshop.room
    with django_assert_num_queries(4):
        assert [row.play.progress.lives for row in standings(room, timezone.now())] == [2] * 8


@pytest.mark.parametrize(
    ("stop", "go", "message"),
    [("pause", "resume", "paused the room"), ("lock:lab", "unlock", "not unlocked the Lab")],
)
def test_a_host_holds_players_back_at_no_cost(workshop, stop, go, message):
    guest = workshop.guest().reach_lineup()
    workshop.post("facilitate/", do=stop)
    assert message in guest.accuse(*MISS).text
    workshop.post("facilitate/", do=go)
    assert "3 Lives" in guest.read()
    assert "2 Lives" in guest.accuse(*MISS).text


def test_an_announcement_stays_text(workshop):
    guest = workshop.guest()
    workshop.post("facilitate/", do="announce", text="<b>Lunch</b>")
    assert "&lt;b&gt;Lunch" in guest.client.get(guest.link, follow=True).text
    assert workshop.post("facilitate/", do="announce", text="x" * 281).status_code == 400


def test_unlocking_takes_one_step_however_often_it_is_sent(workshop):
    workshop.guest()
    path = f"teams/{Team.objects.get().pk}/"
    while step := re.search(r'name="step" value="([^"]+)"', workshop.read(path)):
        workshop.post(path, step=step[1])
        workshop.post(path, step=step[1])
    [row] = workshop.results()
    assert (row["case_closed"], row["lives_left"], row["steps_unlocked"]) == ("yes", "3", "4")


def test_a_seat_code_moves_the_game_to_a_new_device_once(workshop):
    lost = workshop.guest().reach_lineup()
    lost.accuse(*MISS)
    workshop.post(seat_path(), do="recover")
    code, found = Recovery.objects.get().code, workshop.guest()
    assert "2 Lives" in found.type_code(code).text
    assert "wrong, used or out of date" in lost.type_code(code).text
    assert "2 Lives" not in lost.read()
    assert len(workshop.results()) == 1


def test_a_seat_code_expires(workshop):
    workshop.guest()
    workshop.post(seat_path(), do="recover")
    Recovery.objects.update(expires_at=timezone.now())
    assert workshop.stranger().type_code(Recovery.objects.get().code).status_code == 400


def test_a_removed_player_cannot_act_until_let_back_in(teams):
    guest = teams.guest("Owls").reach_lineup()
    teams.post(seat_path(), do="remove")
    assert "A host has removed you" in guest.accuse(*MISS).text
    assert "A host has removed you" in guest.join("Larks").arrival.text
    teams.post(seat_path(), do="restore")
    assert "3 Lives" in guest.read()


def test_a_moved_player_takes_up_the_new_teams_game(teams):
    guest = teams.guest("Owls")
    teams.guest("Larks").reach_lineup().accuse(*MISS)
    teams.post(seat_path(), do="move", team=Team.objects.get(name="Larks").pk)
    assert "2 Lives" in guest.read()


def test_the_debrief_puts_the_commonest_miss_first(workshop):
    workshop.guest().reach_lineup().accuse("agent", "two-calls")
    for _ in range(2):
        workshop.guest().reach_lineup().accuse(*MISS)
    page = workshop.read("debrief/")
    assert re.findall(r'class="share">(\d) of 3', page) == ["2", "1"]
    assert "small model" in page.partition("2 of 3<")[0]


def test_the_pack_is_made_from_the_case(workshop, dossier):
    pack, notes = workshop.read("pack/"), dossier.case.facilitation
    wanted = ["95 to 120", notes.misconceptions[0].belief, notes.questions[0]]
    wanted += [charge.title for charge in dossier.case.charges.values()]
    assert [text for text in wanted if text not in pack] == []


def test_the_prologue_stays_in_the_room_and_leads_back_to_it(workshop):
    guest = workshop.guest()
    workshop.post("facilitate/", do="announce", text="Ten minutes")
    page = guest.read("/prologue/0/cache/?word=Please")
    assert (page.count(f'href="{guest.link}"'), "Ten minutes" in page) == (2, True)


def test_the_host_follows_a_team_through_the_release_desk(open_room):
    host = open_room("workshop", "green-tick")
    guest = host.guest().reach_lineup()
    guest.accuse("context", "short-note")
    guest.act("gate/", charge="short-note")
    guest.act("desk/1/rule/", ruling="PASS")
    [row] = host.results()
    assert (row["stage"], row["papers_missed"]) == (
        "Release desk, 8 to go",
        "The release that started it",
    )
    assert "BLOCK. 1 of 1 missed it" in host.read("debrief/")
    assert "8. The next morning: ROLL BACK" in host.read("pack/")
