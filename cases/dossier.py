"""A case bound to the fixtures that it runs on: its releases, questions and runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cases.measures import MEASURES, Measure
from cases.schema import Case
from costlab.core.gate.decision import Decision, Verdict
from costlab.core.schema import InputError
from costlab.core.units import Unit
from costlab.core.unknown import Figure, difference, exact, increase
from shopbot.engine.release import Change, Release
from shopbot.engine.runs import Plan, Run, Runner
from shopbot.engine.suite import Question
from shopbot.engine.world import World


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    before: Figure
    after: Figure

    @property
    def rise(self) -> Figure:
        return increase(self.after, self.before)

    @property
    def extra(self) -> Figure:
        return difference(self.after, self.before)

    @property
    def scale(self) -> Figure:
        """The figure that fills a bar."""
        if self.measure.unit is Unit.SHARE:
            return 1
        return max(exact(self.before) or 0, exact(self.after) or 0)


@dataclass(frozen=True)
class Trial:
    baseline: Run
    candidate: Run
    decision: Decision
    keeps_purpose: bool

    @property
    def succeeds(self) -> bool:
        return self.decision.verdict is Verdict.PASS and self.keeps_purpose


class Dossier:
    def __init__(self, case: Case, world: World, runner: Runner) -> None:
        self.case = case
        self.world = world
        self.runner = runner
        traffic = case.traffic
        for kind, name, known in (
            ("suite", traffic.suite, world.suites),
            ("policy", case.policy, world.policies),
        ):
            if name not in known:
                raise InputError(
                    f"{case.id}: there is no {kind} {name!r}. Choose from: {', '.join(known)}."
                )
        self.policy = world.policies[case.policy]
        self.trial_questions = world.suites[traffic.suite].questions
        self.scene_questions = self._questions(traffic.scene)
        self.lab_questions = self._questions(traffic.lab)
        self.healthy = world.healthy
        self.shipped = world.healthy.changed(case.shipped.changes)

    def fixed(self, changes: Iterable[Change]) -> Release:
        return self.shipped.changed(changes)

    def scene_plan(self, release: Release) -> Plan:
        filtered = self.case.traffic.scene_log == "successful_calls"
        return Plan(self.world, release, self.scene_questions, successful_calls_only=filtered)

    def lab_plan(self, release: Release) -> Plan:
        return Plan(self.world, release, self.lab_questions)

    def trial_plan(self, release: Release) -> Plan:
        return Plan(self.world, release, self.trial_questions)

    @cached_property
    def scene(self) -> tuple[Run, Run]:
        """The healthy and the shipped release, on the crime scene's questions."""
        run = self.runner.run
        return run(self.scene_plan(self.healthy)), run(self.scene_plan(self.shipped))

    def lab(self, release: Release) -> Run:
        return self.runner.run(self.lab_plan(release))

    def trial(self, release: Release) -> Trial:
        baseline = self.runner.run(self.trial_plan(self.healthy))
        candidate = self.runner.run(self.trial_plan(release))
        decision = self.policy.decide(baseline, candidate)
        return Trial(baseline, candidate, decision, self.keeps_purpose(candidate))

    def keeps_purpose(self, run: Run) -> bool:
        """A chat that went wrong in another way is the rubric's business, not this check's."""
        words = self.case.shipped.purpose.answer_contains
        shown = [words in chat.answer for chat in run.results if chat.resolved]
        return bool(shown) and all(shown)

    def read(self, measure: str, run: Run) -> Figure:
        return MEASURES[measure].read(run, self.world.prices)

    def compare(self, measure: str, before: Run, after: Run) -> Comparison:
        return Comparison(MEASURES[measure], self.read(measure, before), self.read(measure, after))

    def _questions(self, ids: Sequence[str]) -> tuple[Question, ...]:
        by_id = {question.id: question for question in self.trial_questions}
        if missing := [question_id for question_id in ids if question_id not in by_id]:
            raise InputError(f"{self.case.id}: the suite has no question {missing[0]!r}.")
        return tuple(by_id[question_id] for question_id in ids)
