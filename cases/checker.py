"""Proves a case fair by running it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import comb

from cases.dossier import Dossier
from cases.guards import try_guard
from cases.lab import Outcome, examine
from cases.schema import LIVES, Case, Charge
from cases.story import tell
from costlab.core.gate.decision import Verdict
from costlab.core.glossary import MARK, term_of
from costlab.core.units import Unit, show

MOST_BLIND_WINS = Fraction(1, 10)


@dataclass(frozen=True)
class Report:
    id: str
    blind_win_rate: Fraction
    problems: list[str]

    @property
    def fair(self) -> bool:
        return not self.problems


def check(dossier: Dossier, glossary: Collection[str]) -> Report:
    case = dossier.case
    working = [sum(c.works for c in case.suspects[layer].charges) for layer in case.culprits]
    rate = blind_win_rate(working, decoys=len(case.charges) - sum(working))
    problems = [*_charges(dossier), *_trials(dossier), *_guards(dossier)]
    if rate > MOST_BLIND_WINS:
        problems.append(f"Blind guessing wins {show(rate, Unit.SHARE)} of games.")
    marks = MARK.finditer(tell(dossier).model_dump_json())
    for term in sorted({term_of(mark) for mark in marks} - set(glossary)):
        problems.append(f"The glossary has no term {term!r}.")
    return Report(case.id, rate, problems)


def blind_win_rate(working: Sequence[int], decoys: int) -> Fraction:
    """The chance of confirming every culprit before the last Life, guessing without repeats.

    `working` counts each culprit's true charges. A group of culprits all escape when the first
    guesses among their charges and the decoys are all decoys; inclusion-exclusion does the rest.
    """
    if decoys < LIVES:
        return Fraction(1)
    return sum(
        (
            (-1) ** size * Fraction(comb(decoys, LIVES), comb(decoys + sum(group), LIVES))
            for size in range(len(working) + 1)
            for group in combinations(working, size)
        ),
        Fraction(0),
    )


def possible_fixes(case: Case) -> Iterator[tuple[Charge, ...]]:
    """Every set of true charges that a player can combine."""
    working = [charge for charge in case.charges.values() if charge.works]
    for size in range(1, len(working) + 1):
        for charges in combinations(working, size):
            if len({charge.setting for charge in charges}) == size:
                yield charges


def _charges(dossier: Dossier) -> Iterator[str]:
    for charge in dossier.case.charges.values():
        outcome = examine(dossier, charge).outcome
        if charge.works and outcome is not Outcome.CONFIRMED:
            yield f"Charge {charge.id} is meant to work, but the Lab finds: {outcome}."
        elif not charge.works and outcome is Outcome.CONFIRMED:
            yield f"Charge {charge.id} is meant as a decoy, but the Lab confirms it."


def _trials(dossier: Dossier) -> Iterator[str]:
    case = dossier.case
    if (verdict := dossier.trial(dossier.healthy).decision.verdict) is not Verdict.PASS:
        yield f"The healthy release does not pass its own gate: {verdict}."
    shipped = dossier.trial(dossier.shipped)
    if shipped.decision.verdict is Verdict.PASS:
        yield "The shipped release passes the gate, so there is no crime."
    if not shipped.keeps_purpose:
        yield "The shipped release does not meet its own purpose."
    fix = case.variant(case.fix)
    if not all(charge.works for charge in fix) or not dossier.trial(dossier.fixed(fix)).succeeds:
        yield f"The fix, {case.fix}, must be true charges that pass the gate and keep the purpose."
    # A case that blind guessing wins is unfair already, and its fixes can number millions.
    if sum(charge.works for charge in case.charges.values()) > 2 * len(case.suspects):
        yield "More than ten charges work."
        return
    for charges in possible_fixes(case):
        left_out = sorted(set(case.culprits) - {charge.layer for charge in charges})
        if left_out and dossier.trial(dossier.fixed(charges)).decision.verdict is Verdict.PASS:
            names = " with ".join(charge.id for charge in charges)
            yield f"The gate passes {names}, which leaves out {' and '.join(left_out)}."


def _guards(dossier: Dossier) -> Iterator[str]:
    if not any(try_guard(dossier, guard).catches for guard in dossier.case.guards):
        yield "No guard fires on the shipped release and stays quiet on the healthy one."
