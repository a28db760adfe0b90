"""`costlab watch`."""

import sys
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from costlab.cli.log_options import limit_options, log_options, read_summary
from costlab.cli.output import json_option, print_json, print_sections
from costlab.core.diagnosis import exports, guards, report
from costlab.core.diagnosis.diagnosis import Diagnosis, Question
from costlab.core.diagnosis.guards import Limits
from costlab.core.diagnosis.periods import Period, Window, each_day, span
from costlab.core.document import Section
from costlab.core.schema import InputError
from costlab.core.unknown import Unknown


@click.command()
@log_options
@click.option(
    "--window", metavar="FROM..TO", help="Or a day, or yesterday. The default is every day."
)
@click.option("--baseline", metavar="FROM..TO", help="Days from which to set any limit not given.")
@limit_options
@json_option
def watch(window: str | None, baseline: str | None, as_json: bool, **given: Any) -> None:
    """Check each day of a log. Exits 1 if a guard fires or cannot be evaluated."""
    if window == "yesterday":
        window = str(datetime.now(UTC).date() - timedelta(days=1))
    wanted, usual = (Window.read(text) if text else None for text in (window, baseline))
    summary = read_summary(given)
    limits = Limits(**given)
    watched = Period.of(summary, wanted or span(summary), "watched").window
    if wanted and watched != wanted:
        raise InputError(f"The log has only {watched} of {wanted}, so the rest cannot be checked.")
    if usual:
        limits = _from_baseline(Diagnosis(summary, Question(usual, watched, limits=limits)))
    elif limits.top_models and limits.top_share is None:
        raise InputError("--top-model needs --top-share or --baseline, to set its limit.")
    if limits.top_share is not None and not limits.top_models:
        raise InputError("--top-share needs --top-model, to say which calls it counts.")
    found = guards.watch([day for day in each_day(summary) if day.window.first in watched], limits)
    if not found:
        raise InputError(
            "There is nothing to check. Give --ratified, another limit, or --baseline."
        )
    is_quiet = all(guard.status == "quiet" for guard in found)
    if as_json:
        listed = list(map(exports.guard_json, found))
        print_json(
            {"quiet": is_quiet, "window": str(watched), "guards": listed, "notes": summary.notes}
        )
    else:
        title = f"{'Every guard is quiet' if is_quiet else 'A guard needs attention'}, {watched}"
        print_sections([Section("guards", title, [report.guard_table(found), *summary.notes])])
    sys.exit(0 if is_quiet else 1)


def _from_baseline(diagnosis: Diagnosis) -> Limits:
    cost = diagnosis.before.cost_per_conversation
    if diagnosis.limits.ratified is None and isinstance(cost, Unknown):
        raise InputError(
            f"The baseline cannot set the cost guard: {cost.reason}. Give --ratified, or give "
            "the other limits in place of --baseline."
        )
    return diagnosis.limits
