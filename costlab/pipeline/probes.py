"""Watches a release against scripted replies. No model is called, and nothing is declared."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from string import Template

from costlab.core.schema import InputError
from costlab.core.source import ToolRequest
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.process import Exit
from costlab.pipeline.project import SETTINGS, Project
from costlab.pipeline.suite import Case
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.replies import Said
from costlab.providers.gateway.server import Ticket
from costlab.providers.gateway.synthetic import Model
from costlab.providers.wire import as_json

USUAL_CASES = 6
ANOTHER_ZONE = "FAR-13:37"
ANSWER = Said("This is a scripted answer.")


@dataclass(frozen=True)
class Probe:
    case: Case
    ticket: Ticket
    exit: Exit


@dataclass(frozen=True)
class Probes:
    ordinary: list[Probe]
    failing: Probe
    """Every call fails."""
    looping: Probe
    """Every reply asks for a tool."""

    @property
    def all(self) -> list[Probe]:
        return [*self.ordinary, self.failing, self.looping]


async def probe(
    bench: Bench, artifact: Artifact, case: Case, model: Model, clock: Mapping[str, str] = {}
) -> Probe:
    contracts = bench.project.settings.static
    ticket = Ticket(bench.synthetic(model), max(contracts.calls, contracts.attempts) + 1, ())
    return Probe(case, ticket, await bench.converse(artifact, case, ticket, clock))


async def check_it_starts(bench: Bench, artifact: Artifact, side: str) -> None:
    """So that a mistake in a command costs neither money nor a candidate's one evaluation."""
    found = await probe(bench, artifact, next(iter(bench.project.cases.values())), lambda _: ANSWER)
    if found.exit.ending != "answered" and not found.ticket.calls:
        raise InputError(f"The {side} {failure_of(found)}")
    if not artifact.is_unchanged:
        raise InputError(f"The {side} changes its own files as it runs, so it has no one digest.")


def failure_of(found: Probe) -> str:
    last_words = " ".join(found.exit.errors.strip().splitlines()[-1:])
    said = next(iter(found.ticket.stops.values()), last_words and f"It said: {last_words!r:.300}")
    how = found.exit.ending.replace("_", " ")
    return f"gave no answer to {found.case.id!r} ({how}). {said}".strip()


async def probe_all(bench: Bench, candidate: Artifact) -> Probes:
    project = bench.project
    cases, tools = _chosen(project), list(project.settings.static.tools)
    turns = asyncio.Semaphore(project.settings.run.workers)

    async with bench.holding(candidate) as [copy]:

        async def one(case: Case, model: Model, clock: Mapping[str, str] = {}) -> Probe:
            async with turns:
                return await probe(bench, copy, case, model, clock)

        async def now_and_later() -> list[Probe]:
            first = await one(cases[0], lambda _: ANSWER)
            await asyncio.sleep(1 - datetime.now(UTC).microsecond / 1e6)
            later = (datetime.now(UTC) + timedelta(days=1, seconds=4321)).isoformat(
                timespec="seconds"
            )
            return [
                first,
                await one(cases[0], lambda _: ANSWER, {"TZ": ANOTHER_ZONE, "COSTLAB_NOW": later}),
            ]

        async with asyncio.TaskGroup() as group:
            clocks = group.create_task(now_and_later())
            failing = group.create_task(one(cases[0], lambda _: None))
            looping = group.create_task(
                one(cases[0], partial(_asking, project, cases[0], tools, True))
            )
            ordinary = [
                group.create_task(one(case, partial(_asking, project, case, [tool], False)))
                for case in cases
                for tool in tools or [""]
            ]
    found = [*clocks.result(), *(task.result() for task in ordinary)]
    return Probes(found, failing.result(), looping.result())


def _asking(project: Project, case: Case, tools: list[str], for_ever: bool, asked: Asked) -> Said:
    results = sum(piece.role == "tool_result" for piece in asked.pieces)
    tool = next((tool for tool in tools if tool in asked.tools), None)
    if tool is None or (asked.pieces[-1].role == "tool_result" and not for_ever):
        return ANSWER
    facts = case.input if isinstance(case.input, dict) else {"input": case.input}
    arguments = {
        name: Template(value).safe_substitute(facts) if isinstance(value, str) else value
        for name, value in project.settings.static.tools[tool].arguments.items()
    }
    return Said("", [ToolRequest(id=f"call_{results}", name=tool, arguments=as_json(arguments))])


def _chosen(project: Project) -> list[Case]:
    named, cases = project.settings.static.cases, list(project.cases.values())
    if missing := [case_id for case_id in named if case_id not in project.cases]:
        raise InputError(f"{SETTINGS}: static.cases: the suite has no case {missing[0]!r}.")
    count = min(USUAL_CASES, len(cases))
    spread = [cases[n * (len(cases) - 1) // max(count - 1, 1)] for n in range(count)]
    return [project.cases[case_id] for case_id in named] or spread
