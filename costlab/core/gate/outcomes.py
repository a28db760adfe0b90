"""What any application's release did on each case, whoever measured it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from costlab.core.unknown import Count, Figure, Money, Unknown, ratio

MOST_NAMED = 3


class Run(NamedTuple):
    """One conversation, with every attempt that it made. `None` is unknown."""

    case_id: str
    cost: Decimal | None
    resolved: bool | None
    repetition: str = ""
    slice: str = ""
    critical: bool | None = None
    latency_ms: Decimal | None = None

    @property
    def name(self) -> str:
        return repr(self.case_id[:60]) + f" (repetition {self.repetition!r:.20})" * bool(
            self.repetition
        )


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

    @property
    def cases(self) -> int:
        return len(self.by_case)

    @cached_property
    def total(self) -> Money:
        known = Decimal(sum(run.cost or 0 for run in self.runs))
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

    def in_slice(self, name: str) -> "Outcomes":
        return Outcomes([run for run in self.runs if run.slice.casefold() == name.casefold()])

    def gap(self, field: str, title: str) -> Unknown | None:
        lacking = [run for run in self.runs if getattr(run, field) is None]
        return Unknown(reason=f"there is no {title} for {named(lacking)}") if lacking else None

    def _count(self, field: str, title: str) -> Count:
        known, gap = sum(bool(getattr(run, field)) for run in self.runs), self.gap(field, title)
        return known if gap is None else gap + known


def mismatches(baseline: Outcomes, candidate: Outcomes) -> Iterator[str]:
    """Comparing only what both have would lose the hard cases without a word."""
    for side, own, other in (("baseline", baseline, candidate), ("candidate", candidate, baseline)):
        seen = Counter((run.case_id, run.repetition) for run in own.runs)
        if twice := {run.name: run for run in own.runs if seen[run.case_id, run.repetition] > 1}:
            yield f"The {side} has more than one row for {named(list(twice.values()))}."
        if lacking := [run for run in other.runs if (run.case_id, run.repetition) not in seen]:
            yield f"The {side} lacks {named(lacking)}."
    counts = sorted({len({run.repetition for run in runs}) for runs in baseline.by_case.values()})
    if len(counts) > 1:
        yield f"Cases have from {counts[0]} to {counts[-1]} repetitions, and must all have as many."
    slices: dict[str, str] = {}
    runs = (*baseline.runs, *candidate.runs)
    moved = {
        r.case_id: r
        for r in runs
        if slices.setdefault(r.case_id, r.slice.casefold()) != r.slice.casefold()
    }
    if moved:
        yield f"The rows disagree about the slice of {named(list(moved.values()))}."


def named(runs: Sequence[Run]) -> str:
    more = len(runs) - MOST_NAMED
    return ", ".join(run.name for run in runs[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)
