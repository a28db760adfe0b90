"""From a log to a diagnosis, and the two commands."""

import json
import shlex
from decimal import Decimal
from math import prod

import pytest
from click.testing import CliRunner

from costlab.cli.main import costlab
from costlab.core.schema import InputError
from tests.provider import PRICES

WINDOWS = ["--baseline", "2027-01-01..2027-01-03", "--current", "2027-01-04..2027-01-06"]
USUAL = {"model": "m", "input_tokens": 1000, "output_tokens": 100, "cache_read_tokens": 3000}
USUAL |= {"cache_write_tokens": 0, "latency_ms": 900}
DEAR = PRICES.partition("\n")[2].replace("models.m", 'models."<b>|dear"').replace(" = ", " = 1")


def day_of(day, chats=4, attempts=1, calls=2, **changes):
    return [
        USUAL
        | {
            "timestamp": f"2027-01-0{day}T10:00:00Z",
            "conversation_id": f"{day}-{c}",
            "attempt": a + 1,
        }
        | changes
        for c in range(chats)
        for a in range(attempts)
        for _ in range(calls)
    ]


def log(before=None, without=(), **after):
    rows = [
        row for day in range(1, 7) for row in day_of(day, **(after if day > 3 else before or {}))
    ]
    return [{key: value for key, value in row.items() if key not in without} for row in rows]


@pytest.fixture
def run(tmp_path):
    def run(command, rows, *arguments):
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (tmp_path / "p.toml").write_text(PRICES + DEAR)
        files = [str(tmp_path / "log.jsonl"), "--prices", str(tmp_path / "p.toml")]
        return CliRunner().invoke(
            costlab, [command, *files, *map(str, arguments)], catch_exceptions=False
        )

    return run


@pytest.fixture
def diagnose(run):
    return lambda rows, *more: json.loads(run("diagnose", rows, *WINDOWS, "--json", *more).stdout)


@pytest.mark.parametrize(
    ("driver", "change"),
    [
        ("conversations", {"chats": 6}),
        ("attempts_per_conversation", {"attempts": 2}),
        ("calls_per_attempt", {"calls": 3}),
        ("model_share", {"model": "<b>|dear"}),
        ("input_per_call", {"input_tokens": 2000, "cache_read_tokens": 6000}),
        ("output_per_call", {"output_tokens": 500}),
        ("cache_mix", {"cache_read_tokens": 0, "cache_write_tokens": 3000}),
    ],
)
def test_a_change_planted_in_a_log_is_put_down_to_its_driver(diagnose, driver, change):
    found = diagnose(log(**change))
    charges = [Decimal(found[side]["charge_usd"]) for side in ("baseline", "current")]
    assert found["cost_ratio"] == pytest.approx(float(charges[1] / charges[0]))
    assert found["factors"].pop(driver) == pytest.approx(found["cost_ratio"]) != 1
    assert list(found["factors"].values()) == [1] * 7
    assert found["volume"]["moved"] == (driver == "conversations")
    assert [fix["driver"] for fix in found["fix_order"]] == [driver] * (driver != "conversations")


def test_a_longer_lifetime_is_the_caches_doing_and_not_the_price_lists(diagnose):
    writes = {"cache_write_tokens": 3000}
    found = diagnose(
        log(writes | {"cache_write_1h_tokens": 0}, **writes, cache_write_1h_tokens=2000)
    )
    assert (found["factors"]["cache_mix"], found["factors"]["prices"]) == (
        pytest.approx(found["cost_ratio"]),
        1,
    )


@pytest.mark.parametrize(
    ("field", "merged"), [("attempt", "calls_per_conversation"), ("conversation_id", "calls")]
)
def test_a_missing_field_is_named_and_its_drivers_merge(diagnose, field, merged):
    found = diagnose(log(without=[field], attempts=2))
    assert (found["missing_fields"], found["factors"][merged]) == ([field], 2)
    assert found["signatures"]["retries_per_conversation"]["current"] is None
    assert prod(found["factors"].values()) == pytest.approx(found["cost_ratio"])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (log() + day_of(5, model="mystery"), "no price for mystery"),
        (log(without=["cache_read_tokens"]), "no cache read"),
    ],
    ids=["model", "counter"],
)
def test_a_part_is_never_given_as_the_whole(run, diagnose, rows, cause):
    found = diagnose(rows)
    assert (found["current"]["charge_usd"], found["cost_ratio"], found["factors"]) == (
        None,
        None,
        {},
    )
    assert cause in found["known_part"]["coverage"]
    assert prod(found["known_part"]["factors"].values()) == pytest.approx(
        found["known_part"]["cost_ratio"]
    )
    assert "The known part of the bill" in run("diagnose", rows, *WINDOWS).stdout


