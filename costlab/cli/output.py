"""What every command prints with."""

from collections.abc import Iterable, Sequence
from typing import Any

import click
from pydantic_core import to_json

from costlab.core.receipt import Tally
from costlab.core.units import Unit, show

MOST_GAPS = 10
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: dict[str, Any]) -> None:
    click.echo(to_json(document, indent=2, ensure_ascii=True).decode())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Imported here, because scripts that ask for JSON should not wait for it.
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_tally(tally: Tally, *more: Sequence[str]) -> None:
    lines = [
        [
            line.label,
            "" if line.tokens is None else show(line.tokens, Unit.COUNT),
            show(line.charge, Unit.USD),
        ]
        for line in tally.lines
    ]
    print_table(
        [f"Model calls: {len(tally.calls):,}", "Tokens", "Charge"],
        [*lines, ["Total", "", show(tally.total, Unit.USD)], *more],
    )
    for gap in tally.gaps[:MOST_GAPS]:
        click.echo(f"Unknown, because {gap}.")
