"""Gate 1: takes copies of both releases, opens their history, and has them evaluated."""

from collections.abc import Mapping
from pathlib import Path

from costlab.core.gate.record import SIDES, Side
from costlab.core.schema import InputError, digest
from costlab.pipeline import history as histories
from costlab.pipeline import static
from costlab.pipeline.artifact import Artifact, find_artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.evaluator import EXTENSION_KEY, Evaluator, Outcome, Progress
from costlab.pipeline.judging import can_be_extended
from costlab.pipeline.project import REGISTRY, Project
from costlab.pipeline.signing import Signer
from costlab.providers.gateway.upstream import Line


def approved_baseline(project: Project) -> Artifact:
    approved, ignore = project.registry.baseline, project.settings.application.ignore
    folder = project.baseline_folder(approved)
    is_image = project.settings.application.takes_images
    found = find_artifact(approved if is_image else str(folder), ignore)
    if not approved.endswith(found.digest):
        raise InputError(f"{folder} is not the baseline that {REGISTRY} approves. Restore it.")
    return found


async def evaluate(
    bench: Bench,
    signer: Signer,
    candidate: Artifact,
    history_folder: Path,
    progress: Progress,
    *,
    key: str | None,
    extend: bool,
) -> Outcome:
    project, settings, trusted = bench.project, bench.project.settings, bench.project.registry.keys
    if signer.public not in trusted:
        raise InputError(f"The signing key is not one of those in {REGISTRY}.")
    live = settings.providers if settings.source == "live" else {}
    lines = {name: Line.to(name, own) for name, own in live.items()}
    # The probes get a copy of their own, in case it remembers their scripted answers.
    async with bench.holding(approved_baseline(project), candidate, candidate) as (*sides, probed):
        artifacts = dict(zip(SIDES, sides, strict=True))
        for copy in sides:
            copy.check_holds_none_of(project.secrets())
        question = _question(project, artifacts)
        with histories.opened(history_folder, question, signer, trusted) as history:
            contracts = await static.check_copy(bench, probed)
            evaluator = Evaluator(bench, artifacts, lines, history, contracts, progress)
            first = await evaluator.evaluate(key)
            if extend and not first.contract_faults and can_be_extended(project, first.evaluation):
                return await evaluator.evaluate(EXTENSION_KEY)
            return first


def _question(project: Project, artifacts: Mapping[Side, Artifact]) -> str:
    """All that can change a result. Editing a limit or a budget buys no second try."""
    candidate = artifacts["candidate"].digest
    run_by = {"source", "application", "providers", "run", "synthetic_model", "data_class"}
    but = {"application": {"candidate"}, "run": {"budget_usd", "minutes", "workers"}}
    prices = (own.prices for own in project.settings.providers.values())
    return digest(
        *(artifact.digest for artifact in artifacts.values()),
        project.settings.model_dump_json(include=run_by, exclude=but, exclude_defaults=True),
        *(case.model_dump_json(exclude_defaults=True) for case in project.cases.values()),
        *(project.hashes[str(path)] for path in prices if path),
        str(sum(renewal.endswith(candidate) for renewal in project.registry.renewals)),
    )[:32]
