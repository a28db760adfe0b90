"""Gate 1: one evaluation for each candidate, and at most one extension."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from costlab.core.gate.decision import Verdict
from costlab.core.gate.record import SIDES, Conversation, Evaluation, Side
from costlab.core.schema import InputError, digest
from costlab.core.tokens import ESTIMATOR
from costlab.core.unknown import Unknown
from costlab.pipeline import history as histories
from costlab.pipeline.artifact import Artifact, find_artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.history import History
from costlab.pipeline.judging import judge
from costlab.pipeline.probes import check_it_starts
from costlab.pipeline.project import REGISTRY, Project
from costlab.pipeline.replay import NeverStarted, Replay, turns_of
from costlab.pipeline.signing import Signer
from costlab.pipeline.suite import RUBRIC
from costlab.providers.gateway.purse import Purse
from costlab.providers.gateway.upstream import Line

FIRST_KEY, EXTENSION_KEY = "(first)", "(extension)"
MOST_INTERRUPTIONS = 2
Progress = Callable[[Conversation, str, int], None]
"""Given a conversation, what went wrong in it, and how many this run has in all."""


@dataclass(frozen=True)
class Outcome:
    evaluation: Evaluation
    is_new: bool


def approved_baseline(project: Project) -> Artifact:
    approved, ignore = project.registry.baseline, project.settings.application.ignore
    folder = project.baseline_folder(approved)
    is_image = project.settings.application.takes_images
    found = find_artifact(approved if is_image else str(folder), ignore)
    if not approved.endswith(found.digest):
        raise InputError(f"{folder} is not the baseline that {REGISTRY} approves. Restore it.")
    return found


class Evaluator:
    def __init__(self, bench: Bench, signer: Signer, progress: Progress) -> None:
        self._bench, self._project, self._signer, self._progress = (
            bench,
            bench.project,
            signer,
            progress,
        )
        settings = bench.project.settings
        if signer.public not in bench.project.registry.keys:
            raise InputError(f"The signing key is not one of those in {REGISTRY}.")
        live = settings.providers if settings.source == "live" else {}
        self._lines: dict[str, Line] = {name: Line.to(name, own) for name, own in live.items()}

    async def evaluate(
        self, candidate: Artifact, history_folder: Path, key: str | None, *, extend: bool
    ) -> Outcome:
        project = self._project
        async with self._bench.holding(approved_baseline(project), candidate) as copies:
            self._artifacts: Mapping[Side, Artifact] = dict(zip(SIDES, copies, strict=True))
            for copy in copies:
                copy.check_holds_none_of(
                    [self._signer.secret, *(line.key for line in self._lines.values())]
                )
            with histories.opened(
                history_folder, self._question(), self._signer, project.registry.keys
            ) as history:
                first = await self._evaluate(history, key)
                if extend and self._can_be_settled(first.evaluation):
                    return await self._evaluate(history, EXTENSION_KEY)
                return first

    def _can_be_settled(self, found: Evaluation) -> bool:
        if found.faults or found.look >= self._project.looks:
            return False
        decision = judge(self._project, found, 1).decision
        is_known = not any(isinstance(check.value, Unknown) for check in decision.unmet)
        return decision.verdict is Verdict.INCONCLUSIVE and is_known

    def _question(self) -> str:
        """All that can change a run. The policy cannot, so editing it buys no second try."""
        settings = self._project.settings
        run_by = {"source", "application", "providers", "run", "synthetic_model", "data_class"}
        prices = (hash_ for name, hash_ in self._project.hashes.items() if self._is_prices(name))
        return digest(
            *(artifact.digest for artifact in self._artifacts.values()),
            settings.model_dump_json(include=run_by, exclude={"application": {"candidate"}}),
            *(case.model_dump_json() for case in self._project.cases.values()),
            *prices,
        )[:32]

    def _is_prices(self, name: str) -> bool:
        return any(str(own.prices) == name for own in self._project.settings.providers.values())

    async def _evaluate(self, history: History, key: str | None) -> Outcome:
        looks = {entry.key: entry.look for entry in history.entries}
        latest, finished = max(looks.values(), default=0), history.looks("finished")
        if key is None or (latest and latest not in finished and key not in looks):
            key = next(reversed(looks), FIRST_KEY)
        look = looks.get(key, latest + 1)
        if look in finished:
            return Outcome(self._evidence(history, look, key), is_new=False)
        if refusal := self._refusal(history, look, key):
            refused = {"faults": (refusal,), "conversations": ()}
            return Outcome(self._evidence(history, look, key).model_copy(update=refused), False)
        for side, artifact in self._artifacts.items():
            await check_it_starts(self._bench, artifact, side)
        await self._run(history, look, key)
        return Outcome(self._evidence(history, look, key), is_new=True)

    def _refusal(self, history: History, look: int, key: str) -> str:
        if history.looks("began").count(look) > MOST_INTERRUPTIONS:
            return "This evaluation was interrupted too often to be trusted."
        if look > self._project.looks:
            had = "its evaluation and its extension" if look > 2 else "its one evaluation"
            return f"This candidate has had {had}. Running it until it passes proves nothing."
        if look > 1:
            first = judge(self._project, self._evidence(history, 1, key), 1).decision.verdict
            if first is not Verdict.INCONCLUSIVE:
                return (
                    f"Its first evaluation was {first}, and only an INCONCLUSIVE one is extended."
                )
        return ""

    async def _run(self, history: History, look: int, key: str) -> None:
        caps, earlier = self._project.settings.run, history.conversations(look)
        done = {(c.side, c.case_id, c.repetition) for c in earlier}
        everything = turns_of(self._project, look, self._artifacts["candidate"].digest)
        turns = [t for t in everything if (t.side, t.case.id, t.repetition) not in done]
        history.add("began", look, key)
        # Nobody knows what the conversations that an interruption cut short had spent.
        lost = history.interruptions(look) * caps.workers * caps.conversation_usd
        budget = Purse(
            "budget_usd", caps.budget_usd, sum((c.spent for c in earlier), Decimal(lost))
        )

        def keep(conversation: Conversation, trouble: str) -> None:
            history.add("conversation", look, key, conversation)
            self._progress(conversation, trouble, len(turns))

        try:
            await Replay(self._bench, self._artifacts, self._lines, budget, keep).play(turns)
        except* NeverStarted:
            history.forget_this_run()
            raise
        changed = (side for side, artifact in self._artifacts.items() if not artifact.is_unchanged)
        faults = tuple(f"The {side}'s files were changed while it ran." for side in changed)
        history.add("finished", look, key, faults=faults)

    def _evidence(self, history: History, look: int, key: str) -> Evaluation:
        settings = self._project.settings
        return Evaluation(
            key=key,
            look=look,
            candidate=self._artifacts["candidate"].digest,
            baseline=self._artifacts["baseline"].digest,
            files=self._project.hashes,
            source=settings.source,
            cache=settings.run.cache,
            prices=tuple({t.tariff.prices.version: None for t in self._bench.terms.values()}),
            rubric=RUBRIC,
            estimator=ESTIMATOR,
            began_at=history.entries[0].at if history.entries else datetime.now(UTC),
            interruptions=history.interruptions(look),
            faults=tuple(f for e in history.entries if e.look <= look for f in e.faults),
            conversations=tuple(history.conversations(look)),
        )
