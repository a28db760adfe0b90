"""The teaching policy: thresholds on point estimates. It never authorises a release."""

from dataclasses import replace
from decimal import Decimal
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from costlab.core.gate.decision import Check, Decision, Verdict, check_limit
from costlab.core.gate.evidence import CaseResult, Evidence
from costlab.core.gate.limits import Amount, PointsDrop, RelativeIncrease, check_matched, reviewed
from costlab.core.gate.outcomes import Key, Outcomes
from costlab.core.schema import Frozen
from costlab.core.units import Unit
from costlab.core.unknown import Figure, difference, increase, ratio

Side = Evidence[CaseResult]
Totals = Side | Outcomes


class TeachingPolicy(Frozen):
    version: str
    minimum_cases: PositiveInt
    cost_per_resolved: RelativeIncrease
    cost_review_above: RelativeIncrease
    cache_hit_rate: PointsDrop
    profile_growth: RelativeIncrease
    profile_budget_tokens: NonNegativeInt
    steps_p95: PositiveInt
    resolution_floor_percent: Annotated[Amount, Field(le=100)]
    resolution_drop: PointsDrop
    critical_failures: NonNegativeInt
    seconds_p95: PositiveInt | None = None

    def decide(self, baseline: Side, candidate: Side) -> Decision:
        checks = (
            self._matched(baseline, candidate),
            self.check_cost(baseline, candidate),
            self._cache(baseline, candidate),
            *self._profile(baseline, candidate),
            check_limit(
                "steps_p95",
                "Successful model calls per chat, p95",
                candidate.steps_p95,
                "at most",
                self.steps_p95,
                Unit.COUNT,
            ),
            *self._quality(baseline, candidate),
            *self._wait(candidate),
        )
        return Decision(checks, self.version, may_release=False)

    def compare(self, baseline: Outcomes, candidate: Outcomes) -> Decision:
        """Only the limits that a file of results can show, with the cost as a ratio."""
        checks = [check_matched(baseline.keys, candidate.keys, self.minimum_cases)]
        if checks[0].status is not Verdict.INVALID:
            times = ratio(candidate.cost_per_resolved, baseline.cost_per_resolved)
            cost, most = self.check_cost(baseline, candidate), 1 + self.cost_per_resolved.share
            floor, drop, critical = self._quality(baseline, candidate)
            checks += [replace(cost, value=times, limit=most, unit=Unit.RATIO), floor, drop]
            checks += [critical] * any(run.critical is not None for run in candidate.runs)
        return Decision(tuple(checks), self.version, may_release=False)

    def _matched(self, baseline: Side, candidate: Side) -> Check:
        before, after = ([Key(r.case_id) for r in side.results] for side in (baseline, candidate))
        return check_matched(before, after, self.minimum_cases, "Questions put to both releases")

    def check_cost(self, baseline: Totals, candidate: Totals) -> Check:
        check = check_limit(
            "cost_per_resolved",
            "Rise in charge per resolved chat",
            increase(candidate.cost_per_resolved, baseline.cost_per_resolved),
            "at most",
            self.cost_per_resolved.share,
            Unit.INCREASE,
        )
        return reviewed(check, self.cost_review_above)

    def _cache(self, baseline: Side, candidate: Side) -> Check:
        # A side with no eligible call has no hits: turning the cache off must not hide a drop.
        before, after = (_or_zero(side.cache_hit_rate_calls) for side in (baseline, candidate))
        return _check_drop(
            "cache_hit_rate",
            "Drop in cache hit rate, by eligible calls",
            before,
            after,
            self.cache_hit_rate,
        )

    def _profile(self, baseline: Side, candidate: Side) -> tuple[Check, Check]:
        # A release that never calls the tool sends none of its tokens.
        before, after = (_or_zero(side.profile_tokens_p95) for side in (baseline, candidate))
        return (
            check_limit(
                "profile_growth",
                "Rise in the profile tool's output, p95",
                0 if before == after else increase(after, before),
                "at most",
                self.profile_growth.share,
                Unit.INCREASE,
            ),
            check_limit(
                "profile_budget",
                "Size of the profile tool's output, p95",
                after,
                "at most",
                self.profile_budget_tokens,
                Unit.TOKENS,
            ),
        )

    def _wait(self, candidate: Side) -> list[Check]:
        if self.seconds_p95 is None:
            return []
        title, wait = "Wait for an answer, p95", candidate.seconds_p95
        return [check_limit("seconds_p95", title, wait, "at most", self.seconds_p95, Unit.SECONDS)]

    def _quality(self, baseline: Totals, candidate: Totals) -> tuple[Check, Check, Check]:
        return (
            check_limit(
                "resolution_floor",
                "Chats resolved",
                candidate.resolution_rate,
                "at least",
                self.resolution_floor_percent / 100,
                Unit.SHARE,
            ),
            _check_drop(
                "resolution_drop",
                "Drop in chats resolved",
                baseline.resolution_rate,
                candidate.resolution_rate,
                self.resolution_drop,
            ),
            check_limit(
                "critical_failures",
                "Critical failures",
                candidate.critical_failures,
                "at most",
                self.critical_failures,
                Unit.COUNT,
            ),
        )


def _check_drop(name: str, title: str, before: Figure, after: Figure, limit: PointsDrop) -> Check:
    points = ratio(difference(before, after), Decimal("0.01"))
    return check_limit(name, title, points, "at most", limit.points_less, Unit.POINTS)


def _or_zero(figure: Figure) -> Figure:
    return 0 if figure is None else figure
