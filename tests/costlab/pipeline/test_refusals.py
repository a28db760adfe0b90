"""Evidence of a real pass, and every way of spoiling it."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.gate.record import Evaluation
from costlab.core.schema import InputError
from costlab.pipeline.signing import Signer, unseal
from tests.gates import Gate, unmet
from tests.provider import KEY, Provider
from tests.support import replace_in


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    with Provider() as provider:
        gate = Gate(tmp_path_factory.mktemp("gate"), provider)
        gate.behave(adds="Thank you.").run()
    return gate


@pytest.fixture
def gate(passed, tmp_path):
    copy = object.__new__(Gate)
    copy.folder = shutil.copytree(passed.folder, tmp_path / "gate")
    copy.evidence = copy.folder / "out/evidence.json"
    return copy


def test_a_harmless_change_is_released_and_every_report_agrees(gate):
    found = gate.decide()
    assert (found["exit"], found["verdict"], found["release_admissible"]) == (0, "PASS", True)
    assert gate.verify()["exit"] == 0
    assert gate.verify("--artifact", f"shop@{found['evidence']['candidate']}")["exit"] == 0
    reports = {path.suffix: path.read_text() for path in gate.folder.glob("out/report.*")}
    assert json.loads(reports[".json"]) | {"exit": 0} == found
    assert ElementTree.fromstring(reports[".xml"]).get("failures") == "0"
    assert all("PASS: every limit is met" in reports[kind] for kind in (".md", ".html"))


def test_neither_evidence_nor_report_holds_content_or_a_key(gate):
    gate.decide()
    secret = (gate.folder / "private/signing.key").read_text().strip()
    for path in [*gate.folder.glob("out/*.*"), *gate.folder.glob("private/history/*")]:
        for words in ("Where is parcel", "on its way", "Help the customer", KEY, secret):
            assert words not in path.read_text()


def edit(name, old, new):
    return lambda gate: replace_in(gate.folder / name, old, new)


def keeping(choose):
    return lambda gate: gate.sign(conversations=tuple(choose(gate.evaluation.conversations)))


def aged(days):
    return lambda gate: gate.sign(began_at=datetime.now(UTC) - timedelta(days=days))


SPOILT = {
    "an edited byte": ("signature", edit("out/evidence.json", '"output":20', '"output":10')),
    "another key": ("signature", lambda gate: gate.sign(Signer.new())),
    "an empty file": ("signature", lambda gate: gate.evidence.write_bytes(b"")),
    "a cut-off file": ("signature", lambda g: g.evidence.write_bytes(g.evidence.read_bytes()[:-1])),
    "no file": ("signature", lambda gate: gate.evidence.unlink()),
    "a swapped baseline": ("baseline", lambda g: g.sign(baseline=g.evaluation.candidate)),
    "a newer baseline": ("baseline", lambda gate: gate.step("approve")),
    "an edited policy": ("files", edit("policy.toml", "percent_more = 10", "percent_more = 11")),
    "an edited suite": ("files", edit("suite.jsonl", '"parcel"', '"a"')),
    "edited prices": ("files", edit("prices.toml", "input = 3", "input = 2")),
    "a raised budget": ("files", edit("gate.toml", "budget_usd = 5", "budget_usd = 6")),
    "another digest": ("candidate", edit("app/app.py", "Help", "Aid")),
    "a dropped row": ("schedule", keeping(lambda all_: all_[:-1])),
    "a dropped case": ("schedule", keeping(lambda all_: (c for c in all_ if c.case_id != "c03"))),
    "a duplicated case": ("schedule", keeping(lambda all_: (*all_, all_[-1]))),
    "synthetic evidence": ("source", lambda gate: gate.sign(source="synthetic")),
    "expired evidence": ("validity", aged(7.01)),
    "evidence from the future": ("validity", aged(-1)),
    "a second look that was not declared": ("reruns", lambda gate: gate.sign(look=2)),
}


@pytest.mark.parametrize("how", SPOILT)
def test_spoilt_evidence_is_invalid_and_leaves_no_green_report(gate, how):
    check, spoil = SPOILT[how]
    gate.decide()
    spoil(gate)
    for found in (gate.decide(), gate.verify()):
        assert (found["exit"], found["release_admissible"]) == (1, False)
        assert unmet(found) == {check: "INVALID"}
    assert "INVALID" in (gate.folder / "out/report.md").read_text()
    assert ElementTree.parse(gate.folder / "out/report.xml").getroot().get("failures") == "2"


@given(st.data())
def test_no_byte_of_evidence_can_change(passed, data):
    sealed = bytearray(passed.evidence.read_bytes())
    trusted = [json.loads(sealed)["key"]]
    at = data.draw(st.integers(0, 230) | st.integers(0, len(sealed) - 1) | st.just(-1))
    sealed[at] ^= data.draw(st.integers(1, 255))
    with pytest.raises(InputError):
        unseal(Evaluation, bytes(sealed), trusted)


def test_a_broken_policy_gets_a_message_and_a_red_report(gate):
    gate.decide()
    replace_in(gate.folder / "policy.toml", "seed", "sead")
    done = gate.step("decide")
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean seed?" in done.stderr
    assert json.loads((gate.folder / "out/report.json").read_text())["verdict"] == "INVALID"


def test_expect_tests_the_plumbing_and_never_satisfies_verify(gate):
    assert gate.decide("--expect", "BLOCK")["exit"] == 1
    gate.sign(source="synthetic")
    assert gate.decide("--expect", "invalid")["exit"] == 0
    assert gate.verify()["exit"] == 1


@pytest.mark.parametrize(
    ("harm", "waiver", "status"),
    [
        ({"resolved": False}, {}, 3),
        ({"resolved": False}, {"expires": "2020-01-01"}, 1),
        ({"resolved": False}, {"scope": f'"sha256:{"1" * 64}"'}, 1),
        ({"resolved": False}, {"criterion": '"caps"'}, 1),
        ({"critical": True}, {"criterion": '"critical_failures"'}, 1),
        ({"case_id": "another"}, {"criterion": '"schedule"'}, 1),
    ],
)
def test_an_exception_covers_one_artifact_for_a_time_and_is_never_a_pass(
    gate, harm, waiver, status
):
    hurt = gate.conversations()[:3]
    keeping(lambda all_: (c.model_copy(update=harm) if c in hurt else c for c in all_))(gate)
    with (gate.folder / "registry.toml").open("a") as file:
        for name in unmet(gate.decide()):
            fields = {"criterion": f'"{name}"', "approver": '"Finance"', "expires": "2999-01-01"}
            fields |= {"scope": f'"{gate.evaluation.candidate}"'} | waiver
            file.write("[[exceptions]]\n" + "".join(f"{k} = {v}\n" for k, v in fields.items()))
    found = gate.verify()
    assert (found["exit"], found["release_admissible"], gate.decide()["exit"]) == (status, False, 1)
    assert found["verdict"] != "PASS"
    assert ("Finance accepts" in found["note"]) == (status == 3)
