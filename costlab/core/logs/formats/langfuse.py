"""Langfuse's exports. Usage is a free-form map, so each call is checked against its own total."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection, milliseconds, remove, split
from costlab.core.logs.tables import JSON, TEXT, Table
from costlab.core.pricing import Work
from costlab.core.responses.format import Counters, reported
from costlab.core.responses.openai import is_claude
from costlab.core.unknown import Unknown
from costlab.core.usage import Category

KEYS = {
    "input": ("input", "input_tokens"),
    "output": ("output", "output_tokens"),
    "read": (
        "input_cached_tokens",
        "input_cache_read",
        "cache_read_input_tokens",
        "prompt_details.cache_read",
    ),
    "write": ("input_cache_creation", "cache_creation_input_tokens", "prompt_details.cache_write"),
    "thinking": ("output_reasoning", "output_reasoning_tokens"),
    "input_audio": ("input_audio", "input_audio_tokens"),
    "output_audio": ("output_audio", "output_audio_tokens"),
    "total": ("total",),
}
ALL_KEYS = [key for keys in KEYS.values() for key in keys]
TEXTS = ("id", "traceId", "sessionId", "type", "startTime", "endTime", "model", "providedModelName")


def _select(table: Table, options: Options) -> Selection:
    within = table.wrapper("observations", "data")
    rows = table.rows(dict.fromkeys(TEXTS, TEXT) | {"usageDetails": JSON}, within)
    paths = sql.texts(f'$."{key}"' for key in ALL_KEYS)
    places = {
        name: (f"found[{ALL_KEYS.index(key) + 1}]" for key in keys) for name, keys in KEYS.items()
    }
    return Selection(
        source=f"""
            SELECT *, json_extract_string(nullif(usageDetails, ''), {paths}) AS found
            FROM ({rows})""",
        time="startTime",
        model="coalesce(nullif(model, ''), providedModelName)",
        cells={f"raw_{name}": sql.first_of(at) for name, at in places.items()},
        counters={name: f"typed_count(raw_{name}, 'usageDetails')" for name in places},
        more={"is_call": "coalesce(upper(type) IN ('GENERATION', 'EMBEDDING'), true)"},
        id="typed_key(id)",
        conversation="coalesce(typed_key(sessionId), typed_key(traceId))",
        milliseconds=milliseconds("startTime", "endTime"),
    )


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    n = {name: count or 0 for name, count in c.items()}
    cache, total = n["read"] + n["write"], c["total"]
    uncached = n["input"] + n["output"] + n["thinking"] + n["input_audio"] + n["output_audio"]
    output = reported(c["output"], "output") + n["thinking"] + n["output_audio"]
    # The keys are meant not to overlap. A total that leaves the cache out shows that they do.
    overlaps = total == uncached and 0 < cache <= n["input"]
    # With no cache keys, the input is the provider's own counter, and only Claude's leaves it out.
    beside = is_claude(model) if c["read"] is None else not overlaps
    if total not in (None, uncached, uncached + cache):
        clash = Unknown(reason="a Langfuse total disagrees with its parts")
        output = clash + (output if n["total"] > uncached else 0)
    if c["input"] is not None:
        c = c | {"input": n["input"] + n["input_audio"]}
    audio = {Category.FRESH_INPUT: n["input_audio"], Category.OUTPUT: n["output_audio"]}
    media = {(category, "audio"): tokens for category, tokens in audio.items() if tokens}
    name = model.rpartition("/models/")[2].removeprefix("models/")
    return Work(name, split(model, c, output, beside=beside), media=media)


def _tidy(database: DuckDBPyConnection, table: str) -> list[str]:
    return remove(
        database, table, "NOT is_call", "Left out, as observations that are not model calls"
    )


FORMAT = LogFormat(
    "langfuse",
    "A Langfuse export",
    lambda table, _: (
        table.has("startTime") and (table.has("usageDetails") or table.has("parentObservationId"))
    ),
    _select,
    _read,
    lambda _: "totals show if input includes the cache, and a trace stands in for a session",
    tidy=_tidy,
)
