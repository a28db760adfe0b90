"""`costlab gate init` and `static`."""

import json
import subprocess
from datetime import date

import pytest

from tests.gates import Gate, unmet
from tests.services import program
from tests.support import CASE, costlab, replace_in

TOOLS = {"tools": [{"type": "function", "function": {"name": "look"}}]}
CONTRACT = {"fields": ["name", "tier"], "tokens": 20, "schema": {"required": ["name"]}}
GOOD = {"body": TOOLS, "result": '{"name": "Asha"}'}


def static(folder):
    done = costlab("gate", "static", str(folder), "--json")
    return json.loads(done.stdout) | {"exit": done.returncode}


def test_it_catches_both_faults_of_the_first_case(tmp_path):
    assert costlab("case", "gate", CASE, str(tmp_path), "--variant", "shipped").returncode == 0
    replace_in(tmp_path / "gate.toml", '"tracking-1", ', "")
    found = static(tmp_path)
    assert unmet(found) == dict.fromkeys(
        ["stable_prefix", "get_profile.tokens", "get_profile.fields"], "BLOCK"
    )
    assert "they part at byte" in found["checks"]["stable_prefix"]["note"]
    assert "'address'" in found["checks"]["get_profile.fields"]["note"]


@pytest.mark.parametrize(
    ("manners", "broken"),
    [
        ({}, []),
        ({"opening": "{case}"}, ["stable_prefix"]),
        ({"opening": "{clock}"}, ["stable_prefix"]),
        ({"rules": 2}, ["prefix_length"]),
        ({"rules": 200}, ["first_prompt_tokens"]),
        ({"opening": "Page: Page: Page: "}, ["passages"]),
        ({"attempts": 9, "rounds": 99}, ["attempts", "calls"]),
        ({"result": '{"name": {"card": "4111"}}'}, ["look.fields"]),
        ({"result": '{"tier": "%s"}' % ("x" * 99)}, ["look.tokens", "look.fields"]),
        ({"result": "Asha, card 4111"}, ["look.fields"]),
        ({"body": TOOLS | {"max_tokens": None}}, ["output_cap"]),
        ({"body": TOOLS | {"max_tokens": 9999}}, ["requests"]),
        ({"body": TOOLS | {"model": "dear"}}, ["requests"]),
        ({"body": {"tools": [*TOOLS["tools"], {"function": {"name": "pay"}}]}}, ["tool_contracts"]),
    ],
)
def test_each_contract_is_seen_to_be_broken_with_no_inference(tmp_path, provider, manners, broken):
    contracts = {"tools": {"look": CONTRACT}, "first_prompt_tokens": 500}
    contracts["passages"] = {"opening": "Page:", "most": 2}
    Gate(tmp_path, provider, static=contracts).behave(**GOOD | manners)
    found = static(tmp_path)
    assert [name for name, status in unmet(found).items() if status == "BLOCK"] == broken
    assert (found["exit"], provider.received) == (int(bool(broken)), [])
    assert "4111" not in json.dumps(found)


def test_an_escalation_ends_on_its_day(tmp_path):
    ended = {
        "data_classes": ["customer"],
        "escalation": {"owner": "Support", "expires": date(2020, 1, 1)},
    }
    Gate(tmp_path, providers__openai__models__dear=ended)
    assert unmet(static(tmp_path)) == {"escalations": "BLOCK"}


def test_what_it_cannot_see_does_not_pass(tmp_path):
    gate = Gate(tmp_path, static__tools={"look": CONTRACT})
    assert unmet(static(tmp_path)) == {"look.tokens": "INCONCLUSIVE"}
    gate.behave(first="sys.exit('No database.')")
    assert "No database." in static(tmp_path)["checks"]["reaches_the_gateway"]["note"]


@pytest.fixture
def example(tmp_path):
    (tmp_path / ".git").mkdir()
    assert costlab("gate", "init", str(tmp_path / "my gate")).returncode == 0
    return tmp_path / "my gate"


def test_the_example_works_at_once_and_blocks_the_change_that_it_suggests(example):
    assert static(example)["exit"] == 0
    assert (example / "private/signing.key").stat().st_mode & 0o077 == 0
    replace_in(example / "app/app.py", '"total"]', '"total", "scans"]')
    assert set(unmet(static(example))) == {"get_order.tokens", "get_order.fields"}
    suite = example / "suite.jsonl"
    suite.write_text("".join(suite.read_text().splitlines(keepends=True)[:12]))
    assert costlab("gate", "run", str(example)).returncode == 0
    assert costlab("gate", "decide", str(example), "--expect", "BLOCK").returncode == 0


def test_init_writes_over_nothing(example):
    key = (example / "private/signing.key").read_text()
    assert "is there already" in costlab("gate", "init", str(example)).stderr
    assert (example / "private/signing.key").read_text() == key


def test_the_workflow_is_sound(example):
    workflow = example / ".github/workflows/cost-gate.yml"
    assert 'PROJECT: "my gate"' in workflow.read_text()
    done = subprocess.run([program("actionlint"), workflow], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
