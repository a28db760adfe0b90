"""A team's own results, with a row for each conversation, read as the logs are."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from duckdb import DuckDBPyConnection

from costlab.core.gate.outcomes import Outcomes, Run
from costlab.core.logs.files import LogFile
from costlab.core.logs.loading import execute
from costlab.core.logs.mistakes import explained
from costlab.core.logs.tables import NUMBER, TEXT, open_table
from costlab.core.schema import InputError, place_of

NEEDED = ("case_id", "cost_usd", "resolved")
COLUMNS = dict.fromkeys([*NEEDED, "repetition", "slice", "critical", "latency_ms"], TEXT)
COLUMNS |= {"cost_usd": NUMBER}
NAMES = ("case_id", "repetition", "slice")
TOTALS = ("total", "totals", "grand total", "sum", "average")
OTHER_NAMES = {"case_id": "conversation_id", "slice": "segment"}
MOST_SEGMENTS = 200
MOST_ROWS = 200_000
MOST_BYTES = 500_000_000
LARGEST_AMOUNT = 10**12
LABELS = dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "pass", "passed"], True)
LABELS |= dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "fail", "failed"], False)
DECORATION = re.compile(r"(?i)US\$|USD|\$|[\s'\N{RIGHT SINGLE QUOTATION MARK}]|^\+")
AMOUNTS = {
    point: re.compile(
        rf"(?=[.,]?\d)([1-9]\d{{0,2}}(\{other}\d{{3}})+|\d*)(\{point}\d*)?([eE][+-]?\d\d?)?",
        re.ASCII,
    )
    for point, other in (".,", ",.")
}
"""By the mark that stands before the decimals."""


def read_traffic(database: DuckDBPyConnection, path: Path) -> Outcomes:
    """Real conversations, which no other file has and which nobody repeats."""
    found = read_results(database, path)
    if twice := next((runs[0] for runs in found.by_case.values() if len(runs) > 1), None):
        raise InputError(
            f"{path.name}: conversation {twice.key.name} has more than one row. Add up its calls."
        )
    if len(found.slices) > MOST_SEGMENTS:
        raise InputError(f"{path.name}: it has over {MOST_SEGMENTS} segments.")
    return Outcomes([runs[0] for runs in found.by_case.values()])


def read_results(database: DuckDBPyConnection, path: Path) -> Outcomes:
    file = LogFile(path, named=True)
    with explained([file]), place_of(path.name):
        rows = _rows(database, file)
        if any(case_id is None for case_id, *_ in rows):
            raise InputError("a row has no case_id. If it is a total, remove it.")
        ids, costs, resolved, repetitions, slices, critical, waits = zip(*rows, strict=True)
        if ids[-1].lower() in TOTALS:
            raise InputError(f"its last row, {ids[-1]!r}, is not a case. Remove it.")
        dollars, milliseconds = _amounts(ids, cost_usd=costs, latency_ms=waits)
        columns = (
            dollars,
            _labels("resolved", resolved, ids),
            [text or "" for text in repetitions],
            [text or "" for text in slices],
            _labels("critical", critical, ids),
            milliseconds,
        )
        return Outcomes([Run(*row) for row in zip(ids, *columns, strict=True)])


def _rows(database: DuckDBPyConnection, file: LogFile) -> list[tuple[str | None, ...]]:
    file.check_growth(MOST_BYTES)
    table = open_table(file, database)
    if table is None:
        raise InputError("it is empty.")
    own = {name: name if table.has(name) else OTHER_NAMES.get(name, name) for name in COLUMNS}
    if lacking := [name for name in NEEDED if not table.has(own[name])]:
        raise InputError(f"it has no column {', '.join(lacking)}. It has: {table.shown_names}.")
    # A slice may well be called "NA".
    cells = [
        f"nullif(trim({own[n]}), '')"
        if n in NAMES
        else f"CASE WHEN NOT blank({n}) THEN trim({n}) END"
        for n in COLUMNS
    ]
    source = table.rows(
        {own[name]: kind for name, kind in COLUMNS.items()}, table.wrapper(*table.names[:1])
    )
    query = (
        f"CREATE OR REPLACE TABLE results AS SELECT {', '.join(cells)} FROM ({source}) LIMIT "
        f"{MOST_ROWS + 1}"
    )
    execute(database, query, [file])
    rows = database.execute("FROM results").fetchall()
    if not 0 < len(rows) <= MOST_ROWS:
        raise InputError(f"it has over {MOST_ROWS:,} rows." if rows else "it has no rows.")
    return rows


def _labels(column: str, cells: Sequence[str | None], ids: Sequence[str]) -> list[bool | None]:
    for case_id, cell in zip(ids, cells, strict=True):
        if cell and cell.lower() not in LABELS:
            raise _bad_cell(case_id, column, "true or false, or 1 or 0", cell)
    return [LABELS[cell.lower()] if cell else None for cell in cells]


def _amounts(ids: Sequence[str], **columns: Sequence[str | None]) -> list[list[Decimal | None]]:
    """A file has one decimal mark, which any of its cells can settle."""
    texts, marks = {}, list(AMOUNTS)
    for column, cells in columns.items():
        for cell in dict.fromkeys(filter(None, cells)):
            text = texts[cell] = DECORATION.sub("", cell)
            marks = [mark for mark in marks if AMOUNTS[mark].fullmatch(text)]
            if not marks or len(text) > 60 or _amount(text, marks[0]) >= LARGEST_AMOUNT:
                wanted = "a number, not negative, with the same decimal mark as the rest"
                raise _bad_cell(ids[cells.index(cell)], column, wanted, cell)
    if len(marks) > 1 and (either := next((t for t in texts.values() if "," in t), None)):
        raise InputError(
            f"the comma of {either!r} could mark thousands or decimals. "
            "Save it with a decimal point, and no separator."
        )
    amounts = {cell: _amount(text, marks[0]) for cell, text in texts.items()}
    return [[amounts[cell] if cell else None for cell in cells] for cells in columns.values()]


def _amount(text: str, point: str) -> Decimal:
    return Decimal(text.replace("," if point == "." else ".", "").replace(",", "."))


def _bad_cell(case_id: str, column: str, wanted: str, cell: str) -> InputError:
    return InputError(f"case {case_id[:60]!r}: {column} should be {wanted}, not {cell[:40]!r}.")
