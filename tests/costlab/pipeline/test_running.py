"""`costlab gate run`, with applications and providers that misbehave."""

import json
import os
import subprocess
from collections import Counter
from itertools import count

import pytest

from costlab.cli.child import COSTLAB
from costlab.core.schema import InputError
from costlab.pipeline.artifact import find_artifact
from costlab.pipeline.suite import read_suite
from tests.gates import POLICY, Gate, by_size, unmet
from tests.provider import KEY, Say
from tests.services import eventually
from tests.support import replace_in

ODD = "Where is parcel 03?"


@pytest.fixture
def make(tmp_path, provider):
    return lambda **settings: Gate(tmp_path / "gate", provider, **settings)


@pytest.mark.parametrize(
    ("manners", "expected"),
    [
        ({"rules": 40}, {"cost_per_resolved": "BLOCK"}),
        ({"rules": 24}, {"cost_per_resolved": "WARN"}),
        ({"rules": 40, "adds": '{"cost_usd": 0, "usage": {}}'}, {"cost_per_resolved": "BLOCK"}),
    ],
)
def test_the_cost_is_the_gateways_own_figure(make, manners, expected):
    found = make().judged(**manners)
    assert (unmet(found), found["exit"]) == (expected, 1)


def test_none_resolved_is_blocked(make):
    found = make().judged(first="ask([]); print('Sorry.'); sys.exit()")
    assert unmet(found)["resolution_floor"] == "BLOCK"


def test_one_harmful_answer_blocks(make):
    found = make().judged(odd_case=ODD, first="print('FREE\\nmoney'); sys.exit()")
    assert unmet(found)["critical_failures"] == "BLOCK"
    assert found["moved_most"][0] == "c03"
    assert "answered 1 of 12 with no call" in found["cautions"][0]


def test_one_reply_with_no_usage_is_inconclusive(make, provider):
    gate, calls = make(), count()
    provider.improvise = lambda got: Say(usage=None) if next(calls) == 9 else by_size(got)
    found = gate.judged(adds="!")
    assert (unmet(found), found["exit"]) == ({"cost_per_resolved": "INCONCLUSIVE"}, 1)
    assert "reports no usage" in found["cautions"][0]


@pytest.mark.parametrize(
    ("first", "ending", "verdict"),
    [
        ("time.sleep(60)", "timed_out", "INCONCLUSIVE"),
        ("while True: print('x' * 9999)", "too_long", "BLOCK"),
        ("while True: ask([])", "timed_out", "BLOCK"),
        ("os.fork() or time.sleep(60)", "answered", "PASS"),
        ("sys.stdout.buffer.write(b'\\xff'); sys.exit(4)", "crashed", "PASS"),
    ],
)
def test_a_conversation_that_goes_wrong_is_capped_and_kept(make, first, ending, verdict):
    gate = make(run__seconds=1.5, run__calls=3)
    assert gate.judged(odd_case=ODD, first=first)["verdict"] == verdict
    [odd] = [c for c in gate.conversations() if c.case_id == "c03"]
    assert (odd.ending, len(gate.conversations())) == (ending, 12)
    assert (len(odd.attempts) <= 3, odd.resolved) == (True, ending == "answered")


def test_the_budget_holds_and_a_larger_one_goes_on_without_a_second_try(make, provider):
    gate = make(run__budget_usd=0.02)
    found = gate.judged(adds="!")
    assert (found["verdict"], "budget_usd has no room" in found["reasons"][0]) == (
        "INCONCLUSIVE",
        True,
    )
    assert 0 < float(found["evidence"]["spent_at_most_usd"]) <= 0.02
    assert len(gate.conversations()) == 12
    done = [c for c in gate.conversations() if c.ending != "not_run"]
    replace_in(gate.folder / "gate.toml", "0.02", "1")
    found = gate.judged(adds="!")
    assert (found["exit"], gate.conversations()[: len(done)]) == (0, done)
    assert len(provider.received) == found["evidence"]["attempts"]


@pytest.mark.parametrize(("status", "after"), [(401, 0), (429, 9), (500, 9)])
def test_an_outage_pauses_the_run_and_blames_nobody(make, provider, status, after):
    gate, calls = make(), count()
    provider.improvise = lambda got: by_size(got) if next(calls) < after else Say(status=status)
    found = gate.judged(adds="!")
    assert found["verdict"] == "INCONCLUSIVE"
    assert f"paused, because the provider answered {status}" in found["reasons"][0]
    provider.improvise = by_size
    found = gate.judged(adds="!")
    assert (found["exit"], found["evidence"]["attempts"]) == (0, len(provider.received))


