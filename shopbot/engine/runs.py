"""Running a release on a list of questions, each as a new chat with a cold cache."""

from dataclasses import dataclass
from functools import cache, cached_property

from costlab.core.gate.evidence import CaseResult, Evidence
from costlab.core.receipt import Receipt
from costlab.core.schema import digest
from costlab.core.tokens import ESTIMATOR
from costlab.core.trace import Trace
from costlab.core.unknown import Count
from shopbot.engine import rubric
from shopbot.engine.agent import answer
from shopbot.engine.release import Release
from shopbot.engine.suite import Question
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.tools import POLICIES, PROFILE
from shopbot.engine.world import World

ENGINE_VERSION = f"1/{ESTIMATOR}/{rubric.VERSION}"
"""Raise the number when the same fixtures would give another trace, so old runs are not reused."""


class ChatResult(CaseResult):
    question: str
    answer: str
    faults: tuple[str, ...]
    seconds: float
    models: tuple[str, ...]
    """The model of each attempt."""
    failed_calls: Count
    passage_tokens: int
    tool_calls: int
    tool_tokens: int
    """The size of the results of the four record tools."""
    prefixes: int
    """How many different texts the calls sent above the cache boundary."""


Run = Evidence[ChatResult]


@dataclass(frozen=True, eq=False)
class Plan:
    world: World
    release: Release
    questions: tuple[Question, ...]
    successful_calls_only: bool = False

    @cached_property
    def key(self) -> str:
        """Equal keys give equal runs. The rest of a question comes from the world."""
        return digest(
            ENGINE_VERSION,
            self.world.fingerprint,
            self.release.model_dump_json(),
            str(self.successful_calls_only),
            *(f"{question.id} {question.text}" for question in self.questions),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def execute(plan: Plan) -> tuple[Run, list[Trace]]:
    world = plan.world
    world.check_fields(plan.release)
    traces = [
        answer(world, plan.release, SyntheticSource(world), q.customer, q.text, q.history)
        for q in plan.questions
    ]
    if plan.successful_calls_only:
        traces = [trace.without_failed_calls() for trace in traces]
    results = [_summarise(world, q, trace) for q, trace in zip(plan.questions, traces, strict=True)]
    return Evidence(results), traces


class Runner:
    """Runs each plan once and keeps it in memory. The site has one that uses the database."""

    def __init__(self) -> None:
        self._execute = cache(execute)

    def run(self, plan: Plan) -> Run:
        return self._execute(plan)[0]

    def trace(self, plan: Plan, index: int) -> Trace:
        return self._execute(plan)[1][index]


def _summarise(world: World, question: Question, trace: Trace) -> ChatResult:
    score = rubric.score(world.shop, question, trace)
    receipt = Receipt(trace)
    reads = [(call.request.name, trace.blocks[call.result].tokens) for call in trace.tool_calls]
    return ChatResult(
        case_id=question.id,
        resolved=score.resolved,
        critical=bool(score.critical),
        usage=receipt.usage,
        charge=receipt.charge,
        steps=sum(not call.failure for call in receipt.calls),
        eligible_calls=receipt.eligible_calls,
        cache_hits=receipt.cache_hits,
        profile_tokens=tuple(tokens for name, tokens in reads if name == PROFILE),
        question=question.text,
        answer=trace.answer,
        faults=(*score.critical, *(f"left out {fact}" for fact in score.missing)),
        seconds=trace.seconds,
        models=tuple(call.model for call in receipt.calls),
        failed_calls=trace.failed_calls,
        passage_tokens=sum(search.tokens for search in trace.retrievals),
        tool_calls=len(reads),
        tool_tokens=sum(tokens for name, tokens in reads if name != POLICIES),
        prefixes=len({trace.prefix(call) for call in receipt.calls}),
    )
