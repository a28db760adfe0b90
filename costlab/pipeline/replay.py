"""Puts the scheduled cases to both releases, under the caps, and records each conversation."""

import asyncio
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from random import Random
from time import monotonic
from typing import NamedTuple

from aiohttp import ClientSession

from costlab.core.gate.record import SIDES, Conversation, Side
from costlab.core.tokens import estimate_tokens
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.process import Exit
from costlab.pipeline.project import Project
from costlab.pipeline.settings import SYNTHETIC_MODELS
from costlab.pipeline.suite import Case
from costlab.providers.gateway.purse import Purse
from costlab.providers.gateway.server import NO_ROOM, NOT_ALLOWED, TOO_MANY_CALLS, Ticket
from costlab.providers.gateway.upstream import Line, LiveUpstream, Upstream
from costlab.providers.transport import TURNED_AWAY

OUTAGE = 6
"""Conversations in a row, of both sides, that end with the provider failing."""


class Turn(NamedTuple):
    side: Side
    case: Case
    repetition: int

    @property
    def not_run(self) -> Conversation:
        side, case, repetition = self
        return Conversation(
            side=side, case_id=case.id, repetition=repetition, slice=case.slice, ending="not_run"
        )


def turns_of(project: Project, look: int, seed: str) -> list[Turn]:
    """A case's two sides run together, so that neither has the better hour."""
    random, cases = Random(seed), list(project.schedule(look))
    random.shuffle(cases)
    return [Turn(side, *case) for case in cases for side in random.sample(SIDES, len(SIDES))]


class Replay:
    def __init__(
        self,
        bench: Bench,
        artifacts: Mapping[Side, Artifact],
        lines: Mapping[str, Line],
        budget: Purse,
        keep: Callable[[Conversation, str], None],
    ) -> None:
        """With no lines, it is synthetic. `keep` is also given what went wrong, if anything."""
        self._bench, self._artifacts, self._lines = bench, artifacts, lines
        self._budget, self._keep, self._caps = budget, keep, bench.project.settings.run
        self._deadline = monotonic() + self._caps.minutes * 60
        self._pause = ""
        self._status: int | None = None
        self._failed: list[tuple[Conversation, str]] = []

    async def play(self, turns: Sequence[Turn]) -> str:
        """Says why, if it paused before the end."""
        async with ClientSession() as self._session:
            self._warm = {side: self._cold() for side in SIDES if self._caps.cache == "warm"}
            await self._share_out([Turn(side, t.case, 0) for t in turns[:1] for side in self._warm])
            await self._share_out(turns)
        if not self._pause and len(self._failed) > len(turns) / 2:
            self._pause_for_an_outage()
        self._keep_the_failed()
        return self._pause

    async def _share_out(self, turns: Sequence[Turn]) -> None:
        waiting = iter(turns)

        async def work() -> None:
            for turn in waiting:
                if monotonic() > self._deadline:
                    self._pause = self._pause or "its minutes ran out"
                if self._pause:
                    return
                await self._converse(turn)

        async with asyncio.TaskGroup() as group:
            for _ in range(self._caps.workers):
                group.create_task(work())

    def _cold(self) -> Upstream:
        if self._lines:
            return LiveUpstream(self._session, self._lines)
        name = SYNTHETIC_MODELS[self._bench.project.settings.synthetic_model]
        return self._bench.synthetic(pkgutil.resolve_name(name))

    async def _converse(self, turn: Turn) -> None:
        side, case, _ = turn
        own = Purse("conversation_usd", self._caps.conversation_usd)
        ticket = Ticket(self._warm.get(side) or self._cold(), self._caps.calls, (own, self._budget))
        exit_ = await self._bench.converse(self._artifacts[side], case, ticket)
        found = self._scored(turn.not_run, case, ticket, exit_)
        troubles = [*ticket.stops.values(), exit_.errors * (exit_.ending != "answered")]
        trouble = "\n".join(filter(None, troubles))
        is_too_small = ticket.empty_purse is own and side == "baseline" and not own.spent
        if ticket.empty_purse is self._budget or is_too_small:
            self._pause = ticket.stops[NO_ROOM].rstrip(".")
            self._failed.append((found, trouble))
        elif ticket.calls and ticket.calls[-1].failed:
            self._failed.append((found, trouble))
            self._status = ticket.last_status
            if len(self._failed) >= OUTAGE:
                self._pause_for_an_outage()
        else:
            self._keep_the_failed()
            self._keep(found, trouble)

    def _pause_for_an_outage(self) -> None:
        """If the baseline fails too, it is no fault of the candidate's."""
        if any(found.side == "baseline" for found, _ in self._failed):
            how = f"answered {self._status}" if self._status else "gave no answer"
            meaning = TURNED_AWAY.get(self._status or 0)
            if self._status == 401 and not all(line.key for line in self._lines.values()):
                meaning = "a url is sent no key unless key_variable names one"
            self._pause = f"the provider {how}" + (f" ({meaning})" if meaning else "")
        else:
            self._keep_the_failed()

    def _keep_the_failed(self) -> None:
        """Those that a pause voids stay in the evidence, and are run again."""
        for found, trouble in self._failed:
            self._keep(
                found.model_copy(update={"repetition": 0}) if self._pause else found, trouble
            )
        self._failed.clear()

    def _scored(
        self, scheduled: Conversation, case: Case, ticket: Ticket, exit_: Exit
    ) -> Conversation:
        sizes = defaultdict(list)
        results = (p for asked in ticket.asked for p in asked.pieces if p.role == "tool_result")
        for tool, text in dict.fromkeys((piece.tool, piece.text) for piece in results):
            if tool and tool.name in self._bench.project.settings.static.tools:
                sizes[tool.name].append(estimate_tokens(text))
        is_over = exit_.ending == "too_long" or bool(
            ticket.stops.keys() & {NOT_ALLOWED, TOO_MANY_CALLS}
        )
        resolved = exit_.ending == "answered" and case.is_resolved_by(exit_.answer)
        return scheduled.model_copy(
            update={
                "ending": exit_.ending,
                "stops": tuple(ticket.stops),
                "breaks_a_cap": is_over,
                # The gate's own lack of money is no fault of the application's.
                "resolved": None if NO_ROOM in ticket.stops and not resolved else resolved,
                "critical": case.does_harm(exit_.answer),
                "milliseconds": exit_.milliseconds,
                "attempts": tuple(ticket.calls),
                "tool_tokens": {name: tuple(own) for name, own in sizes.items()},
            }
        )
