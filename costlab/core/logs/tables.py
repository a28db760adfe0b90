"""A CSV, JSON or Parquet file, as a table whose columns are found by their usual names."""

import csv
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import islice

from duckdb import DuckDBPyConnection

from costlab.core.logs import sql
from costlab.core.logs.files import LogFile
from costlab.core.schema import InputError

TEXT, JSON, COUNT = "VARCHAR", "JSON", "COUNT"
NUMBER = "NUMBER"
"""Left as text, for the caller to read exactly."""
MOST_NAMES_SHOWN = 30
DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 50
LARGEST_RECORD_BYTES = 16_000_000
LARGEST_DOCUMENT_BYTES = 1_000_000_000
JSON_KEY = re.compile(r'"([^"\\\n]{1,80})"\s*:')
HEADER_WORDS = ["token", "model", "time", "date", "conversation", "usage", "input", "output"]
HEADER_WORDS += ["case", "cost", "resolved", "message"]


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


class Table(ABC):
    def __init__(self, file: LogFile, names: list[str]) -> None:
        self.file, self.names = file, names
        self._by_plain_name: dict[str, list[str]] = {}
        for name in names:
            self._by_plain_name.setdefault(plain_name(name), []).append(name)

    def has(self, *names: str) -> bool:
        return all(plain_name(name) in self._by_plain_name for name in names)

    @property
    def shown_names(self) -> str:
        return ", ".join(repr(name)[1:-1][:40] for name in self.names[:MOST_NAMES_SHOWN])

    def own_name(self, name: str) -> str | None:
        own = self._by_plain_name.get(plain_name(name), [])
        if len(own) > 1:
            raise InputError(f"{own[0]!r} and {own[1]!r} both look like {name}. Rename one.")
        return own[0] if own else None

    def is_list(self, key: str) -> bool:
        return False

    def wrapper(self, *keys: str) -> str:
        """The first of these that holds the records, if any does."""
        return next(filter(self.is_list, keys), "")

    @abstractmethod
    def rows(self, wanted: Mapping[str, str], within: str = "") -> str:
        """A query for these columns, each of a type. One that the file lacks is NULL."""

    @property
    def options(self) -> str:
        compression = "gzip" if self.file.is_gzip else "uncompressed"
        return f"{sql.FILES}, hive_partitioning = false, compression = '{compression}'"


def _typed(cell: str, kind: str, name: str, *, is_number: bool = False) -> str:
    if kind == COUNT:
        cell = f"{'whole' if is_number else 'typed_count'}({cell}, {sql.text(name)})"
    return f"{cell} AS {sql.name(name)}"


class JsonTable(Table):
    """Its names are every key near the start, at any depth."""

    def __init__(self, file: LogFile) -> None:
        super().__init__(file, list(dict.fromkeys(JSON_KEY.findall(file.head))))
        self._nests = bool(re.search(r'"\s*:\s*[{\[]', file.head))

    def own_name(self, name: str) -> str | None:
        """A key that only later lines have is looked for under its usual name."""
        if self._nests and name in self.names:
            return name
        return super().own_name(name) or name

    def is_list(self, key: str) -> bool:
        """Whether the first object holds its records in a list with this name."""
        return bool(re.search(rf'"{key}"\s*:\s*\[\s*(\{{|\])', self.file.head))

    def rows(self, wanted: Mapping[str, str], within: str = "") -> str:
        types, cells = {}, []
        for name, kind in wanted.items():
            own = str(self.own_name(name))
            is_number = kind == COUNT and not re.search(
                rf'"{re.escape(own)}"\s*:\s*"', self.file.head
            )
            types[own] = "DOUBLE" if is_number else TEXT
            cells.append(_typed(sql.name(own), kind, name, is_number=is_number))
        if not within:
            return f"SELECT {', '.join(cells)} FROM {self.read(types)}"
        record = ", ".join(f"{sql.name(own)} {kind}" for own, kind in types.items())
        source = self.read({within: f"STRUCT({record})[]"}, whole=True)
        records = f"SELECT r.* FROM (SELECT unnest({within}) r FROM {source})"
        return f"SELECT {', '.join(cells)} FROM ({records})"

    def read(self, types: Mapping[str, str], *, whole: bool = False) -> str:
        """With `whole`, the file may be one large object."""
        head = self.file.head.strip()
        first, newline, _ = head.partition("\n")
        is_lines = head[:1] == "{" and first.rstrip().endswith("}") and (newline or not whole)
        layout = "array" if head[:1] == "[" else "newline_delimited" if is_lines else "unstructured"
        largest = LARGEST_RECORD_BYTES
        if whole and not is_lines:
            size = self.file.path.stat().st_size * (30 if self.file.is_gzip else 1)
            largest = min(max(largest, size + 1000), LARGEST_DOCUMENT_BYTES)
        columns = ", ".join(f"{sql.name(key)}: {sql.text(kind)}" for key, kind in types.items())
        return (
            f"read_json({self.options}, format = '{layout}', records = true, "
            f"maximum_object_size = {largest}, columns = {{{columns}}})"
        )


