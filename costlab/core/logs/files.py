"""Finds a log's files, and looks at the start of each."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase
from pathlib import Path

from costlab.core.schema import InputError

SUFFIXES = {".csv", ".tsv", ".txt", ".log", ".json", ".jsonl", ".ndjson", ".parquet", ".gz"}
JSON_START = re.compile(r'\s*(\[\s*)?\{|.*?^\{"', re.DOTALL | re.MULTILINE)
HEAD_BYTES = 256_000
PIECE_BYTES = 4_000_000
MOST_GROWTH = 400
GROWTH_SEEN_AFTER_BYTES = 32_000_000


@dataclass(frozen=True)
class LogFile:
    path: Path
    named: bool
    """Whether the user named it, and not just its folder."""

    @cached_property
    def _magic(self) -> bytes:
        with self._reading(), self.path.open("rb") as file:
            return file.read(4)

    @property
    def is_gzip(self) -> bool:
        return self._magic.startswith(b"\x1f\x8b")

    @property
    def is_parquet(self) -> bool:
        return self._magic == b"PAR1"

    @cached_property
    def head(self) -> str:
        if self.is_parquet:
            return ""
        if self._magic.startswith(b"PK\x03"):
            raise InputError("it is a workbook or a zip file. Save it as CSV, or unpack it.")
        with self._reading(), self.open() as file:
            start = file.read(HEAD_BYTES)
        if b"\0" in start:
            raise InputError("it is not UTF-8 text. Save it again as UTF-8.")
        return start.decode("utf-8-sig", errors="replace")

    @property
    def is_json(self) -> bool:
        return bool(JSON_START.match(self.head[:2000]))

    def open(self) -> BufferedIOBase:
        return gzip.open(self.path) if self.is_gzip else self.path.open("rb")

    def check_growth(self, most_bytes: int | None) -> None:
        """A gzip file is unpacked only as far as it takes to see that it is too large."""
        if not self.is_gzip:
            return
        unpacked = 0
        with self._reading(), self.path.open("rb") as packed, gzip.open(packed) as file:
            while piece := file.read(PIECE_BYTES):
                unpacked += len(piece)
                if most_bytes and unpacked > most_bytes:
                    raise InputError(
                        f"it unpacks to over {most_bytes:,} bytes, which is the limit."
                    )
                if unpacked >= GROWTH_SEEN_AFTER_BYTES and unpacked > MOST_GROWTH * packed.tell():
                    raise InputError(
                        f"it unpacks to over {MOST_GROWTH} times its size, as no log does."
                    )
                if unpacked >= GROWTH_SEEN_AFTER_BYTES and not most_bytes:
                    return

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """For saying where a mistake is."""
        with self._reading(), self.open() as file:
            yield from enumerate(file, 1)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise InputError("the gzip file is cut off or damaged.") from None
        except OSError as error:
            raise InputError(f"it cannot be read: {error.strerror}.") from None


def find_files(paths: Sequence[Path], notes: list[str]) -> list[LogFile]:
    """A file that is reached twice is read once."""
    found: dict[Path, LogFile] = {}
    for path in paths:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is not a file or a folder.")
        if not path.is_dir():
            found[path.resolve()] = LogFile(path, named=True)
            continue
        inside = sorted(each for each in path.rglob("[!.]*") if each.is_file())
        logs = [each for each in inside if each.suffix.lower() in SUFFIXES]
        if not logs:
            raise InputError(
                f"{path} holds no log. A log's name ends in {' '.join(sorted(SUFFIXES))}."
            )
        if len(logs) < len(inside):
            notes.append(
                f"Left out by their names, in {path}: {len(inside) - len(logs):,} other files."
            )
        for each in logs:
            found.setdefault(each.resolve(), LogFile(each, named=False))
    return list(found.values())