def test_a_conversation_is_counted_once_in_each_window_that_it_touches(diagnose):
    found = diagnose(log({"conversation_id": "long"}, conversation_id="long"))
    assert (found["baseline"]["conversations"], found["current"]["conversations"]) == (1, 1)


def test_a_longer_window_is_not_more_traffic(run):
    windows = ["--baseline", "2026-12-01..2027-01-02", "--current", "2027-01-03..2027-01-06"]
    found = json.loads(run("diagnose", log(), *windows, "--json").stdout)
    assert (found["cost_ratio"], found["daily_cost_ratio"], found["volume"]["moved"]) == (
        2,
        1,
        False,
    )
    assert "Day for day, the bill is 1.00" in run("diagnose", log(), *windows).stdout


@pytest.mark.parametrize(
    ("times", "is_structural"), [("1.15", False), ("1.386", True), ("0.8", True)]
)
def test_a_gap_to_the_invoice_of_over_15_per_cent_is_structural(diagnose, times, is_structural):
    invoice = Decimal("0.1296") * Decimal(times)
    assert diagnose(log(), "--invoice", invoice)["invoice"]["structural"] is is_structural


def test_fixes_follow_the_users_days_beside_their_own_order(diagnose):
    days = ["--days", "attempts_per_conversation=4", "--days", "output_per_call=0.5"]
    found = diagnose(
        log(attempts=2, output_tokens=280), *days, "--order", "attempts_per_conversation"
    )
    for name, bills in (("fix_order", [2, 1]), ("proposed_order", [1.5, 1])):
        assert [step["bill_after"] for step in found[name]] == pytest.approx(bills)


