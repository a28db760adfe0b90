"""A canary against its control. They serve different customers, so nothing is paired."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from math import hypot
from typing import Any

import numpy as np

from costlab.core.document import Section
from costlab.core.gate import proportions
from costlab.core.gate.comparison import Comparison, side_json, surplus_zeros
from costlab.core.gate.decision import Check, Decision, Verdict, check_faults, check_limit
from costlab.core.gate.estimates import FEWEST_TO_RESAMPLE, Estimate, Estimator, narrowing
from costlab.core.gate.limits import check_enough
from costlab.core.gate.outcomes import Outcomes
from costlab.core.gate.production import Limits, ProductionPolicy
from costlab.core.gate.report import Report, printable
from costlab.core.units import Unit
from costlab.core.unknown import Unknown, exact, known_part, ratio

NAMES = ("Control", "Canary")
MOST_RESAMPLES = 1999
FEWEST_IN_A_SEGMENT = 30
MAJOR_SHARE = Fraction(1, 20)
"""Of the control's traffic. The canary must have served every segment as large as this."""


class Action(StrEnum):
    PROMOTE = "PROMOTE"
    WAIT = "WAIT"
    ROLL_BACK = "ROLL BACK"


WORDS = {
    Action.PROMOTE: ("every limit is met", "Widen the release, and go on watching its cost."),
    Action.WAIT: (
        "the logs do not settle it",
        "Leave the canary as it is, and look again when the window ends.",
    ),
    Action.ROLL_BACK: (
        "the canary has not earned its place",
        "Send its traffic back to the approved release.",
    ),
}


@dataclass(frozen=True)
class Unpaired(Estimator):
    """The canary is weighted to the control's mix of segments, so like is compared with like."""

    def cost_ratio(self, baseline: Outcomes, candidate: Outcomes) -> Estimate:
        plain = ratio(candidate.cost_per_resolved, baseline.cost_per_resolved)
        if exact(plain) is None:
            return Estimate(plain)
        rows: list[tuple[float, ...]] = []
        totals = [Fraction(0)] * 4
        for old, new in _like_with_like(baseline, candidate):
            weight = Fraction(old.cases, new.cases)
            rows += [(float(r.known_cost), bool(r.resolved), 0, 0) for r in old.runs]
            rows += [
                (0, 0, float(r.known_cost) * float(weight), bool(r.resolved) * float(weight))
                for r in new.runs
            ]
            own = (
                Fraction(known_part(n)) * w
                for side, w in ((old, 1), (new, weight))
                for n in (side.total, side.resolved)
            )
            totals = [total + n for total, n in zip(totals, own, strict=True)]
        value = ratio(ratio(*totals[2:]), ratio(*totals[:2]))
        if value is None or min(baseline.cases, candidate.cases) < FEWEST_TO_RESAMPLE:
            return Estimate(value)
        return self.resampled(value, np.array(rows))

    def resolution_drop(self, baseline: Outcomes, candidate: Outcomes) -> Estimate:
        """Newcombe's method: each share's own distance to its bound, added in quadrature."""
        if isinstance(gap := baseline.resolved + candidate.resolved, Unknown):
            return Estimate(Unknown(reason=gap.reason))
        pairs = _like_with_like(baseline, candidate)
        if not pairs:
            return Estimate(None)
        whole = sum(old.cases for old, _ in pairs)
        weighted = [(new, Fraction(old.cases, whole)) for old, new in pairs]
        before = Fraction(sum(int(known_part(old.resolved)) for old, _ in pairs), whole)
        after = sum(w * Fraction(int(known_part(new.resolved)), new.cases) for new, w in weighted)
        # Kish's effective size: uneven weights make a sample worth fewer conversations.
        effective = max(int(1 / sum(w * w / new.cases for new, w in weighted)), 1)
        (old_low, old_high), (new_low, new_high) = (
            proportions.share_bounds(float(share * n), n, self.alpha)
            for share, n in ((before, whole), (after, effective))
        )
        drop = before - after
        lower = drop - hypot(before - old_low, new_high - after)
        upper = drop + hypot(old_high - before, after - new_low)
        return narrowing(100 * drop, (100 * lower, 100 * upper))


def _like_with_like(control: Outcomes, canary: Outcomes) -> list[tuple[Outcomes, Outcomes]]:
    return [
        (old, canary.slices[name]) for name, old in control.slices.items() if name in canary.slices
    ]