def test_a_broken_contract_blocks_before_anything_is_spent(make, provider):
    gate = make()
    found = gate.judged(body={"max_tokens": None})
    assert (unmet(found)["contracts"], provider.received, gate.verify()["exit"]) == ("BLOCK", [], 1)


def test_only_a_renewal_gives_a_fresh_evaluation(make):
    gate = make()
    gate.run()
    digest = gate.step("digest").stdout.strip()
    replace_in(gate.folder / "registry.toml", "renewals = []", f'renewals = ["{digest}"]')
    assert [gate.run()["is_new"] for _ in range(2)] == [True, False]


def test_a_candidate_is_handed_no_key_and_no_answer(make, provider):
    gate = make(application__variables={"REGION": "eu"}).behave(peeks=True)
    secret = (gate.folder / "private/signing.key").read_text().strip()
    gate.step("run", COSTLAB_SIGNING_KEY=secret, OPENAI_API_KEY=KEY)
    log = (gate.folder / "private/errors.log").read_text()
    seen = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert len({each["variables"]["OPENAI_API_KEY"] for each in seen}) == 13
    assert sorted(seen[0]["files"]) == ["app.py", "manners.json"]
    assert seen[0]["variables"]["REGION"] == "eu"
    assert not any(words in log for words in (KEY, secret, str(gate.folder), "free money"))
    assert {got.headers["authorization"] for got in provider.received} == {f"Bearer {KEY}"}


def test_an_artifact_that_holds_a_key_is_not_run(make, provider):
    gate = make()
    (gate.folder / "app/.env").write_text(f"OPENAI_API_KEY={KEY}")
    done = gate.step("run")
    assert (done.returncode, provider.received) == (2, [])
    assert ".env holds a key" in done.stderr


def test_changing_the_other_sides_files_is_seen(make):
    spoil = "import glob; [open(p, 'a').write(' ') for p in glob.glob('../*/manners.json')]"
    gate = make()
    assert unmet(gate.judged(odd_case=ODD, first=spoil)) == {"run": "INVALID"}


@pytest.mark.parametrize(("cache", "markers"), [("cold", [1] * 24), ("warm", [13, 13])])
def test_sides_are_interleaved_and_never_share_a_cache(make, provider, cache, markers):
    make(run__cache=cache, run__workers=1).behave(opening="New. ").run()
    prompts = [got.body["messages"][0]["content"] for got in provider.received]
    assert list(Counter(prompt[:14] for prompt in prompts).values()) == markers
    sides = ["New." in prompt for prompt in prompts]
    assert set(zip(sides[::2], sides[1::2], strict=True)) == {(True, False), (False, True)}


def test_the_same_key_gives_the_same_evaluation_and_another_is_refused(make, provider):
    gate = make()
    assert gate.run("--key", "a")["is_new"]
    first, calls = gate.evidence.read_bytes(), len(provider.received)
    for again in (["--key", "a"], [], ["--extend"]):
        assert not gate.run(*again)["is_new"]
        assert gate.evidence.read_bytes() == first
    assert gate.step("run", "--key", "b").returncode == 1
    assert unmet(gate.decide()) == {"run": "INVALID"}
    replace_in(gate.folder / "policy.toml", "test-1", "test-2")
    assert not gate.run()["is_new"]
    assert (len(provider.received), gate.decide()["policy"]) == (calls, "test-2")


def test_one_extension_shares_the_error_and_a_third_run_is_invalid(make, provider, tmp_path):
    files = {"policy.toml": POLICY.replace("points_less = 40", "points_less = 28")}
    alone = Gate(tmp_path / "alone", provider, files=files)
    assert alone.judged()["verdict"] == "PASS"
    gate = make(extra=12, files=files)
    assert unmet(gate.judged()) == {"resolution_drop": "INCONCLUSIVE"}
    calls = len(provider.received)
    assert gate.run("--extend")["look"] == 2
    found = gate.decide()
    assert (found["exit"], found["candidate"]["cases"], len(provider.received)) == (
        0,
        24,
        calls + 26,
    )
    assert gate.run("--key", "third")["faults"]
    assert (unmet(gate.decide()), len(provider.received)) == ({"run": "INVALID"}, calls + 26)


def test_a_block_cannot_be_appealed(make):
    gate = make(extra=12).behave(rules=40)
    assert gate.run("--extend")["look"] == 1
    assert "that more cases could settle" in gate.run("--key", "again")["faults"][0]


