"""`costlab gate compare` and `canary`, for results that a team has measured for itself."""

import sys
from pathlib import Path

import click

from costlab.cli.gate_reports import rendered
from costlab.cli.log_options import Decorator, saved, together
from costlab.cli.output import json_option, print_json, print_sections
from costlab.cli.report_files import STANDARD_OUTPUT, check_outputs, output_file, write
from costlab.core.gate.canary import Canary
from costlab.core.gate.comparison import of_own_results
from costlab.core.gate.decision import Verdict
from costlab.core.gate.production import ProductionPolicy
from costlab.core.gate.report import Report
from costlab.core.gate.results_file import read_results, read_traffic
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.logs.loading import open_database
from costlab.core.schema import InputError, load
from costlab.paths import fixtures_dir

STATUSES = {"promote": 0, "roll_back": 1, "wait": 3}


def _two_files(names: str, policies: str) -> Decorator:
    a_file = click.Path(path_type=Path, dir_okay=False, allow_dash=True)
    return together(
        click.argument("files", metavar=names, nargs=2, type=a_file, callback=saved),
        click.option("--policy", default="production", help=f"{policies} or a TOML file."),
        click.option("--markdown", type=output_file, help="Write the report here."),
        click.option("--html", type=output_file, help="Write the report here, as one page."),
        click.option("--junit", type=output_file, help="Write the checks here, as JUnit XML."),
        json_option,
    )


@click.command()
@_two_files("BASELINE CANDIDATE", "production, teaching,")
def compare(files: list[Path], policy: str, as_json: bool, **outputs: Path | None) -> None:
    """Compare two CSV files of case_id, cost_usd and resolved. Exits 0 only for PASS."""
    check_outputs(outputs.values(), [*files, Path(policy)], as_json=as_json)
    teaching = fixtures_dir() / "policies" / "teaching.toml"
    limits = load(TeachingPolicy, teaching) if policy == "teaching" else _production(policy)
    with open_database(threads=1) as database:
        baseline, candidate = (read_results(database, path) for path in files)
    report = of_own_results(baseline, candidate, limits.compare(baseline, candidate)).report()
    _deliver(report, outputs, as_json=as_json)
    sys.exit(0 if report.decision.verdict is Verdict.PASS else 1)


@click.command()
@_two_files("CONTROL CANARY", "production")
@click.option("--served", type=click.IntRange(0), help="The conversations sent to the canary.")
@click.option("--final", is_flag=True, help="The window has ended, so do not wait.")
def canary(
    files: list[Path],
    policy: str,
    served: int | None,
    final: bool,
    as_json: bool,
    **outputs: Path | None,
) -> None:
    """Compare a canary's log with its control's. Exits 0 to promote, 1 to roll back, 3 to wait."""
    check_outputs(outputs.values(), [*files, Path(policy)], as_json=as_json)
    limits = _production(policy)
    with open_database(threads=1) as database:
        control, tried = (read_traffic(database, path) for path in files)
    report = Canary(control, tried, limits, served, final).report()
    _deliver(report, outputs, as_json=as_json)
    sys.exit(STATUSES[report.fields["action"]])


def _deliver(report: Report, outputs: dict[str, Path | None], *, as_json: bool) -> None:
    for kind, path in outputs.items():
        if path:
            write(path, rendered(report, kind))
    if as_json:
        print_json(report.as_json())
    elif STANDARD_OUTPUT not in outputs.values():
        print_sections(report.sections())


def _production(name: str) -> ProductionPolicy:
    path = fixtures_dir() / "gate" / "production.toml" if name == "production" else Path(name)
    if not path.exists():
        raise InputError(f"There is no policy {name!r}. Give production or a file.")
    found = load(ProductionPolicy, path)
    # A changed copy can keep the version of the file that it came from.
    own = {"version": f"{found.version}, from {path.name}"}
    return found if name == "production" else found.model_copy(update=own)