class CsvTable(Table):
    def __init__(self, file: LogFile) -> None:
        self._delimiter, self._skip, names = _header(file.head)
        super().__init__(file, names)

    def rows(self, wanted: Mapping[str, str], within: str = "") -> str:
        own = {name: self.own_name(name) for name in wanted}
        at = {name: f"c{self.names.index(own)}" for name, own in own.items() if own is not None}
        cells = [_typed(at.get(name, "NULL::VARCHAR"), kind, name) for name, kind in wanted.items()]
        # Strict mode can read a file with mixed line endings as empty, so the checks are our own:
        # a cell that was padded is NULL, and one column too many catches a row that is too long.
        last = max(n for n, name in enumerate(self.names) if name.strip())
        spare, first = len(self.names), next(iter(at))
        columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(spare + 1))
        heading = sql.text(str(own[first]))  # Two files may have been joined.
        row = f"concat_ws({sql.text(self._delimiter)}, {', '.join(sorted(at.values()))})"
        return f"""
            SELECT {", ".join(cells)} FROM read_csv({self.options}, auto_detect = false,
                header = false, skip = {self._skip}, delim = {sql.text(self._delimiter)},
                quote = '"', escape = '"', strict_mode = false, null_padding = true,
                parallel = true, nullstr = chr(1), max_line_size = {LARGEST_RECORD_BYTES // 4},
                columns = {{{columns}}})
            WHERE CASE
                {self._swallowed_rows([at[n] for n in at if wanted[n] in (COUNT, NUMBER)], last)}
                WHEN strlen({at[first]}) < 3 OR {at[first]} IS NULL OR c{last} IS NULL THEN CASE
                    WHEN trim(concat({", ".join(at.values())}), ' \t\x1a') = '' THEN false
                    WHEN c{last} IS NULL THEN refuse('short', '', {row}) ELSE true END
                WHEN c{spare} <> '' THEN refuse('long', '', c{spare})
                WHEN ends_with({at[first]}, {heading})
                    THEN ltrim({at[first]}, ' "' || chr(65279)) <> ltrim({heading})
                ELSE true END"""

    def _swallowed_rows(self, counts: list[str], last: int) -> str:
        """A stray quote shows as a cell that holds a line with counts where a row has them."""
        columns, between = [f"c{n}" for n in range(last + 1)], re.escape(self._delimiter)
        cells = dict.fromkeys(columns, rf"[^\n{between}]*") | dict.fromkeys(counts, r"[\d. ]*")
        cells |= dict.fromkeys(counts[:1], r" *\d[\d. ]*")
        row = sql.text(rf"\n({between.join(cells.values())})")
        return " ".join(
            f"WHEN CASE WHEN contains({c}, chr(10)) THEN regexp_matches({c}, {row}) END "
            f"THEN refuse('quote', '', regexp_extract({c}, {row}, 1))"
            for c in columns
            if c not in counts
        )


def _header(head: str) -> tuple[str, int, list[str]]:
    """The separator, the rows down to the header, and its names. A title can stand above it."""

    def score(row: list[str]) -> int:
        if any('{"' in cell for cell in row):
            return 0  # A cell of JSON is full of such words.
        return sum(any(word in cell.lower() for word in HEADER_WORDS) for cell in row)

    lines = list(islice(io.StringIO(head, newline=""), MOST_TITLE_LINES))
    found = [
        (delimiter, number, next(csv.reader([line[:10_000]], delimiter=delimiter), []))
        for number, line in enumerate(lines, 1)
        for delimiter in DELIMITERS
    ]
    delimiter, number, names = max(found, key=lambda each: (score(each[2]), -each[1], len(each[2])))
    # DuckDB skips rows, and one row of a title can span several lines.
    rows = list(csv.reader((line[:10_000] for line in lines[:number]), delimiter=delimiter))
    if rows[-1] != names:
        raise InputError("a quote above the header is never closed.")
    return delimiter, len(rows), names


class ParquetTable(Table):
    def __init__(self, file: LogFile, database: DuckDBPyConnection) -> None:
        source = f"read_parquet({path_list([file])}, hive_partitioning = false)"
        described = database.execute(f"DESCRIBE FROM {source}").fetchall()
        self._types = {name: kind for name, kind, *_ in described}
        super().__init__(file, list(self._types))

    def rows(self, wanted: Mapping[str, str], within: str = "") -> str:
        cells = []
        for name, kind in wanted.items():
            own = self.own_name(name)
            cell = sql.name(own) if own else "NULL"
            is_text = self._types.get(own, TEXT) == TEXT
            is_number = kind == COUNT and not is_text
            cast = (
                "DOUBLE" if is_number else "JSON::VARCHAR" if kind == JSON and not is_text else TEXT
            )
            cells.append(_typed(f"{cell}::{cast}", kind, name, is_number=is_number))
        source = f"read_parquet({sql.FILES}, hive_partitioning = false, union_by_name = true)"
        return f"SELECT {', '.join(cells)} FROM {source}"


def open_table(file: LogFile, database: DuckDBPyConnection) -> Table | None:
    """None for a file with nothing in it."""
    if file.is_parquet:
        return ParquetTable(file, database)
    if not file.head.strip("[] \t\r\n"):
        return None
    return JsonTable(file) if file.is_json else CsvTable(file)


def path_list(files: list[LogFile]) -> str:
    """DuckDB would otherwise take a star or a bracket in a name for a pattern."""
    return sql.texts(re.sub(r"[*?\[]", r"[\g<0>]", str(file.path.resolve())) for file in files)
