"""Loads a log's files into DuckDB, with one table for each format and one row for each call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from costlab.core.logs import cloudwatch, sql, times
from costlab.core.logs.files import LogFile
from costlab.core.logs.format import LogFormat, Options, Selection, remove
from costlab.core.logs.formats import bedrock, claude_code, langfuse, litellm, otel, plain
from costlab.core.logs.mistakes import explained
from costlab.core.logs.tables import JsonTable, open_table, path_list
from costlab.core.schema import InputError, place_of

# In the order tried. A transcript can quote any other log, and almost any table could be plain.
LOG_FORMATS = {
    each.FORMAT.name: each.FORMAT for each in (claude_code, otel, bedrock, litellm, langfuse, plain)
}
MEMORY = "700MB"


@dataclass(frozen=True)
class Source:
    file: LogFile
    format: LogFormat
    selection: Selection


@dataclass
class Loaded:
    format: LogFormat
    selection: Selection
    table: str
    files: list[LogFile] = field(default_factory=list)


@contextmanager
def open_database(threads: int | None = None) -> Iterator[DuckDBPyConnection]:
    with TemporaryDirectory(prefix="costlab-") as spill:
        settings: dict[str, Any] = {
            "memory_limit": MEMORY,
            "temp_directory": spill,
            "autoinstall_known_extensions": "false",
        }
        with duckdb.connect(
            config=settings | ({"threads": str(threads)} if threads else {})
        ) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = true;")
            database.execute(f"SET enable_progress_bar_print = false; {sql.MACROS} {times.MACROS}")
            yield database


def recognise(file: LogFile, database: DuckDBPyConnection, options: Options) -> Source | None:
    with explained([file]), place_of(file.path.name):
        file.check_growth(options.most_unpacked_bytes)
        table = cloudwatch.unwrapped(file) or open_table(file, database)
        if table is None:
            return None
        possible = [
            f for f in LOG_FORMATS.values() if isinstance(table, JsonTable) or not f.is_json
        ]
        fitting = (each for each in possible if each.recognises(table, options))
        named = LOG_FORMATS.get(options.format_name or "plain" * bool(options.columns))
        form = named or next(fitting, None)
        if form and form not in possible:
            raise InputError(f"it is not JSON, so it is not in the {options.format_name} format.")
        return form and Source(file, form, form.select(table, options))


def load(
    database: DuckDBPyConnection, sources: Sequence[Source], options: Options, notes: list[str]
) -> list[Loaded]:
    loaded: dict[str, Loaded] = {}
    runs = groupby(enumerate(sources), key=lambda each: (each[1].format, each[1].selection))
    for (form, selection), run in runs:
        numbers, files = zip(*((number, source.file) for number, source in run), strict=True)
        into = loaded.setdefault(form.name, Loaded(form, selection, sql.name(form.name)))
        verb = f"INSERT INTO {into.table}" if into.files else f"CREATE TABLE {into.table} AS"
        query = _query(selection, numbers[0], options)
        with explained(files):
            execute(database, f"{verb} {query}", files)
        into.files += files
    for each in loaded.values():
        with explained(each.files):
            notes += each.format.tidy(database, each.table)
            times.read_unusual(database, each.table, options.dates)
            notes += _remove_repeats(database, each)
    return list(loaded.values())


def execute(database: DuckDBPyConnection, query: str, files: Sequence[LogFile]) -> None:
    query = query.replace(sql.FILES, path_list(list(files)))
    try:
        database.execute(query)
    except duckdb.Error as error:
        # DuckDB cannot share out a CSV file whose cells hold line breaks, and finds that out late.
        if "quoted new lines" not in str(error):
            raise
        database.execute(query.replace("parallel = true", "parallel = false"))


def _query(s: Selection, batch: int, options: Options) -> str:
    columns = {
        "model": f"coalesce(nullif({s.model}, ''), {sql.text(options.model)})",
        "id": s.id,
        "conversation": s.conversation,
        "attempt": s.attempt,
        "ms": f"({s.milliseconds})::FLOAT",
        **s.counters,
        **s.words,
        **s.more,
    }
    named = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    cells = "".join(f", {value} AS {name}" for name, value in s.cells.items())
    return f"""
        SELECT * EXCLUDE (time, usual), {batch}::INTEGER AS batch,
            CASE WHEN usual IS NULL THEN its_hour(time) END AS hour,
            coalesce(usual, CASE WHEN NOT blank(time) THEN its_minutes(time) END) AS minute
        FROM (SELECT {named}, {s.time} AS time, usual_minute({s.time}) AS usual
            FROM (SELECT *{cells} FROM ({s.source})))"""


def _remove_repeats(database: DuckDBPyConnection, loaded: Loaded) -> list[str]:
    """Of the rows with one id, the one with the most output is the latest."""
    table = loaded.table
    database.execute(f"""
        CREATE OR REPLACE TABLE repeated AS
        SELECT DISTINCT id FROM {table} WHERE id NOT NULL QUALIFY id = lag(id) OVER (ORDER BY
            id)""")
    if not database.execute("FROM repeated LIMIT 1").fetchall():
        return []
    for column in loaded.format.same_in_a_repeat:
        clashes = f"""
            SELECT id FROM {table} SEMI JOIN repeated USING (id)
            GROUP BY id HAVING min({column}) <> max({column}) LIMIT 1"""
        if database.execute(clashes).fetchall():
            raise InputError(
                f"Rows with one request_id differ in their {column}, so they may not be one call. "
                "Give each call its own id, or remove the column to count every row."
            )
    finished = "finished::INTEGER" if "finished" in loaded.selection.words else "0"
    rank = f"(coalesce(output::BIGINT + 1, 0) * 2 + {finished} << 32) - rowid"
    repeats = f"""rowid IN (
        SELECT rowid FROM {table} JOIN (
            SELECT id, arg_max(rowid, {rank}) AS kept
            FROM {table} SEMI JOIN repeated USING (id) GROUP BY id
        ) USING (id) WHERE rowid <> kept)"""
    return remove(database, table, repeats, "Left out, as rows that repeat a call's id")
