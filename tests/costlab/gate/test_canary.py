"""`costlab gate canary`."""

import json
import random

import pytest
from click.testing import CliRunner

from costlab.cli.main import costlab
from costlab.core.schema import InputError

USUAL = {"orders": 0.01, "refunds": 0.04}


def traffic(seed, orders=1500, refunds=500, dearer=None, resolved=0.99):
    dice = random.Random(seed)
    return [
        [
            f"{seed}-{segment}-{n}",
            segment,
            round(USUAL[segment] * (dearer or {}).get(segment, 1) * dice.lognormvariate(0, 0.2), 6),
            int(dice.random() < resolved),
        ]
        for segment, count in (("orders", orders), ("refunds", refunds))
        for n in range(count)
    ]


def blank(rows, column, every):
    return [
        [("" if (i, n % every) == (column, 0) else c) for i, c in enumerate(row)]
        for n, row in enumerate(rows)
    ]


@pytest.fixture
def canary(tmp_path):
    def canary(rows, *arguments, control=None):
        for name, own in (("control.csv", control or traffic(1)), ("canary.csv", rows)):
            lines = (",".join(map(str, row)) + "\n" for row in own)
            (tmp_path / name).write_text(
                "Conversation ID,Segment,cost_usd,resolved\n" + "".join(lines)
            )
        files = [str(tmp_path / name) for name in ("control.csv", "canary.csv")]
        done = CliRunner().invoke(
            costlab, ["gate", "canary", *files, "--json", *arguments], catch_exceptions=False
        )
        found = json.loads(done.stdout)
        assert done.exit_code == {"promote": 0, "roll_back": 1, "wait": 3}[found["action"]]
        return found

    return canary


@pytest.mark.parametrize(
    ("rows", "action"),
    [
        (traffic(2), "promote"),
        (traffic(2, orders=1000, refunds=1000), "promote"),
        (traffic(2, dearer={"orders": 1.3, "refunds": 1.3}), "roll_back"),
        (traffic(2, 1900, 100, dearer={"orders": 1.3, "refunds": 1.3}), "roll_back"),
        (traffic(2, resolved=0.93), "roll_back"),
        (traffic(2, 150, 50), "wait"),
        (traffic(2, refunds=0), "wait"),
        (traffic(2, dearer={"orders": 0}), "wait"),
        (traffic(1), "wait"),
        (blank(traffic(2), 3, 3), "wait"),
        (blank(traffic(2), 2, 1999), "wait"),
        (blank(traffic(2, dearer={"orders": 2, "refunds": 2}), 3, 1), "roll_back"),
        (blank(traffic(2, dearer={"orders": 2, "refunds": 2}), 2, 50), "roll_back"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_compares_like_with_like_and_promotes_only_on_whole_logs(canary, rows, action):
    assert canary(rows)["action"] == action


def test_a_saving_overall_does_not_hide_a_dearer_segment(canary):
    found = canary(traffic(2, dearer={"orders": 0.5, "refunds": 1.3}))
    assert found["checks"]["cost_per_resolved"]["status"] == "PASS"
    assert (found["action"], found["checks"]["refunds.cost_per_resolved"]["status"]) == (
        "roll_back",
        "BLOCK",
    )


def test_holes_in_the_control_neither_promote_nor_condemn(canary):
    assert canary(traffic(2), control=blank(traffic(1), 2, 2))["action"] == "wait"
    assert canary(traffic(2), control=blank(traffic(1), 3, 2))["action"] == "wait"


def test_rows_that_never_arrived_hold_it_until_the_window_ends(canary):
    assert canary(traffic(2), "--served", "2001")["action"] == "wait"
    assert canary(traffic(2), "--served", "2001", "--final")["action"] == "roll_back"
    assert canary(traffic(2), "--served", "2000", "--final")["action"] == "promote"


@pytest.mark.parametrize(
    ("rows", "message"), [([], "no rows"), (traffic(2) * 2, "more than one row")]
)
def test_a_log_that_cannot_be_used_is_refused(canary, rows, message):
    with pytest.raises(InputError, match=message):
        canary(rows)
