"""LiteLLM's spend logs. Its own `spend` is not used, because 0 can mean that it had no price."""

from collections.abc import Mapping
from dataclasses import replace

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection, milliseconds, remove
from costlab.core.logs.tables import COUNT, JSON, TEXT, Table
from costlab.core.pricing import Work
from costlab.core.responses.calls import read_usage
from costlab.core.responses.format import Counters, Response
from costlab.core.responses.openai import CHAT
from costlab.core.usage import Usage

OWN_COUNTERS = {name: CHAT.counters[name][0] for name in ("input", "output", "total")}
LIFETIMES = ("5m", "1h")
IN_USAGE = {name: CHAT.counters[name] for name in ("write", "read", "input_audio", "output_audio")}
IN_USAGE |= {
    f"write_{t}": (
        f"prompt_tokens_details.cache_creation_token_details.ephemeral_{t}_input_tokens",
    )
    for t in LIFETIMES
}
IN_METADATA = {
    name: [
        f"$.{holder}.{path}"
        for holder in ("usage_object", "additional_usage_values")
        for path in paths
    ]
    for name, paths in IN_USAGE.items()
}
PATHS = [path for paths in IN_METADATA.values() for path in paths]
TEXTS = (
    "startTime",
    "endTime",
    "request_id",
    "model",
    "custom_llm_provider",
    "session_id",
    "cache_hit",
)


def _select(table: Table, options: Options) -> Selection:
    wanted = dict.fromkeys(TEXTS, TEXT) | dict.fromkeys(OWN_COUNTERS.values(), COUNT)
    rows = table.rows(wanted | {"metadata": JSON}, table.wrapper("data"))
    found = f"json_extract_string(nullif(metadata, ''), {sql.texts(PATHS)})"
    cached = {
        name: sql.first_of(f"found[{PATHS.index(path) + 1}]" for path in paths)
        for name, paths in IN_METADATA.items()
    }
    return Selection(
        source=f"SELECT *, {found} AS found FROM ({rows})",
        time="startTime",
        model="model",
        cells={f"raw_{name}": at for name, at in cached.items()},
        counters=OWN_COUNTERS | {name: f"typed_count(raw_{name}, 'metadata')" for name in cached},
        words={"seller": "custom_llm_provider"},
        more={
            "from_cache": "lower(cache_hit) IN ('true', 't') OR contains(request_id, '_cache_hit')"
        },
        id="typed_key(request_id)",
        conversation="typed_key(session_id)",
        milliseconds=milliseconds("startTime", "endTime"),
    )


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    seller = str(words["seller"] or "")
    [work] = read_usage(CHAT, Response(CHAT.body_with(c)), model.removeprefix(f"{seller}/")).works
    lifetimes = {each: n for each in LIFETIMES if (n := c[f"write_{each}"])}
    if sum(lifetimes.values()) == work.usage.cache_write:
        work = replace(work, usage=work.usage.model_copy(update={"write_lifetimes": lifetimes}))
    if not (c["input"] or c["output"]):
        work = replace(work, usage=Usage.unknown("LiteLLM writes zeros for a call that failed"))
    return replace(work, seller=seller or None)


def _tidy(database: DuckDBPyConnection, table: str) -> list[str]:
    return remove(database, table, "from_cache", "Left out, as answered from LiteLLM's own cache")


FORMAT = LogFormat(
    "litellm",
    "LiteLLM spend logs",
    lambda table, _: (
        table.has("startTime", "prompt_tokens") and (table.has("spend") or table.has("call_type"))
    ),
    _select,
    _read,
    lambda _: "prompt_tokens includes the cached tokens",
    "false",
    _tidy,
)
