"""A report as plain parts, so that the terminal, Markdown and HTML all say the same."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import log

TRACK_LETTERS = 16
MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    kind = "table"


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    start: float
    width: float
    """Both are per cent of the track."""
    style: str = ""


@dataclass(frozen=True)
class Bars:
    bars: Sequence[Bar]
    axis: float = 0
    kind = "bars"

    @classmethod
    def of_amounts(cls, amounts: Sequence[tuple[str, str, float, str]]) -> Bars:
        """Each is a label, its text, its size and its style."""
        longest = max((size for _, _, size, _ in amounts), default=0) or 1
        return cls(
            [Bar(label, text, 0, round(100 * n / longest, 2), s) for label, text, n, s in amounts]
        )

    @classmethod
    def of_factors(cls, factors: Sequence[tuple[str, str, float]]) -> Bars:
        """On a logarithmic scale, where lengths add up as the factors multiply."""
        sizes = [log(factor) for _, _, factor in factors]
        low, high = min(0, *sizes), max(0, *sizes)
        scale = 100 / max(high - low, log(1.25))
        bars = [
            Bar(
                label,
                text,
                round((min(n, 0) - low) * scale, 2),
                round(abs(n) * scale, 2),
                "up" * (n > 0),
            )
            for (label, text, _), n in zip(factors, sizes, strict=True)
        ]
        return cls(bars, round(-low * scale, 2))


@dataclass(frozen=True)
class Column:
    key: str
    text: str
    value: float
    style: str = ""


@dataclass(frozen=True)
class Columns:
    title: str
    columns: Sequence[Column]
    top_text: str
    """What the tallest stands for."""
    ends: tuple[str, str]
    line: float | None = None
    legend: Sequence[tuple[str, str]] = ()
    """Styles, and what they mean."""
    least_top: float = 0
    """For charts that share a scale."""
    kind = "columns"

    @property
    def top(self) -> float:
        return max(self.line or 0, self.least_top, *(column.value for column in self.columns)) or 1

    @property
    def drawn(self) -> list[tuple[Column, float, float]]:
        """Each with where its top is and its height, of 100."""
        top = self.top
        return [
            (c, round(100 - 100 * c.value / top, 2), round(100 * c.value / top, 2))
            for c in self.columns
        ]

    @property
    def line_at(self) -> float | None:
        return None if self.line is None else round(100.5 - 100 * self.line / self.top, 2)


@dataclass(frozen=True)
class Track:
    """Each is per cent of the width."""

    lower: float
    value: float
    upper: float
    limit: float
    is_ceiling: bool

    @property
    def as_text(self) -> str:
        lower, value, upper, limit = (
            round(n / 100 * TRACK_LETTERS) for n in (self.lower, self.value, self.upper, self.limit)
        )
        marks = dict.fromkeys(range(lower, upper + 1), "\N{BOX DRAWINGS HEAVY HORIZONTAL}")
        marks |= {value: "\N{BLACK CIRCLE}", limit: "\N{BOX DRAWINGS HEAVY VERTICAL}"}
        return "".join(marks.get(n, "\N{MIDDLE DOT}") for n in range(TRACK_LETTERS + 1))


@dataclass(frozen=True)
class Interval:
    label: str
    status: str
    text: str
    limit_text: str
    track: Track | None = None

    def drawn(
        self,
        lower: float,
        value: float,
        upper: float | None,
        limit: float,
        is_ceiling: bool,
        scale: Sequence[float],
    ) -> Interval:
        """With no upper end, it runs off the edge."""
        points = [lower, value, limit, upper or lower, *scale]
        least, width = min(points), max(points) - min(points)

        def place(n: float) -> float:
            return round(10 + 80 * (n - least) / width, 2) if width else 50

        end = 100 if upper is None else place(upper)
        return replace(self, track=Track(place(lower), place(value), end, place(limit), is_ceiling))


@dataclass(frozen=True)
class Intervals:
    rows: Sequence[Interval]
    explains_itself: bool = True
    kind = "intervals"


@dataclass(frozen=True)
class Note:
    text: str
    is_warning: bool = False
    kind = "note"


@dataclass(frozen=True)
class Code:
    text: str
    kind = "code"


Part = str | Table | Bars | Columns | Intervals | Note | Code


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    parts: Sequence[Part] = field(default_factory=list)


def as_markdown(title: str, sections: Iterable[Section]) -> str:
    blocks = [f"# {_escaped(title)}"]
    for section in sections:
        blocks += [f"## {_escaped(section.title)}"] * bool(section.title)
        blocks += map(_markdown, section.parts)
    return "\n\n".join(blocks) + "\n"


def text_bar(share: float, width: int = 20) -> str:
    return "\N{FULL BLOCK}" * round(share * width)


def as_table(chart: Bars | Columns | Intervals) -> Table:
    """A chart, for where there is only text."""
    if isinstance(chart, Intervals):
        rows = [
            [f"{r.status}: {r.label}", r.text, r.limit_text, r.track.as_text if r.track else ""]
            for r in chart.rows
        ]
        key = "\N{BOX DRAWINGS HEAVY VERTICAL} is the limit" * any(r.track for r in chart.rows)
        return Table(["Check", "Found", "Limit", key], rows)
    if isinstance(chart, Bars):
        return Table(["", "", ""], [[b.label, b.text, text_bar(b.width / 100)] for b in chart.bars])
    meaning = dict(chart.legend)
    rows = [
        [c.key, c.text, f"{text_bar(c.value / chart.top)} {meaning.get(c.style, '')}".strip()]
        for c in chart.columns
    ]
    return Table(["", chart.title, ""], rows)


def _markdown(part: Part) -> str:
    match part:
        case str():
            return _escaped(part)
        case Note():
            return f"> {_escaped(part.text)}"
        case Code():
            return "\n".join(f"    {line}" for line in part.text.splitlines())
    table = part if isinstance(part, Table) else as_table(part)
    head, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in (table.headings, *table.rows))
    return "\n".join([head, "|---" * len(table.headings) + "|", *rows])


def _escaped(text: str) -> str:
    return MARKDOWN_MARKS.sub(r"\\\g<0>", text)
