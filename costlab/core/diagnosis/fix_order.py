"""The order in which to fix factors that multiply, and what is spent meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Fix:
    id: str
    title: str
    factor: float
    days: float | None

    @property
    def simple_priority(self) -> float | None:
        return (self.factor - 1) / self.days if self.days else None

    @property
    def priority(self) -> float | None:
        """The share of today's bill that each day of work removes. Highest first spends least."""
        return (1 - 1 / self.factor) / self.days if self.days else None


@dataclass(frozen=True)
class Step:
    fix: Fix
    done_on: float | None
    """In days from the start. None once any estimate is missing."""
    bill: float
    """Afterwards, as a multiple of the baseline."""


@dataclass(frozen=True)
class Schedule:
    start: float
    steps: list[Step]

    @property
    def spent(self) -> float | None:
        """Until the last fix lands, in days of the baseline's bill."""
        bills = [self.start, *(step.bill for step in self.steps)]
        days = [step.fix.days for step in self.steps]
        return (
            None if None in days else sum(b * (d or 0) for b, d in zip(bills, days, strict=False))
        )

    def bill_on(self, day: float) -> float:
        done = [s.bill for s in self.steps if s.done_on is not None and s.done_on <= day]
        return done[-1] if done else self.start


def best_order(fixes: Sequence[Fix]) -> list[Fix]:
    """Those with no estimate come last, the largest first."""
    return sorted(fixes, key=lambda fix: (fix.priority or 0, fix.factor), reverse=True)


def schedule(fixes: Sequence[Fix], start: float, bills: Sequence[float] = ()) -> Schedule:
    """Each fix divides the bill by its factor, unless the `bills` after each were measured."""
    steps: list[Step] = []
    for number, fix in enumerate(fixes):
        began, bill = (steps[-1].done_on, steps[-1].bill) if steps else (0, start)
        done_on = None if began is None or fix.days is None else began + fix.days
        steps.append(Step(fix, done_on, bills[number] if bills else bill / fix.factor))
    return Schedule(start, steps)
