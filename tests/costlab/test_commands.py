import json
from decimal import Decimal

import pytest

from tests.support import CAMPAIGN, CASE, costlab, replace_in


def test_chat_prints_one_json_document_whose_calls_add_up():
    result = costlab("chat", "where's my parcel?", "--customer", "ravi", "--json")
    reply = json.loads(result.stdout)
    assert (result.returncode, result.stderr, reply["source"]) == (0, "", "synthetic")
    assert "4109" in reply["answer"]
    assert reply["tools_called"] == ["get_orders", "get_shipment", "get_profile"]
    assert sum(Decimal(c["charge_usd"]) for c in reply["calls"]) == Decimal(reply["charge_usd"])
    fields = ["model", "fresh_input", "cache_write", "cache_read", "output", "charge_usd"]
    assert list(reply["calls"][0]) == fields


def test_chat_takes_settings_and_prints_a_labelled_receipt():
    printed = costlab("chat", "[bold]is delivery free", "--set", "context.cache_after=off").stdout
    assert "Rs 999" in printed
    assert "Source: synthetic" in printed
    assert ["Cache", "read", "0", "$0.000000"] in [line.split() for line in printed.splitlines()]


@pytest.mark.parametrize(("variant", "verdict"), [("shipped", "BLOCK"), ("both-fixes", "PASS")])
def test_a_trial_exits_0_whatever_its_verdict(variant, verdict):
    result = costlab("case", "trial", CASE, "--variant", variant, "--json")
    trial = json.loads(result.stdout)
    assert (result.returncode, trial["verdict"], trial["release_admissible"]) == (0, verdict, False)
    assert trial["baseline"]["cases"] == trial["candidate"]["cases"] == 60
    assert isinstance(trial["candidate"]["cost_per_resolved_usd"], str)
    assert trial["checks"]["cost_per_resolved"]["status"] == verdict
    assert f"{verdict}. Synthetic" in costlab("case", "trial", CASE, "--variant", variant).stdout


def test_check_passes_the_built_in_cases():
    result = costlab("case", "check", "--json")
    assert result.returncode == 0
    assert [(c["id"], c["fair"]) for c in json.loads(result.stdout)["cases"]] == [
        (name, True) for name in CAMPAIGN
    ]


def test_check_exits_1_for_an_unfair_file(fixtures):
    path = fixtures / f"cases/{CASE}.toml"
    replace_in(path, 'id = "small-model"', 'id = "small-model"\nlesson_ = 1')
    assert costlab("case", "check", str(path)).returncode == 2
    replace_in(path, "\nlesson_ = 1", "")
    replace_in(path, 'fix = "both-fixes"', 'fix = "tools-only"')
    result = costlab("case", "check", str(path))
    assert (result.returncode, "NOT READY" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chat", "  "], "Type a question"),
        (["chat", "x" * 100_000], "100,000 characters"),
        (["chat", "hi", "--customer", "nobody"], "Choose from: asha"),
        (["chat", "hi", "--source", "oracle"], "synthetic"),
        (["chat", "hi", "--set", "model.colour=red"], "no setting 'model.colour'"),
        (["chat", "hi", "--set", "agent.call_cap=0"], "agent.call_cap"),
        (["chat", "hi", "--set", 'tools.order_fields=["nope"]'], "no field 'nope'"),
        (["case", "trial", "nope"], "Choose from: expensive-greeting"),
        (["case", "trial", CASE, "--variant", "nope"], "Choose from: shipped"),
        (["case", "check", "missing.toml"], "Cannot read missing.toml"),
        (["nonsense"], "No such command"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message):
    result = costlab(*arguments, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_manage_runs_django_commands_and_the_migrations_are_complete(tmp_path):
    result = costlab("manage", "makemigrations", "--check", COSTLAB_DATA_DIR=str(tmp_path))
    assert (result.returncode, result.stdout.strip()) == (0, "No changes detected")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [("COSTLAB_DEBUG", "maybe", "COSTLAB_DEBUG"), ("COSTLAB_DATA_DIR", __file__, "data folder")],
)
def test_a_bad_environment_is_named(variable, value, message):
    result = costlab("serve", "--port", "0", **{variable: value})
    assert (result.returncode, message in result.stderr) == (2, True)
