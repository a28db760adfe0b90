"""`costlab case trial` and `costlab case check`."""

import click

from cases import checker
from cases.catalogue import find_case, load_cases
from cases.dossier import Dossier, Trial
from costlab.cli.output import json_option, print_json, print_table
from costlab.core.glossary import load_glossary, without_marks
from costlab.core.trace import SYNTHETIC
from costlab.core.units import Unit, show
from costlab.paths import fixtures_dir
from shopbot.engine.runs import Runner
from shopbot.engine.world import load_world


@click.group()
def case() -> None:
    """Run and check the game's cases."""


@case.command()
@click.argument("name", metavar="CASE")
@click.option("--variant", default="shipped", show_default=True, help="The release to try.")
@json_option
def trial(name: str, variant: str, as_json: bool) -> None:
    """Put a variant of CASE through the teaching gate. Exits 0 whatever the verdict."""
    fixtures = fixtures_dir()
    dossier = Dossier(find_case(fixtures, name), load_world(fixtures), Runner())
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
@json_option
def check(names: tuple[str, ...], as_json: bool) -> None:
    """Prove cases fair by running them. Exits 1 if any is not."""
    fixtures = fixtures_dir()
    world, glossary, runner = load_world(fixtures), load_glossary(fixtures), Runner()
    cases = [find_case(fixtures, name) for name in names] or load_cases(fixtures).values()
    reports = [checker.check(Dossier(case, world, runner), glossary) for case in cases]
    if as_json:
        rows = [
            {"id": r.id, "fair": r.fair, "blind_win_rate": float(r.blind_win_rate)}
            | {"problems": r.problems}
            for r in reports
        ]
        print_json({"cases": rows})
    else:
        for report in reports:
            wins = show(report.blind_win_rate, Unit.SHARE)
            click.echo(f"{report.id}: {'fair' if report.fair else 'UNFAIR'}. Blind wins: {wins}.")
            for problem in report.problems:
                click.echo(f"  - {problem}")
    if not all(report.fair for report in reports):
        raise SystemExit(1)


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
        [[c.title, c.shown_value, c.shown_limit, c.status] for c in result.decision.checks],
    )
    click.echo(f"{result.decision.verdict}. Synthetic evidence: not admissible for release.")
