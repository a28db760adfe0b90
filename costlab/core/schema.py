"""The base of every validated record, and reading records from files."""

import gzip
import hashlib
import json
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

UNION_BRANCH = re.compile(r"(literal|tuple)?\[")
ENDLESS_WORD = re.compile(r"(\S{300})\S+")
NUL = re.compile(r"\\(u|U0000)0000")
Location = tuple[str | int, ...]
MOST_PROBLEMS = 5
LARGEST_FILE_BYTES = 1_000_000


class InputError(ValueError):
    """Bad input. The message is for the person who supplied it, and a form can offer `choices`."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(ENDLESS_WORD.sub("\\1\N{HORIZONTAL ELLIPSIS}", message))
        self.choices = list(choices)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name!r} is not one of: {', '.join(names)}")
        return name

    return AfterValidator(check)


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def read_text(path: Path, largest: int = LARGEST_FILE_BYTES, *, is_gzip: bool = False) -> str:
    try:
        with (gzip.open if is_gzip else open)(path, "rt", encoding="utf-8-sig") as file:
            # A pipe has no size until it has been read.
            if path.stat().st_size > largest or len(text := file.read(largest + 1)) > largest:
                raise InputError(f"{path.name} is over the limit of {largest:,} bytes.")
            return text
    except (OSError, UnicodeDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"Cannot read {path.name}: {reason}.") from error


def read_data(path: Path) -> Any:
    return parse_data(read_text(path), path.name)


def parse_data(text: str, file_name: str) -> Any:
    """TOML, or JSON if the name says so."""
    try:
        if NUL.search(text):
            raise ValueError("it holds a NUL character, which no name or path can.")
        if file_name.endswith(".json"):
            return json.loads(text)
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file_name}: {error}") from error


def load[Model: BaseModel](model: type[Model], path: Path, **extra: Any) -> Model:
    """`extra` adds fields that are not in the file."""
    data = read_data(path)
    return validate(model, {**data, **extra} if extra else data, path.name)


@contextmanager
def place_of(place: str) -> Iterator[None]:
    """Puts the place in front of the message of any bad input in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}", error.choices) from error


def validate[Model: BaseModel](model: type[Model], data: Any, place: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        told = {".".join(_path(data, loc)): message for loc, message in _in_plain_words(error)}
        lines = (": ".join(filter(None, [place, *problem])) for problem in told.items())
        raise InputError("\n".join(islice(lines, MOST_PROBLEMS))) from error


def _in_plain_words(error: ValidationError) -> Iterator[tuple[Location, str]]:
    problems = {problem["loc"]: problem for problem in error.errors()[: 10 * MOST_PROBLEMS]}
    missing = [loc for loc, problem in problems.items() if problem["type"] == "missing"]
    # A misspelt field is also a missing one, and the spelling is what needs mending.
    meant = {
        loc: get_close_matches(str(loc[-1]), [str(m[-1]) for m in missing if m[:-1] == loc[:-1]], 1)
        for loc, problem in problems.items()
        if problem["type"] == "extra_forbidden"
    }
    misspelt = {(*loc[:-1], *near) for loc, near in meant.items() if near}
    for loc, problem in problems.items():
        if loc in misspelt or any(other != loc == other[: len(loc)] for other in problems):
            continue
        if loc in meant:
            yield (
                loc,
                "there is no such field" + "".join(f"; did you mean {n}?" for n in meant[loc]),
            )
        else:
            yield (
                loc,
                "this is missing"
                if loc in missing
                else problem["msg"].removeprefix("Value error, "),
            )


def _path(data: Any, location: Location) -> Iterator[str]:
    """Names an item of a list by its id, or by its place counted from one."""
    for part in location:
        if isinstance(part, int):
            data = data[part] if isinstance(data, list) and part < len(data) else None
            yield str(data.get("id", part + 1) if isinstance(data, dict) else part + 1)
        elif not UNION_BRANCH.match(part):
            data = data.get(part) if isinstance(data, dict) else None
            yield part
