"""Gate 1: one evaluation for each candidate, and at most one extension."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from costlab.core.gate.record import SIDES, Conversation, Evaluation, Side
from costlab.core.schema import InputError, digest
from costlab.core.tokens import ESTIMATOR
from costlab.pipeline import history as histories
from costlab.pipeline import static
from costlab.pipeline.artifact import Artifact, find_artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.judging import RENEWAL, can_be_extended
from costlab.pipeline.project import REGISTRY, Project
from costlab.pipeline.replay import OUTAGE, Replay, Turn, turns_of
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
    contract_faults: list[str]
    """These can quote a prompt, so they stay out of the evidence."""
    is_new: bool = False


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
        # The probes get a copy of their own, in case it remembers their scripted answers.
        async with self._bench.holding(approved_baseline(project), candidate, candidate) as copies:
            *sides, probed = copies
            self._artifacts: Mapping[Side, Artifact] = dict(zip(SIDES, sides, strict=True))
            for copy in sides:
                copy.check_holds_none_of(project.secrets())
            with histories.opened(
                history_folder, self._question(), self._signer, project.registry.keys
            ) as self._history:
                self._contracts = await static.check_copy(self._bench, probed)
                first = await self._evaluate(key)
                if (
                    extend
                    and not first.contract_faults
                    and can_be_extended(project, first.evaluation)
                ):
                    return await self._evaluate(EXTENSION_KEY)
                return first

    def _question(self) -> str:
        """All that can change a result. Editing a limit or a budget buys no second try."""
        project, candidate = self._project, self._artifacts["candidate"].digest
        run_by = {"source", "application", "providers", "run", "synthetic_model", "data_class"}
        but = {"application": {"candidate"}, "run": {"budget_usd", "minutes", "workers"}}
        prices = (own.prices for own in project.settings.providers.values())
        return digest(
            *(artifact.digest for artifact in self._artifacts.values()),
            project.settings.model_dump_json(include=run_by, exclude=but, exclude_defaults=True),
            *(case.model_dump_json(exclude_defaults=True) for case in project.cases.values()),
            *(project.hashes[str(path)] for path in prices if path),
            str(sum(renewal.endswith(candidate) for renewal in project.registry.renewals)),
        )[:32]

    async def _evaluate(self, key: str | None) -> Outcome:
        looks = {entry.key: entry.look for entry in self._history.entries}
        latest, finished = max(looks.values(), default=0), self._history.looks("finished")
        if key is None or (latest and latest not in finished and key not in looks):
            key = next(reversed(looks), FIRST_KEY)
        look = looks.get(key, latest + 1)
        if look in finished:
            return self._outcome(look, key)
        if refusal := self._refusal(look, key):
            return self._outcome(look, key, faults=(refusal,), conversations=())
        # Cheap checks come first. A synthetic run is free, so it goes on, to show what they cost.
        if self._contracts.decision.unmet and self._lines:
            return self._outcome(look, key, paused="the candidate broke a contract")
        paused = await self._run(look, key)
        return replace(self._outcome(look, key, paused=paused), is_new=True)

    def _refusal(self, look: int, key: str) -> str:
        if self._history.interruptions(look) > MOST_INTERRUPTIONS:
            return f"This evaluation was interrupted too often to be trusted. {RENEWAL}"
        again = "With no --key, `gate run` gives its evidence again."
        if look > self._project.looks:
            had = "its evaluation and its extension" if look > 2 else "its one evaluation"
            return f"This candidate has had {had}. {again}"
        if look > 1 and not can_be_extended(self._project, self._outcome(1, key).evaluation):
            return f"Only an evaluation that more cases could settle is extended. {again}"
        return ""

    def _turns_left(self, look: int) -> list[Turn]:
        done = {(c.side, c.case_id, c.repetition) for c in self._history.conversations(look)}
        everything = turns_of(self._project, look, self._artifacts["candidate"].digest)
        return [t for t in everything if (t.side, t.case.id, t.repetition) not in done]

    async def _run(self, look: int, key: str) -> str:
        history, turns = self._history, self._turns_left(look)
        spent = self._outcome(look, key).evaluation.spent
        budget = Purse("budget_usd", self._project.settings.run.budget_usd, spent)

        def keep(conversation: Conversation, trouble: str) -> None:
            history.add("conversation", look, key, conversation)
            self._progress(conversation, trouble, len(turns))

        history.add("began", look, key)
        paused = await Replay(self._bench, self._artifacts, self._lines, budget, keep).play(turns)
        changed = (side for side, artifact in self._artifacts.items() if not artifact.is_unchanged)
        faults = tuple(f"The {side}'s files were changed while it ran." for side in changed)
        paused *= bool(self._turns_left(look))
        history.add("paused" if paused else "finished", look, key, faults=faults)
        return paused

    def _outcome(self, look: int, key: str, **own: Any) -> Outcome:
        settings, history = self._project.settings, self._history
        waiting = (turn.not_run for turn in self._turns_left(look) if own.get("paused"))
        interruptions = history.interruptions(look)
        found = Evaluation(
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
            interruptions=interruptions,
            unmetered=interruptions
            * (settings.run.workers + OUTAGE)
            * settings.run.conversation_usd,
            broken_contracts={c.name: c.status for c in self._contracts.decision.unmet},
            faults=tuple(f for e in history.entries if e.look <= look for f in e.faults),
            conversations=(*history.conversations(look), *waiting),
        )
        return Outcome(found.model_copy(update=own), self._contracts.reasons)
