"""Anthropic Messages."""

from dataclasses import replace

from costlab.core.pricing import BATCH, Work
from costlab.core.responses.format import (
    Format,
    Json,
    Reading,
    Response,
    beside_the_cache,
    counter,
    reported,
    special,
    table,
    tables,
    word,
)
from costlab.core.usage import Category, Usage

EVENTS = ("message_", "content_block_", "ping")
SEARCHES = "server_tool_use.web_search_requests"
TERMS = ("service_tier", "speed", "inference_geo")


def _recognises(body: Json, usage: Json) -> bool:
    if word(body, "type").startswith((*EVENTS, "message")):
        return True
    if "input_tokens" not in usage or "input_tokens_details" in usage:
        return False
    is_claude = "claude" in word(body, "model") and "total_tokens" not in usage
    return is_claude or "stop_reason" in body or any(key.startswith("cache_") for key in usage)


def _split(usage: Json) -> Usage:
    c = FORMAT.count(usage)
    lifetimes = {"5m": c["write_5m"], "1h": c["write_1h"]}
    output = reported(c["output"], "output")
    return beside_the_cache(c["input"], c["write"], c["read"], output, lifetimes)


def _read(response: Response, model: str) -> Reading:
    usage = FORMAT.usage_in(response.body)
    tier, speed, place = (word(usage, term) for term in TERMS)
    terms = BATCH if tier == "batch" else special("service_tier", tier, "standard")
    terms = terms | special("speed", speed, "standard")
    us_only = place == "us"
    # The top level leaves out compaction and advisors, and the iterations leave out nothing.
    steps = tables(usage, "iterations") or [usage]
    works = [Work(word(step, "model") or model, _split(step), terms, us_only) for step in steps]
    if searches := counter(usage, SEARCHES):
        works[0] = replace(works[0], fees={"web_search": searches})
    notes = []
    if len(steps) > 1:
        notes.append(
            f"The counts are the sum of the {len(steps)} iterations, each at its own model's "
            "rates. The top-level counters can leave billed work out."
        )
    if thinking := counter(usage, "output_tokens_details.thinking_tokens"):
        notes.append(f"{thinking:,} thinking tokens are already inside the output.")
    return Reading(works, notes)


def _fold(last: Response | None, event: Json, together: bool) -> tuple[Response, bool]:
    kind = word(event, "type")
    if kind == "message_start":
        return Response(table(event, "message"), 1, finished=False), False
    if not kind.startswith(EVENTS):
        return Response(event), False
    stream = last if last and last.events else Response({}, finished=False)
    # A delta's counters are running totals, so they replace the earlier ones.
    latest = {name: value for name, value in table(event, "usage").items() if value is not None}
    stream.body["usage"] = usage = table(stream.body, "usage")
    usage.update(latest)
    finished = stream.finished or "output_tokens" in latest
    return Response(stream.body, stream.events + 1, finished), stream is last


FORMAT = Format(
    name="anthropic",
    title="Anthropic Messages",
    usage_key="usage",
    counters={
        "input": ("input_tokens",),
        "write": ("cache_creation_input_tokens",),
        "write_5m": ("cache_creation.ephemeral_5m_input_tokens",),
        "write_1h": ("cache_creation.ephemeral_1h_input_tokens",),
        "read": ("cache_read_input_tokens",),
        "output": ("output_tokens",),
    },
    rule="Its three input counters do not overlap, so each is charged as it stands.",
    sources={
        Category.FRESH_INPUT: "{input}",
        Category.CACHE_WRITE: "{write}",
        Category.CACHE_READ: "{read}",
        Category.OUTPUT: "{output}",
    },
    recognises=_recognises,
    read=_read,
    fold=_fold,
)
