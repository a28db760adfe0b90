"""`costlab gate init`, `approve` and `digest`."""

import shlex
from pathlib import Path

import click

from costlab.cli.gate_options import a_folder, candidate_options, the_candidate
from costlab.pipeline import scaffold
from costlab.pipeline.project import REGISTRY, open_project


@click.command()
@click.argument("folder", metavar="DIR", type=a_folder)
def init(folder: Path) -> None:
    """Write a gate that works at once, offline, around an example application."""
    scaffold.create(folder, scaffold.example(folder))
    click.echo(
        f"Wrote a gate in {folder}. It spends nothing until gate.toml says so. Try it:\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  costlab gate static\n  costlab gate run\n  costlab gate decide\n\n"
        "Then change app/app.py, and do the same again."
    )
    if (root := scaffold.repository_of(folder)) != folder.resolve():
        click.echo(f"For GitHub to run it, move {scaffold.WORKFLOW} to the same path in {root}.")


@click.command()
@candidate_options
def approve(folder: Path, candidate: str | None, candidate_root: Path | None) -> None:
    """Make the candidate the baseline that later ones are compared with."""
    project = open_project(folder)
    artifact = the_candidate(project, candidate, candidate_root)
    scaffold.approve(project, artifact)
    kept = "" if artifact.image else f" and {project.baseline_folder(artifact.digest)}"
    click.echo(f"The baseline is now {artifact.digest}.\nCommit {REGISTRY}{kept} for review.")


@click.command()
@candidate_options
def digest(folder: Path, candidate: str | None, candidate_root: Path | None) -> None:
    """Print the candidate's digest."""
    click.echo(the_candidate(open_project(folder), candidate, candidate_root).digest)
