"""Each tool's own log, and the ways in which other tools have miscounted one."""

import json
import random
from decimal import Decimal

import pytest

from benchmarks.made_up_logs import SELECTS, write
from costlab.core.logs.counting import count, single_calls
from costlab.core.logs.files import LogFile
from costlab.core.logs.format import Options
from costlab.core.logs.loading import load, open_database, recognise
from costlab.core.logs.summary import Summary
from costlab.providers.list_prices import ListPrices
from tests.costlab.builders import totals
from tests.support import costlab

AT = "2027-01-02T10:00:00Z"


def span(name, parent="", status=0, **given):
    names = {
        "input": "usage.input_tokens",
        "output": "usage.output_tokens",
        "model": "request.model",
    }
    names |= {"read": "usage.cache_read.input_tokens", "write": "usage.cache_creation.input_tokens"}
    names |= {"provider": "provider.name", "kind": "operation.name"}
    attributes = [
        {
            "key": f"gen_ai.{names[key]}",
            "value": {"intValue" if type(value) is int else "stringValue": value},
        }
        for key, value in given.items()
    ]
    ids = {"traceId": "t", "spanId": name, "parentSpanId": parent}
    return ids | {
        "startTimeUnixNano": "1798884000000000000",
        "status": {"code": status},
        "attributes": attributes,
    }


