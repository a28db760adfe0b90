"""`costlab rehearse`."""

import asyncio
import gc
import tempfile
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

import click

from costlab.cli.child import serving
from costlab.cli.manage import set_up_django
from costlab.cli.output import json_option, print_json, print_table
from costlab.core.schema import InputError
from game.rooms.sizes import LARGEST_TALK
lazy from costlab.site.network import open_files_limit
lazy from game.rooms.rehearsal import play
lazy from game.rooms.rehearsal.browser import FAILURES

LABELS = {
    "joined": "Bots that joined",
    "errors": "Errors",
    "votes_sent": "Votes sent",
    "votes_counted": "Votes counted",
    "join_p95_ms": "Joining, p95 in ms",
    "vote_p95_ms": "Voting, p95 in ms",
    "broadcast_ms": "A slide to the last phone, median in ms",
    "slowest_broadcast_ms": "The slowest slide, in ms",
}


@click.command()
@click.option("--players", type=click.IntRange(1, LARGEST_TALK), default=100, show_default=True)
@click.option(
    "--url",
    help="A server's address or host link, to test it. Or a talk's link, to be its audience.",
)
@json_option
def rehearse(players: int, url: str | None, as_json: bool) -> None:
    """Fill a talk with bots, on a throwaway server unless given one. Exits 1 on any error."""
    open_files_limit()
    # A pause to collect garbage here would be counted against the server.
    gc.set_threshold(1_000_000)
    with ExitStack() as tidy:
        if url is None:
            url = tidy.enter_context(
                serving(tidy.enter_context(tempfile.TemporaryDirectory()))
            ).host_link
        link = _link(url)
        kind = play.audience if urlsplit(link).path.startswith("/r/") else play.whole_talk
        try:
            report = asyncio.run(kind(link, players, partial(click.echo, err=True)))
        except FAILURES as failure:
            raise InputError(f"Cannot rehearse there: {failure or 'it timed out'}") from failure
    if as_json:
        print_json(report)
    else:
        shown = {
            name: "unknown" if report[name] is None else f"{report[name]:,}" for name in LABELS
        }
        print_table(["Rehearsal", ""], [[LABELS[name], shown[name]] for name in LABELS])
        for problem, times in report["problems"].items():
            click.echo(f"{times:,} times: {problem}")
    if report["errors"] or report["votes_sent"] != report["votes_counted"]:
        raise SystemExit(1)


def _link(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError as error:
        raise InputError(f"--url: {error}.") from error
    if parts.scheme not in ("http", "https") or not host:
        raise InputError("--url must start with http:// or https://.")
    if parts.path.startswith(("/r/", "/host/link/")):
        return url
    origin = f"{parts.scheme}://{parts.netloc}"
    return origin + _own_host_path(origin, host)


def _own_host_path(origin: str, host: str) -> str:
    """This machine's host link, which must never be sent to another."""
    set_up_django()
    from django.conf import settings
    from django.db import DatabaseError

    from costlab.site import network
    from game.rooms.hosts import host_path

    advice = "Give --url the host link that costlab serve printed, or a talk's link."
    if not (
        network.is_loopback(host)
        or host in network.own_addresses()
        or origin == settings.PUBLIC_URL
    ):
        raise InputError(f"Only a host can open a room on another machine. {advice}")
    try:
        return host_path()
    except DatabaseError as error:
        raise InputError(f"No server has used this data folder. {advice}") from error
