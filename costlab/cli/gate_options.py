"""What the steps of a gate share: their options, and writing a report in every form."""

from pathlib import Path

import click

from costlab.cli.gate_reports import SUFFIXES, rendered
from costlab.cli.log_options import together
from costlab.cli.output import print_json, print_sections
from costlab.cli.report_files import write
from costlab.core.gate.report import Report
from costlab.core.schema import InputError
from costlab.pipeline.artifact import Artifact, find_artifact
from costlab.pipeline.project import Project, output_folder
from costlab.pipeline.settings import IMAGE

ON_A_TERMINAL = ("verdict", "checks", "moved")
a_folder = click.Path(path_type=Path, file_okay=False)
folder_argument = click.argument("folder", metavar="[DIR]", default=".", type=a_folder)
candidate_options = together(
    folder_argument,
    click.option("--candidate", "--artifact", help="A folder, a file or an image's digest."),
    click.option(
        "--candidate-root", type=a_folder, help="Another checkout of DIR, that has the candidate."
    ),
)
evidence_option = click.option(
    "--evidence",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The default is DIR/out/evidence.json.",
)
reports_option = click.option(
    "--reports", type=a_folder, help="Their folder. The default is DIR/out."
)


def the_candidate(project: Project, named: str | None, root: Path | None) -> Artifact:
    usual = project.settings.application.candidate
    if root and IMAGE.fullmatch(usual):
        raise InputError("An image is in no checkout. Build it, and name it with --candidate.")
    found = usual if IMAGE.fullmatch(usual) else str((root or project.folder) / usual)
    return find_artifact(found if named is None else named, project.settings.application.ignore)


def evidence_file(folder: Path, given: Path | None) -> Path:
    return given or output_folder(folder) / "evidence.json"


def cleared(*paths: Path) -> None:
    """So that a step which fails or is killed leaves no earlier success behind."""
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error


def report_files(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}.{kind}" for kind in SUFFIXES.values()]


def write_reports(report: Report, paths: list[Path], *, releases: bool) -> None:
    for path, kind in zip(paths, SUFFIXES, strict=True):
        write(path, rendered(report, kind, releases=releases))


def show(report: Report, paths: list[Path], *, as_json: bool) -> None:
    if as_json:
        print_json(report.as_json())
        return
    print_sections(each for each in report.sections() if each.id in ON_A_TERMINAL)
    # The verdict again, because the top of a long report has scrolled away.
    click.secho(f"\n{report.headline}", bold=True)
    if paths:
        click.echo(f"Reports: {paths[0].with_suffix('')}.{{{','.join(SUFFIXES.values())}}}")
