"""Proves a case fair by running it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import comb

from cases.desk import rule_on
from cases.dossier import Dossier
from cases.exhibits import display, panels
from cases.fix_order import by_priority
from cases.guards import try_guard
from cases.lab import Outcome, examine
from cases.schema import LIVES, Case, Charge
from cases.story import tell, texts
from costlab.core.gate.decision import Decision, Verdict
from costlab.core.glossary import MARK, term_of, without_marks
from costlab.core.schema import place_of
from costlab.core.units import Unit, show

MOST_BLIND_WINS = Fraction(1, 10)
MOST_TRUE_CHARGES = 10


@dataclass(frozen=True)
class Report:
    id: str
    culprits: Sequence[str]
    blind_win_rate: Fraction
    problems: list[str]

    @property
    def fair(self) -> bool:
        return not self.problems


def check(dossier: Dossier, glossary: Collection[str]) -> Report:
    case = dossier.case
    return Report(case.id, case.culprits, blind_wins(case), list(problems(dossier, glossary)))


def problems(dossier: Dossier, glossary: Collection[str]) -> Iterator[str]:
    """The quickest checks come first, for a caller who needs only to know of one."""
    if not dossier.case.culprits:
        yield "suspects: nobody is guilty. Mark the true charge with works = true."
    elif (rate := blind_wins(dossier.case)) > MOST_BLIND_WINS:
        yield (
            f"suspects: blind guessing wins {show(rate, Unit.SHARE)} of games, and the limit is "
            f"{show(MOST_BLIND_WINS, Unit.SHARE)}. Let fewer charges work."
        )
    for find in (_charges, _exhibits, _trials, _guards, _desk):
        yield from find(dossier)
    for place, text in texts(tell(dossier)):
        for term in {term_of(mark) for mark in MARK.finditer(text)} - set(glossary):
            yield f"{place}: the glossary has no term {term!r}."


def blind_wins(case: Case) -> Fraction:
    charges = case.charges.values()
    working = [sum(c.works and c.crime == crime for c in charges) for crime in case.crimes]
    return blind_win_rate(working, decoys=len(case.charges) - sum(working))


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
    for charge in sorted(dossier.case.charges.values(), key=lambda charge: not charge.works):
        place = f"suspects.{charge.layer}.charges.{charge.id}"
        with place_of(place):
            finding = examine(dossier, charge)
        if charge.works and finding.outcome is not Outcome.CONFIRMED:
            question, _, figures = next(test for test in finding.tests if not test[1])
            why = f"{without_marks(question)} No. {figures}"
            yield f"{place} is meant to work, but the Lab does not confirm it. {why}"
        elif not charge.works and finding.outcome is Outcome.CONFIRMED:
            yield f"{place} is meant as a decoy, but the Lab confirms it. Set works, or change it."
        elif finding.at_the_gate and finding.at_the_gate.verdict is Verdict.PASS:
            yield f"{place} is meant as a tempting wrong fix, but the gate passes it."


def _exhibits(dossier: Dossier) -> Iterator[str]:
    case = dossier.case
    for layer, suspect in case.suspects.items():
        shown = []
        for number, exhibit in enumerate(suspect.exhibits, 1):
            with place_of(f"suspects.{layer}.exhibits.{number}"):
                shown += [display(dossier, exhibit, n) for n in range(len(dossier.scene_questions))]
        lost = any(exhibit.record == "lost" for exhibit in suspect.exhibits)
        if (
            suspect.guilty
            and not (lost and case.shows_picture(closed=False))
            and not any(d.differs for d in shown)
        ):
            yield f"suspects.{layer}.exhibits: none differs after the release, so there is no clue."
    with place_of("picture"):
        panels(dossier, {"Before": dossier.healthy, "After": dossier.shipped})


def _trials(dossier: Dossier) -> Iterator[str]:
    case = dossier.case
    if (healthy := dossier.trial(dossier.healthy).decision).verdict is not Verdict.PASS:
        yield f"healthy: the healthy release does not pass its own gate. {_why(healthy)}"
    shipped = dossier.trial(dossier.shipped)
    if shipped.decision.verdict is Verdict.PASS:
        yield "shipped.changes: the shipped release passes the gate, so there is no crime."
    if not shipped.keeps_purpose:
        yield "shipped.purpose: the shipped release does not meet its own purpose."
    fix, mended = case.variant(case.fix), dossier.trial(dossier.mended)
    if mended.keeps_purpose and not dossier.keeps_purpose(dossier.lab(dossier.mended)):
        yield "traffic.lab: on these questions the fix seems to lose the purpose. Choose others."
    if not all(c.works for c in fix) or {c.crime for c in fix} != set(case.crimes) or not fix:
        yield f"fix: {case.fix} must be charges that work, with one against each culprit."
    elif not mended.succeeds:
        yield f"fix: {case.fix} must pass the gate and keep the purpose. {_why(mended.decision)}"
    if case.has_fix_order:
        with place_of("fix"):
            by_priority(dossier)
    # A case that blind guessing wins is unfair already, and its fixes can number millions.
    if sum(charge.works for charge in case.charges.values()) > MOST_TRUE_CHARGES:
        yield f"suspects: more than {MOST_TRUE_CHARGES} charges work."
        return
    for charges in possible_fixes(case):
        left_out = sorted(set(case.crimes) - {charge.crime for charge in charges})
        if left_out and dossier.trial(dossier.fixed(charges)).decision.verdict is Verdict.PASS:
            names = " with ".join(charge.id for charge in charges)
            yield (
                f"shipped.changes: the gate passes {names}, which leaves out "
                f"{' and '.join(left_out)}. Make that fault cost more."
            )


def _why(decision: Decision) -> str:
    unmet = (f"{c.title} is {c.shown_value}, and must be {c.shown_limit}." for c in decision.unmet)
    return " ".join(unmet) or "It loses the purpose."


def _guards(dossier: Dossier) -> Iterator[str]:
    if not any(try_guard(dossier, guard).catches for guard in dossier.case.guards):
        yield "guards: none fires on the shipped release and stays quiet on the healthy one."


def _desk(dossier: Dossier) -> Iterator[str]:
    for paper in dossier.case.desk:
        with place_of(f"desk.{paper.id}"):
            answer = rule_on(dossier, paper).answer
        if answer != paper.answer:
            yield f"desk.{paper.id} is meant to be {paper.answer}, but is {answer}."
