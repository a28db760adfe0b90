"""`costlab case`: trying, checking, generating and writing cases."""

import re
import shlex
import sys
from pathlib import Path

import click

from cases import checker, cold
from cases.catalogue import check_guest_id, find_case, guest_folder, load_cases
from cases.dossier import Dossier, Trial
from cases.library import Dice, assemble, load_library
from cases.log import write_log
from cases.schema import COLD_PREFIX, Case
from cases.writing import as_toml
from costlab.cli.output import json_option, print_json, print_table
from costlab.core.glossary import load_glossary, without_marks
from costlab.core.schema import InputError, place_of
from costlab.core.trace import SYNTHETIC
from costlab.core.units import Unit, show
from costlab.paths import fixtures_dir
from shopbot.engine.runs import Runner
from shopbot.engine.world import load_world
lazy from shopbot.gate.project import write_gate

FIRST_FAULTS = ("many-passages", "whole-profile")


@click.group()
def case() -> None:
    """Run, check and write the game's cases."""


@case.command()
@click.argument("name", metavar="CASE")
@click.option("--variant", default="shipped", show_default=True, help="The release to try.")
@json_option
def trial(name: str, variant: str, as_json: bool) -> None:
    """Put a variant of CASE through the teaching gate. Exits 0 whatever the verdict."""
    fixtures = fixtures_dir()
    dossier = Dossier(_find(name), load_world(fixtures), Runner())
    result = dossier.trial(dossier.fixed(dossier.case.variant(variant)))
    if not as_json:
        _print_trial(dossier, variant, result)
        return
    print_json(
        {
            **result.decision.as_json(),
            "source": SYNTHETIC,
            "prices": dossier.world.prices.version,
            "keeps_purpose": result.keeps_purpose,
            "baseline": result.baseline.as_json(),
            "candidate": result.candidate.as_json(),
        }
    )


@case.command()
@click.argument("names", metavar="[CASE or FILE]...", nargs=-1)
@click.option("--generated", type=click.IntRange(0, 10_000), default=0, help="Cold cases to add.")
@json_option
def check(names: tuple[str, ...], generated: int, as_json: bool) -> None:
    """Prove cases fair by running them. Exits 1 if any is not."""
    fixtures = fixtures_dir()
    world, glossary = load_world(fixtures), load_glossary(fixtures)
    cases = [_find(name) for name in names] or load_cases(fixtures).values()
    reports = [_check(case) for case in cases]
    for code in cold.sample_codes(generated):
        # A runner keeps every run, so each case gets its own.
        runner = Runner()
        drawn = cold.generate(code, fixtures, world, glossary, runner)
        reports.append(checker.check(Dossier(drawn, world, runner), glossary))
    if as_json:
        rows = [
            {"id": r.id, "fair": r.fair, "blind_win_rate": float(r.blind_win_rate)}
            | {"culprits": r.culprits, "problems": r.problems}
            for r in reports
        ]
        print_json({"cases": rows})
    else:
        for report in reports:
            wins = show(report.blind_win_rate, Unit.SHARE)
            verdict = f"fair. Blind guessing wins {wins} of games." if report.fair else "NOT READY."
            click.echo(f"{report.id}: {verdict}")
            for problem in report.problems:
                click.echo(f"  - {problem}")
    if not all(report.fair for report in reports):
        raise SystemExit(1)


@case.command(name="cold")
@click.argument("code")
@json_option
def print_cold(code: str, as_json: bool) -> None:
    """Print the cold case with this CODE as a case file. It holds the solution."""
    found = _generate(cold.read_code(code))
    click.echo(
        found.model_dump_json(by_alias=True)
        if as_json
        else as_toml(found, load_world(fixtures_dir()))
    )


