"""Tests one charge: alone on the shipped release, and on the healthy one as a control."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

from cases.dossier import Dossier
from cases.measures import MEASURES, Measure
from cases.schema import Charge
from costlab.core.gate.decision import Decision
from costlab.core.glossary import without_marks
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, difference, exact, increase, ratio

NOTICEABLE_MOVE = Fraction(1, 20)
SIGNAL_RESTORED = Fraction(1, 2)
HARM_RECOVERED = Fraction(1, 10)


class Outcome(StrEnum):
    CONFIRMED = "confirmed"
    CHEAPER = "cheaper"
    FAILED = "failed"

    @property
    def label(self) -> str:
        return "Cheaper, but not the cause" if self is Outcome.CHEAPER else self.capitalize()


@dataclass(frozen=True)
class Readings:
    """One measure on the Lab's runs."""

    measure: Measure
    healthy: Figure
    shipped: Figure
    changed: Figure

    @property
    def release_moved_it(self) -> bool:
        healthy, shipped = exact(self.healthy), exact(self.shipped)
        if healthy is None or shipped is None:
            return self.healthy != self.shipped
        return abs(shipped - healthy) > NOTICEABLE_MOVE * abs(healthy)

    def recovers(self, share: Fraction) -> bool:
        """Whether the change closes at least `share` of the gap that the release opened."""
        if exact(self.shipped) is None:
            return exact(self.changed) is not None
        gap = difference(self.shipped, self.healthy)
        closed = exact(ratio(difference(self.shipped, self.changed), gap))
        return closed is not None and closed >= share


@dataclass(frozen=True)
class Finding:
    dossier: Dossier
    charge: Charge
    signal: Readings
    harmed: Readings
    cost: Readings
    quality: Readings
    """Critical failures if the change adds any, and otherwise chats resolved."""
    quality_holds: bool
    keeps_purpose: bool

    @property
    def signal_restored(self) -> bool:
        return self.signal.release_moved_it and self.signal.recovers(SIGNAL_RESTORED)

    @property
    def harm_recovered(self) -> bool:
        return self.harmed.recovers(HARM_RECOVERED)

    @property
    def outcome(self) -> Outcome:
        if self.signal_restored:
            proved = self.harm_recovered and self.quality_holds
            return Outcome.CONFIRMED if proved else Outcome.FAILED
        saved = exact(difference(self.cost.shipped, self.cost.changed))
        return Outcome.CHEAPER if saved is not None and saved > 0 else Outcome.FAILED

    @property
    def tests(self) -> list[tuple[str, bool, str]]:
        """The four conditions of a confirmed charge: the question, the answer and the figures."""
        signal, harmed, quality = self.signal, self.harmed, self.quality
        return [
            (
                "Did the release move this suspect's [[signal]]?",
                signal.release_moved_it,
                _went(signal, signal.healthy, signal.shipped),
            ),
            (
                "Did your change move it back?",
                self.signal_restored,
                _went(signal, signal.shipped, signal.changed)
                if signal.release_moved_it
                else "There was nothing to move back.",
            ),
            (
                "Did it repair a fair part of the damage?",
                self.harm_recovered,
                _went(harmed, harmed.shipped, harmed.changed),
            ),
            (
                "Did the answers stay as good?",
                self.quality_holds,
                _went(quality, quality.shipped, quality.changed),
            ),
        ]

    @cached_property
    def at_the_gate(self) -> Decision | None:
        """What a tempting change would draw, sent by itself."""
        dossier = self.dossier
        return (
            dossier.trial(dossier.shipped.changed([self.charge])).decision
            if self.charge.tempting
            else None
        )

    @cached_property
    def control_summary(self) -> str:
        control = self.dossier.lab(self.dossier.healthy.changed([self.charge]))
        rise = exact(increase(control.cost_per_resolved, self.cost.healthy))
        if rise is None:
            return "On the healthy release, the same change leaves no charge that can be compared."
        if rise == 0:
            return "On the healthy release, the same change makes no difference to the charge."
        size = show(abs(rise), Unit.SHARE)
        effect = f"adds {size} to" if rise > 0 else f"also takes {size} off"
        return f"On the healthy release, the same change {effect} the charge per resolved chat."


def examine(dossier: Dossier, charge: Charge) -> Finding:
    runs = [dossier.lab(r) for r in (dossier.healthy, dossier.repaired, dossier.fixed([charge]))]
    _, shipped, changed = runs
    does_harm = changed.critical_failures > shipped.critical_failures

    def readings(measure: str) -> Readings:
        return Readings(MEASURES[measure], *(dossier.read(measure, run) for run in runs))

    return Finding(
        dossier=dossier,
        charge=charge,
        signal=readings(charge.signal or dossier.case.suspects[charge.layer].signal),
        harmed=readings(dossier.case.harmed),
        cost=readings("cost_per_resolved"),
        quality=readings("critical_failures" if does_harm else "resolution_rate"),
        quality_holds=changed.resolved >= shipped.resolved and not does_harm,
        keeps_purpose=dossier.keeps_purpose(changed),
    )


def _went(readings: Readings, start: Figure, end: Figure) -> str:
    label = without_marks(readings.measure.label)
    if end is None:
        return f"{label}: was {readings.measure.show(start)}, and now there is none to measure."
    if start == end:
        return f"{label}: stayed at {readings.measure.show(start)}."
    return f"{label}: from {readings.measure.show(start)} to {readings.measure.show(end)}."
