"""The Green Tick's release desk, and the policy playground."""

import html
import re
from decimal import Decimal

import pytest

from cases.desk import rule_on
from cases.exhibits import panels
from cases.lab import examine
from costlab.core.gate.playground import Truth, cost_check, evaluate
from costlab.core.gate.production import ProductionPolicy
from costlab.core.schema import parse_data, validate
from game.models import Investigation

URL = "/cases/green-tick/"


@pytest.fixture
def tick(dossiers):
    return dossiers["green-tick"]


def test_the_tempting_fixes_draw_invalid_and_warn(tick):
    findings = (examine(tick, charge) for charge in tick.case.named(["rerun", "trim-note"]))
    assert [finding.at_the_gate.verdict for finding in findings] == ["INVALID", "WARN"]
    assert not tick.trial(tick.mended).decision.release_admissible


def test_noise_frames_the_model_in_one_chat_and_not_in_the_suite(tick):
    before, after = (run.results[0].thinking for run in tick.scene)
    whole = tick.trial(tick.shipped)
    assert after > 3 * before
    assert abs(tick.compare("thinking_tokens", whole.baseline, whole.candidate).rise) < 0.05
    assert len({question.text for question in tick.trial_questions}) == 300


def test_only_the_last_rerun_of_the_release_gets_its_tick(tick):
    before, after = panels(tick, {"a": tick.healthy, "b": tick.shipped}).values()
    dots = [
        [shape.kind for shape in panel.shapes if shape.tag == "circle"] for panel in (before, after)
    ]
    assert dots == [["green"] * 6, ["red"] * 5 + ["green"]]


def test_the_desk_meets_every_outcome_and_one_segment_rolls_the_canary_back(tick):
    rulings = {paper.id: rule_on(tick, paper) for paper in tick.case.desk}
    assert " ".join(ruling.answer for ruling in rulings.values()) == (
        "BLOCK INCONCLUSIVE INVALID WARN PASS REFUSE WAIT ROLL BACK PROMOTE"
    )
    for lucky in ("small-sample", "framed"):
        [cost] = rulings[lucky].shown
        assert cost.value < cost.limit < cost.interval[1]
    blocked = [check.name for check in rulings["next-morning"].shown if check.status == "BLOCK"]
    assert blocked == ["long chats.cost_per_resolved"]


def test_papers_come_in_order_and_keep_their_answer_until_ruled_on(client, db, tick):
    def rule(number, ruling):
        return client.post(f"{URL}desk/{number}/rule/", {"ruling": ruling}, follow=True)

    for path in ("open/", "case-file/accept/", "crime-scene/reproduce/"):
        client.post(URL + path)
    client.post(f"{URL}line-up/accuse/", {"suspect": "context", "charge": "short-note"})
    assert client.get(f"{URL}desk/1/").url == f"{URL}lab/"
    client.post(f"{URL}gate/", {"charge": "short-note"})
    assert client.get(f"{URL}desk/5/").url == f"{URL}desk/1/"
    assert "kindest end" not in client.get(f"{URL}desk/1/").text
    assert [rule(*given).status_code for given in ((2, "PASS"), (1, "WAIT"), (0, "PASS"))] == [
        400
    ] * 3
    for again in ("PASS", "BLOCK"):
        assert "you said PASS.</b> Even the kindest end" in rule(1, again).text
    assert "8 papers are waiting" in client.get(f"{URL}closed/").text
    assert Investigation.objects.get().rulings == ["PASS"]
    assert client.get(f"{URL}desk/10/").status_code == 404


def playground(client, **given):
    return html.unescape(client.get("/calculators/gate/", given).text)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({}, "PASS"),
        ({"cases": 30, "fewest": 30}, "INCONCLUSIVE"),
        ({"rise": 30}, "BLOCK"),
        ({"rise": 30, "limit": 50}, "WARN"),
        ({"drop": 100}, "BLOCK"),
        ({"noise": 0, "rise": 0}, "PASS"),
        ({"noise": 300, "cases": 10, "resolved": 10}, "BLOCK"),
    ],
)
def test_the_playground_shows_what_limits_and_cases_do(client, db, given, verdict):
    assert re.search(r'class="answer"[^>]*>(\w+)', playground(client, **given))[1] == verdict


def test_the_playgrounds_policy_can_be_saved_and_its_quick_check_is_the_real_one(client, db):
    text = re.search(r'<pre tabindex="0">(version.*?)</pre>', playground(client, limit=12.5), re.S)[
        1
    ]
    policy = validate(ProductionPolicy, parse_data(text, "mine.toml"), "")
    assert policy.cost_per_resolved.share == Decimal("0.125")
    given = policy, Truth(0.1, 0.3, 0.9, 0.01), 100, 3
    whole, quick = evaluate(*given).checks[1], cost_check(*given)
    assert (quick.status, quick.shown_with_interval) == (whole.status, whole.shown_with_interval)
