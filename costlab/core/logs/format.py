"""What a log format states: where its fields are, and how its counters become categories."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from costlab.core.logs.tables import Table
from costlab.core.logs.times import DateOrder
from costlab.core.pricing import Work
from costlab.core.responses import openai
from costlab.core.responses.format import Counters, beside_the_cache, holding_the_cache
from costlab.core.unknown import Count
from costlab.core.usage import Usage

NO_KEY = "NULL::UBIGINT"


@dataclass(frozen=True)
class Options:
    format_name: str = ""
    model: str = ""
    """For calls that name none."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The user's own name for any of the plain log's columns."""
    input_includes_cache: bool = False
    dates: DateOrder | None = None
    most_unpacked_bytes: int | None = None


@dataclass(frozen=True)
class Selection:
    """One row for each call. Every field is SQL."""

    source: str
    time: str
    model: str
    counters: Mapping[str, str]
    """By the names that the response formats use. `input`, `write`, `read`, `output` at least."""
    words: Mapping[str, str] = field(default_factory=dict)
    """Anything else that decides the rule or the price. Each has few different values."""
    more: Mapping[str, str] = field(default_factory=dict)
    """Columns for the format's own `tidy`."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """Worked out once, for the other fields to name. A macro would do so at each mention."""
    id: str = NO_KEY
    conversation: str = NO_KEY
    attempt: str = NO_KEY
    milliseconds: str = "NULL"


@dataclass(frozen=True)
class LogFormat:
    name: str
    title: str
    recognises: Callable[[Table, Options], bool]
    select: Callable[[Table, Options], Selection]
    read: Callable[[str, Counters, Mapping[str, object]], Work]
    """Given a model, the counters of a call or the sum of some like it, and their words."""
    input_means: Callable[[Options], str]
    cache_is_beside: str = "true"
    """SQL: whether a row's input counter leaves the cache out."""
    tidy: Callable[[DuckDBPyConnection, str], list[str]] = lambda database, table: []
    """Removes from the table whatever is not a call, and returns notes."""
    doubts: Callable[[DuckDBPyConnection, str], list[str]] = lambda database, table: []
    """Signs in the table that it is being misread."""
    is_json: bool = False
    """Whether it is never anything else."""
    same_in_a_repeat: tuple[str, ...] = ()
    """Where ids are the user's own, the columns that show whether two rows are one call."""


def split(
    model: str, c: Counters, output: Count, *, beside: bool, has_writes: bool = False
) -> Usage:
    """With `has_writes`, the log has a place for writes, so an empty one is never zero."""
    if c["input"] is None and c["output"] is None:
        return Usage.unknown("a call has no usage")
    write = c["write"]
    if write is None and not (has_writes or openai.has_a_write_fee(model)):
        write = 0
    rule = beside_the_cache if beside else holding_the_cache
    return rule(c["input"], write, c["read"], output, {})


def remove(database: DuckDBPyConnection, table: str, where: str, note: str = "") -> list[str]:
    [(count,)] = database.execute(f"DELETE FROM {table} WHERE {where}").fetchall()
    return [f"{note}: {count:,}."] if count and note else []


def milliseconds(start: str, end: str) -> str:
    return f"epoch_ms(try_cast({end} AS TIMESTAMP)) - epoch_ms(try_cast({start} AS TIMESTAMP))"
