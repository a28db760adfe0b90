"""`costlab gate decide` and `verify`, which need no secret and run nothing."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from costlab.cli import gate_options as options
from costlab.cli.output import json_option
from costlab.core.gate.decision import Verdict
from costlab.core.schema import InputError
from costlab.pipeline import decide as deciding
from costlab.pipeline.project import SETTINGS, open_project, output_folder

EXCEPTION = 3


@click.command()
@options.candidate_options
@options.evidence_option
@options.reports_option
@click.option(
    "--expect",
    type=click.Choice(Verdict, case_sensitive=False),
    help="Exit 0 for this verdict, to test the plumbing.",
)
@json_option
def decide(
    folder: Path,
    candidate: str | None,
    candidate_root: Path | None,
    evidence: Path | None,
    reports: Path | None,
    expect: Verdict | None,
    as_json: bool,
) -> None:
    """Validate the evidence and decide. Exits 0 only for an admissible PASS."""
    has_a_place = reports or (folder / SETTINGS).exists()
    paths = options.report_files(reports or output_folder(folder), "report") if has_a_place else []
    evidence = options.evidence_file(folder, evidence)
    if evidence.resolve() in map(Path.resolve, paths):
        raise InputError(f"A report would be written over {evidence}. Choose other --reports.")
    options.cleared(*paths)
    try:
        project = open_project(folder)
        digest = options.the_candidate(project, candidate, candidate_root).digest
    except InputError as error:
        if paths:
            options.write_reports(deciding.unreadable("unknown", str(error)), paths, releases=True)
        raise
    report = deciding.decide(project, evidence, digest, datetime.now(UTC))
    options.write_reports(report, paths, releases=True)
    options.show(report, paths, as_json=as_json)
    verdict = report.decision.verdict
    if expect:
        click.echo(f"Expected {expect}, and found {verdict}. That releases nothing.", err=True)
    sys.exit(0 if (verdict is expect if expect else report.decision.release_admissible) else 1)


@click.command()
@options.candidate_options
@options.evidence_option
@json_option
def verify(
    folder: Path,
    candidate: str | None,
    candidate_root: Path | None,
    evidence: Path | None,
    as_json: bool,
) -> None:
    """At deployment. Exits 0 only for an admissible PASS, and 3 for an exception."""
    project = open_project(folder)
    digest = options.the_candidate(project, candidate, candidate_root).digest
    report = deciding.verify(
        project, options.evidence_file(folder, evidence), digest, datetime.now(UTC)
    )
    options.show(report, [], as_json=as_json)
    sys.exit(
        0 if report.decision.release_admissible else EXCEPTION if report.fields["exceptions"] else 1
    )
