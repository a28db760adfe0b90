"""The plain log: one row for each call, as CSV, JSON Lines or Parquet."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.format import LogFormat, Options, Selection, split
from costlab.core.logs.tables import COUNT, TEXT, JsonTable, Table
from costlab.core.pricing import Work
from costlab.core.responses.format import Counters, reported
from costlab.core.schema import InputError

COLUMNS = {
    "timestamp": (),
    "model": (),
    "input_tokens": (),
    "output_tokens": (),
    "cache_read_tokens": ("cache_read_input_tokens", "cache_read"),
    "cache_write_tokens": ("cache_creation_input_tokens", "cache_creation_tokens", "cache_write"),
    "cache_write_1h_tokens": (),
    "conversation_id": ("session_id",),
    "attempt": (),
    "request_id": (),
    "latency_ms": (),
}
"""Each with other names that can mean nothing else."""
NEEDED = ("timestamp", "model", "input_tokens", "output_tokens")
WANTED = ("cache_read_tokens", "conversation_id")
FEWEST_CACHED_CALLS = 20
COUNTERS = {"input": "input", "write": "cache_write", "read": "cache_read", "output": "output"}
COUNTERS |= {"write_1h": "cache_write_1h"}


def _recognises(table: Table, options: Options) -> bool:
    if not isinstance(table, JsonTable):
        return table.has(*options.columns.values()) if options.columns else len(table.names) > 2
    is_response = any(map(table.has, ("usage", "usageMetadata", "choices", "candidates")))
    return bool(options.columns) or (not is_response and table.has("timestamp", "model"))


def _own_names(table: Table, options: Options) -> dict[str, str]:
    if strange := set(options.columns) - set(COLUMNS):
        raise InputError(f"there is no field {min(strange)!r}. Choose from: {', '.join(COLUMNS)}.")
    own = {
        field: options.columns.get(field) or next(filter(table.has, (field, *others)), field)
        for field, others in COLUMNS.items()
    }
    needed = {*NEEDED, *options.columns} - ({"model"} if options.model else set())
    if lacking := [field for field in COLUMNS if field in needed and not table.has(own[field])]:
        wanted = " and ".join(field for field in WANTED if not table.has(own[field]))
        raise InputError(
            f"it has no column {', '.join(own[field] for field in lacking)}. "
            + f"A full answer also needs {wanted}. " * bool(wanted)
            + f"It has: {table.shown_names}. Name yours, as in --column {lacking[0]}=NAME.",
            table.names,
        )
    if len(set(own.values())) < len(own):
        raise InputError("two fields are mapped to one column.")
    return own


def _includes_cache(options: Options) -> bool:
    """Wherever a counter is called prompt_tokens, it holds the cached ones."""
    letters = "".join(filter(str.isalpha, options.columns.get("input_tokens", "").lower()))
    return options.input_includes_cache or letters == "prompttokens"


def _select(table: Table, options: Options) -> Selection:
    own = _own_names(table, options)
    cell = {field: sql.name(name) for field, name in own.items()}
    wanted = {name: COUNT if field.endswith("_tokens") else TEXT for field, name in own.items()}
    return Selection(
        source=table.rows(wanted, table.wrapper(*table.names[:1])),
        time=cell["timestamp"],
        model=cell["model"],
        counters={name: cell[f"{field}_tokens"] for name, field in COUNTERS.items()},
        words={
            "beside": str(not _includes_cache(options)),
            "has_writes": str(table.has(own["cache_write_tokens"])),
        },
        id=f"typed_key({cell['request_id']})",
        conversation=f"typed_key({cell['conversation_id']})",
        attempt=f"coalesce(try_cast({cell['attempt']} AS UBIGINT), typed_key({cell['attempt']}))",
        milliseconds=f"typed_amount({cell['latency_ms']}, {sql.text(own['latency_ms'])})",
    )


def _read(model: str, c: Counters, words: Mapping[str, object]) -> Work:
    beside, has_writes = bool(words["beside"]), bool(words["has_writes"])
    output = reported(c["output"], "output")
    usage, hour = split(model, c, output, beside=beside, has_writes=has_writes), c["write_1h"] or 0
    if isinstance(usage.cache_write, int) and usage.cache_write >= hour:
        lifetimes = {"5m": usage.cache_write - hour, "1h": hour}
        usage = usage.model_copy(
            update={"write_lifetimes": {k: n for k, n in lifetimes.items() if n}}
        )
    return Work(model, usage)


def _input_means(options: Options) -> str:
    reading = "fresh input only (or give --input-includes-cache)"
    if _includes_cache(options):
        reading = "including the cached tokens" + ", as prompt_tokens does" * (
            not options.input_includes_cache
        )
    return (
        f"input_tokens is read as {reading}. Writes are at the five-minute rate, "
        "except any in cache_write_1h_tokens"
    )


def _tidy(database: DuckDBPyConnection, table: str) -> list[str]:
    if database.execute(f"FROM {table} WHERE minute IS NULL AND blank(model) LIMIT 1").fetchall():
        raise InputError(
            "A row has neither a time nor a model, as a total or a row of units has. Remove it."
        )
    return []


def _doubts(database: DuckDBPyConnection, table: str) -> list[str]:
    [(cached, most)] = database.execute(
        f"SELECT count(*), max(read / greatest(input, 1)) FROM {table} WHERE beside AND read > 0"
    ).fetchall()
    if cached < FEWEST_CACHED_CALLS or not 0.5 < most <= 1:
        return []
    return [
        "The cached tokens come close to the input and never pass it, so the input may already "
        "hold them, as OpenAI's does. If so they are charged twice here, and these figures are "
        "wrong: give --input-includes-cache."
    ]


FORMAT = LogFormat(
    "plain",
    "A plain log",
    _recognises,
    _select,
    _read,
    _input_means,
    "beside",
    _tidy,
    doubts=_doubts,
    same_in_a_repeat=("model", "input", "conversation", "attempt"),
)
