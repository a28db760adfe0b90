"""The base of every validated record, and reading records from files."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

Model = TypeVar("Model", bound=BaseModel)
UNION_BRANCH = re.compile(r"(literal|tuple)?\[")
LARGEST_FILE_BYTES = 1_000_000


class InputError(ValueError):
    """Bad input. The message is for the person who supplied it."""


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{path.name} is over the limit of {LARGEST_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"Cannot read {path.name}: {reason}.") from error


def read_data(path: Path) -> Any:
    """Of a TOML or JSON file."""
    text = read_text(path)
    try:
        if path.suffix == ".json":
            return json.loads(text)
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name}: {error}") from error


def load(model: type[Model], path: Path, **extra: Any) -> Model:
    """`extra` adds fields that are not in the file."""
    data = read_data(path)
    return validate(model, {**data, **extra} if extra else data, path.name)


@contextmanager
def place_of(place: str) -> Iterator[None]:
    """Puts the place in front of the message of any bad input in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def validate(model: type[Model], data: Any, place: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt field is also a missing one, and the spelling is what needs mending.
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        *within, name = problem["loc"] or [""]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "this is missing"
        elif problem["type"] == "extra_forbidden":
            missing = [str(p["loc"][-1]) for p in problems if list(p["loc"][:-1]) == within]
            near = get_close_matches(str(name), set(missing) - {str(name)}, n=1)
            message = "there is no such field" + (f"; did you mean {near[0]}?" if near else "")
        field = ".".join(_path(data, problem["loc"]))
        raise InputError(": ".join(filter(None, [place, field, message]))) from error


def _path(data: Any, location: Sequence[str | int]) -> Iterator[str]:
    """Names an item of a list by its id, or by its place counted from one."""
    for part in location:
        if isinstance(part, int):
            data = data[part] if isinstance(data, list) and part < len(data) else None
            yield str(data.get("id", part + 1) if isinstance(data, dict) else part + 1)
        elif not UNION_BRANCH.match(part):
            data = data.get(part) if isinstance(data, dict) else None
            yield part
