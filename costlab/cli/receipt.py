"""`costlab receipt`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import click

from costlab.cli.log_options import log_options, progress, read_options
from costlab.cli.output import json_option, print_json, print_table, print_tally
from costlab.core.logs.counting import single_calls
from costlab.core.logs.files import LogFile, find_files
from costlab.core.logs.format import Options
from costlab.core.logs.loading import load, open_database
from costlab.core.logs.reading import left_out, sort_files, summarise
from costlab.core.pricing import Prices, total
from costlab.core.receipt import Charged, Tally, call_as_json, counts_as_json
from costlab.core.responses.calls import FORMATS, Call, read_calls
from costlab.core.schema import InputError, place_of, read_text
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import known_part
from costlab.core.usage import Category
from costlab.providers.prices import load_prices

LARGEST_FILE_BYTES = 200_000_000
MOST_ROWS = 40


@dataclass
class Found:
    count: int = 0
    sums: list[Charged] = field(default_factory=list)
    listed: list[tuple[int, Charged]] = field(default_factory=list)
    """Single calls, each with the place of its file among the files."""
    notes: list[str] = field(default_factory=list)


@click.command()
@log_options
@click.option("--totals-only", is_flag=True, help="Leave out the single calls.")
@json_option
def receipt(totals_only: bool, as_json: bool, **given: Any) -> None:
    """Print the receipt for providers' responses or streams, or for a log."""
    options, prices, found = (
        read_options(given, *FORMATS),
        load_prices(given["price_file"]),
        Found(),
    )
    files = find_files(given["paths"], found.notes)
    most_listed = 0 if totals_only else None if as_json else MOST_ROWS
    others = (
        files
        if options.format_name in FORMATS
        else _add_logs(found, files, options, prices, most_listed)
    )
    _add_responses(found, others, files, options, prices)
    if not found.count:
        raise InputError(" ".join(["There is no call in those files.", *found.notes]))
    tally = Tally(found.sums)
    calls = [call for _, call in sorted(found.listed, key=lambda pair: pair[0])][:most_listed]
    if not as_json:
        _print(found, tally, calls, prices)
        return
    totals = {
        "calls": found.count,
        **counts_as_json(tally.usage, tally.total),
        "known_charge_usd": for_json(known_part(tally.total), Unit.USD),
    }
    listed = {} if totals_only else {"calls": [call_as_json(call) for call in calls]}
    about = {"prices": prices.version, "unknown": tally.gaps, "notes": found.notes}
    print_json({**listed, "totals": totals, **about})


def _add_logs(
    found: Found, files: list[LogFile], options: Options, prices: Prices, most_listed: int | None
) -> list[LogFile]:
    """Returns the files that are not logs."""
    with open_database() as database, progress(database):
        sources, others = sort_files(database, files, options)
        if sources:
            logs = load(database, sources, options, found.notes)
            summary = summarise(database, logs, options, prices, found.notes)
            found.sums, found.notes = list(summary.slices), summary.notes
            found.count = sum(each.calls for each in summary.slices)
            places = {file: number for number, file in enumerate(files)}
            for log in logs if most_listed != 0 else ():
                calls = islice(single_calls(database, log, prices), most_listed)
                found.listed += ((places[sources[number].file], call) for number, call in calls)
    return others


def _add_responses(
    found: Found, others: list[LogFile], files: list[LogFile], options: Options, prices: Prices
) -> None:
    places, strangers = {file: number for number, file in enumerate(files)}, []
    for file in others:
        calls: list[Call] = []
        try:
            calls += _responses(file, options, prices)
        except InputError:
            # In a folder, a file that holds no response at all is something else.
            if file.named or calls:
                raise
            strangers.append(file)
        found.count += len(calls)
        found.sums += calls
        found.listed += ((places[file], call) for call in calls)
    found.notes += left_out(strangers)


def _responses(file: LogFile, options: Options, prices: Prices) -> Iterator[Call]:
    with place_of(file.path.name):
        file.check_growth(LARGEST_FILE_BYTES)
    text = read_text(file.path, LARGEST_FILE_BYTES, is_gzip=file.is_gzip)
    with place_of(file.path.name):
        yield from read_calls(text, prices, options.format_name, options.model)


def _print(found: Found, tally: Tally, calls: Sequence[Charged], prices: Prices) -> None:
    if len(calls) > 1:
        rows = [
            [
                call.model or "unnamed",
                *(show(call.usage[kind], Unit.COUNT) for kind in Category),
                show(total(call.charge), Unit.USD),
            ]
            for call in calls
        ]
        print_table(["Model", *(kind.label for kind in Category), "Charge"], rows)
        if found.count > len(calls):
            click.echo(f"And {found.count - len(calls):,} more calls, which --json lists.")
    print_tally(tally, found.count)
    only = found.sums[0]
    own = [*only.notes, *only.price_notes] if found.count == 1 and isinstance(only, Call) else []
    for note in (*own, *found.notes):
        click.echo(note)
    click.echo(f"Prices: {prices.version}. This is a calculation, not an invoice.")
