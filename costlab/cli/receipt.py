"""`costlab receipt`."""

from collections.abc import Iterator
from pathlib import Path

import click

from costlab.cli.output import json_option, print_json, print_table, print_tally
from costlab.core.pricing import Prices, total
from costlab.core.receipt import Tally, call_as_json, counts_as_json
from costlab.core.responses.calls import FORMATS, Call, read_calls
from costlab.core.schema import place_of, read_text
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import known_part
from costlab.core.usage import Category
from costlab.providers.prices import load_prices

LARGEST_FILE_BYTES = 200_000_000
MOST_ROWS = 40


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--format", "format_name", type=click.Choice(list(FORMATS), case_sensitive=False))
@click.option("--model", default="", help="For responses that do not name their model.")
@click.option("--prices", "price_file", type=click.Path(path_type=Path), help="Your own rates.")
@click.option("--totals-only", is_flag=True, help="Leave out the single calls.")
@json_option
def receipt(
    files: tuple[Path, ...],
    format_name: str | None,
    model: str,
    price_file: Path | None,
    totals_only: bool,
    as_json: bool,
) -> None:
    """Print the receipt for providers' responses or streams, saved as JSON or JSON Lines."""
    prices = load_prices(price_file)
    calls = [call for path in files for call in _read(path, prices, format_name or "", model)]
    tally = Tally(calls)
    if not as_json:
        _print(tally, calls, prices, totals_only=totals_only)
        return
    totals = {
        "calls": len(calls),
        **counts_as_json(tally.usage, tally.total),
        "known_charge_usd": for_json(known_part(tally.total), Unit.USD),
    }
    listed = {} if totals_only else {"calls": [call_as_json(call) for call in calls]}
    print_json({**listed, "totals": totals, "prices": prices.version, "unknown": tally.gaps})


def _read(path: Path, prices: Prices, format_name: str, model: str) -> Iterator[Call]:
    text = read_text(path, LARGEST_FILE_BYTES)
    with place_of(path.name):
        yield from read_calls(text, prices, format_name, model)


def _print(tally: Tally, calls: list[Call], prices: Prices, *, totals_only: bool) -> None:
    if len(calls) > 1 and not totals_only:
        rows = [
            [
                call.model or "unnamed",
                *(show(call.usage[kind], Unit.COUNT) for kind in Category),
                show(total(call.charge), Unit.USD),
            ]
            for call in calls[:MOST_ROWS]
        ]
        print_table(["Model", *(kind.label for kind in Category), "Charge"], rows)
        if len(calls) > MOST_ROWS:
            click.echo(f"And {len(calls) - MOST_ROWS:,} more calls, which --json lists.")
    print_tally(tally)
    for note in [*calls[0].notes, *calls[0].price_notes] if len(calls) == 1 else ():
        click.echo(note)
    click.echo(f"Prices: {prices.version}. This is a calculation, not an invoice.")
