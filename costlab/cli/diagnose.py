"""`costlab diagnose`."""

import os
from decimal import Decimal
from typing import Any

import click

from costlab.cli.log_options import (
    Amount,
    limit_options,
    log_options,
    pairs,
    read_summary,
)
from costlab.cli.output import json_option, print_json, print_sections
from costlab.cli.report_files import STANDARD_OUTPUT, check_outputs, output_file, write
from costlab.core.diagnosis import exports, report
from costlab.core.diagnosis.daily import daily_chart
from costlab.core.diagnosis.diagnosis import Diagnosis, Question
from costlab.core.diagnosis.guards import Limits
from costlab.core.diagnosis.periods import Window, each_day, span
from costlab.core.document import Part, Section
from costlab.core.logs.summary import Summary
from costlab.core.schema import InputError
lazy from costlab.site.standalone import html

SHORTEST_FIX_DAYS = Decimal("0.01")


@click.command()
@log_options
@click.option(
    "--baseline", metavar="FROM..TO", help="The days that the estimate was made for, in UTC."
)
@click.option("--current", metavar="FROM..TO", help="The days to explain.")
@click.option("--invoice", type=Amount(), help="What the provider billed for the current window.")
@click.option(
    "--days", multiple=True, metavar="DRIVER=DAYS", help="How long a fix takes. May be repeated."
)
@click.option("--order", default="", metavar="DRIVER,...", help="An order of fixes to compare.")
@limit_options
@click.option("--markdown", type=output_file, help="Write the report and its records here.")
@click.option("--html", type=output_file, help="Write the report here, as one page.")
@json_option
def diagnose(baseline: str | None, current: str | None, as_json: bool, **given: Any) -> None:
    """Explain why a bill changed, from a log of its calls."""
    files = {kind: path for kind in ("markdown", "html") if (path := given.pop(kind))}
    windows = [Window.read(text) for text in (baseline, current) if text]
    invoice, order = given.pop("invoice"), given.pop("order").replace(",", " ").split()
    days = {name: _days(text) for name, text in pairs(given.pop("days"), "--days").items()}
    if len(windows) == 1 or (files and not windows):
        raise InputError("Give both --baseline and --current. With neither, it shows the days.")
    check_outputs(files.values(), [*given["paths"], given["price_file"]], as_json=as_json)
    summary = read_summary(given)
    if not windows:
        _ask_for_windows(summary, as_json=as_json)
        return
    found = Diagnosis(
        summary, Question(windows[0], windows[1], invoice, days, order, Limits(**given))
    )
    for kind, path in files.items():
        write(path, _report(found, kind))
    if as_json:
        print_json(exports.diagnosis_json(found))
    elif STANDARD_OUTPUT not in files.values():
        print_sections(report.sections(found))
        if found.best.spent is None:
            click.echo(
                f"Give days as in --days {found.fixes[0].id}=0.5, for: "
                f"{', '.join(f.id for f in found.fixes)}."
            )
        if not files:
            click.echo(
                "For a report to send, with its six records, add --html FILE or --markdown FILE."
            )


@click.command(hidden=True)
@log_options
@click.option("--most-bytes", type=int)
@json_option
def counters(as_json: bool, **given: Any) -> None:
    """A log's summary, for the server, which must keep a core for its players."""
    if hasattr(os, "nice"):
        os.nice(10)
    price_file = str(given["price_file"])
    try:
        summary = read_summary(given, threads=1)
    except InputError as error:
        print_json({"problem": str(error), "choices": error.choices})
        return
    # Where the server put the price file is no business of the uploader's.
    read_with = ["PRICES" if w == price_file else w for w in summary.read_with]
    print_json(summary.model_dump(mode="json") | {"read_with": read_with})


def _days(text: str) -> float:
    return float(max(Amount(10_000).convert(text, None, None), SHORTEST_FIX_DAYS))


def _ask_for_windows(summary: Summary, *, as_json: bool) -> None:
    question = (
        f"The log covers {span(summary)}. Choose the baseline yourself: the days that the "
        "estimate was "
        "made for. Then add --baseline FROM..TO --current FROM..TO."
    )
    if as_json:
        print_json(exports.days_json(summary) | {"next": question})
    else:
        parts: list[Part] = [daily_chart(each_day(summary)), *summary.notes, question]
        print_sections([Section("days", "Which days should be compared?", parts)])


def _report(found: Diagnosis, kind: str) -> str:
    if kind == "markdown":
        return exports.markdown(found)
    return html(found)
