"""The open lab: any settings against the healthy release. An experiment lives in its link."""

import time
from base64 import b64decode, urlsafe_b64encode
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.core.cache import caches
from django.http import QueryDict
from django.urls import reverse

from costlab.core.gate.decision import Decision
from costlab.core.trace import Trace
from costlab.core.unknown import known_part
from game.settings_form import ExperimentForm
from shopbot.engine.release import Change
from shopbot.engine.runs import Plan, Run, at_the_gate, execute
from shopbot.engine.world import World
from shopbot.errors import TooFast
from shopbot.fixtures import current_world
from shopbot.journey.replay import Lane, Replay
from shopbot.models import Visitor
from shopbot.stored_runs import runner

POLICY = "live-chat"
MOST_MS_A_MINUTE = 20_000
"""Of running experiments, for everyone together, so that the rest of the site keeps its speed."""


@dataclass(frozen=True)
class Experiment:
    world: World
    traffic: str
    changes: list[Change]
    query: str

    @classmethod
    def of(cls, form: ExperimentForm) -> Experiment:
        changes = form.changes_from(form.world.healthy)
        return cls(form.world, form.cleaned_data["traffic"], changes, form.query())

    @property
    def url(self) -> str:
        return f"{reverse('open-lab')}?{self.query}"

    @cached_property
    def plans(self) -> tuple[Plan, Plan]:
        world, suite = self.world, self.world.suites[self.traffic]
        yours = world.changed(world.healthy, self.changes)
        return Plan.of(world, world.healthy, suite, suite.questions), Plan.of(
            world, yours, suite, suite.questions
        )

    @property
    def baseline(self) -> Run:
        return runner.run(self.plans[0])

    @property
    def candidate(self) -> Run:
        return _execute(self.plans[1])[0]

    @cached_property
    def decision(self) -> Decision:
        return at_the_gate(
            self.world.policies[POLICY], self.baseline, self.candidate, self.plans[1].release
        )

    @cached_property
    def telling_chat(self) -> int:
        """One that stopped being resolved, or else the one whose charge moved most."""

        def change(index: int) -> tuple[bool, bool, object]:
            before, after = self.baseline.results[index], self.candidate.results[index]
            old, new = (sum(map(known_part, chat.charge.values())) for chat in (before, after))
            return after.critical, before.resolved and not after.resolved, abs(new - old)

        return max(range(self.baseline.cases), key=change)

    def trace(self, index: int) -> Trace:
        return _execute(self.plans[1])[1][index]

    @property
    def journey_url(self) -> str:
        packed = urlsafe_b64encode(self.query.encode()).decode()
        return f"/journey/lab/{packed}/{self.telling_chat}/"


def find_replay(visitor: Visitor | None, reference: str) -> Replay | None:
    """`reference` is "packed query/index". Anyone with the link may watch."""
    packed, _, index = reference.partition("/")
    try:
        query = b64decode(packed, "-_", validate=True).decode()
        form = ExperimentForm.from_link(current_world(), QueryDict(query))
        if not (query and form.is_valid()):
            return None
        experiment = Experiment.of(form)
        healthy, yours = experiment.plans
        questions = {str(n): question.text for n, question in enumerate(healthy.questions)}
        if index not in questions:
            return None
        lanes = (
            Lane("Healthy", runner.trace(healthy, int(index))),
            Lane("Yours", experiment.trace(int(index))),
        )
    except TooFast:
        raise
    except ValueError:
        return None
    others = tuple((text, f"../{n}/") for n, text in questions.items() if n != index)
    return Replay(f"lab {index} {yours.key}", lanes, experiment.url, others)


@lru_cache(maxsize=8)
def _execute(plan: Plan) -> tuple[Run, list[Trace]]:
    """In memory only, because anyone can ask for any number."""
    limits = caches["limits"]
    minute = f"open-lab:{int(time.time() // 60)}"
    if limits.get(minute, 0) >= MOST_MS_A_MINUTE:
        raise TooFast("The lab is busy. Wait a minute, then run it again.")
    start = time.thread_time()
    result = execute(plan)
    limits.set(minute, limits.get(minute, 0) + 1000 * (time.thread_time() - start), 60)
    return result