def test_without_windows_it_shows_the_days_and_picks_none(run):
    found = json.loads(run("diagnose", log(attempts=2), "--json").stdout)
    assert [day["cost_per_conversation_usd"] for day in found["days"]] == ["0.0108"] * 3 + [
        "0.0216"
    ] * 3
    assert "cost_ratio" not in found
    assert "Choose the baseline yourself" in run("diagnose", log()).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            [*WINDOWS[:3], "2027-02-01..2027-02-07"],
            "current window, 2027-02-01..2027-02-07, is empty",
        ),
        ([*WINDOWS[:3], "2027-01-06..2027-01-04"], "ends before it begins"),
        ([*WINDOWS[:3], "last week"], "not a window"),
        (WINDOWS[:2], "Give both"),
        ([*WINDOWS, "--days", "luck=1"], "no driver 'luck'"),
        ([*WINDOWS, "--json", "--html", "-"], "Only one kind"),
    ],
)
def test_a_bad_question_gets_a_message(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run("diagnose", log(), *arguments)


def test_reports_hold_charts_and_records_and_keep_a_name_as_text(run, tmp_path):
    run(
        "diagnose",
        log(model="<b>|dear"),
        *WINDOWS,
        "--html",
        tmp_path / "r.html",
        "--markdown",
        tmp_path / "r.md",
    )
    page, text = ((tmp_path / name).read_text() for name in ("r.html", "r.md"))
    assert all(part in page for part in ("<svg", "Guards register", "&lt;b&gt;|dear"))
    assert not any(part in page for part in ("<b>|dear", "<script", "src=", "href=", "url("))
    assert (text.count("\n# "), "| <b>" in text, r"\<b\>\|dear" in text) == (6, False, True)
    with pytest.raises(InputError, match="is being read"):
        run("diagnose", log(), *WINDOWS, "--html", tmp_path / "log.jsonl")


@pytest.mark.parametrize(
    ("guard", "change"),
    [
        ("cost", {"output_tokens": 1000, "calls": 2}),
        ("cache", {"cache_read_tokens": 900}),
        ("tier", {"model": "<b>|dear"}),
        ("loop", {"calls": 4}),
        ("tokens", {"cache_read_tokens": 9000}),
    ],
)
def test_the_job_that_a_diagnosis_suggests_fires_on_the_day_of_the_change(
    run, diagnose, guard, change
):
    suggested = next(
        line
        for line in diagnose(log(**change))["artefacts"]["guards"].splitlines()
        if "costlab watch" in line
    )
    limits = shlex.split(suggested)[5:]
    assert run("watch", log(**change), *limits, "--window", "2027-01-01..2027-01-03").exit_code == 0
    result = run("watch", log(**change), *limits, "--json")
    fired = {each["id"]: each["fired_on"][:1] for each in json.loads(result.stdout)["guards"]}
    assert (result.exit_code, fired[guard]) == (1, ["2027-01-04"])


@pytest.mark.parametrize(("read", "status"), [(3000, 0), (0, 1)])
def test_a_fast_cache_hit_is_no_alarm(run, read, status):
    assert (
        run("watch", log(latency_ms=20, cache_read_tokens=read), "--fastest-ms", 200).exit_code
        == status
    )


def test_a_guard_that_cannot_be_evaluated_or_has_no_data_does_not_pass(run):
    result = run("watch", log(model="mystery"), "--ratified", 5)
    assert (result.exit_code, "Unknown on 2027-01-04" in result.stdout) == (1, True)
    for arguments, message in {
        (): "nothing to check",
        ("--ratified", 5, "--window", "2026-01-01"): "is empty",
    }.items():
        with pytest.raises(InputError, match=message):
            run("watch", log(), *arguments)


def test_a_new_spelling_of_a_model_is_not_a_choice_of_model(run, diagnose):
    rows = log(model="M", output_tokens=500)
    found = diagnose(rows)
    assert found["factors"]["output_per_call"] == pytest.approx(found["cost_ratio"])
    result = run("watch", rows, "--top-model", "M", "--top-share", "0.5", "--json")
    assert len(json.loads(result.stdout)["guards"][0]["fired_on"]) == 6


@pytest.mark.parametrize("gap", [{"model": "mystery"}, {"output_tokens": None}])
def test_a_gap_in_one_window_is_not_blamed_on_a_driver(diagnose, gap):
    rows = [row | gap if n < 6 else row for n, row in enumerate(log())]
    found = diagnose(rows)
    factors = found["known_part"]["factors"]
    assert factors.pop("unknown") == pytest.approx(found["known_part"]["cost_ratio"])
    assert (list(factors.values()), found["fix_order"]) == (pytest.approx([1] * len(factors)), [])


def test_a_cap_does_not_start_again_at_midnight(run):
    rows = [row for day in (1, 2) for row in day_of(day, 1, calls=3, conversation_id="long")]
    [guard] = json.loads(run("watch", rows, "--loop-cap", 4, "--json").stdout)["guards"]
    assert guard["fired_on"] == ["2027-01-02"]


def test_suggested_commands_read_the_log_in_the_same_way(diagnose):
    records = diagnose(log(), "--input-includes-cache", "--column", "latency_ms=latency_ms")
    for name in ("guards", "signatures"):
        assert (
            "p.toml --column latency_ms=latency_ms --input-includes-cache"
            in records["artefacts"][name]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "2027-01-04"], "cannot set the cost guard: no price for mystery"),
        (["--top-model", "mytsery", "--top-share", "0.1"], "has a model 'mytsery'"),
        (["--top-model", "m", "--ratified", 1], "needs --top-share"),
        (
            ["--loop-cap", 9, "--window", "2027-01-05..2027-01-09"],
            "has only 2027-01-05..2027-01-06",
        ),
    ],
)
def test_a_guard_that_was_asked_for_is_never_left_out(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run("watch", log(model="mystery"), *arguments)


def test_a_window_that_the_log_does_not_fill_is_told(diagnose):
    rows = log() + day_of(7, timestamp="2027-01-07T02:05:00Z")
    found = diagnose(rows, "--current", "2027-01-04..2027-01-09", "--invoice", 9)
    assert found["invoice"]["ratio"] is None
    assert "was cut to 2027-01-04..2027-01-07" in found["notes"][0]
    assert "ends at 02:05 UTC on 2027-01-07" in found["notes"][1]
