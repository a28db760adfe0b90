"""Turns DuckDB's errors into messages that name the file, the line and the cause."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from costlab.core.logs import sql
from costlab.core.logs.files import LogFile
from costlab.core.logs.times import BadTime
from costlab.core.schema import InputError

CELLS = {
    "count": "{name} should be a whole number of tokens, not {value!r}",
    "amount": "{name} should be a number, not {value!r}",
    "long": "a row has more cells than the header. Is a separator unquoted before {value!r}?",
    "message": "a message is cut off, or is not one of Bedrock's records: {value!r}",
    "quote": "a quote higher up is never closed, so this row is inside its cell: {value!r}",
    "short": "a row has fewer cells than the header, so it is cut off or is not data: {value!r}",
}
JSON_PLACE = re.compile(r'in file "(.*?)",.*? in (?:line|record/value) (\d+): (.*)')


@contextmanager
def explained(files: Sequence[LogFile]) -> Iterator[None]:
    try:
        yield
    except BadTime as error:
        # Its minutes were cut off, so the line is found by what comes before them.
        start, *_ = error.text.partition(":")
        raise InputError(f"{_place_of(start, files)}: the time {error.text!r} {error}.") from None
    except duckdb.OutOfMemoryException:
        raise InputError(f"{_name(files)} is too large to read in one piece. Split it.") from None
    except duckdb.Error as error:
        raise InputError(_message(str(error), files)) from None


def _message(said: str, files: Sequence[LogFile]) -> str:
    if cell := sql.BAD_CELL.search(said):
        kind, name, value = cell.groups()
        sought = re.split(r"[,;\t|]", value)[0] if kind == "short" else value
        why = CELLS[kind].format(name=name, value=value)
        return f"{_place_of(sought, files)}: {why}{'' if why.endswith('?') else '.'}"
    if "nicode" in said or "UTF-8" in said:
        return f"{_name(files)} is not UTF-8 text. Save it again as UTF-8."
    if "maximum_object_size" in said or "Maximum line size" in said:
        return f"{_name(files)}: one record is far too long, or a quote is never closed."
    if place := JSON_PLACE.search(said):
        file = next((f for f in files if str(f.path.resolve()) == place[1]), files[0])
        if "Malformed" in said:
            return f"{file.path.name}: {_first_malformed(file, place[3])}"
        return (
            f"{file.path.name}: record {place[2]} is not as this format has it. {place[3][:200]}."
        )
    return f"{_name(files)} cannot be read. {said.splitlines()[0].partition('Error: ')[2][:300]}"


def _first_malformed(file: LogFile, said: str) -> str:
    """DuckDB's own line numbers are not the file's."""
    if (
        file.head.lstrip().partition("\n")[0].strip() not in ("[", "{")
        and "\n" in file.head.strip()
    ):
        for number, line in file.lines():
            try:
                json.loads(line.strip() or "0")
            except ValueError, RecursionError:
                is_cut = line.lstrip().startswith(b"{") and not line.rstrip().endswith(b"}")
                return f"line {number} is {'cut off' if is_cut else 'not valid JSON'}. Remove it."
    return (
        "the JSON is cut off." if "end of data" in said else f"it is not valid JSON: {said.strip()}"
    )


def _place_of(value: str, files: Sequence[LogFile]) -> str:
    """A value can stand elsewhere too, so a line is named only if it is the only one."""
    whole = re.compile(rb"(?<![\w.-])" + re.escape(value.encode()) + rb"(?![\w.])")
    places = []
    for file in (file for file in files if value and not file.is_parquet):
        for number, line in file.lines():
            if value.encode() in line and whole.search(line):
                places.append(f"{file.path.name}: line {number}")
            if len(places) > 1:
                return _name(files)
    return places[0] if places else _name(files)


def _name(files: Sequence[LogFile]) -> str:
    return files[0].path.name + (f" or one of {len(files) - 1:,} more" if files[1:] else "")