@dataclass(frozen=True)
class Canary:
    control: Outcomes
    canary: Outcomes
    policy: ProductionPolicy
    served: int | None = None
    """How many conversations the router says that it sent to the canary."""
    is_final: bool = False

    def decide(self) -> tuple[Action, Decision]:
        checks = {check.name: check for check in self._checks(self.control, self.canary)}
        # No late label or lost cost can save a canary that fails with the benefit of the doubt.
        kindest = _filled(self.control, is_canary=False), _filled(self.canary, is_canary=True)
        if kindest != (self.control, self.canary):
            for check in self._checks(*kindest):
                needs_cost = "cost_per_resolved" in check.name and isinstance(
                    self.control.total, Unknown
                )
                if check.status is Verdict.BLOCK and not needs_cost:
                    checks[check.name] = replace(
                        check, note="That is with all that is unknown taken at its best."
                    )
        decision = Decision(tuple(checks.values()), self.policy.version, may_release=False)
        if decision.verdict is Verdict.PASS:
            return Action.PROMOTE, decision
        is_over = decision.verdict is Verdict.BLOCK or self.is_final
        return Action.ROLL_BACK if is_over else Action.WAIT, decision

    def _checks(self, control: Outcomes, canary: Outcomes) -> Iterator[Check]:
        policy, resamples = self.policy, min(self.policy.resamples, MOST_RESAMPLES)
        by = Unpaired(policy.seed, resamples)
        yield _enough(control, canary, policy.minimum_cases)
        if self.served is not None:
            title = "Served conversations in the log"
            yield check_limit(
                "telemetry",
                title,
                canary.cases,
                "at least",
                self.served,
                Unit.COUNT,
                Verdict.INCONCLUSIVE,
            )
        unmatched = [
            f"The {lacking} has no {printable(name) or 'unnamed'} conversations."
            for lacking, own, other in (("canary", canary, control), ("control", control, canary))
            for name, segment in other.slices.items()
            if name not in own.slices and segment.cases >= MAJOR_SHARE * other.cases
        ]
        yield check_faults(
            "segments", "Both served every large segment", unmatched, Verdict.INCONCLUSIVE
        )
        doubts = surplus_zeros(control, canary, NAMES)
        doubts += ["The two logs are the same."] * (control == canary)
        yield check_faults("logs", "The logs look whole", doubts, Verdict.INCONCLUSIVE)
        yield from policy.check_whole(by, control, canary)
        for name, limits in policy.slices.items():
            old, new = control.in_slice(name), canary.in_slice(name)
            own = limits.check(by, old, new) if old.cases and new.cases else ()
            yield from (c.within(name) for c in (_enough(old, new, limits.minimum_cases), *own))
        yield from self._other_segments(control, canary, by)

    def _other_segments(self, control: Outcomes, canary: Outcomes, by: Unpaired) -> Iterator[Check]:
        """One that the policy does not name need not prove itself, but can be proved worse."""
        policy, named = self.policy, {name.casefold() for name in self.policy.slices}
        limits = Limits(
            minimum_cases=1,
            cost_per_resolved=policy.cost_per_resolved,
            resolution_drop=policy.resolution_drop,
        )
        pairs = [
            (old, new)
            for old, new in _like_with_like(control, canary)
            if min(old.cases, new.cases) >= FEWEST_IN_A_SEGMENT
            and old.runs[0].slice.casefold() not in named
        ]
        for old, new in pairs if len(canary.slices) > 1 else ():
            for check in limits.check(replace(by, looks=len(pairs)), old, new):
                if check.status is Verdict.BLOCK:
                    yield check.within(printable(old.runs[0].slice))

    def report(self) -> Report:
        action, decision = self.decide()
        comparison = Comparison(self.control, self.canary, decision, NAMES)
        meaning, advice = WORDS[action]
        fields: dict[str, Any] = {"action": action.name.lower()}
        fields |= {"control": side_json(self.control), "canary": side_json(self.canary)}
        return Report(
            "Canary",
            decision,
            f"{action}: {meaning}",
            advice,
            "These logs are not signed. This advises on a release that the gate has let through.",
            comparison.cautions,
            [Section("totals", "The totals", list(comparison.totals()))],
            fields,
        )


def _enough(control: Outcomes, canary: Outcomes, least: int) -> Check:
    fewer, title = min(control.cases, canary.cases), "Conversations on the smaller side"
    return check_enough("conversations", title, fewer, least)


def _filled(side: Outcomes, *, is_canary: bool) -> Outcomes:
    """As kindly to the canary as can be."""
    return Outcomes(
        [
            run._replace(
                cost=run.known_cost, resolved=is_canary if run.resolved is None else run.resolved
            )
            for run in side.runs
        ]
    )
