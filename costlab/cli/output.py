"""What every command prints with."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import click
from pydantic_core import to_json
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table

from costlab.core import document
from costlab.core.receipt import Tally
from costlab.core.units import Unit, show

MOST_GAPS = 10
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: dict[str, Any]) -> None:
    click.echo(to_json(document, indent=2, ensure_ascii=True).decode())


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, has_bars: bool = False
) -> None:
    table = Table(box=box.SIMPLE, show_header=any(headings))
    for number, heading in enumerate(headings):
        is_left = number == 0 or (has_bars and number == len(headings) - 1)
        justify: Literal["left", "right"] = "left" if is_left else "right"
        table.add_column(heading, justify=justify, overflow="fold", no_wrap=is_left and number > 0)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_tally(tally: Tally, calls: int, *more: Sequence[str]) -> None:
    lines = [
        [
            line.label,
            "" if line.tokens is None else show(line.tokens, Unit.COUNT),
            show(line.charge, Unit.USD),
        ]
        for line in tally.lines
    ]
    print_table(
        [f"Model calls: {calls:,}", "Tokens", "Charge"],
        [*lines, ["Total", "", show(tally.total, Unit.USD)], *more],
    )
    for gap in tally.gaps[:MOST_GAPS]:
        click.echo(f"Unknown, because {gap}.")


def print_sections(sections: Iterable[document.Section]) -> None:
    for section in sections:
        click.secho(f"\n{section.title}", bold=True)
        for part in section.parts:
            match part:
                case str():
                    click.echo(click.wrap_text(part))
                case document.Note():
                    click.secho(
                        click.wrap_text(part.text), fg="yellow" if part.is_warning else None
                    )
                case document.Code():
                    click.echo(f"  {part.text}")
                case document.Table():
                    print_table(part.headings, part.rows)
                case _:
                    table = document.as_table(part)
                    print_table(table.headings, table.rows, has_bars=True)
