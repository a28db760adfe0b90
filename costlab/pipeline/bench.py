"""Holds a conversation between a release and an upstream, through the gateway."""

import json
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from costlab.core.schema import InputError
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.process import Exit, hide_own_memory, run_once
from costlab.pipeline.project import SETTINGS, Project
from costlab.pipeline.settings import IMAGE_PLACE
from costlab.pipeline.suite import Case
from costlab.providers.gateway.apis import BY_PROVIDER
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.server import Gateway, Terms, Ticket
from costlab.providers.gateway.synthetic import Model, SyntheticUpstream
from costlab.providers.tariff import Tariff


@dataclass(frozen=True)
class Isolation:
    """How the machine that runs the gate keeps an application in."""

    sandbox: Path | None = None
    listen: str = "127.0.0.1"


class Bench:
    def __init__(self, project: Project, isolation: Isolation) -> None:
        self.project, self._isolation = project, isolation
        self._gateway = Gateway(self.terms)

    @cached_property
    def terms(self) -> dict[str, Terms]:
        settings, today = self.project.settings, datetime.now(UTC).date()
        return {
            name: Terms(
                Tariff(
                    own,
                    self.project.folder,
                    BY_PROVIDER[name].address(own),
                    f"{SETTINGS}, give {name}",
                ),
                [
                    model
                    for model, allowance in own.models.items()
                    if settings.data_class in allowance.data_classes
                    and not allowance.has_expired(today)
                ],
                settings.run.output_tokens,
                own.extra_fields,
                own.unbilled_statuses,
            )
            for name, own in settings.providers.items()
        }

    def minimum_for(self, asked: Asked) -> int | None:
        return self.project.settings.providers[asked.api.provider].minimum_for(asked.model)

    def synthetic(self, model: Model) -> SyntheticUpstream:
        return SyntheticUpstream(model, self.minimum_for)

    @asynccontextmanager
    async def holding(self, *artifacts: Artifact) -> AsyncIterator[Sequence[Artifact]]:
        """Gives copies to run, whose paths do not say which is which."""
        hide_own_memory()
        with TemporaryDirectory(prefix="costlab-", ignore_cleanup_errors=True) as scratch:
            copies = [each.copied_to(Path(scratch, os.urandom(8).hex())) for each in artifacts]
            async with self._gateway.serving(self._isolation.listen):
                yield copies

    async def converse(
        self, artifact: Artifact, case: Case, ticket: Ticket, clock: Mapping[str, str] = {}
    ) -> Exit:
        application, sandbox = self.project.settings.application, self._isolation.sandbox
        if bool(artifact.image) != application.takes_images:
            raise InputError(
                f"A command with {IMAGE_PLACE} in it takes images, by digest, and no other does."
            )
        command = [word.replace(IMAGE_PLACE, artifact.image) for word in application.command]
        variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(artifact.folder),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "COSTLAB_NOW": datetime.now(UTC).isoformat(timespec="seconds"),
            **application.variables,
            **clock,
        }
        async with self._gateway.admitting(ticket) as addresses:
            for_a_sandbox = " ".join((variables | addresses).keys() - {"PATH", "HOME"})
            return await run_once(
                [str(sandbox), *command] if sandbox else command,
                artifact.folder,
                variables | addresses | {"COSTLAB_VARIABLES": for_a_sandbox},
                json.dumps(case.input).encode() + b"\n",
                self.project.settings.run.seconds,
            )
