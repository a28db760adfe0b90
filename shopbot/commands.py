"""`costlab chat`."""

import json
import sys
from contextlib import suppress

import click

from costlab.cli.output import json_option, print_json, print_tally
from costlab.core.receipt import Receipt, call_as_json
from costlab.core.schema import validate
from costlab.core.source import Source
from costlab.core.trace import SYNTHETIC, Trace
from costlab.core.units import Unit, for_json, show
from costlab.paths import fixtures_dir
from shopbot.engine.agent import answer
from shopbot.engine.release import Change
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.world import load_world


@click.command()
@click.argument("question")
@click.option("--customer", help="Who is asking. The default is asha.")
@click.option(
    "--source", default=SYNTHETIC, show_default=True, help="Or a live one, named in live.toml."
)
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
    model, at = (SyntheticSource(world), 0.0) if source == SYNTHETIC else _live(source)
    trace = answer(world, release, model, customer, question, at=at)
    (_print_json if as_json else _print_answer)(trace)
    if trace.failure:
        sys.exit(1)


def _live(name: str) -> tuple[Source, float]:
    """Whoever runs the command is the host. The ledger is the server's own."""
    from costlab.cli.manage import set_up_django
    from costlab.site.database import migrated

    set_up_django()
    from costlab.providers.live import LiveSource
    from shopbot.live import jobs, sources
    from shopbot.live.ledger import StoredLedger

    provider = sources.provider(name)
    with migrated():
        return LiveSource(
            provider, StoredLedger(name, lambda: [sources.overall_cap()])
        ), jobs.clock()


def _change(text: str) -> Change:
    setting, _, value = text.partition("=")
    with suppress(ValueError, RecursionError):
        value = json.loads(value)
    return validate(Change, {"setting": setting, "value": value}, "--set")


def _print_json(trace: Trace) -> None:
    calls = [
        call_as_json(call)
        | (
            {"request_id": call.request_id or None, "failure": call.failure}
            if trace.is_live
            else {}
        )
        for call in trace.calls
    ]
    print_json(
        {
            "answer": None if trace.failure else trace.answer,
            "failure": trace.failure,
            "source": trace.source,
            "tools_called": [call.request.name for call in trace.tool_calls],
            "charge_usd": for_json(trace.total, Unit.USD),
            "prices": trace.price_version,
            "calls": calls,
        }
    )


def _print_answer(trace: Trace) -> None:
    receipt = Receipt(trace)
    # A real model's words could hold a terminal's control codes.
    click.echo("".join(c for c in trace.failure or trace.answer if c.isprintable() or c == "\n"))
    print_tally(
        receipt, len(receipt.calls), ["Per 100,000 chats", "", show(receipt.total, Unit.USD_BULK)]
    )
    click.echo(f"Source: {trace.source}. Prices: {trace.price_version}.\n{receipt.boundary}")