def trace(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def line(output, stop=None, model="m", id="msg_1"):
    usage = {
        "input_tokens": 10,
        "output_tokens": output,
        "cache_read_input_tokens": 0,
        "cache_creation_input_tokens": 0,
    }
    message = {"id": id, "model": model, "stop_reason": stop, "usage": usage}
    return {"type": "assistant", "timestamp": AT, "sessionId": "s", "message": message}


def spend(id="a", model="m", prompt=1000, completion=100, cached=0, **more):
    usage = {"prompt_tokens_details": {"cached_tokens": cached}}
    row = {"request_id": id, "model": model, "spend": 0, "startTime": AT, "prompt_tokens": prompt}
    return row | {
        "completion_tokens": completion,
        "metadata": json.dumps({"usage_object": usage}),
        **more,
    }


def invocation(body=None, id="a", **counts):
    reply = {"outputTokenCount": 100, "outputBodyJson": body}
    return {
        "timestamp": AT,
        "requestId": id,
        "modelId": "m",
        "input": {"inputTokenCount": 10, **counts},
        "output": reply,
    }


def generation(id="a", type="GENERATION", model="m", **usage):
    return {
        "id": id,
        "traceId": "t",
        "type": type,
        "startTime": AT,
        "model": model,
        "usageDetails": usage,
    }


CALL = {"model": "m", "read": 0, "output": 0}
STREAM = [
    {"message": {"usage": {"cache_read_input_tokens": 4000, "cache_creation_input_tokens": 0}}}
]
DETAILS = {"usage": {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}}
JAEGER = {
    "traceID": "t",
    "spanID": "a",
    "operationName": "chat",
    "startTime": 1798884000000000,
    "references": [],
}
JAEGER["tags"] = [
    {"key": a["key"], "value": next(iter(a["value"].values()))}
    for a in span("a", input=100, **CALL)["attributes"]
]


def printed(name, parent=None, status="UNSET", **given):
    """A span as the Python SDK's console exporter writes it."""
    pairs = span(name, **given)["attributes"]
    return {
        "context": {"trace_id": "0x1", "span_id": name, "trace_state": "[]"},
        "parent_id": parent,
        "start_time": AT,
        "end_time": AT,
        "status": {"status_code": status},
        "attributes": {"tags": ["a"], **{a["key"]: next(iter(a["value"].values())) for a in pairs}},
    }


LOGS = {
    "the console's parent span": (
        [printed("b", "a", input=100, **CALL), printed("a", input=100, **CALL)],
        (1, 100, 0, 0, 0, Decimal("0.0003")),
    ),
    "the console's failed span": ([printed("a", status="ERROR", model="m")], (1, *[">=0"] * 5)),
    "a parent span is not another call": (
        [
            trace(span("a", input=300, **CALL), span("x", "a")),
            trace(span("b", "x", input=100, **CALL), span("c", "a", input=200, **CALL)),
        ],
        (2, 300, 0, 0, 0, Decimal("0.0009")),
    ),
    "an emitter that leaves the cache out": (
        [
            trace(
                span("a", model="claude-x", input=10, read=2000, write=0, output=0),
                span("b", model="claude-x", input=3000, read=2000, write=0, output=0),
            )
        ],
        (2, 3010, 0, 4000, 0, Decimal("0.01023")),
    ),
    "an emitter that makes no sense": (
        [trace(span("a", model="m", input=10, read=2000, write=0, output=0))],
        (1, *[">=0"] * 5),
    ),
    "dropped cache counters": (
        [trace(span("a", model="m", provider="aws.bedrock", input=10, output=20))],
        (1, 10, ">=0", ">=0", 20, ">=0.00033"),
    ),
    "a span that failed or was not metered": (
        [
            trace(
                span("a", model="m", status=2),
                span("b", model="m", kind="chat"),
                span("c", status=2),
            )
        ],
        (2, *[">=0"] * 5),
    ),
    "a span that wraps a metered one": (
        [
            trace(
                span("a", model="m", kind="chat"),
                span("b", "a", input=100, **CALL),
                span("c", "b", kind="chat"),
            )
        ],
        (1, 100, 0, 0, 0, Decimal("0.0003")),
    ),
    "jaeger": ([{"data": [{"spans": [JAEGER]}]}], (1, 100, 0, 0, 0, Decimal("0.0003"))),
    "the last partial line counts": (
        [line(2), line(300, "end_turn"), line(2)],
        (1, 10, 0, 0, 300, Decimal("0.00453")),
    ),
    "a placeholder is a floor": (
        [line(1), line(9, "end_turn", "<synthetic>", "b")],
        (1, 10, 0, 0, ">=1", ">=0.000045"),
    ),
    "a subagent": (
        [
            line(1, "end_turn"),
            {"type": "progress", "timestamp": AT, "data": {"message": line(1, "end_turn", id="b")}},
            {"type": "progress", "data": {"message": "Hi"}},
        ],
        (2, 20, 0, 0, 2, Decimal("0.00009")),
    ),
    "an alias with no price": ([spend(model="my-alias")], (1, 1000, 0, 0, 100, ">=0")),
    "a proxy's own cache made no call": (
        [{"data": [spend(cached=800), spend("b", cache_hit="True"), spend("a_cache_hit17")]}],
        (1, 200, 0, 800, 100, Decimal("0.00234")),
    ),
    "a failure's zeros": ([spend(prompt=0, completion=0, status="failure")], (1, *[">=0"] * 5)),
    "two destinations": (
        [invocation(DETAILS, cacheReadInputTokenCount=0, cacheWriteInputTokenCount=1000)] * 2,
        (1, 10, 1000, 0, 100, Decimal("0.00753")),
    ),
    "counters only in a stream's body": (
        [invocation(STREAM)],
        (1, 10, 0, 4000, 100, Decimal("0.00273")),
    ),
    "a total that proves no cache": (
        [invocation({"usage": {"totalTokens": 110}})],
        (1, 10, 0, 0, 100, Decimal("0.00153")),
    ),
    "no body at all": ([invocation()], (1, 10, ">=0", ">=0", 100, ">=0.00153")),
    "keys that do not overlap": (
        [
            generation(
                input=200, input_cached_tokens=800, output=40, output_reasoning=60, total=1100
            ),
            generation("b", "AGENT", input=200),
        ],
        (1, 200, 0, 800, 100, Decimal("0.00234")),
    ),
    "keys that do": (
        [generation(input=1000, input_cached_tokens=800, output=100, total=1100)],
        (1, 200, 0, 800, 100, Decimal("0.00234")),
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_the_right_answer(read, name):
    records, expected = LOGS[name]
    assert totals(read(*records)) == expected


def test_the_same_calls_cost_the_same_in_every_format(read, tmp_path):
    summaries = [read(write(tmp_path, name, 400), table=ListPrices()) for name in SELECTS]
    assert len({(totals(each), str(each.days.keys())) for each in summaries}) == 1
    assert isinstance(totals(summaries[0])[-1], Decimal)
    assert totals(Summary.model_validate_json(summaries[0].model_dump_json())) == totals(
        summaries[0]
    )


def random_record(kind, number, draw):
    def n():
        return draw.choice([None, 0, 1, 2, 3, 5, 150_000, 250_000])

    model = draw.choice(["claude-sonnet-4-5", "gpt-5.6-sol", "gpt-4.1", "deepseek-chat"])
    at, id = f"2027-01-02T{draw.randrange(24):02}:10:00Z", str(number)
    if kind == "plain":
        names = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
        return {"timestamp": at, "model": model, **{f"{name}_tokens": n() for name in names}}
    if kind == "litellm":
        return spend(id, model, n(), n(), n(), total_tokens=n(), startTime=at)
    if kind == "bedrock":
        body = {"usage": {"totalTokens": n(), "cache_creation": {"ephemeral_1h_input_tokens": n()}}}
        counts = {
            f"{name}TokenCount": n() for name in ("input", "cacheReadInput", "cacheWriteInput")
        }
        return invocation(body, id, **counts) | {"modelId": "us.anthropic.claude-sonnet-4-6"}
    keys = (
        "input",
        "output",
        "input_cached_tokens",
        "input_cache_creation",
        "output_reasoning",
        "total",
    )
    return generation(id, model=model, **{key: n() for key in keys})


@pytest.mark.parametrize("kind", ["plain", "litellm", "bedrock", "langfuse"])
def test_reading_sums_of_like_calls_equals_reading_each_call(tmp_path, kind):
    draw, prices, path = random.Random(kind), ListPrices(), tmp_path / "log"
    path.write_text("\n".join(json.dumps(random_record(kind, n, draw)) for n in range(3000)))
    options = Options(input_includes_cache=True)
    with open_database(threads=1) as database:
        [log] = load(database, [recognise(LogFile(path, True), database, options)], options, [])
        each = [call for _, call in single_calls(database, log, prices)]
        sums, _ = count(database, [log], prices)
    for is_known in (True, False):
        one, other = (
            Summary.model_construct(slices=[s for s in side if s.is_known == is_known])
            for side in (each, sums)
        )
        assert totals(one) == totals(other)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-code/viewer-long.jsonl", (170, 818, 137_976, 3_647_854, ">=51933")),
        ("claude-code/viewer-short.jsonl", (20, 129, 47_747, 324_259, ">=3629")),
        ("otel/tempo-genai-nested.json", (2, 4648, 0, 0, 129)),
        ("otel/openinference-rag.json", (1, 629, 0, 0, 19)),
        ("bedrock/invocation-log-2025.jsonl", (2, 4380, 0, 0, 377)),
        ("langfuse/langgraph-js-2025-10-30.json", (2, 321, 0, 0, 123)),
        ("langfuse/vertex-ai-2025-08-01.json", (1, ">=0", 0, ">=0", ">=845")),
        ("langfuse", (14,)),
    ],
)
def test_recorded_logs_give_their_totals(read, conformance, name, expected):
    assert totals(read(conformance / "logs" / name))[: len(expected)] == expected


def test_the_receipt_command_reads_logs_and_responses_in_order(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps(line(n, "end_turn", id=str(n))) for n in (7, 3))
    )
    (tmp_path / "b.json").write_text(json.dumps(line(5)["message"]))
    (tmp_path / "c.json").write_text(json.dumps(spend(completion=1)))
    receipt = json.loads(costlab("receipt", tmp_path, "--json").stdout)
    assert [call["output"] for call in receipt["calls"]] == [7, 3, 5, 1]
    assert (receipt["totals"]["calls"], receipt["totals"]["output"]) == (4, 16)
