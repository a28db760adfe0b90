"""`costlab gate`."""

import sys
from pathlib import Path

import click

from costlab.cli.log_options import saved
from costlab.cli.output import json_option, print_json, print_sections
from costlab.cli.report_files import STANDARD_OUTPUT, check_outputs, output_file, write
from costlab.core.document import as_markdown
from costlab.core.gate.decision import Verdict
from costlab.core.gate.production import ProductionPolicy
from costlab.core.gate.report import TITLE, Comparison
from costlab.core.gate.results_file import read_results
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.logs.loading import open_database
from costlab.core.schema import InputError, load
from costlab.paths import fixtures_dir


@click.group()
def gate() -> None:
    """Judge a release by its cost per resolved conversation."""


@gate.command()
@click.argument(
    "files",
    metavar="BASELINE CANDIDATE",
    nargs=2,
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    callback=saved,
)
@click.option("--policy", default="production", help="production, teaching, or a TOML file.")
@click.option("--markdown", type=output_file, help="Write the report here.")
@click.option("--html", type=output_file, help="Write the report here, as one page.")
@json_option
def compare(
    files: list[Path], policy: str, markdown: Path | None, html: Path | None, as_json: bool
) -> None:
    """Compare two CSV files of case_id, cost_usd and resolved. Exits 0 only for PASS."""
    check_outputs([markdown, html], [*files, Path(policy)], as_json=as_json)
    limits = _policy(policy)
    with open_database(threads=1) as database:
        baseline, candidate = (read_results(database, path) for path in files)
    found = Comparison(baseline, candidate, limits.compare(baseline, candidate))
    if markdown:
        write(markdown, as_markdown(TITLE, found.sections()))
    if html:
        from costlab.site.standalone import page

        write(html, page(TITLE, found.sections()))
    if as_json:
        print_json(found.as_json())
    elif STANDARD_OUTPUT not in (markdown, html):
        print_sections(found.sections())
    sys.exit(0 if found.decision.verdict is Verdict.PASS else 1)


def _policy(name: str) -> ProductionPolicy | TeachingPolicy:
    if name == "teaching":
        return load(TeachingPolicy, fixtures_dir() / "policies" / "teaching.toml")
    path = fixtures_dir() / "gate" / "production.toml" if name == "production" else Path(name)
    if not path.exists():
        raise InputError(f"There is no policy {name!r}. Give production, teaching or a file.")
    found = load(ProductionPolicy, path)
    # A changed copy can keep the version of the file that it came from.
    own = {"version": f"{found.version}, from {path.name}"}
    return found if name == "production" else found.model_copy(update=own)