@case.command()
@click.argument("name")
@click.option("--fault", "names", multiple=True, default=FIRST_FAULTS, help="One for each culprit.")
def new(name: str, names: tuple[str, ...]) -> None:
    """Write a working case. NAME is its id, for the data folder, or the path of a .toml file."""
    fixtures = fixtures_dir()
    library = load_library(fixtures)
    known = {fault.id: fault for fault in library.faults}
    faults = [known[name] for name in names if name in known]
    if len({fault.layer for fault in faults}) < len(names):
        unknown = [name for name in names if name not in known]
        wrong = f"There is no fault {unknown[0]!r}" if unknown else "A suspect can have only one"
        choices = ", ".join(f"{fault.id} ({fault.layer})" for fault in library.faults)
        raise InputError(f"{wrong}. Choose from: {choices}.")
    is_path = name.lower().endswith(".toml")
    case_id = "-".join(re.findall(r"[a-z0-9]+", (Path(name).stem if is_path else name).lower()))
    check_guest_id(case_id, load_cases(fixtures))
    path = Path(name) if is_path else guest_folder() / f"{case_id}.toml"
    drafted = assemble(fixtures, library, case_id, faults, Dice("new"), gap=False)
    drafted = drafted.model_copy(update={"title": case_id.replace("-", " ").title()})
    if unfair := _check(drafted).problems:
        raise InputError(f"Those faults hide each other, so choose others. {unfair[0]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(as_toml(drafted, load_world(fixtures)))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    click.echo(f"Wrote {path}\nEdit it, then run: costlab case check {shlex.quote(str(path))}")


def _find(name: str) -> Case:
    if name.startswith(COLD_PREFIX) and "." not in name:
        return _generate(cold.read_code(name))
    return find_case(fixtures_dir(), name)


def _generate(code: str) -> Case:
    fixtures = fixtures_dir()
    return cold.generate(code, fixtures, load_world(fixtures), load_glossary(fixtures), Runner())


def _check(case: Case) -> checker.Report:
    fixtures = fixtures_dir()
    world, glossary = load_world(fixtures), load_glossary(fixtures)
    with place_of(case.id):
        return checker.check(Dossier(case, world, Runner()), glossary)


def _print_trial(dossier: Dossier, variant: str, result: Trial) -> None:
    names = ("cost_per_resolved", "bulk_cost", "cache_hit_rate_calls", "cache_hit_rate_tokens")
    figures = [
        dossier.compare(name, result.baseline, result.candidate)
        for name in (*names, "profile_tokens_p95", "resolution_rate")
    ]
    print_table(
        [dossier.case.title, "healthy", variant],
        [
            [without_marks(f.measure.label), f.measure.show(f.before), f.measure.show(f.after)]
            for f in figures
        ],
    )
    print_table(
        ["Check", "Value", "Limit", "Result"],
        [[c.title, c.shown_with_interval, c.shown_limit, c.status] for c in result.decision.checks],
    )
    click.echo(f"{result.decision.verdict}. Synthetic evidence: not admissible for release.")


@case.command()
@click.argument("name", metavar="CASE")
def log(name: str) -> None:
    """Print a case's per-call log as CSV, for trying `costlab diagnose`."""
    fixtures = fixtures_dir()
    write_log(Dossier(find_case(fixtures, name), load_world(fixtures), Runner()), sys.stdout)


@case.command()
@click.argument("name", metavar="CASE")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option("--variant", help="The candidate. The default is the case's healthy release.")
def gate(name: str, folder: Path, variant: str | None) -> None:
    """Write a gate in DIR for a case's releases, to try `costlab gate` on."""
    fixtures = fixtures_dir()
    dossier = Dossier(_find(name), load_world(fixtures), Runner())
    candidate = dossier.fixed(dossier.case.variant(variant)) if variant else dossier.healthy
    releases = dossier.healthy, candidate
    write_gate(folder, fixtures, dossier.world, dossier.suite, dossier.policy, releases)
    click.echo(f"Wrote a gate. Start with: costlab gate static {shlex.quote(str(folder))}")
