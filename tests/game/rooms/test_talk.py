import random

import pytest

from game.rooms.live.screens import frame_of
from game.rooms.models import Vote
from game.rooms.talk.plot import Move
from tests.support import CAMPAIGN, CASE_URL


def votes(talk, number=1):
    rows = (row for row in talk.results() if row["vote"] == str(number))
    return {row["option"]: int(row["votes"]) for row in rows if row["votes"] != "0"}


def decide(talk, guest, *choices):
    for choice in choices:
        guest.vote(choice)
        talk.press("next", "next")


def test_a_second_vote_replaces_the_first(talk):
    guest = talk.go_to_vote().guest()
    assert [guest.vote(choice).status_code for choice in ("model", "model", "tools")] == [204] * 3
    guest.join().vote("tools")
    talk.press("next")
    assert votes(talk) == {"Tools": 1}


def test_after_the_close_a_retry_is_acknowledged_and_a_new_vote_is_not(talk):
    early, late = talk.go_to_vote().guest(), talk.guest()
    early.vote("model")
    talk.press("next")
    assert early.vote("1:model").status_code == 204
    for refused in (early.vote("1:tools"), late.vote("1:model")):
        assert (refused.status_code, "not counted" in refused.text) == (409, True)
    assert votes(talk) == {"Model": 1}


@pytest.mark.parametrize("marked", ["1:", "1:nobody", "2:model", ":", "²:model", "9" * 99 + ":x"])
def test_a_spoilt_ballot_is_refused(talk, marked):
    assert talk.go_to_vote().guest().vote(marked).status_code in (400, 409)
    assert not Vote.objects.exists()


def test_no_screen_depends_on_how_an_open_vote_is_going(talk):
    guests = [talk.go_to_vote().guest() for _ in range(3)]

    def screens(choice):
        for guest in guests:
            guest.vote(choice)
        # A new version, so that nothing comes from a cache.
        talk.press("hands:off")
        frames = (frame_of(talk.room, screen).parts for screen in ("phone", "stage", "console"))
        version = f'value="{talk.room.version}"'
        return [{n: html.replace(version, "") for n, html in parts.items()} for parts in frames]

    assert screens("model") == screens("tools")
    assert talk.results() == []
    talk.press("next")
    assert "100%" in guests[0].read()


def test_a_second_round_shows_the_shift(talk):
    first, second = talk.go_to_vote().guest(), talk.guest()
    first.vote("model"), second.vote("tools")
    talk.press("next")
    assert talk.running.move is Move.VOTE_AGAIN
    talk.press("next")
    first.vote("tools"), second.vote("tools")
    talk.press("next")
    assert "100% <small>+50</small>" in talk.read("stage/")


def test_an_early_hunch_decides_nothing_and_the_first_real_vote_shows_the_shift(talk):
    first, second = talk.guest(), talk.guest()
    talk.press("next", "next", "next")
    first.vote("model"), second.vote("tools")
    talk.press("next")
    assert "A tie" not in first.read()
    assert [talk.press(c).status_code for c in ("again", "pick:model")] == [400, 400]
    talk.go_to_vote()
    first.vote("tools"), second.vote("tools")
    talk.press("next")
    assert all(s in talk.read("stage/") for s in ("100% <small>+50</small>", "the first hunch"))
    assert votes(talk) == {"Model": 1, "Tools": 1}
    assert [row["vote"] for row in talk.results() if row["won"] == "yes"] == ["2"]


@pytest.mark.parametrize("way_out", ["hands:on", "pace:finish"])
def test_a_hunch_that_no_phone_answers_holds_nothing_up_and_is_not_counted_as_zero(talk, way_out):
    talk.press("next", "next", "next", way_out, "next")
    assert talk.running.talk.showing.kind == "bills"
    assert [row["votes"] for row in talk.results()] == [""] * 5


def test_a_tie_is_broken_only_among_those_tied(talk):
    first, second = talk.go_to_vote().guest(), talk.guest()
    first.vote("model"), second.vote("tools")
    assert talk.press("pick:model").status_code == 400
    assert talk.press("next", "pick:agent").status_code == 400
    talk.press("pick:tools", "next")
    assert "Which change would prove it was Tools?" in first.read()


def test_a_miss_costs_the_whole_room_one_life_and_a_latecomer_is_told(talk):
    decide(talk, talk.go_to_vote().guest(), "model", "small-model")
    talk.press("back", "back", "next", "next")
    page = talk.guest().read()
    assert "2 Lives" in page
    assert '<details class="card recap" open>' in page
    assert "Model: Send everything to the small model" in page


