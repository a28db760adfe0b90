"""Times, however they are spelled, as minutes since 1970 in UTC."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from duckdb import DuckDBPyConnection
lazy from dateutil.parser import parse

from costlab.core.logs import sql
from costlab.core.schema import InputError

DateOrder = Literal["day-first", "month-first"]
MOST_SPELLINGS = 100_000
YEARS = range(2000, 2100)
DAY_AND_MONTH = re.compile(r"\D*(\d\d?)([-/. ])\s?(\d\d?)\2\s?\d")
ZONE_NAME = re.compile(r"\[?([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+)+)\]?$")
HOURS_EAST = {
    **dict.fromkeys(["UTC", "GMT", "Z", "WET"], 0),
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "SGT": 8},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
"""IST, CST and BST each name several zones, so they are not here."""

# A cast to TIMESTAMP silently drops a zone or a "PM", so only text with neither is given to it.
# Anything else is cut down to its hour, which leaves few enough spellings to read in Python.
MACROS = r"""
CREATE MACRO minute_of_number(n) AS (CASE
    WHEN n BETWEEN 36526 AND 73050 THEN (n - 25569) * 1440 + 1e-4  -- A spreadsheet's days.
    WHEN n BETWEEN 9.4e8 AND 4.2e9 THEN n / 60 WHEN n BETWEEN 9.4e11 AND 4.2e12 THEN n / 6e4
    WHEN n BETWEEN 9.4e14 AND 4.2e15 THEN n / 6e7 WHEN n BETWEEN 9.4e17 AND 4.2e18 THEN n / 6e10
    END).floor()::INTEGER;
CREATE MACRO usual_minute(v) AS CASE
    WHEN (starts_with(v, '20') AND ends_with(v, 'Z') AND contains(v, '-'))
        OR regexp_full_match(v, '20\d\d-\d\d-\d\d[T ][\d:.]+(\+00(:?00)?| UTC)?')
    THEN (epoch_us(try_cast(v AS TIMESTAMP)) // 60000000)::INTEGER
    ELSE minute_of_number(try_cast(replace(v, ',', '.') AS DOUBLE)) END;
CREATE MACRO its_hour(v) AS CASE WHEN NOT blank(v)
    THEN regexp_replace(left(trim(v), 80), '(\d):[0-5]\d(:[0-6]\d([.,]\d+)?)?', '\1:00') END;
CREATE MACRO its_minutes(v) AS
    coalesce(try_cast(regexp_extract(v, '\d:([0-5]\d)', 1) AS INTEGER), 0);
"""


class BadTime(InputError):
    def __init__(self, text: str, why: str = "is not a date and time") -> None:
        super().__init__(why)
        self.text = text


def read_unusual(database: DuckDBPyConnection, table: str, order: DateOrder | None) -> None:
    """Until this, a row with an `hour` holds only its minutes past that hour."""
    query = f"SELECT DISTINCT hour FROM {table} WHERE hour IS NOT NULL LIMIT {MOST_SPELLINGS + 1}"
    spellings = sorted(text for (text,) in database.execute(query).fetchall())
    if not spellings:
        return
    if len(spellings) > MOST_SPELLINGS:
        raise BadTime(spellings[0], "is spelled in a way that cannot be read in bulk")
    day_first = (order or _order_of(spellings)) == "day-first"
    starts = [int(_parsed(text, day_first=day_first).timestamp()) // 60 for text in spellings]
    database.execute(f"""
        UPDATE {table} SET minute = minute + start, hour = NULL
        FROM (SELECT unnest({sql.texts(spellings)}) AS text, unnest({starts}) AS start)
        WHERE hour = text""")


def _order_of(spellings: Collection[str]) -> DateOrder:
    dates = [match for text in spellings if (match := DAY_AND_MONTH.match(text))]
    day_first = next((m for m in dates if int(m[1]) > 12 or m[2] == "."), None)
    month_first = next((m for m in dates if int(m[3]) > 12), None)
    if day_first and month_first:
        raise InputError(
            f"Its dates disagree: {day_first.string!r} has the day first, and "
            f"{month_first.string!r} has the month first."
        )
    either = next((match for match in dates if int(match[1]) != int(match[3])), None)
    if either and not (day_first or month_first):
        raise InputError(
            f"Dates such as {either.string.split()[0]!r} could be day-first or month-first. "
            "Say which, with --dates."
        )
    return "day-first" if day_first else "month-first"


def _parsed(text: str, *, day_first: bool) -> datetime:
    def zone(name: str | None, seconds: int | None) -> tzinfo | None:
        if seconds is None and name and name not in HOURS_EAST:
            raise BadTime(text, f"has a zone, {name}, that is not clear. Give an offset")
        east = HOURS_EAST.get(name or "", 0) * 3600 if seconds is None else seconds
        return timezone(timedelta(seconds=east)) if name or seconds is not None else None

    # dateutil reads GMT+2 as two hours west, which no one who writes it means.
    bare = re.sub(r"(GMT|UTC)(?=[+-])| \(.*\)$", "", text)
    named, numeric = ZONE_NAME.search(bare), DAY_AND_MONTH.match(bare)
    day_first &= numeric is not None
    try:
        one, other = (
            parse(ZONE_NAME.sub("", bare), dayfirst=day_first, default=start, tzinfos=zone)
            for start in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        own = one.tzinfo or (ZoneInfo(named[1]) if named else UTC)
    except BadTime:
        raise
    except ValueError, ArithmeticError, KeyError, OSError:
        raise BadTime(text) from None
    # dateutil makes up what is missing, and swaps a day and a month that do not fit.
    swapped = numeric and int(numeric[1]) != (one.day if day_first else one.month)
    if one != other or one.year not in YEARS or swapped:
        raise BadTime(text)
    return one.replace(tzinfo=own)
