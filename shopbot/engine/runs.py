"""Running a release on a list of questions, each as a new chat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from costlab.core.gate.decision import Decision, Verdict, check_limit
from costlab.core.gate.evidence import Evidence
from costlab.core.schema import digest
from costlab.core.tokens import ESTIMATOR
from costlab.core.trace import Trace
from costlab.core.units import Unit
from shopbot.engine import rubric
from shopbot.engine.agent import answer
from shopbot.engine.release import Release
from shopbot.engine.results import ChatResult, summarise
from shopbot.engine.retrieval import RULE
from shopbot.engine.suite import Exchange, Question, Suite
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.world import Policy, World

ENGINE_VERSION = f"2/{ESTIMATOR}/{rubric.VERSION}"
"""Raise the number when the same fixtures would give another trace, so old runs are not reused."""


Run = Evidence[ChatResult]


@dataclass(frozen=True, eq=False)
class Plan:
    world: World
    release: Release
    questions: tuple[Question, ...]
    gap_minutes: int | None = None
    """As in `Suite`."""
    starts_warm: bool = False
    """Whether a chat that is not counted came before the first."""
    successful_calls_only: bool = False
    roll: int = 0
    """Of the dice, for a model whose thinking varies."""

    @classmethod
    def of(
        cls, world: World, release: Release, suite: Suite, questions: tuple[Question, ...]
    ) -> Plan:
        """Some of a suite's questions, in the middle of its traffic."""
        return cls(world, release, questions, suite.gap_minutes, suite.gap_minutes is not None)

    @cached_property
    def key(self) -> str:
        """Equal keys give equal runs."""
        return digest(
            ENGINE_VERSION,
            self.world.fingerprint,
            self.release.model_dump_json(),
            f"{self.gap_minutes} {self.starts_warm} {self.successful_calls_only}",
            str(self.roll if self.release.model.musing else 0),
            *(question.fingerprint for question in self.questions),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def execute(plan: Plan) -> tuple[Run, list[Trace]]:
    world = plan.world
    world.check_fields(plan.release)
    traces = list(_chats(plan))[plan.starts_warm :]
    if plan.successful_calls_only:
        traces = [trace.without_failed_calls() for trace in traces]
    results = [
        summarise(world, plan.release, q, trace)
        for q, trace in zip(plan.questions, traces, strict=True)
    ]
    return Evidence(results), traces


def rolled(baseline: Plan, candidate: Plan, run: int) -> tuple[Plan, Plan]:
    """Each run of a gate rolls new dice for both sides."""
    return replace(baseline, roll=1 - run), replace(candidate, roll=run)


def at_the_gate(policy: Policy, baseline: Run, candidate: Run, release: Release) -> Decision:
    """On the evidence as the release hands it in."""
    if release.agent.unmetered_chats == "drop":
        candidate = Evidence([chat for chat in candidate.results if not chat.unmetered_calls])
    decision, runs = policy.decide(baseline, candidate), release.agent.gate_runs
    if runs == 1:
        return decision
    reruns = check_limit(
        "reruns", "Runs of this build", runs, "at most", 1, Unit.COUNT, Verdict.INVALID
    )
    return replace(decision, checks=(reruns, *decision.checks))


def _chats(plan: Plan) -> Iterator[Trace]:
    world, gap = plan.world, plan.gap_minutes
    source, at = SyntheticSource(world, plan.roll), 0.0
    for q in (*plan.questions[: plan.starts_warm], *plan.questions):
        history = history_of(world, q)
        trace = answer(world, plan.release, source, q.customer, q.text, history, at, q.carrier)
        yield trace
        if gap is None:
            source = SyntheticSource(world, plan.roll)
        else:
            # The cache has one clock, so a chat never starts before the last has ended.
            at += max(gap * 60, trace.seconds)


def history_of(world: World, question: Question) -> list[Exchange]:
    return [*_long_chat(world)[: question.earlier_exchanges], *question.history]


@lru_cache(maxsize=4)
def _long_chat(world: World) -> list[Exchange]:
    """A customer who has asked about one rule of the shop after another."""
    rules = RULE.findall("\n".join(world.shop.policy_pages.values()))
    return [
        Exchange(question=f"Tell me about this: {heading.lower()}.", answer=text.strip())
        for heading, text in rules
    ]


class Runner:
    """Runs each plan once and keeps it in memory. The site has one that uses the database."""

    def __init__(self) -> None:
        self._execute = cache(execute)

    def run(self, plan: Plan) -> Run:
        return self._execute(plan)[0]

    def trace(self, plan: Plan, index: int) -> Trace:
        return self._execute(plan)[1][index]
