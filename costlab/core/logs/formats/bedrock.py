"""Amazon Bedrock's model invocation logs."""

from collections.abc import Mapping

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection
from costlab.core.logs.tables import TEXT, JsonTable, Table
from costlab.core.pricing import Work
from costlab.core.responses import anthropic, converse
from costlab.core.responses.calls import read_usage
from costlab.core.responses.format import Counters, Response

BODIES = ("$.usage", "$[0].message.usage", "$[#-1].metadata.usage")
"""Where a logged reply has its usage: whole, or as either kind of stream."""
METRICS = '$[#-1]."amazon-bedrock-invocationMetrics"'
IN_THE_BODY = {
    name: [
        f"{body}.{path}"
        for form, bodies in ((converse.FORMAT, (*BODIES, METRICS)), (anthropic.FORMAT, BODIES[:2]))
        for body in bodies
        for path in form.counters.get(name, ())
    ]
    for name in ("write", "read", "total", "write_5m", "write_1h")
}
PATHS = [path for paths in IN_THE_BODY.values() for path in paths]
CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId")
INPUT = {
    "input": "inputTokenCount",
    "write": "cacheWriteInputTokenCount",
    "read": "cacheReadInputTokenCount",
}


def _select(table: Table, options: Options) -> Selection:
    assert isinstance(table, JsonTable)
    lines = table.read(
        dict.fromkeys(["timestamp", "requestId", "modelId"], TEXT)
        | {"input": sql.struct(dict.fromkeys(INPUT.values(), "DOUBLE"))}
        | {"output": sql.struct({"outputTokenCount": "DOUBLE", "outputBodyJson": "JSON"})}
        | {"requestMetadata": sql.struct(dict.fromkeys(CONVERSATION_KEYS, TEXT))}
    )
    counters = {"input": [], "output": ["output.outputTokenCount"]} | {
        name: [f"try_cast(body[{PATHS.index(path) + 1}] AS DOUBLE)" for path in paths]
        for name, paths in IN_THE_BODY.items()
    }
    for name, key in INPUT.items():
        counters[name].insert(0, f"input.{key}")
    # Older logs have the cache counters only in the reply, and the lifetimes are only ever there.
    settled = f"input.{INPUT['read']} IS NOT NULL AND input.{INPUT['write']} = 0"
    body = f"json_extract_string(output.outputBodyJson, {sql.texts(PATHS)})"
    return Selection(
        source=f"SELECT *, CASE WHEN {settled} THEN NULL ELSE {body} END AS body FROM {lines}",
        time="timestamp",
        model="CASE WHEN contains(modelId, '/') THEN split_part(modelId, '/', -1) ELSE modelId END",
        cells={f"raw_{name}": sql.first_of(at) for name, at in counters.items()},
        counters={name: f"whole(raw_{name}, '{name} tokens')" for name in counters},
        id="key(requestId)",
        conversation=f"key({sql.first_of(f'requestMetadata.{key}' for key in CONVERSATION_KEYS)})",
    )


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    details = [
        {"ttl": lifetime, "inputTokens": c[f"write_{lifetime}"]} for lifetime in ("5m", "1h")
    ]
    body = converse.FORMAT.body_with(c, cacheDetails=details)
    return read_usage(converse.FORMAT, Response(body), model).works[0]


FORMAT = LogFormat(
    "bedrock-log",
    "Bedrock invocation logs",
    lambda table, _: table.has("modelId", "requestId"),
    _select,
    _read,
    lambda _: "inputTokenCount is fresh input only",
    is_json=True,
)
