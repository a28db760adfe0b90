"""The five-outcome decision. Policies differ only in the checks that they hand it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal

from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import Figure, exact


class Verdict(StrEnum):
    """In order of precedence: the first that any check reaches is the verdict."""

    INVALID = "INVALID"
    BLOCK = "BLOCK"
    INCONCLUSIVE = "INCONCLUSIVE"
    WARN = "WARN"
    PASS = "PASS"


MOST_FAULTS = 4
Bound = Literal["at most", "at least"]


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    status: Verdict
    value: Figure
    bound: Bound
    limit: Figure
    unit: Unit
    note: str = ""
    interval: tuple[Figure, Figure] | None = None
    """An end that is `None` is open."""
    more_cases: int | None = None
    """About how many would settle it, if they looked like these."""

    @property
    def shown_value(self) -> str:
        return show(self.value, self.unit)

    @property
    def shown_with_interval(self) -> str:
        if not self.interval:
            return self.shown_value
        unit = Unit.COUNT if self.unit is Unit.POINTS else self.unit
        lower, upper = ("no bound" if end is None else show(end, unit) for end in self.interval)
        return f"{self.shown_value} ({lower} to {upper})"

    @property
    def shown_limit(self) -> str:
        return f"{self.bound} {show(self.limit, self.unit)}"

    def within(self, name: str) -> Check:
        """As a slice's."""
        return replace(self, name=f"{name}.{self.name}", title=f"{self.title}, in {name}")

    def as_json(self) -> dict[str, Any]:
        lower, upper = self.interval or (None, None)
        return {
            "status": self.status,
            "value": for_json(self.value, self.unit),
            "lower": for_json(lower, self.unit),
            "upper": for_json(upper, self.unit),
            "more_cases": self.more_cases,
            "bound": self.bound,
            "limit": for_json(self.limit, self.unit),
            "unit": self.unit,
            "note": self.note,
        }


def holds(value: Figure, bound: Bound, limit: Figure) -> bool | None:
    """Limits are inclusive and exact. `None` means that there is no number to compare."""
    number, edge = exact(value), exact(limit)
    if number is None or edge is None:
        return None
    return number <= edge if bound == "at most" else number >= edge


def check_limit(
    name: str,
    title: str,
    value: Figure,
    bound: Bound,
    limit: Figure,
    unit: Unit,
    on_failure: Verdict = Verdict.BLOCK,
) -> Check:
    statuses = {True: Verdict.PASS, False: on_failure, None: Verdict.INCONCLUSIVE}
    return Check(name, title, statuses[holds(value, bound, limit)], value, bound, limit, unit)


def check_faults(name: str, title: str, faults: Sequence[str], on_failure: Verdict) -> Check:
    """For a rule that is simply kept or broken. Each fault is a sentence."""
    check = check_limit(name, title, len(faults), "at most", 0, Unit.FAULTS, on_failure)
    return replace(check, note=" ".join(list(dict.fromkeys(faults))[:MOST_FAULTS]))


@dataclass(frozen=True)
class Decision:
    checks: tuple[Check, ...]
    policy_version: str
    may_release: bool
    """Whether this policy and this evidence could authorise a release at all."""

    @property
    def verdict(self) -> Verdict:
        reached = {check.status for check in self.checks}
        return next((verdict for verdict in Verdict if verdict in reached), Verdict.INVALID)

    @property
    def release_admissible(self) -> bool:
        return self.may_release and self.verdict is Verdict.PASS

    @property
    def unmet(self) -> list[Check]:
        return [check for check in self.checks if check.status is not Verdict.PASS]

    @property
    def deciding(self) -> Check | None:
        """One that gave the verdict: the cost, if it is unknown, or else the last."""
        own = [check for check in self.unmet if check.status is self.verdict]
        return own[0 if self.verdict is Verdict.INCONCLUSIVE else -1] if own else None

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "release_admissible": self.release_admissible,
            "policy": self.policy_version,
            "checks": {check.name: check.as_json() for check in self.checks},
        }
