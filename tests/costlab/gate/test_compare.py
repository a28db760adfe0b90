"""`costlab gate compare`, from two files to a verdict."""

import gzip
import json
import random
from decimal import Decimal

import pytest
from click.testing import CliRunner

from costlab.cli.main import costlab
from costlab.core.schema import InputError
from costlab.paths import fixtures_dir

POLICY = (fixtures_dir() / "gate/production.toml").read_text() + "resamples = 999\n"


def results(n=400, times=1, noise=0, unresolved=0, **more):
    costs, wobble = random.Random(1), random.Random(2)

    def cost():
        return costs.lognormvariate(-4, 0.5) * wobble.lognormvariate(-(noise**2) / 2, noise)

    return [
        {
            "case_id": f"c{i}",
            "cost_usd": round(Decimal(cost()), 6) * Decimal(str(times)),
            "resolved": str(i >= unresolved).lower(),
        }
        | {name: value(i) if callable(value) else value for name, value in more.items()}
        for i in range(n)
    ]


def changed(rows, at=0, **cells):
    return [row | cells if n == at else row for n, row in enumerate(rows)]


def as_csv(rows, between=","):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(between.join(map(str, line)) + "\n" for line in lines)


@pytest.fixture
def run(tmp_path):
    def run(baseline, candidate, *arguments, policy=""):
        files = {"old.csv": baseline, "new.csv": candidate, "p.toml": POLICY + policy}
        for name, content in files.items():
            text = as_csv(content) if isinstance(content, list) else content
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        old, new, own = (str(tmp_path / name) for name in files)
        command = ["gate", "compare", old, new, "--policy", own, *map(str, arguments)]
        return CliRunner().invoke(costlab, command, catch_exceptions=False)

    return run


@pytest.fixture
def compare(run):
    def compare(baseline, candidate, *arguments, **policy):
        result = run(baseline, candidate, "--json", *arguments, **policy)
        found = json.loads(result.stdout)
        assert (result.exit_code, found["release_admissible"]) == (
            found["verdict"] != "PASS",
            False,
        )
        return found

    return compare


