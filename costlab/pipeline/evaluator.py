"""One evaluation for each candidate, and at most one extension, as its history allows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from costlab.core.gate.record import Conversation, Evaluation, Side
from costlab.core.gate.report import Report
from costlab.core.tokens import ESTIMATOR
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.history import History
from costlab.pipeline.judging import RENEWAL, can_be_extended
from costlab.pipeline.replay import OUTAGE, Replay, Turn, turns_of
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


class Evaluator:
    def __init__(
        self,
        bench: Bench,
        artifacts: Mapping[Side, Artifact],
        lines: Mapping[str, Line],
        history: History,
        contracts: Report,
        progress: Progress,
    ) -> None:
        self._bench, self._project, self._artifacts = bench, bench.project, artifacts
        self._lines, self._history = lines, history
        self._contracts, self._progress = contracts, progress

    async def evaluate(self, key: str | None) -> Outcome:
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
        interruptions, caps = history.interruptions(look), settings.run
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
            unmetered=interruptions * (caps.workers + OUTAGE) * caps.conversation_usd,
            broken_contracts={c.name: c.status for c in self._contracts.decision.unmet},
            faults=tuple(f for e in history.entries if e.look <= look for f in e.faults),
            conversations=(*history.conversations(look), *waiting),
        )
        return Outcome(found.model_copy(update=own), self._contracts.reasons)