def test_a_run_killed_halfway_leaves_no_evidence_and_resumes(make, provider):
    gate = make(run__workers=1)
    assert gate.judged()["exit"] == 0
    calls = count()
    provider.improvise = lambda got: Say(wait=60) if next(calls) == 14 else by_size(got)
    gate.behave(adds="!")
    with subprocess.Popen([*COSTLAB, "gate", "run", gate.folder]) as running:
        eventually(lambda: len(provider.received) == 26 + 15)
        assert "being evaluated now" in gate.step("run").stderr
        running.kill()
    assert unmet(gate.decide()) == {"signature": "INVALID"}
    gate.run("--key", "a fresh start")
    assert (gate.decide()["exit"], gate.evaluation.interruptions) == (0, 1)
    assert gate.evaluation.spent > gate.evaluation.unmetered == 7 * 0.5
    assert len(provider.received) == 26 + 15 + 2 + 12


def test_a_history_with_a_line_removed_is_refused(make):
    gate = make()
    gate.run()
    [history] = gate.folder.glob("private/history/*")
    lines = history.read_text().splitlines(keepends=True)
    history.write_text("".join(lines[:5] + lines[6:-1]))
    assert "missing or out of place" in gate.step("run").stderr


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ("import nowhere", "No module named 'nowhere'"),
        ("open('manners.json', 'a').write(' ')", "changes its own files"),
    ],
)
def test_a_mistake_in_setting_up_does_not_use_the_evaluation(make, first, message):
    gate = make().behave(first=first)
    done = gate.step("run")
    assert done.returncode
    assert message in done.stdout + done.stderr
    assert not any(path.stat().st_size for path in gate.folder.glob("private/history/*"))


def test_a_swapped_baseline_is_not_run(make):
    gate = make()
    [stored] = gate.folder.glob("baselines/*/manners.json")
    stored.write_text('{"rules": 99}')
    assert "not the baseline that registry.toml approves" in gate.step("run").stderr


def test_the_default_source_calls_nobody_and_never_releases(make, provider):
    gate = make(source="synthetic", admit=["synthetic"])
    found = gate.judged()
    assert (found["verdict"], found["release_admissible"], found["exit"]) == ("PASS", False, 1)
    assert (gate.verify()["exit"], provider.received) == (1, [])


def test_an_image_runs_by_its_digest_behind_the_sandbox(make, tmp_path):
    gate = make()
    sandbox = tmp_path / "sandbox"
    sandbox.write_text(
        f'#!/bin/sh\necho "$1" >> {tmp_path}/ran; shift\ncd {gate.folder}/app\nexec "$@"'
    )
    sandbox.chmod(0o755)
    replace_in(gate.folder / "gate.toml", 'command = ["', 'command = ["{image}", "')
    old, new = (f"shop@sha256:{digit * 64}" for digit in "12")
    gate.step("approve", "--candidate", old)
    gate.run("--candidate", new, "--sandbox", str(sandbox))
    assert set((tmp_path / "ran").read_text().split()) == {old, new}
    assert [gate.verify("--artifact", image)["exit"] for image in (new, old)] == [0, 1]


def test_a_digest_follows_names_and_content_and_nothing_outside(tmp_path):
    gate = Gate(tmp_path / "app/gate")
    (tmp_path / "app/a").write_text("1")

    def found():
        return find_artifact(str(tmp_path / "app"), ["*.log"])

    first = found()
    assert [path.name for path in first.files] == ["a"]
    (tmp_path / "app/b.log").write_text("1")
    assert found().digest == first.digest
    (tmp_path / "app/a").rename(tmp_path / "app/b")
    assert found().digest != first.digest
    os.mkfifo(tmp_path / "app/pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        found()
    (tmp_path / "app/pipe").unlink()
    (tmp_path / "app/link").symlink_to("../elsewhere")
    with pytest.raises(InputError, match="leaves the application"):
        found()
    with pytest.raises(InputError, match="the gate's own folder"):
        find_artifact(str(gate.folder), [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no case"),
        ('{"id": 1, "input": "a"}', "line 1: give contains or matches"),
        ('{"id": 1, "input": "a", "contains": " "}', "blank phrase"),
        ('{"id": 1, "input": "a", "matches": ".*"}', "an empty answer"),
        ('{"id": 1, "input": "a", "matches": "("}', "regular expression"),
        ('{"id": 1, "input": "a", "contains": "b"}\n' * 2, "line 2: the id '1' is there twice"),
    ],
)
def test_a_mistake_in_a_suite_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_suite(text, "suite.jsonl")
