"""A plain log as people really save it."""

import gzip
import json
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pytest

from costlab.core.schema import InputError
from tests.costlab.builders import totals

HEADER = ["timestamp", "model", "input_tokens", "output_tokens", "cache_read_tokens"]
HEADER += ["cache_write_tokens", "conversation_id", "request_id"]
TIMES = [
    datetime(2027, 1, day, hour, 45, 7, tzinfo=UTC) for day, hour in ((2, 23), (3, 0), (13, 12))
]
COUNTS = [(1200, 30, 0, 4000), (15, 1234567, 4000, 0), (999, 1, 0, 0)]
TOTALS = (3, 2214, 4000, 4000, 1234598, Decimal("18.541812"))
DAYS = [date(2027, 1, 2), date(2027, 1, 3), date(2027, 1, 13)]
INDIA = timezone(timedelta(hours=5, minutes=30))


def rows(time=lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}", number=str):
    return [
        [time(t), "m", *map(number, n), f"c{i // 2}", f"r{i}"]
        for i, (t, n) in enumerate(zip(TIMES, COUNTS, strict=True))
    ]


def table(delimiter=",", header=HEADER, **spelling):
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows(**spelling)])


def records(**spelling):
    return [dict(zip(HEADER, row, strict=True)) for row in rows(**{"number": int, **spelling})]


CLEAN = table()
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line endings": CLEAN.replace("\n", "\r\n", 2),
    "no last newline": CLEAN.strip(),
    "tabs": table("\t"),
    "spaces after commas": table(", "),
    "decimal commas": "sep=;\n" + table(";", number=lambda n: f"{n:,}".replace(",", ".") + ",00"),
    "thousands": table(number=lambda n: f'"{n:,}"'),
    "thin spaces": table(";", number=lambda n: f"{n:,}".replace(",", "\u202f")),
    "floats": table(number=lambda n: f"{n}.0"),
    "exponents": table(number=lambda n: f"{n:.7E}"),
    "short names": table(header=[n.replace("write_tokens", "write") for n in HEADER]),
    "json wrapped": json.dumps({"rows": records(), "next": None}),
    "title": 'Model usage,"for\nJanuary"\n\n,,\nExported 2027-01-14\n\n' + CLEAN,
    "other headers": table(header=[name.replace("_", " ").title() for name in HEADER]),
    "empty rows": CLEAN.replace("r0\n", "r0\n\n,,,,,,,\n  \n") + "\n\n",
    "two files joined": CLEAN + CLEAN,
    "notes": CLEAN.replace("request_id", "request_id,note")
    .replace("r0", 'r0,"a\n""b"",c"')
    .replace("r1", "r1,")
    .replace("r2", "r2,x"),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n\n".join(map(json.dumps, records())),
    "json array": json.dumps(records(), indent=1),
    "json strings": json.dumps(
        [{k.upper(): v for k, v in r.items()} for r in records(number="{:,}".format)]
    ),
}
SPELLINGS = [
    "{t:%Y-%m-%d %H:%M:%S}",
    "{t:%Y/%m/%d %H:%M}",
    "{t:%Y-%m-%d %I:%M:%S %p}",
    "{t:%d/%m/%Y %H:%M}",
    "{t:%m/%d/%y %I:%M %p}",
    "{t:%d.%m.%Y %H:%M:%S}",
    "{t:%d-%b-%Y %H:%M}",
    "{t:%B %d, %Y %I:%M %p}",
    "{t:%Y%m%dT%H%M%SZ}",
    "{t:%Y-%m-%d}",
    "{india:%Y-%m-%dT%H:%M:%S.%f+05:30}",
    "{india:%a, %d %b %Y %H:%M:%S +0530}",
    "{india:%a %b %d %Y %H:%M:%S GMT+0530} (India Standard Time)",
    "{india:%Y-%m-%d %H:%M:%S} Asia/Kolkata",
    "{pacific:%Y-%m-%d %H:%M:%S} PST",
    "{seconds}",
    "{seconds}000",
    "{serial}",
]


@pytest.mark.parametrize("name", SAVED)
def test_any_usual_way_of_saving_gives_the_same_result(read, name):
    summary = read(SAVED[name])
    assert (totals(summary), list(summary.days)) == (TOTALS, DAYS)
    assert [day.conversations for day in summary.days.values()] == [
        [(None, 1)],
        [(DAYS[0], 1)],
        [(None, 1)],
    ]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_of_a_time_gives_the_same_day_in_utc(read, spelling):
    def spelled(t):
        seconds = int(t.timestamp())
        others = {"india": t.astimezone(INDIA), "pacific": t - timedelta(hours=8)}
        return spelling.format(t=t, seconds=seconds, serial=seconds / 86400 + 25569, **others)

    assert list(read(table(";", time=spelled)).days) == DAYS