def test_a_proved_suspect_leaves_the_ballot_and_a_wrong_one_can_be_taken_back(talk):
    guest = talk.go_to_vote().guest()
    decide(talk, guest, "context", "move-greeting")
    talk.go_to_vote()
    assert talk.running.poll.options == ["model", "retrieval", "tools", "agent"]
    assert "Proved so far: <b>Context</b>" in guest.read()
    talk.press("hint")
    decide(talk, guest, "model")
    assert "Hint:" not in guest.read()
    talk.press("rethink")
    assert all(words in guest.read() for words in ("Who did it?", "Hint:", "3 Lives"))


def test_a_click_from_an_outdated_screen_does_nothing(talk):
    for _ in range(2):
        talk.post("present/", do="next", version=1)
    assert talk.running.talk.cursor == 1


def test_a_player_cannot_read_ahead(talk):
    guest = talk.guest()
    journey = f"/journey/case/room_{guest.key}"
    assert guest.client.get(f"{guest.link}exhibits/context/").status_code == 409
    assert guest.client.get(f"{journey}/scene/0/").status_code == 404
    talk.go_to_vote()
    assert "The cache meter" in guest.read(f"{guest.link}exhibits/context/")
    assert guest.client.get(f"{journey}/scene/0/").status_code == 200
    assert guest.client.get(f"{journey}/lab.move-greeting/0/").status_code == 404
    assert guest.client.post(f"{guest.link}alone/").status_code == 409
    for page in ("line-up/", "lab/move-greeting/", "closed/", "report/"):
        assert "Who did it?" in guest.read(guest.game + page)
    guest.accuse("model", "small-model")
    assert talk.running.play.progress.attempts == ()


def test_no_secret_reaches_the_stage_or_a_phone(talk, dossier):
    guest, room = talk.guest(), talk.room
    secrets = [room.host_key, dossier.case.suspects["context"].finding[:30], "Move the greeting"]
    assert secrets[0] in talk.read()
    assert secrets[2] in talk.read("console/")
    while talk.running.talk.showing.kind != "vote":
        talk.press("next")
        shown = talk.read("stage/") + guest.read()
        assert [secret for secret in secrets if secret in shown] == []


def test_a_player_carries_on_alone_with_a_copy(talk):
    first, second = talk.go_to_vote().guest(), talk.guest()
    decide(talk, first, "model", "small-model")
    talk.post("change/", do="close")
    assert "This room has closed" in first.read()
    for guest in (first, first, second):
        guest.client.post(f"{guest.link}alone/")
    first.client.post(f"{CASE_URL}/line-up/accuse/", {"suspect": "model", "charge": "pin-model"})
    talk.post("delete/")
    assert "1 Life" in first.read(f"{CASE_URL}/lab/")
    assert "2 Lives" in second.read(f"{CASE_URL}/lab/")


@pytest.mark.parametrize("seed", range(6))
def test_whatever_the_presenter_presses_the_talk_shows_and_can_be_finished(talk, seed):
    chance, guest = random.Random(seed), talk.guest()
    others = ["back", "again", "rethink", "extend", "hint", "hands:on", "hands:off", "next:section"]
    others += ["pace:full", "pace:short", "recall:tools", "replay:scene", "replay:gate.1", "x"]
    talk.go_to_vote() if seed % 3 else talk.press("next", "next", "next")
    for _ in range(60):
        running = talk.running
        option = chance.choice(running.poll.options) if running.poll else ""
        if running.is_voting and chance.random() < 0.7:
            guest.vote(f"{running.poll.number}:{option}")
        command = chance.choice(["next", "next", f"pick:{option}", chance.choice(others)])
        assert talk.press(command).status_code in (204, 400)
        assert all([talk.read("stage/"), talk.read("console/"), guest.read()])
    talk.press("pace:finish")
    for _ in range(80):
        talk.press("next")
    assert talk.running.play.progress.closed
    assert "Your turn" in guest.read()


@pytest.mark.parametrize("case", [*CAMPAIGN[1:], "H"])
def test_every_case_can_be_given_as_a_talk(open_room, case):
    talk = open_room("talk", case)
    guest, kinds = talk.guest(), set()
    while talk.running.move is not Move.NONE or talk.running.ahead:
        if talk.running.talk.showing.kind == "vote":
            talk.press("pace:finish")
        talk.press("next")
        kinds.add(talk.running.talk.showing.kind)
        assert all([talk.read("stage/"), talk.read("console/"), guest.read()])
    assert {"hunch", "picture", "closed", "guard", "end"} <= kinds
    assert len(talk.running.talk.slides) < 70
    assert talk.running.play.case.title in guest.read("/notebook/")
    assert "What the Lab says" in talk.read("pack/")


def test_a_room_that_undid_the_release_is_asked_only_for_a_better_change(talk):
    guest = talk.go_to_vote().guest()
    for suspect, charge in (("context", "remove-greeting"), ("tools", "basic-profile")):
        decide(talk, guest, suspect, charge)
        while not talk.running.is_voting:
            talk.press("next")
    assert "Now find a change that keeps this true" in talk.read("stage/")
    assert "move-greeting" in talk.running.poll.options
