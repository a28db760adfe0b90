"""Recorded responses and streams, which are not part of the project."""

import json
import re

import pytest

from costlab.core.pricing import total
from costlab.core.unknown import Unknown
from costlab.core.usage import Category
from costlab.providers.list_prices import ListPrices

FRESH, WRITE, READ, OUTPUT = Category


def rows(conformance, name):
    return [json.loads(line) for line in (conformance / f"usage-{name}.jsonl").open()]


def unknowable(row):
    """The counters that are absent and cannot be taken for zero."""
    if row["expected"] is None:
        return set(Category)
    usage = json.dumps(row["body"].get("usage"))
    if row["format"] == "anthropic":
        return set(row.get("unreported", ()))
    if not row["format"].startswith("openai"):
        return set()
    missing = set() if re.search(r'cached_tokens": \d', usage) else {READ}
    if "cache_write_tokens" not in usage and re.search(r"claude|gpt-5\.6", row["body"]["model"]):
        missing.add(WRITE)
    return missing and missing | {FRESH}


@pytest.mark.parametrize(
    ("name", "count"), [("responses", 335), ("streams", 38), ("hard-cases", 28)]
)
def test_every_row_gives_its_counters_or_a_rightful_unknown(conformance, read, name, count):
    assert len(rows(conformance, name)) == count
    for row in rows(conformance, name):
        events = row.get("events", [])
        texts = [
            row["body"],
            *([events, "".join(f"data: {json.dumps(e)}\n\n" for e in events)] * bool(events)),
        ]
        unknown = unknowable(row)
        expected = {kind: None if kind in unknown else row["expected"][kind] for kind in Category}
        for text in texts:
            [call] = read(text, model="")
            assert call.format.name == row["format"], row["id"]
            got = {
                k: None if isinstance(call.usage[k], Unknown) else call.usage[k] for k in Category
            }
            assert got == expected, row["id"]
            if row["expected"] and row["format"] != "anthropic":
                assert call.usage.input == sum(row["expected"][k] for k in (FRESH, WRITE, READ))


def test_all_the_responses_in_one_file_are_each_one_call(conformance, read):
    bodies = [row["body"] for row in rows(conformance, "responses")]
    assert [call.usage for call in read(*bodies)] == [read(body)[0].usage for body in bodies]


def test_list_prices_agree_with_what_a_gateway_billed_for_claude(conformance, read):
    compared = 0
    for body in (row["body"] for row in rows(conformance, "responses")):
        billed = body.get("usage", {}).get("cost")
        if billed and "claude-4.6" in body["model"]:
            charge = total(read(body, table=ListPrices())[0].charge)
            bounds = (charge.at_least, charge.at_most) if isinstance(charge, Unknown) else [charge]
            assert any(float(bound) == pytest.approx(billed) for bound in bounds)
            compared += 1
    assert compared >= 5
