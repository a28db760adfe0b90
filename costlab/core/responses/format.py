"""What every provider's format states, and the two ways in which input is counted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, reduce
from typing import Any

from costlab.core.pricing import Work
from costlab.core.schema import InputError
from costlab.core.unknown import Count, Unknown, known_part
from costlab.core.usage import Category, Usage

Json = dict[str, Any]
Counters = dict[str, int | None]
"""By our own names, with None for a counter that the response leaves out."""

MOST_TOKENS = 10**18
LATEST_TIME = 2**32
NO_USAGE = "the response reports no usage"
CUT_SHORT = "the stream stops before its final count"


@dataclass(frozen=True)
class Response:
    """A whole response, or what a stream's events add up to."""

    body: Json
    events: int = 0
    finished: bool = True


@dataclass(frozen=True)
class Reading:
    works: list[Work]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    usage_key: str
    counters: Mapping[str, tuple[str, ...]]
    """Where each counter is, inside the usage object. The first path that is present counts."""
    rule: str
    """How the counters become categories, for a learner."""
    sources: Mapping[Category, str]
    """The same for each category, with a counter written as {name}."""
    recognises: Callable[[Json, Json], bool]
    """Given a response or an event, and its usage object."""
    read: Callable[[Response, str], Reading]
    """Given a response and its model."""
    fold: Callable[[Response | None, Json, bool], tuple[Response, bool]]
    """Given the last response, the next document, and whether the two are in one array or event
    stream. Returns a response, and whether it replaces the last, whose body it may have changed."""

    def usage_in(self, body: Json) -> Json:
        return table(body, self.usage_key)

    def count(self, usage: Json) -> Counters:
        found: Counters = dict.fromkeys(self.counters)
        for name, top, path in self._places:
            if top in usage and found[name] is None:
                found[name] = counter(usage, path)
        return found

    def body_with(self, counters: Counters, **more: Any) -> Json:
        """A response that holds these counters, so that a log is read by a response's own rules."""
        usage: Json = dict(more)
        for name, count in counters.items():
            if name in self.counters and count is not None:
                *folders, key = self.counters[name][0].split(".")
                reduce(lambda inner, folder: inner.setdefault(folder, {}), folders, usage)[key] = (
                    count
                )
        return {self.usage_key: usage}

    @cached_property
    def _places(self) -> list[tuple[str, str, str]]:
        """With each path's first key, by which most are seen at once to be absent."""
        named = ((name, path) for name, paths in self.counters.items() for path in paths)
        return [(name, path.partition(".")[0], path) for name, path in named]


def find(data: Any, path: str) -> Any:
    for key in path.split("."):
        if type(data) is not dict:
            return None
        data = data.get(key)
    return data


def table(data: Any, path: str) -> Json:
    found = find(data, path)
    return found if isinstance(found, dict) else {}


def tables(data: Any, path: str) -> list[Json]:
    found = find(data, path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def prose(data: Any, path: str) -> str:
    found = find(data, path)
    return found if isinstance(found, str) else ""


def word(data: Any, path: str) -> str:
    """A name, made safe to print."""
    found = prose(data, path)
    return found if found.isprintable() else ascii(found)


def counter(data: Json, path: str) -> int | None:
    found = find(data, path)
    if found is None or (type(found) is int and 0 <= found <= MOST_TOKENS):
        return found
    digits = str(found).removesuffix(".0")
    if not (digits.isdecimal() and len(digits) < 20 and int(digits) <= MOST_TOKENS):
        raise InputError(f"{path} should be a whole number of tokens, not {found!r:.30}.")
    return int(digits)


def moment(seconds: Any) -> datetime | None:
    is_time = isinstance(seconds, int | float) and 0 < seconds < LATEST_TIME
    return datetime.fromtimestamp(seconds, UTC) if is_time else None


def special(name: str, value: str, *ordinary: str) -> dict[str, str]:
    """A term of service, unless it is one of the ordinary ones."""
    return {} if not value or value.lower() in ordinary else {name: value.lower()[:30]}


def reported(count: int | None, what: str) -> Count:
    return Unknown(reason=f"no {what} counter was reported") if count is None else count


def beside_the_cache(
    fresh: int | None, write: int | None, read: int | None, output: Count, lifetimes: Counters
) -> Usage:
    """For a format whose input counter leaves the cached tokens out."""
    return Usage(
        fresh_input=reported(fresh, "input"),
        cache_write=reported(write, "cache write"),
        cache_read=reported(read, "cache read"),
        output=output,
        write_lifetimes=_fitting(lifetimes, write),
    )


def holding_the_cache(
    prompt: int | None, write: int | None, read: int | None, output: Count, lifetimes: Counters
) -> Usage:
    """For a format whose input counter includes them."""
    usage = beside_the_cache(None, write, read, output, lifetimes)
    if prompt is None:
        return usage
    rest = prompt - (write or 0) - (read or 0)
    if rest < 0:
        clash = Usage.unknown("the cache counters come to more than the input that holds them")
        return clash.model_copy(update={"output": clash.output + known_part(output)})
    cache = (Category.CACHE_READ, Category.CACHE_WRITE)
    missing = {kind: count for kind in cache if isinstance(count := usage[kind], Unknown)}
    if not missing:
        return usage.model_copy(update={"fresh_input": rest})
    share = Unknown(reason=next(iter(missing.values())).reason, at_most=Decimal(0))
    unsplit = dict.fromkeys(["fresh_input", *(kind.value for kind in missing)], share)
    return usage.model_copy(update={**unsplit, "unsplit_input": rest})


def _fitting(lifetimes: Counters, write: int | None) -> dict[str, int]:
    """A stream gives the split only once, so a later total can contradict it."""
    split = {lifetime: tokens for lifetime, tokens in lifetimes.items() if tokens}
    return split if sum(split.values()) <= (write or 0) else {}