SAME = results()
VERDICTS = {
    "unchanged": (SAME, "PASS", ""),
    "noisy": (results(noise=0.2), "PASS", ""),
    "one case differs": (changed(SAME, cost_usd="0.1"), "PASS", ""),
    "one is free": (changed(SAME, cost_usd=0), "PASS", ""),
    "all but free": ([row | {"cost_usd": "0.000000001"} for row in SAME], "PASS", ""),
    "zeros hide a rise": (
        [row | {"cost_usd": 0} if n % 4 == 0 else row for n, row in enumerate(results(times=1.2))],
        "INCONCLUSIVE",
        "25% of the candidate's costs are zero",
    ),
    "in the review band": (results(times=1.09), "WARN", "needs a review"),
    "on the limit": (results(times=1.1), "WARN", "needs a review"),
    "just over": (results(times=1.1001), "BLOCK", "Cost per resolved"),
    "wide": (results(times=1.07, noise=0.6), "INCONCLUSIVE", "more cases"),
    "cheaper but worse": (results(times=0.5, unresolved=20), "BLOCK", "Drop in resolved: 5 points"),
    "perhaps worse": (results(unresolved=5), "INCONCLUSIVE", "Drop in resolved"),
    "none resolved": (results(unresolved=400), "BLOCK", "Resolved: 0%"),
    "unknown cost": (changed(SAME, cost_usd=""), "INCONCLUSIVE", "no cost for 'c0'"),
    "unknown label": (changed(SAME, resolved="NULL"), "INCONCLUSIVE", "no resolved label"),
    "critical": (changed(results(critical=0), critical=1), "BLOCK", "Critical failures: 1"),
    "unknown critical": (changed(results(critical=0), critical=""), "INCONCLUSIVE", "no critical"),
    "dropped": (SAME[1:], "INVALID", "The candidate lacks 'c0'"),
    "added": (results(401), "INVALID", "The baseline lacks 'c400'"),
    "twice": (SAME + SAME[:1], "INVALID", "more than one row for 'c0'"),
    "named as the header": (changed(SAME, case_id="no_case_id"), "INVALID", "lacks 'no_case_id'"),
    "other slices": (results(slice="a"), "INVALID", "disagree about the slice"),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdict_and_its_reason(run, compare, name):
    candidate, verdict, reason = VERDICTS[name]
    found = compare(SAME, candidate)
    assert (found["verdict"], reason in " ".join(found["reasons"])) == (verdict, True)
    assert run(SAME, candidate).stdout.strip().startswith(verdict)


def test_the_cost_is_a_ratio_inside_its_interval_whatever_the_order_of_rows(compare):
    candidate = results(times=1.3, noise=0.3)
    found = compare(SAME, candidate, "--policy", "production")
    cost = found["checks"]["cost_per_resolved"]
    totals = [sum(row["cost_usd"] for row in rows) for rows in (SAME, candidate)]
    assert 1.1 < cost["lower"] < cost["value"] == pytest.approx(float(totals[1] / totals[0]))
    assert cost["value"] < cost["upper"]
    assert compare(SAME[::-1], candidate, "--policy", "production") == found


def test_sixty_perfect_cases_pass_only_the_teaching_policy(compare):
    few = results(60)
    checks = compare(few, few)["checks"]
    assert checks["matched_cases"]["more_cases"] == 240
    assert checks["resolution_drop"]["more_cases"] == pytest.approx(180 - 60, abs=4)
    assert compare(few, few, "--policy", "teaching")["verdict"] == "PASS"
    dear = compare(few, results(60, times=1.2), "--policy", "teaching")
    assert (dear["verdict"], dear["checks"]["cost_per_resolved"]["value"]) == ("BLOCK", 1.2)


def test_a_baseline_that_resolves_nothing_settles_nothing(compare):
    assert compare(results(unresolved=400), SAME)["verdict"] == "INCONCLUSIVE"


def test_repetitions_add_no_cases_and_narrow_nothing(compare):
    sides = results(100), results(100, noise=0.4, unresolved=1)
    repeated = ([row | {"repetition": n} for row in rows for n in range(5)] for rows in sides)
    assert compare(*repeated)["checks"] == compare(*sides)["checks"]


@pytest.mark.parametrize(
    ("policy", "candidate", "check", "status"),
    [
        ("case_cap_usd = 0.2", SAME, "case_cap_usd", "PASS"),
        ("case_cap_usd = 0.2", changed(SAME, cost_usd=""), "case_cap_usd", "INCONCLUSIVE"),
        ("case_cap_usd = 0.02", changed(SAME, cost_usd=""), "case_cap_usd", "BLOCK"),
        ("mean_cap_usd = 0.01", changed(SAME, cost_usd=""), "mean_cap_usd", "BLOCK"),
        ("latency_p95_ms = 395", results(latency_ms=lambda i: i), "latency_p95_ms", "PASS"),
        ("latency_p95_ms = 381", results(latency_ms=lambda i: i), "latency_p95_ms", "INCONCLUSIVE"),
        ("latency_p95_ms = 360", results(latency_ms=lambda i: i), "latency_p95_ms", "BLOCK"),
        ("latency_p95_ms = 360", SAME, "latency_p95_ms", "INCONCLUSIVE"),
        ("critical_labels_required = true", SAME, "critical_failures", "INCONCLUSIVE"),
        ("[slices.hindi]\nminimum_cases = 9", SAME, "hindi.matched_cases", "INCONCLUSIVE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_of_the_teams_own(compare, policy, candidate, check, status):
    found = compare(SAME, candidate, policy=policy)
    assert (found["checks"][check]["status"], found["verdict"]) == (status, status)


def test_a_saving_overall_cannot_hide_a_regression_in_a_named_slice(compare):
    old = results(slice=lambda i: "Refunds" if i < 40 else "other")
    new = [
        row | {"cost_usd": row["cost_usd"] * (2 if row["slice"] == "Refunds" else Decimal("0.5"))}
        for row in old
    ]
    assert compare(old, new)["verdict"] == "PASS"
    own = "[slices.refunds]\nminimum_cases = 30\ncost_per_resolved = { percent_more = 25 }"
    found = compare(old, new, policy=own)
    assert (found["verdict"], "in refunds: +100%" in found["reasons"][0]) == ("BLOCK", True)
    assert {int(case[1:]) < 40 for case in found["moved_most"]} == {True}


def respelled(**spellings):
    return [row | {name: spell(row[name]) for name, spell in spellings.items()} for row in NOISY]


NOISY = changed(results(noise=0.2, unresolved=2), 9, cost_usd=Decimal("1234.5"))
CLEAN = as_csv(NOISY)
SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": as_csv(
        respelled(cost_usd=lambda n: f"{n:,}".translate(str.maketrans(".,", ",."))), ";"
    ),
    "dollars": as_csv(respelled(cost_usd=lambda n: f'"${n:,}"', resolved=str.upper)),
    "exponents": as_csv(respelled(cost_usd="{:E}".format, resolved=lambda t: int(t == "true"))),
    "title": "Test cases, by cost\n\n" + CLEAN.replace("case_id,cost_usd", "Case ID,Cost (USD)"),
    "empty rows": CLEAN.replace("\nc7,", "\n\n,,\nc7,"),
    "spaces": as_csv(NOISY, ", "),
    "other columns": as_csv([{"answer": '"Yes,\nwell, no, sir"'} | row for row in NOISY]),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n".join(
        json.dumps(row) for row in respelled(cost_usd=float, resolved=json.loads)
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_any_usual_way_of_saving_gives_the_same_result(compare, name):
    assert compare(SAME, SAVED[name]) == compare(SAME, CLEAN)


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ("", "new.csv: it is empty"),
        ("case_id,cost_usd,resolved\n", "it has no rows"),
        (CLEAN[:-9], "cut off"),
        (CLEAN[:-3], "resolved should be true or false"),
        (CLEAN.replace("cost_usd", "price"), "no column cost_usd. It has: case_id, price"),
        (CLEAN + ",8.1,398\n", "a row has no case_id"),
        (CLEAN + "Total,8.1,\n", "'Total', is not a case"),
        (changed(SAME, cost_usd="-0.01"), "case 'c0': cost_usd should be a number"),
        (changed(SAME, cost_usd="inf"), "not 'inf'"),
        (changed(SAME, cost_usd="1e99"), "not '1e99'"),
        (changed(SAME, cost_usd="\N{EURO SIGN}0.01"), "should be a number"),
        (changed(SAME, 5, cost_usd='"0,012"'), "same decimal mark"),
        ('case_id,cost_usd,resolved\na,"1,234",1\n', "could mark thousands or decimals"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_gets_a_message_with_its_cause(run, candidate, message):
    with pytest.raises(InputError, match=message):
        run(SAME, candidate)


def test_a_policy_cannot_mix_up_its_units(run):
    with pytest.raises(InputError, match="percent_more: this is missing"):
        run(
            SAME,
            SAME,
            policy="[slices.a]\nminimum_cases = 9\ncost_per_resolved = { points_less = 2 }",
        )


def test_reports_draw_the_intervals_and_keep_an_id_as_text(run, tmp_path):
    old, new = (
        changed(rows, case_id="<b>|x", answer="SECRET")
        for rows in (results(answer=""), results(answer="", noise=0.3, unresolved=1))
    )
    run(old, new, "--html", tmp_path / "r.html", "--markdown", tmp_path / "r.md")
    page, text = ((tmp_path / name).read_text("utf-8") for name in ("r.html", "r.md"))
    assert (page.count('class="range"'), "&lt;b&gt;|x" in page) == (3, True)
    assert (text.count("\N{BLACK CIRCLE}"), r"\<b\>\|x" in text) == (3, True)
    assert ["SECRET" in each or "authorises no release" not in each for each in (page, text)] == [
        False
    ] * 2
    with pytest.raises(InputError, match="is being read"):
        run(old, new, "--html", tmp_path / "new.csv")


def test_a_decimal_comma_in_the_costs_makes_a_point_in_a_latency_thousands(compare):
    rows = [row | {"latency_ms": "1.200"} for row in respelled(cost_usd=lambda n: "0,0634")]
    found = compare(SAME, as_csv(rows, ";"), policy="latency_p95_ms = 500")
    assert found["checks"]["latency_p95_ms"]["value"] == 1200


def test_a_case_with_no_slice_could_be_in_a_named_one(compare):
    rows, own = results(slice="NA"), "[slices.na]\nminimum_cases = 9"
    assert compare(rows, rows, policy=own)["verdict"] == "PASS"
    rows = changed(rows, slice="")
    assert "with no slice: 1" in compare(rows, rows, policy=own)["reasons"][0]


def test_running_only_some_cases_again_is_invalid(compare):
    rows = results(repetition=1) + results(5, repetition=2)
    assert compare(rows, rows)["reasons"] == [
        "Cases have from 1 to 2 repetitions, and must all have as many."
    ]


def test_one_case_establishes_nothing_and_free_cases_are_told(compare):
    assert compare(results(1), results(1, times=2))["verdict"] == "INCONCLUSIVE"
    assert "1 in the candidate" in compare(SAME, changed(SAME, cost_usd=0))["cautions"][0]
