"""`costlab chat`."""

import json
from contextlib import suppress

import click

from costlab.cli.output import json_option, print_json, print_table
from costlab.core.receipt import Receipt, call_as_json
from costlab.core.schema import validate
from costlab.core.trace import SYNTHETIC, Trace
from costlab.core.units import Unit, for_json, show
from costlab.paths import fixtures_dir
from shopbot.engine.agent import answer
from shopbot.engine.release import Change
from shopbot.engine.sources import SOURCES
from shopbot.engine.world import load_world


@click.command()
@click.argument("question")
@click.option("--customer", help="Who is asking. The default is asha.")
@click.option("--source", type=click.Choice(list(SOURCES)), default=SYNTHETIC, show_default=True)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="LAYER.SETTING=VALUE",
    help="Change one setting of the healthy release. May be repeated.",
)
@json_option
def chat(
    question: str, customer: str | None, source: str, settings: tuple[str, ...], as_json: bool
) -> None:
    """Ask ShopBot one question and print its receipt."""
    world = load_world(fixtures_dir())
    release = world.healthy.changed(map(_change, settings))
    world.check_fields(release)
    customer = world.shop.default_customer if customer is None else customer.lower()
    trace = answer(world, release, SOURCES[source](world), customer, question)
    if not as_json:
        _print_answer(trace)
        return
    print_json(
        {
            "answer": trace.answer,
            "source": trace.source,
            "tools_called": [call.request.name for call in trace.tool_calls],
            "charge_usd": for_json(trace.total, Unit.USD),
            "prices": trace.price_version,
            "calls": [call_as_json(call) for call in trace.calls],
        }
    )


def _change(text: str) -> Change:
    setting, _, value = text.partition("=")
    with suppress(ValueError, RecursionError):
        value = json.loads(value)
    return validate(Change, {"setting": setting, "value": value}, "--set")


def _print_answer(trace: Trace) -> None:
    receipt = Receipt(trace)
    click.echo(trace.answer)
    lines = [
        [line.category.label, show(line.tokens, Unit.COUNT), show(line.charge, Unit.USD)]
        for line in receipt.lines
    ]
    print_table(
        [f"Model calls: {len(receipt.calls)}", "Tokens", "Charge"],
        [
            *lines,
            ["Total", "", show(receipt.total, Unit.USD)],
            ["Per 100,000 chats", "", show(receipt.total, Unit.USD_BULK)],
        ],
    )
    click.echo(f"Source: {trace.source}. Prices: {trace.price_version}.\n{receipt.boundary}")
