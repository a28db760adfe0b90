"""What may be seen and done, and when."""

import re

import pytest

from cases.story import tell
from game.models import Accusation, GateTrial
from tests.support import CASE, CASE_URL

SCENE_REPLAY = f"/journey/case/{CASE}/scene/0/"
STEPS = [
    (lambda p: p.post("open/"), ["case-file/"]),
    (lambda p: p.post("case-file/accept/"), ["crime-scene/"]),
    (lambda p: p.post("crime-scene/reproduce/"), ["crime-scene/tools/", "line-up/"]),
    (lambda p: p.accuse("basic-profile"), ["lab/", "lab/basic-profile/"]),
    (lambda p: p.send("basic-profile"), ["verdict/", "verdict/1/"]),
    (lambda p: p.solve(), ["lab/move-greeting/", "closed/", "report/", "open-bench/"]),
]


def test_no_url_skips_a_stage(new_player):
    player, opened = new_player(), []
    everything = [path for _, paths in STEPS for path in paths]
    for act, paths in [(lambda p: None, []), *STEPS]:
        act(player)
        opened += paths
        assert [path for path in everything if player.get(path).status_code == 200] == opened


@pytest.mark.parametrize("steps_taken", range(3))
def test_no_action_skips_a_stage(new_player, steps_taken):
    player = new_player()
    for act, _ in STEPS[:steps_taken]:
        act(player)
    player.accuse("basic-profile")
    player.send("basic-profile")
    if steps_taken < 2:
        player.post("crime-scene/reproduce/")
    assert not Accusation.objects.exists()
    assert not GateTrial.objects.exists()
    assert player.get("line-up/").status_code == 302
    assert player.client.get(SCENE_REPLAY).status_code == 404


def test_unconfirmed_changes_cannot_be_tried_for_free(player):
    player.accuse("small-model")
    for charges in (["move-greeting", "basic-profile"], ["small-model"], []):
        assert player.send(*charges).status_code == 400
    assert "Your release" not in player.read("lab/?ticked=1&charge=move-greeting")
    for run in ("lab.move-greeting", "control.move-greeting", "bench.move-greeting", "gate.1"):
        assert player.client.get(f"/journey/case/{CASE}/{run}/0/").status_code == 404
    assert player.post("open-bench/").redirect_chain
    assert not GateTrial.objects.exists()


def test_every_run_that_was_earned_can_be_replayed(player):
    player.solve()
    pages = player.read("lab/") + player.read("verdict/") + player.read("crime-scene/")
    links = set(re.findall(r'href="(/journey/[^"]+)"', pages))
    assert len(links) == 6
    for link in links:
        assert "Replay another question" in player.read(link)
    assert "first differ at byte" in player.read(f"{SCENE_REPLAY}?step=2")
    assert player.client.get(f"/journey/case/{CASE}/gate.1/59/").status_code == 200


@pytest.mark.parametrize("reference", ["scene/2", "scene/-1", "scene", "scene/0/0", "x/0", "%00/0"])
def test_a_replay_that_does_not_exist_is_not_found(player, reference):
    assert player.client.get(f"/journey/case/{CASE}/{reference}/").status_code == 404


def test_no_response_holds_the_solution_early(player, dossier):
    case = tell(dossier)
    secrets = [case.story.closing, *(guard.title for guard in case.guards), "both-fixes", "Guilty"]
    for suspect in case.suspects.values():
        secrets += [suspect.finding, *(charge.lesson for charge in suspect.charges)]
        secrets += suspect.hints.model_dump().values() if suspect.hints else []
    secrets = [re.split(r"[\[\n]", secret)[0][:60] for secret in secrets]
    secrets = [secret for secret in secrets if len(secret) > 5]
    paths = [
        "/",
        "/chat/",
        "/glossary/",
        "",
        "case-file/",
        "crime-scene/",
        "line-up/",
        SCENE_REPLAY,
    ]
    early = "".join(map(player.read, [*paths, *(f"crime-scene/{name}/" for name in case.suspects)]))
    assert [secret for secret in secrets if secret in early] == []
    assert ".fixed" not in early
    player.solve()
    assert case.suspects["context"].finding in player.read("closed/")
    assert ".fixed" in player.read("/chat/")


def test_true_and_false_charges_look_alike_in_the_line_up(player):
    options = re.findall(r'<label class="option">.*?</label>', player.read("line-up/"))
    assert len(options) == 30
    assert len({re.sub(r'value="[^"]+"|<span>.*</span>', "", option) for option in options}) == 1


def test_an_unknown_case_or_contact_is_not_found(player):
    assert player.client.get("/cases/nope/lab/", follow=True).status_code == 404
    assert player.get("crime-scene/butler/").status_code == 404
    assert player.client.get(f"{CASE_URL}/line-up/accuse/").status_code == 405
