"""What any application's release did on each case, whoever measured it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from costlab.core.unknown import Count, Figure, Money, Unknown, ratio

MOST_NAMED = 3


class Key(NamedTuple):
    """What must be the same on both sides."""

    case_id: str
    repetition: str = ""
    slice: str = ""

    @property
    def name(self) -> str:
        repetition = f" (repetition {self.repetition!r:.20})" * bool(self.repetition)
        return repr(self.case_id[:60]) + repetition


class Run(NamedTuple):
    """One conversation, with every attempt that it made. `None` is unknown."""

    case_id: str
    cost: Decimal | None
    resolved: bool | None
    repetition: str = ""
    slice: str = ""
    critical: bool | None = None
    latency_ms: Decimal | None = None
    cost_at_least: Decimal = Decimal(0)
    """What was metered of a cost that is unknown."""

    @property
    def key(self) -> Key:
        return Key(self.case_id, self.repetition, self.slice.casefold())

    @property
    def known_cost(self) -> Decimal:
        return self.cost_at_least if self.cost is None else self.cost


@dataclass(frozen=True)
class Outcomes:
    runs: Sequence[Run]

    @cached_property
    def by_case(self) -> dict[str, list[Run]]:
        """Sorted, so that the order of a file's rows cannot change a resample."""
        runs = defaultdict(list)
        for run in self.runs:
            runs[run.case_id].append(run)
        return {case_id: runs[case_id] for case_id in sorted(runs)}

    @cached_property
    def slices(self) -> dict[str, Outcomes]:
        runs = defaultdict(list)
        for run in self.runs:
            runs[run.slice.casefold()].append(run)
        return {name: Outcomes(runs[name]) for name in sorted(runs)}

    @property
    def keys(self) -> list[Key]:
        return [run.key for run in self.runs]

    @property
    def cases(self) -> int:
        return len(self.by_case)

    @cached_property
    def total(self) -> Money:
        known = Decimal(sum(run.known_cost for run in self.runs))
        gap = self.gap("cost", "cost")
        return known if gap is None else gap + known

    @cached_property
    def resolved(self) -> Count:
        return self._count("resolved", "resolved label")

    @cached_property
    def critical_failures(self) -> Count:
        return self._count("critical", "critical label")

    @property
    def cost_per_resolved(self) -> Figure:
        return ratio(self.total, self.resolved)

    @property
    def resolution_rate(self) -> Figure:
        return ratio(self.resolved, len(self.runs))

    def in_slice(self, name: str) -> Outcomes:
        return self.slices.get(name.casefold(), Outcomes([]))

    def gap(self, field: str, title: str) -> Unknown | None:
        lacking = [run.key for run in self.runs if getattr(run, field) is None]
        return Unknown(reason=f"there is no {title} for {named(lacking)}") if lacking else None

    def _count(self, field: str, title: str) -> Count:
        known, gap = sum(bool(getattr(run, field)) for run in self.runs), self.gap(field, title)
        return known if gap is None else gap + known


def mismatches(baseline: Sequence[Key], candidate: Sequence[Key]) -> Iterator[str]:
    """Comparing only what both have would lose the hard cases without a word."""
    for side, own, other in (("baseline", baseline, candidate), ("candidate", candidate, baseline)):
        seen = Counter(key[:2] for key in own)
        if twice := {key[:2]: key for key in own if seen[key[:2]] > 1}:
            yield f"The {side} has more than one row for {named(list(twice.values()))}."
        if lacking := [key for key in other if key[:2] not in seen]:
            yield f"The {side} lacks {named(lacking)}."
    counts = sorted(set(Counter(case_id for case_id, _ in {k[:2] for k in baseline}).values()))
    if len(counts) > 1:
        yield f"Cases have from {counts[0]} to {counts[-1]} repetitions, and must all have as many."
    slices: dict[str, str] = {}
    keys = (*baseline, *candidate)
    if moved := {k.case_id: k for k in keys if slices.setdefault(k.case_id, k.slice) != k.slice}:
        yield f"The rows disagree about the slice of {named(list(moved.values()))}."


def named(keys: Sequence[Key]) -> str:
    more = len(keys) - MOST_NAMED
    return ", ".join(key.name for key in keys[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)