def test_parquet_and_folders_and_odd_names_count_each_call_once(read, tmp_path):
    (folder := tmp_path / "it's [2027]*").mkdir()
    (tmp_path / "a.csv").write_text(CLEAN)
    duckdb.sql(f"COPY (FROM '{tmp_path}/a.csv' LIMIT 2) TO '{tmp_path}/a.parquet'")
    (tmp_path / "a.parquet").rename(folder / "a.parquet")
    for name, text in {
        "b.CSV": CLEAN,
        "empty.csv": "",
        "about.json": '{"a": 1}',
        "x.png": "x",
    }.items():
        (folder / name).write_text(text)
    summary = read(folder, folder / "b.CSV")
    assert (totals(summary), list(summary.days)) == (TOTALS, DAYS)
    assert all(told in " ".join(summary.notes) for told in ("1 other files", "about.json", "id: 2"))


def test_other_column_names_can_be_mapped_and_input_can_hold_the_cache(read):
    text = "When,Prompt,Reply,Cached\n2027-01-02,1000,100,800\n"
    names = dict(zip(HEADER[:1] + HEADER[2:5], ["when", "prompt", "reply", "cached"], strict=True))
    summary = read(text, columns=names, model="m", input_includes_cache=True)
    assert totals(summary) == (1, 200, 0, 800, 100, Decimal("0.00234"))
    assert "read as including the cached tokens" in summary.notes[0]


def test_an_empty_cell_is_unknown_and_an_undated_call_is_told(read):
    summary = read(CLEAN.replace(",30,", ",,").replace("2027-01-13T12:45:07Z", ""))
    assert totals(summary)[:5] == (3, 2214, 4000, 4000, ">=1234568")
    assert "in no window: 1." in summary.notes[-1]


def test_hour_long_writes_have_a_column_of_their_own(read):
    text = ",".join([*HEADER[:6], "cache_write_1h_tokens\n"])
    assert totals(read(text + "2027-01-02,m,0,0,0,3000,1000"))[-1] == Decimal("0.0135")


AMBIGUOUS = table(time=lambda t: f"{min(t.day, 12):02}/01/2027")


def test_dates_that_could_be_either_are_read_as_told(read):
    assert min(read(AMBIGUOUS, dates="day-first").days) == date(2027, 1, 2)
    assert min(read(AMBIGUOUS, dates="month-first").days) == date(2027, 2, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (AMBIGUOUS, "could be day-first or month-first"),
        (table(time=lambda t: f"{t:%d/%m/%Y}") + "01/14/2027,m,1,1,1,1,c,r", "dates disagree"),
        (CLEAN[:-20], "line 4: a row has fewer cells than the header, so it is cut off"),
        (SAVED["json lines"][:-20], "line 5 is cut off"),
        (SAVED["json array"][:-20], "cut off"),
        (SAVED["gzip"][:-9], "gzip file is cut off"),
        (CLEAN.replace("1200", "1,200"), "line 2: a row has more cells"),
        (CLEAN.replace("1200", "12.5"), "line 2: input_tokens should be a whole number"),
        (CLEAN.replace("r1", '"r1'), "line 4: a quote higher up is never closed"),
        (CLEAN.replace("c0", '"c0', 1).replace("c1", 'c1"'), "line 3: a quote higher up"),
        (CLEAN.replace("1234567", "1.23E+06"), "not '1.23E"),
        (CLEAN.replace("r2", "r0"), "one request_id differ in their input"),
        (CLEAN + ",,2214,1,1,1,,\n", "neither a time nor a model"),
        (CLEAN.replace("1200", "-7"), "not '-7'"),
        (SAVED["json lines"].replace("1200", "12.5"), "not '12.5'"),
        (CLEAN + "Total,,2214,1,1,1,,\n", "line 5: the time 'Total' is not a date"),
        (table(time=lambda t: f"{t:%Y-%m-%d %H:%M} IST"), "IST, that is not clear"),
        (table(time=lambda t: f"{t:%H:%M}"), "is not a date"),
        (
            CLEAN.replace("input_tokens", "prompt"),
            "no column input_tokens. It has: timestamp, model, prompt",
        ),
        (CLEAN.replace("request_id", "Model"), "both look like model"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("c0", "é").encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (",".join(HEADER), "holds no model calls"),
        ('Usage,"January\n' + CLEAN, "quote above the header"),
        ("Dear diary", "not a log in a known format"),
        (gzip.compress(b"0" * 40_000_000), "over 400 times its size"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_gets_a_message_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_file_that_unpacks_past_a_limit_is_refused(read):
    with pytest.raises(InputError, match="unpacks to over 100 bytes"):
        read(SAVED["gzip"], most_unpacked_bytes=100)


def test_an_input_that_may_hold_the_cache_is_read_by_its_name_or_else_doubted(read):
    def log(name, inputs):
        lines = (f"2027-01-02,m,{n},10,900\n" for n in inputs)
        return f"timestamp,model,{name},output_tokens,cache_read_tokens\n" + "".join(lines)

    named = read(log("Prompt Tokens", [1000] * 20), columns={"input_tokens": "Prompt Tokens"})
    assert (totals(named)[1], named.doubts) == (20 * 100, [])
    assert "charged twice" in read(log("input_tokens", [1000] * 20)).doubts[0]
    assert read(log("input_tokens", [1000] * 20 + [50])).doubts == []
