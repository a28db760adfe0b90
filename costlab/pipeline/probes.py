"""Watches a release against scripted replies. No model is called, and nothing is declared."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product
from string import Template

from costlab.core.schema import InputError, compact
from costlab.core.source import ToolRequest
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.process import Exit
from costlab.pipeline.project import SETTINGS, Project
from costlab.pipeline.suite import Case
from costlab.providers.gateway.apis.api import Said
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.server import Ticket
from costlab.providers.gateway.synthetic import Model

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
        return [
            *self.ordinary,
            self.failing,
            *[self.looping] * (self.looping is not self.ordinary[0]),
        ]


async def probe(
    bench: Bench, artifact: Artifact, case: Case, model: Model, clock: Mapping[str, str] = {}
) -> Probe:
    contracts = bench.project.settings.static
    ticket = Ticket(bench.synthetic(model), max(contracts.calls, contracts.attempts) + 1, ())
    return Probe(case, ticket, await bench.converse(artifact, case, ticket, clock))


def failure_of(found: Probe) -> str:
    last_words = " ".join(found.exit.errors.strip().splitlines()[-1:])
    said = next(iter(found.ticket.stops.values()), last_words and f"It said: {last_words!r:.300}")
    how = found.exit.ending.replace("_", " ")
    return f"gave no answer to {found.case.id!r} ({how}). {said}".strip()


async def probe_all(bench: Bench, copy: Artifact) -> Probes:
    project = bench.project
    cases, tools = _chosen(project), list(project.settings.static.tools)
    turns = asyncio.Semaphore(project.settings.run.workers)

    async def one(case: Case, model: Model, clock: Mapping[str, str] = {}) -> Probe:
        async with turns:
            return await probe(bench, copy, case, model, clock)

    async def using(case: Case, tool: str) -> list[Probe]:
        model = partial(_asking, project, case, [tool], False)
        first = await one(case, model)
        if not project.settings.static.prefixes or (case, tool) != pairs[0]:
            return [first]
        await asyncio.sleep(1 - datetime.now(UTC).microsecond / 1e6)
        later = (datetime.now(UTC) + timedelta(days=1, seconds=4321)).isoformat(timespec="seconds")
        return [first, await one(case, model, {"TZ": ANOTHER_ZONE, "COSTLAB_NOW": later})]

    pairs, for_ever = (
        list(product(cases, tools or [""])),
        partial(_asking, project, cases[0], tools, True),
    )
    async with asyncio.TaskGroup() as group:
        ordinary = [group.create_task(using(*pair)) for pair in pairs]
        failing = group.create_task(one(cases[0], lambda _: None))
        looping = group.create_task(one(cases[0], for_ever)) if tools else None
    found = [each for task in ordinary for each in task.result()]
    return Probes(found, failing.result(), looping.result() if looping else found[0])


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
    return Said("", [ToolRequest(id=f"call_{results}", name=tool, arguments=compact(arguments))])


def _chosen(project: Project) -> list[Case]:
    named, cases = project.settings.static.cases, list(project.cases.values())
    if missing := [case_id for case_id in named if case_id not in project.cases]:
        raise InputError(f"{SETTINGS}: static.cases: the suite has no case {missing[0]!r}.")
    count = min(USUAL_CASES, len(cases))
    spread = [cases[n * (len(cases) - 1) // max(count - 1, 1)] for n in range(count)]
    return [project.cases[case_id] for case_id in named] or spread
