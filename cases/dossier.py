"""A case bound to the fixtures that it runs on: its releases, questions and runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

from cases.measures import MEASURES, Measure
from cases.sample import Sample
from cases.schema import Case, Chats
from costlab.core.gate.decision import Decision, Verdict, holds
from costlab.core.schema import InputError, place_of
from costlab.core.units import Unit
from costlab.core.unknown import Figure, difference, exact, increase, ratio
from shopbot.engine.release import Change, Release
from shopbot.engine.runs import Plan, Run, Runner, at_the_gate, rolled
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
    def times(self) -> Figure:
        return ratio(self.after, self.before)

    @property
    def extra(self) -> Figure:
        return difference(self.after, self.before)

    @property
    def scale(self) -> Figure:
        """The figure that fills a bar."""
        if self.measure.unit in (Unit.SHARE, Unit.HIT_RATE):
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
        for place, name, known in (
            ("traffic.suite", traffic.suite, world.suites),
            ("policy", case.policy, world.policies),
        ):
            if name not in known:
                raise InputError(f"{place}: there is no {name!r}. Choose from: {', '.join(known)}.")
        self.policy = world.policies[case.policy]
        self._decide = lru_cache(maxsize=16)(self._decided)
        self.suite = world.suites[traffic.suite]
        self.trial_questions = self.suite.questions
        with place_of("traffic.scene"):
            self.scene_questions = self.questions(traffic.scene)
        with place_of("traffic.lab"):
            self.lab_questions = self.questions(traffic.lab)
        with place_of("healthy"):
            self.healthy = world.changed(world.healthy, case.healthy)
        with place_of("shipped.changes"):
            self.shipped = world.changed(self.healthy, case.shipped.changes)
        with place_of("shipped.repairs"):
            self.repaired = world.changed(self.shipped, case.shipped.repairs)

    def fixed(self, changes: Iterable[Change]) -> Release:
        return self.repaired.changed(changes)

    @cached_property
    def mended(self) -> Release:
        """With the case's own fix."""
        return self.fixed(self.case.variant(self.case.fix))

    def scene_plan(self, release: Release) -> Plan:
        filtered = self.case.traffic.scene_log == "successful_calls"
        plan = self._plan(release, self.scene_questions)
        return replace(plan, successful_calls_only=filtered, roll=int(release != self.healthy))

    def lab_plan(self, release: Release) -> Plan:
        """The Lab can do what nobody else can: roll the same dice for every release."""
        return self._plan(release, self.lab_questions)

    def trial_plan(self, release: Release) -> Plan:
        roll = 0 if release == self.healthy else release.agent.gate_runs
        return replace(self._plan(release, self.trial_questions), roll=roll)

    def plan_of(self, chats: Chats, release: Release) -> Plan:
        """For an exhibit or a picture. Chats that it names begin with a cold cache."""
        if chats == "all":
            return self.trial_plan(release)
        scene = self.scene_plan(release)
        return (
            replace(scene, questions=self.questions(chats), starts_warm=False) if chats else scene
        )

    def sample(self, chats: Chats, release: Release) -> Sample:
        return Sample(self.runner, self.plan_of(chats, release), self.policy)

    @cached_property
    def scene(self) -> tuple[Run, Run]:
        """The healthy and the shipped release, on the crime scene's questions."""
        run = self.runner.run
        return run(self.scene_plan(self.healthy)), run(self.scene_plan(self.shipped))

    @cached_property
    def week(self) -> dict[str, Comparison]:
        """A week's traffic and its bill, if the case says how busy the shop was."""
        volume = self.case.traffic.volume
        if volume is None:
            return {}
        trial = self.trial(self.shipped)
        each = self.compare("cost_per_chat", trial.baseline, trial.candidate)
        bills = (
            ratio(cost, Fraction(1, chats))
            for cost, chats in ((each.before, volume.healthy), (each.after, volume.shipped))
        )
        return {
            "bill": Comparison(
                replace(each.measure, label="The week's bill", unit=Unit.DOLLARS), *bills
            ),
            "chats": Comparison(
                replace(MEASURES["chats"], label="Chats that week"), volume.healthy, volume.shipped
            ),
            "cost_per_chat": each,
        }

    def lab(self, release: Release) -> Run:
        return self.runner.run(self.lab_plan(release))

    def trial_plans(self, release: Release, chats: Chats = "all") -> tuple[Plan, Plan]:
        old, new = (self.plan_of(chats, each) for each in (self.healthy, release))
        return rolled(old, new, release.agent.gate_runs)

    def trial(self, release: Release, chats: Chats = "all") -> Trial:
        plans = self.trial_plans(release, chats)
        baseline, candidate = map(self.runner.run, plans)
        return Trial(baseline, candidate, self._decide(*plans), self.keeps_purpose(candidate))

    def _decided(self, baseline: Plan, candidate: Plan) -> Decision:
        run = self.runner.run
        return at_the_gate(self.policy, run(baseline), run(candidate), candidate.release)

    def keeps_purpose(self, run: Run) -> bool:
        """A chat that went wrong in another way is the rubric's business, not this check's."""
        purpose = self.case.shipped.purpose
        resolved = {chat.case_id: chat for chat in run.results if chat.resolved}
        answers = (chat.answer for chat in resolved.values() if chat.ending == "answered")
        limit = purpose.holds
        return (
            bool(resolved)
            and all(purpose.answer_contains in answer for answer in answers)
            and resolved.keys() >= set(purpose.resolves)
            and (not limit or bool(holds(self.read(limit.measure, run), limit.bound, limit.limit)))
        )

    def read(self, measure: str, run: Run) -> Figure:
        return MEASURES[measure].read(run, self.world.prices)

    def compare(self, measure: str, before: Run, after: Run) -> Comparison:
        return Comparison(MEASURES[measure], self.read(measure, before), self.read(measure, after))

    def questions(self, ids: Sequence[str]) -> tuple[Question, ...]:
        by_id = {question.id: question for question in self.trial_questions}
        if missing := [question_id for question_id in ids if question_id not in by_id]:
            raise InputError(
                f"the suite has no question {missing[0]!r}. It has: {', '.join(by_id)}."
            )
        return tuple(by_id[question_id] for question_id in ids)

    def _plan(self, release: Release, questions: tuple[Question, ...]) -> Plan:
        return Plan.of(self.world, release, self.suite, questions)
