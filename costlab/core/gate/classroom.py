"""The classroom policy: the production statistics, on the game's own evidence."""

from decimal import Decimal

from costlab.core import pricing
from costlab.core.gate.decision import Decision
from costlab.core.gate.evidence import CaseResult
from costlab.core.gate.outcomes import Outcomes, Run
from costlab.core.gate.production import ProductionPolicy
from costlab.core.gate.teaching import Side
from costlab.core.unknown import Unknown, known_part


class ClassroomPolicy(ProductionPolicy):
    def decide(self, baseline: Side, candidate: Side) -> Decision:
        return self.compare(outcomes_of(baseline), outcomes_of(candidate))


def outcomes_of(side: Side) -> Outcomes:
    return Outcomes([run_of(result) for result in side.results])


def run_of(result: CaseResult) -> Run:
    cost = pricing.total(result.charge)
    return Run(
        result.case_id,
        None if isinstance(cost, Unknown) else cost,
        result.resolved,
        critical=result.critical,
        latency_ms=Decimal(round(result.seconds * 1000)),
        cost_at_least=known_part(cost),
    )
