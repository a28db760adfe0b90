"""OpenTelemetry spans with GenAI or OpenInference attributes, in any of four envelopes."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection, milliseconds, remove, split
from costlab.core.logs.tables import TEXT, JsonTable, Table
from costlab.core.pricing import Work
from costlab.core.responses import converse
from costlab.core.responses.format import Counters, reported

USAGE, COUNT = "gen_ai.usage.", "llm.token_count."
COUNTERS = {
    "input": (f"{USAGE}input_tokens", f"{USAGE}prompt_tokens", f"{COUNT}prompt"),
    "output": (f"{USAGE}output_tokens", f"{USAGE}completion_tokens", f"{COUNT}completion"),
    "read": (
        *(f"{USAGE}cache_read{joint}input_tokens" for joint in "._"),
        f"{COUNT}prompt_details.cache_read",
    ),
    "write": (
        *(
            f"{USAGE}cache_{verb}{joint}input_tokens"
            for verb in ("write", "creation")
            for joint in "._"
        ),
        f"{COUNT}prompt_details.cache_write",
    ),
}
MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
PROVIDER = ("gen_ai.provider.name", "gen_ai.system", "llm.provider")
CONVERSATION = ("gen_ai.conversation.id", "session.id")
KIND = ("gen_ai.operation.name", "openinference.span.kind")
CALL_KINDS = ("chat", "text_completion", "generate_content", "LLM")

IDS = dict.fromkeys(
    ["traceId", "spanId", "parentSpanId", "startTimeUnixNano", "endTimeUnixNano"], TEXT
)
VALUE = dict.fromkeys(["key", "value.stringValue", "value.intValue", "value.doubleValue"], TEXT)
SPAN = sql.struct(IDS | {"status.code": TEXT, "attributes": f"{sql.struct(VALUE)}[]"})
SCOPES = dict.fromkeys(["scopeSpans", "instrumentationLibrarySpans"], f"STRUCT(spans {SPAN}[])[]")
JAEGER_SPAN = sql.struct(
    dict.fromkeys(["traceID", "spanID", "startTime", "duration"], TEXT)
    | {"references": "STRUCT(spanID VARCHAR)[]", "tags": "STRUCT(key VARCHAR, value VARCHAR)[]"}
)
CONSOLE_SPAN = dict.fromkeys(["parent_id", "start_time", "end_time"], TEXT) | {
    "context": "STRUCT(trace_id VARCHAR, span_id VARCHAR)",
    "status": "STRUCT(status_code VARCHAR)",
    "attributes": "MAP(VARCHAR, VARCHAR)",
}


def _from_the_console(table: Table) -> bool:
    return table.has("context", "span_id", "trace_state", "parent_id", "attributes")


def _spans(table: JsonTable) -> str:
    """Any envelope, as rows of one shape."""
    if _from_the_console(table):
        return f"""
            SELECT context.trace_id AS trace, context.span_id AS span, parent_id AS parent,
                start_time AS start, {milliseconds("start_time", "end_time")} AS ms,
                status.status_code = 'ERROR' AS failed,
                map_keys(attributes) AS keys, map_values(attributes) AS "values"
            FROM {table.read(CONSOLE_SPAN)}"""
    if table.has("operationName"):
        traces = table.read({"data": f"STRUCT(spans {JAEGER_SPAN}[])[]"}, whole=True)
        return f"""
            SELECT s.traceID AS trace, s.spanID AS span, s."references"[1].spanID AS parent,
                s.startTime AS start, try_cast(s.duration AS DOUBLE) / 1e3 AS ms,
                list_contains(s.tags, {{key: 'error', value: 'true'}}) AS failed,
                [tag.key FOR tag IN s.tags] AS keys, [tag.value FOR tag IN s.tags] AS "values"
            FROM (SELECT unnest(t.spans) s FROM (SELECT unnest(data) t FROM {traces}))"""
    envelope = "batches" if table.is_list("batches") else "resourceSpans"
    resources = table.read({envelope: f"{sql.struct(SCOPES)}[]"}, whole=True)
    return f"""
        SELECT s.traceId AS trace, s.spanId AS span, s.parentSpanId AS parent,
            s.startTimeUnixNano AS start,
            (try_cast(s.endTimeUnixNano AS BIGINT) - try_cast(start AS BIGINT)) / 1e6 AS ms,
            s.status.code IN ('2', 'STATUS_CODE_ERROR') AS failed,
            [a.key FOR a IN s.attributes] AS keys,
            [coalesce(a.value.intValue, a.value.stringValue, a.value.doubleValue)
                FOR a IN s.attributes] AS "values"
        FROM (SELECT unnest(scope.spans) s FROM (
            SELECT unnest({sql.first_of(f"r.{key}" for key in SCOPES)}) scope
            FROM (SELECT unnest({envelope}) r FROM {resources})))"""


def _attribute(keys: tuple[str, ...]) -> str:
    return sql.first_of(f"\"values\"[list_position(keys, '{key}')]" for key in keys)


def _select(table: Table, options: Options) -> Selection:
    assert isinstance(table, JsonTable)
    return Selection(
        source=_spans(table),
        time="start",
        model="raw_model",
        cells={f"raw_{name}": _attribute(keys) for name, keys in COUNTERS.items()}
        | {"raw_model": _attribute(MODEL), "raw_conversation": _attribute(CONVERSATION)},
        counters={n: f"typed_count(raw_{n}, '{keys[0]}')" for n, keys in COUNTERS.items()},
        words={
            "on_bedrock": f"coalesce({_attribute(PROVIDER)} ~ '(?i).*(aws|bedrock).*', false)",
            "beside": "false",
        },
        more={
            "trace": "key(trace)",
            "parent": "CASE WHEN parent <> '' THEN hash(trace, parent) END",
            "failed": "coalesce(failed, false)",
            "is_call": f"coalesce({_attribute(KIND)} IN {CALL_KINDS}, false)",
        },
        id="CASE WHEN span <> '' THEN hash(trace, span) END",
        conversation="key(raw_conversation)",
        milliseconds="ms",
    )


def _tidy(database: DuckDBPyConnection, table: str) -> list[str]:
    """One call can be on several nested spans. The deepest that has usage counts."""
    has_usage = "coalesce(input, output) IS NOT NULL"
    database.execute(f"""
        CREATE TABLE sessions AS
            SELECT trace, min(conversation) AS own FROM {table} GROUP BY trace HAVING own NOT NULL;
        CREATE TABLE lineage AS WITH RECURSIVE up(id, ancestor, counted) AS (
            SELECT id, parent, {has_usage} FROM {table}
            WHERE parent NOT NULL AND ({has_usage} OR is_call OR (failed AND model <> ''))
            UNION
            SELECT up.id, s.parent, counted FROM up JOIN {table} s ON s.id = up.ancestor
            WHERE s.parent NOT NULL
        ) FROM up WHERE id <> ancestor;""")
    above = "coalesce(id IN (SELECT ancestor FROM lineage WHERE counted), false)"
    notes = remove(
        database,
        table,
        f"{has_usage} AND {above}",
        "Left out, as spans that repeat a child's usage",
    )
    # A call with no usage is still a call, unless another span already stands for it.
    remove(
        database,
        table,
        f"""NOT {has_usage} AND (
            NOT (is_call OR (failed AND model <> '')) OR id IN (SELECT ancestor FROM lineage)
            OR (NOT failed AND id IN (
                SELECT l.id FROM lineage l JOIN {table} s ON s.id = l.ancestor
                WHERE {has_usage})))""",
    )
    database.execute(f"""
        UPDATE {table} t
        SET conversation = coalesce((SELECT own FROM sessions s WHERE s.trace = t.trace), trace)
        WHERE conversation IS NULL""")
    return [*notes, *_find_nonconforming(database, table)]


def _find_nonconforming(database: DuckDBPyConnection, table: str) -> list[str]:
    """The convention puts the cache inside the input, but some emitters leave it out."""
    suspect = "(on_bedrock OR model ILIKE '%claude%')"
    over = "coalesce(read, 0) + coalesce(write, 0) > input"
    proved = f"SELECT DISTINCT model FROM {table} WHERE {over} AND {suspect}"
    database.execute(f"""
        UPDATE {table} SET beside = true
        WHERE model IN ({proved}) OR ({suspect} AND read IS NULL AND write IS NULL)""")
    [(count,)] = database.execute(f"SELECT count(*) FROM {table} WHERE {over}").fetchall()
    note = (
        f"Spans that break the convention, with more cached tokens than input: {count:,}. On "
        "Claude or Bedrock, that model's input is read as fresh input only. Elsewhere it "
        "is unknown."
    )
    return [note] if count else []


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    on_bedrock, output = bool(words["on_bedrock"]), reported(c["output"], "output")
    usage = split(model, c, output, beside=bool(words["beside"]), has_writes=on_bedrock)
    return Work(model, usage, seller=converse.SELLER if on_bedrock else None)


def _recognises(table: Table, options: Options) -> bool:
    assert isinstance(table, JsonTable)
    return (
        table.is_list("resourceSpans")
        or table.is_list("batches")
        or table.has("operationName", "spans")
        or _from_the_console(table)
    )


FORMAT = LogFormat(
    "otel",
    "OpenTelemetry spans",
    _recognises,
    _select,
    _read,
    lambda _: "input includes the cache, and a trace stands in for a missing session",
    "beside",
    _tidy,
    is_json=True,
)
