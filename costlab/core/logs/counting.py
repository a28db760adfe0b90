"""Prices a loaded log. DuckDB adds up like calls, and the format's rule reads each sum."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from duckdb import DuckDBPyConnection

from costlab.core import pricing
from costlab.core.logs import sql
from costlab.core.logs.loading import Loaded
from costlab.core.logs.summary import Day, KeyRates, Slice
from costlab.core.pricing import Prices, Quote
from costlab.core.receipt import add_charges
from costlab.core.responses.calls import LONGEST_MODEL
from costlab.core.responses.format import word
from costlab.core.schema import InputError
from costlab.core.usage import Usage

DAY = "minute // 1440"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MOST_MODELS = 1000
MOST_SUMS = 200_000
FIELDS = {"conversation_id": "conversation", "attempt": "attempt", "cache_read_tokens": "read"}
FIELDS |= {"cache_write_tokens": "write", "latency_ms": "ms"}
BESIDES_THE_CACHE = ("input", "output", "thinking", "input_audio", "output_audio")


def single_calls(
    database: DuckDBPyConnection, log: Loaded, prices: Prices
) -> Iterator[tuple[int, Slice]]:
    """In the order read, each with the number of its source."""
    s = log.selection
    columns = ", ".join(["batch", "minute", "model", "1 AS calls", *s.words, *s.counters])
    for row in _rows(database, f"SELECT {columns} FROM {log.table} ORDER BY rowid"):
        yield row["batch"], _priced(log, row, prices)


def count(
    database: DuckDBPyConnection, logs: Sequence[Loaded], prices: Prices
) -> tuple[list[Slice], dict[date, Day]]:
    alike: dict[tuple[Any, ...], list[Slice]] = defaultdict(list)
    days: dict[date, dict[str, Any]] = defaultdict(lambda: {"calls": 0, "filled": Counter()})
    for log in logs:
        for row in _sums(database, log, prices):
            each = _priced(log, row, prices)
            alike[each.day, each.model, each.listed_as, each.unknown_lines, each.rates].append(each)
            if each.day:
                day = days[each.day]
                day["calls"] += each.calls
                day["first_minute"] = min(day.get("first_minute", 1440), row["minute"] % 1440)
                day["last_minute"] = max(day.get("last_minute", 0), row["last_minute"] % 1440)
                day["filled"].update({field: row[f"with_{field}"] for field in FIELDS})
                quick = [ms for ms in (day.get("fastest_ms"), row["fastest_ms"]) if ms is not None]
                day["fastest_ms"] = min(quick, default=None)
    if any(day["filled"]["conversation_id"] for day in days.values()):
        _count_conversations(database, logs, days)
    slices = [_added(each) for each in alike.values()]
    slices.sort(key=lambda each: (each.day or date.max, each.model))
    return slices, {day: Day(**days[day]) for day in sorted(days)}


def _sums(database: DuckDBPyConnection, log: Loaded, prices: Prices) -> list[dict[str, Any]]:
    models = database.execute(
        f"SELECT DISTINCT model FROM {log.table} LIMIT {MOST_MODELS + 1}"
    ).fetchall()
    if len(models) > MOST_MODELS:
        raise InputError(f"The log names over {MOST_MODELS:,} models. Is that the right column?")
    by_the_clock = [model for (model,) in models if prices.follows_the_clock(model)]
    minutes = (
        f"CASE WHEN model IN {sql.texts(by_the_clock)} THEN 30 ELSE 1440 END"
        if by_the_clock
        else 1440
    )
    s = log.selection
    sums = [f"sum({name}) AS {name}" for name in s.counters]
    sums += [f"count({column}) AS with_{field}" for field, column in FIELDS.items()]
    found = _rows(
        database,
        f"""SELECT min(minute) AS minute, max(minute) AS last_minute,
            {", ".join(["model", *s.words, *sums])},
            count(*) AS calls, min(CASE WHEN read = 0 AND output > 0 THEN ms END) AS fastest_ms
        FROM {log.table} t
        GROUP BY t.minute // {minutes}, {", ".join(["model", *s.words])}, {_likeness(log, prices)}
        LIMIT {MOST_SUMS + 1}""",
    )
    if len(rows := list(found)) > MOST_SUMS:
        raise InputError(f"The log has over {MOST_SUMS:,} kinds of call and day. Split it by date.")
    return rows


def _likeness(log: Loaded, prices: Prices) -> str:
    """Calls that agree on every comparison that a rule or a price can make may be read as a sum."""
    names = log.selection.counters
    n = defaultdict(lambda: "0", {name: f"coalesce(t.{name}, 0)::BIGINT" for name in names})
    cache = f"({n['read']} + {n['write']})"
    tests = [test for name in names for test in (f"t.{name} IS NULL", f"{n[name]} = 0")]
    tests += [f"{cache} {sign} {n['input']}" for sign in ">="]
    if "write_1h" in names:
        tests += [f"{n['write_5m']} + {n['write_1h']} {sign} {n['write']}" for sign in ">="]
    if "total" in names:
        for parts in (BESIDES_THE_CACHE[:2], BESIDES_THE_CACHE):
            gap = f"{n['total']} - {' - '.join(n[name] for name in parts)}"
            tests += [f"{gap} > 0", *(f"{gap} = {x}" for x in (0, n["read"], n["write"], cache))]
        tests.append(f"{n['input_audio']} > {n['input']} - {cache}")
    keys = [" + ".join(f"({test})::BIGINT * {1 << bit}" for bit, test in enumerate(tests))]
    if steps := prices.size_steps:
        for size in (n["input"], f"{n['input']} + {cache}"):
            passed = " + ".join(f"({size} >= {step})::INTEGER" for step in steps)
            keys.append(f"CASE WHEN {size} >= {steps[0]} THEN {passed} END")
    return ", ".join(keys)


def _priced(log: Loaded, row: dict[str, Any], prices: Prices) -> Slice:
    model = word({"model": row["model"].strip()}, "model")
    counters = {name: row[name] for name in log.selection.counters}
    at = None if row["minute"] is None else EPOCH + timedelta(minutes=row["minute"])
    work = replace(log.format.read(model[:LONGEST_MODEL], counters, row), at=at, calls=row["calls"])
    quote = prices.quote(work)
    rates = None
    if isinstance(quote, Quote) and quote.rates.input is not None:
        times, own = pricing.multiple(work, quote), quote.rates
        others = (rate and rate * times for rate in (own.cache_read, own.cache_write_1h))
        rates = KeyRates(quote.rates.input * times, *others)
    return Slice.model_construct(
        day=at and at.date(),
        model=work.model,
        listed_as=quote.listed_as if isinstance(quote, Quote) else work.model,
        calls=work.calls,
        usage=work.usage,
        charge=pricing.charge(work, quote),
        rates=rates,
    )


def _added(slices: list[Slice]) -> Slice:
    if len(slices) == 1:
        return slices[0]
    sums = {
        "calls": sum(each.calls for each in slices),
        "usage": Usage.total(each.usage for each in slices),
        "charge": add_charges(each.charge for each in slices),
    }
    return slices[0].model_copy(update=sums)


def _count_conversations(
    database: DuckDBPyConnection, logs: Sequence[Loaded], days: dict[date, dict[str, Any]]
) -> None:
    def calls_of(log: Loaded) -> str:
        cache = f"({log.format.cache_is_beside})::BIGINT * (coalesce(read, 0) + coalesce(write, 0))"
        tokens = f"coalesce(input, 0)::BIGINT + coalesce(output, 0) + {cache}"
        return f"SELECT conversation, attempt, {DAY} AS day, {tokens} AS tokens FROM {log.table}"

    calls = (
        f"({' UNION ALL '.join(map(calls_of, logs))}) WHERE conversation NOT NULL AND day NOT NULL"
    )
    kinds = {"conversations": "conversation"}
    if any(day["filled"]["attempt"] for day in days.values()):
        kinds = {"attempts": "hash(conversation, attempt)", **kinds}
    for kind, key in kinds.items():
        # Few cross midnight, so only those are put in order.
        database.execute(f"""
            CREATE OR REPLACE TABLE spans AS
            SELECT {key} AS key, min(day) AS first, max(day) AS last, count(*) AS calls,
                sum(tokens)::BIGINT AS tokens
            FROM {calls} GROUP BY ALL""")
        for row in _rows(
            database,
            f"""SELECT day, before, count(*) AS n, max(calls) AS calls, max(tokens) AS tokens
            FROM (
                SELECT first AS day, NULL AS before, calls, tokens FROM spans WHERE first = last
                UNION ALL
                SELECT day, lag(day) OVER so_far, sum(calls) OVER so_far, sum(tokens) OVER so_far
                FROM (
                    SELECT {key} AS key, day, count(*) AS calls, sum(tokens)::BIGINT AS tokens
                    FROM {calls} AND {key} IN (SELECT key FROM spans WHERE first < last)
                    GROUP BY ALL)
                WINDOW so_far AS (PARTITION BY key ORDER BY day)
            ) GROUP BY ALL ORDER BY ALL""",
        ):
            day = days[_date(row["day"])]
            before = None if row["before"] is None else _date(row["before"])
            day.setdefault(kind, []).append((before, row["n"]))
            if kind == "conversations":
                day["most_calls"] = max(day.get("most_calls", 0), row["calls"])
                day["most_tokens"] = max(day.get("most_tokens", 0), row["tokens"])


def _date(day: int) -> date:
    return (EPOCH + timedelta(days=day)).date()


def _rows(database: DuckDBPyConnection, query: str) -> Iterator[dict[str, Any]]:
    result = database.execute(query)
    names = [column[0] for column in result.description]
    while rows := result.fetchmany(10_000):
        yield from (dict(zip(names, row, strict=True)) for row in rows)
