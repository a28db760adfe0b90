"""Claude Code's transcripts. One response spans several lines, each with the usage so far."""

import re
from collections.abc import Mapping
from dataclasses import replace

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection, remove
from costlab.core.logs.tables import TEXT, JsonTable, Table
from costlab.core.pricing import Work
from costlab.core.responses.anthropic import FORMAT as MESSAGES
from costlab.core.responses.anthropic import SEARCHES, TERMS
from costlab.core.responses.calls import read_usage
from costlab.core.responses.format import Counters, Response
from costlab.core.unknown import Unknown
from costlab.core.usage import Category

MARKS = ("parentUuid", "leafUuid", "isSidechain", "isSnapshotUpdate")
PATHS = {name: paths[0] for name, paths in MESSAGES.counters.items()} | {"searches": SEARCHES}
MESSAGE = sql.struct(
    dict.fromkeys(["id", "model", "stop_reason", *(f"usage.{term}" for term in TERMS)], TEXT)
    | {f"usage.{path}": "DOUBLE" for path in PATHS.values()}
    | {"usage.iterations": "STRUCT(type VARCHAR)[]"}
)


def _recognises(table: Table, options: Options) -> bool:
    assert isinstance(table, JsonTable)
    has_lines = re.search(r'"type":\s*"(assistant|user|queue-operation)"', table.file.head)
    return any(mark in table.names for mark in MARKS) or bool(has_lines and table.has("timestamp"))


def _select(table: Table, options: Options) -> Selection:
    assert isinstance(table, JsonTable)
    lines = table.read({"timestamp": TEXT, "sessionId": TEXT, "message": MESSAGE, "data": "JSON"})
    # A subagent's responses are inside its parent's progress lines.
    inner = f"try_cast(data->'$.message.message' AS {MESSAGE})"
    return Selection(
        source=f"""
            FROM (SELECT timestamp, sessionId,
                CASE WHEN data IS NULL THEN message ELSE coalesce(message, {inner}) END AS m
                FROM {lines})
            WHERE m.usage IS NOT NULL""",
        time="timestamp",
        model="m.model",
        cells={f"raw_{name}": f"m.usage.{path}" for name, path in PATHS.items()},
        counters={name: f"whole(raw_{name}, '{path}')" for name, path in PATHS.items()},
        words={
            "terms": "concat(" + ", ',', ".join(f"m.usage.{term}" for term in TERMS) + ")",
            "finished": "m.stop_reason IS NOT NULL",
            "has_steps": "coalesce(len(m.usage.iterations) > 1, false)",
        },
        id="key(m.id)",
        conversation="key(sessionId)",
    )


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    terms = dict(zip(TERMS, str(words["terms"]).split(","), strict=False))
    body = MESSAGES.body_with(c, server_tool_use={"web_search_requests": c["searches"]}, **terms)
    [work] = read_usage(MESSAGES, Response(body), model).works
    usage, floors = work.usage, {}
    if not words["finished"]:
        early = Unknown(reason="Claude Code logged only an early count of the output")
        floors[Category.OUTPUT.value] = early + usage.output
    if words["has_steps"]:
        more = Unknown(reason="a compaction or an advisor did work that the counters leave out")
        floors = {
            kind.value: more + usage[kind] for kind in (Category.FRESH_INPUT, Category.OUTPUT)
        }
    return replace(work, usage=usage.model_copy(update=floors))


def _tidy(database: DuckDBPyConnection, table: str) -> list[str]:
    return remove(
        database, table, "model = '<synthetic>'", "Left out as Claude Code's own messages"
    )


FORMAT = LogFormat(
    "claude-code",
    "Claude Code transcripts",
    _recognises,
    _select,
    _read,
    lambda _: "input_tokens is fresh input only",
    tidy=_tidy,
    is_json=True,
)
