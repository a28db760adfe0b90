"""Two releases' results side by side: the totals, and the cases that moved most."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from typing import Any

from costlab.core.document import Note, Part, Section, Table
from costlab.core.gate.decision import Decision, Verdict, check_faults
from costlab.core.gate.outcomes import Outcomes
from costlab.core.gate.report import Report, printable
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import increase, known_part

UNSIGNED = (
    "This is an analysis of unsigned results. Whatever its verdict, it authorises no release."
)
NAMES = ("Baseline", "Candidate")
ZEROS_BY_CHANCE = 0.01
MOST_MOVED = 5
MOST_SLICES = 12
CASES_FOR_TAILS = 1000
MEANING = {
    Verdict.INVALID: "the results cannot be compared",
    Verdict.BLOCK: "the candidate breaks a limit",
    Verdict.INCONCLUSIVE: "the results do not settle it",
    Verdict.WARN: "every limit is met, but it needs a review",
    Verdict.PASS: "every limit is met",
}
NEXT = {
    Verdict.INVALID: "Give both releases the same cases, once each, and keep the ones that fail. "
    "To run a case several times, number its rows in a repetition column.",
    Verdict.BLOCK: "Start with the cases that moved most, change the candidate, and measure again.",
    Verdict.INCONCLUSIVE: "Fill in what is unknown, or add new cases, once. Running the same "
    "candidate until it passes makes a pass meaningless.",
    Verdict.WARN: "Ask whoever owns the budget whether the change is worth the rise.",
    Verdict.PASS: "Watch the cost after release too: a rare runaway can be missing from a sample.",
}


@dataclass(frozen=True)
class Comparison:
    baseline: Outcomes
    candidate: Outcomes
    decision: Decision
    names: tuple[str, str] = NAMES

    @property
    def sides(self) -> tuple[Outcomes, Outcomes]:
        return self.baseline, self.candidate

    @property
    def cautions(self) -> list[str]:
        found = []
        old, new = (sum(run.cost == 0 for run in side.runs) for side in self.sides)
        if old or new:
            found.append(
                f"Costs of exactly zero: {old:,} in the {self.names[0].lower()} and {new:,} in the "
                f"{self.names[1].lower()}. "
                "If a price was missing or a cost was rounded, the verdict does not hold."
            )
        if all(run.critical is None for run in self.candidate.runs):
            found.append("No column named critical has labels, so no critical failure can be seen.")
        return found

    @cached_property
    def moved_most(self) -> list[str]:
        """Critical failures, then lost resolutions, then the largest rises in cost."""
        if self.decision.verdict is Verdict.INVALID:
            return []
        harm = {}
        for case_id, new in self.candidate.by_case.items():
            old = self.baseline.by_case[case_id]
            is_priced = all(run.cost is not None for run in (*old, *new))
            harm[case_id] = (
                any(run.critical for run in new),
                sum(r.resolved is False for r in new) > sum(not r.resolved for r in old),
                is_priced * (sum(r.cost or 0 for r in new) - sum(r.cost or 0 for r in old)),
            )
        worst = nlargest(MOST_MOVED, harm, key=harm.__getitem__)
        return [case_id for case_id in worst if harm[case_id] > (False, False, 0)]

    def report(self) -> Report:
        verdict, details = self.decision.verdict, []
        if verdict is not Verdict.INVALID:
            details = [
                Section("moved", "The cases that moved most", [self._moved_table()]),
                Section("totals", "The totals", list(self.totals())),
            ]
        old, new = map(side_json, self.sides)
        return Report(
            "Release comparison",
            self.decision,
            f"{verdict}: {MEANING[verdict]}",
            NEXT[verdict],
            UNSIGNED,
            self.cautions,
            details,
            {"baseline": old, "candidate": new, "moved_most": self.moved_most},
        )

    def _moved_table(self) -> Part:
        rows = [
            [printable(case), *(_outcome(Outcomes(side.by_case[case])) for side in self.sides)]
            for case in self.moved_most
        ]
        return Table(["Case", *self.names], rows) if rows else "None is known to be worse."

    def totals(self) -> Iterator[Part]:
        figures = {
            "Total cost": ("total", Unit.MONEY),
            "Resolved": ("resolution_rate", Unit.SHARE),
            "Cost per resolved": ("cost_per_resolved", Unit.MONEY),
        }
        rows = [
            [title, *(show(getattr(side, name), unit) for side in self.sides)]
            for title, (name, unit) in figures.items()
        ]
        yield Table(["", *self.names], rows)
        slices = Counter(run.slice.casefold() for run in self.candidate.runs if run.slice)
        if rows := [self._slice_row(name) for name, _ in slices.most_common(MOST_SLICES)]:
            yield Table(["Slice (cases)", "Cost per resolved", "Resolved"], rows)
            yield Note("A slice must prove itself only if the policy names it.")
        advice = f" If a few conversations are very dear, use {CASES_FOR_TAILS:,} cases or more."
        is_small = self.candidate.cases < CASES_FOR_TAILS
        yield Note(f"Policy: {printable(self.decision.policy_version)}.{advice * is_small}")

    def _slice_row(self, name: str) -> list[str]:
        old, new = (side.in_slice(name) for side in self.sides)
        rise = show(increase(new.cost_per_resolved, old.cost_per_resolved), Unit.INCREASE)
        resolved = " \N{RIGHTWARDS ARROW} ".join(
            show(side.resolution_rate, Unit.SHARE) for side in (old, new)
        )
        return [f"{printable(new.runs[0].slice)} ({new.cases:,})", rise, resolved]


def of_own_results(baseline: Outcomes, candidate: Outcomes, decision: Decision) -> Comparison:
    """Of costs that we did not meter ourselves, where a zero may stand for an unknown."""
    if zeros := surplus_zeros(baseline, candidate, NAMES):
        check = check_faults("zero_costs", "The costs look whole", zeros, Verdict.INCONCLUSIVE)
        decision = replace(decision, checks=(*decision.checks, check))
    return Comparison(baseline, candidate, decision)


def surplus_zeros(before: Outcomes, after: Outcomes, names: tuple[str, str]) -> list[str]:
    """A meter that fails, or has no price for a new model, often writes a zero."""
    old, new = (sum(r.cost == 0 for r in side.runs) / len(side.runs) for side in (before, after))
    if new <= 2 * old + ZEROS_BY_CHANCE:
        return []
    return [
        f"{show(new, Unit.SHARE)} of the {names[1].lower()}'s costs are zero, and "
        f"{show(old, Unit.SHARE)} of the {names[0].lower()}'s. Look for a missing price. If they "
        "really were free, write them as 0.000000001."
    ]


def _outcome(case: Outcomes) -> str:
    runs, resolved = len(case.runs), show(case.resolved, Unit.COUNT)
    words = {"0": "unresolved", "1": "resolved"}.get(resolved, "no label")
    told = (
        f"{show(case.total, Unit.MONEY)}, "
        f"{words if runs == 1 else f'{resolved} of {runs} resolved'}"
    )
    return told + ", critical" * bool(known_part(case.critical_failures))


def side_json(side: Outcomes) -> dict[str, Any]:
    return {
        "cases": side.cases,
        "cost_usd": for_json(side.total, Unit.USD),
        "cost_per_resolved_usd": for_json(side.cost_per_resolved, Unit.USD),
        "resolution_rate": for_json(side.resolution_rate, Unit.SHARE),
    }
