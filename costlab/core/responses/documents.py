"""Finds the JSON objects in a text: one, an array, JSON Lines, or server-sent events."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from costlab.core.responses.format import Json
from costlab.core.schema import InputError

BETWEEN = re.compile(r"(?:[\s,\ufeff]+|data: ?(?:\[DONE\])?|(?:event:|id:|retry:|:|```).*)*+")
"""What can stand between two documents: blank space, an event's framing, or a code fence."""
PYTHON = re.compile(r"[\[{]*'|\[?\w+\(")
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class Document:
    body: Json
    line: int
    together: bool
    """Whether it follows another in one array or one event stream."""


def documents(text: str, what: str = "response") -> Iterator[Document]:
    position, counted, line, was_event = 0, 0, 1, False
    while (start := _skip(text, position)) < len(text):
        is_event = text.endswith(("data:", "data: "), position, start)
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = _decode(text, start)
        except json.JSONDecodeError as error:
            # As in a browser, an event that the connection cut in half is dropped.
            rest = text[start:].rstrip()
            if was_event and "\n" not in rest and (is_event or rest in "event data"):
                return
            raise InputError(_why_not_json(text, start, line, error)) from None
        except RecursionError, ValueError:
            raise InputError(
                f"line {line}: it is nested too deeply, or a number is too long."
            ) from None
        for number, body in enumerate(value if isinstance(value, list) else [value]):
            if not isinstance(body, dict):
                raise InputError(f"line {line}: a {what} is a JSON object, in curly brackets.")
            yield Document(body, line, number > 0 or (was_event and is_event))
        was_event = is_event


def _skip(text: str, position: int) -> int:
    between = BETWEEN.match(text, position)
    return between.end() if between else position


def _why_not_json(text: str, start: int, line: int, error: json.JSONDecodeError) -> str:
    if PYTHON.match(text, start):
        return (
            f"line {line}: this is Python's printout, not JSON. "
            "Save response.model_dump_json() or json.dumps(response) instead."
        )
    if text[start] not in "[{":
        return f"line {line}: {text[start : start + 30].splitlines()[0]!r} is not JSON. Remove it."
    if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
        return f"line {line}: the JSON that starts here is cut off."
    return f"line {error.lineno}, column {error.colno}: this is not valid JSON. {error.msg}."
