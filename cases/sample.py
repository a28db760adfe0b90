"""Some chats on one release, as an exhibit or a picture reads them."""

from dataclasses import dataclass
from functools import cached_property

from costlab.core.gate.evidence import Evidence
from costlab.core.pricing import PriceTable
from costlab.core.trace import Trace
from shopbot.engine.runs import Plan, Run, Runner
from shopbot.engine.world import Policy

MOST_TRACES = 12


@dataclass(frozen=True)
class Sample:
    runner: Runner
    plan: Plan
    policy: Policy
    only: int | None = None
    """One of the plan's chats, instead of all."""

    @property
    def prices(self) -> PriceTable:
        return self.plan.world.prices

    @cached_property
    def run(self) -> Run:
        run = self.runner.run(self.plan)
        return run if self.only is None else Evidence([run.results[self.only]])

    @cached_property
    def trace(self) -> Trace:
        """Of the first chat."""
        return self.runner.trace(self.plan, self.only or 0)

    @property
    def traces(self) -> list[Trace]:
        later = range(1, min(self.run.cases, MOST_TRACES))
        return [self.trace, *(self.runner.trace(self.plan, index) for index in later)]
