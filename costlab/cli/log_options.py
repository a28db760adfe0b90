"""What the commands that read logs share: their options, and a progress bar."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
lazy from duckdb import DuckDBPyConnection
lazy from rich.console import Console
lazy from rich.progress import Progress

from costlab.core.schema import InputError
from costlab.providers.prices import load_prices
lazy from costlab.core.diagnosis.guards import spellings
lazy from costlab.core.logs.format import Options
lazy from costlab.core.logs.loading import LOG_FORMATS, open_database
lazy from costlab.core.logs.reading import read_log
lazy from costlab.core.logs.summary import Summary

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
MOST = 10**12


class Amount(click.ParamType):  # type: ignore[type-arg]
    name = "number"

    def __init__(self, most: int = MOST) -> None:
        self._most = most

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> Decimal:
        try:
            if 0 <= (amount := round(Decimal(str(value).removeprefix("$")), 12)) <= self._most:
                return Decimal(f"{amount.normalize():f}")
        except InvalidOperation:
            pass
        told = f"give a number from 0 to {self._most:,}, with a point for decimals"
        raise click.BadParameter(told, ctx, param)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def saved(context: click.Context, _: click.Parameter, paths: tuple[Path, ...]) -> list[Path]:
    """A log is read more than once, so what comes down a pipe is saved first."""
    files = list(paths)
    for number, path in enumerate(paths):
        if path == Path("-") or path.is_fifo():
            files[number] = Path(context.with_resource(TemporaryDirectory()), "standard input")
            with click.open_file(path, "rb") as pipe, files[number].open("wb") as file:
                shutil.copyfileobj(pipe, file)
    return files


log_options = together(
    click.argument(
        "paths",
        metavar="FILE...",
        nargs=-1,
        required=True,
        type=click.Path(path_type=Path, allow_dash=True),
        callback=saved,
    ),
    click.option("--prices", "price_file", type=click.Path(path_type=Path), help="Your own rates."),
    click.option("--format", "format_name", default="", help="If it cannot be worked out."),
    click.option("--model", default="", help="For calls that do not name their model."),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        help="A plain log's own name for a field.",
    ),
    click.option("--input-includes-cache", is_flag=True, help="Of a plain log's input_tokens."),
    click.option(
        "--dates", type=click.Choice(["day-first", "month-first"]), help="If 01/02 could be either."
    ),
)
limit_options = together(
    click.option(
        "--ratified", type=Amount(), help="The agreed cost of a conversation, in dollars."
    ),
    click.option(
        "--alert",
        type=Amount(),
        default="3",
        show_default=True,
        help="The multiple of it that fires.",
    ),
    click.option("--cache-floor", type=Amount(1), help="The least share of input from the cache."),
    click.option("--top-model", "top_models", multiple=True, help="A dear model. May be repeated."),
    click.option("--top-share", type=Amount(1), help="The greatest share of calls on those."),
    click.option("--loop-cap", type=click.IntRange(1), help="The most calls in a conversation."),
    click.option("--token-cap", type=click.IntRange(1), help="The most tokens in a conversation."),
    click.option(
        "--fastest-ms", type=click.IntRange(0), help="Faster is suspect, unless a cache hit."
    ),
)


def pairs(given: tuple[str, ...], option: str) -> dict[str, str]:
    if any("=" not in each for each in given):
        raise InputError(f"Write each {option} as NAME=VALUE.")
    return {
        name.strip(): value.strip() for name, _, value in (each.partition("=") for each in given)
    }


def read_options(given: dict[str, Any], *other_formats: str) -> Options:
    """Takes the options for reading out of `given`."""
    name, known = given.pop("format_name").lower(), [*other_formats, *LOG_FORMATS]
    if name and name not in known:
        raise InputError(f"There is no format {name!r}. Choose from: {', '.join(known)}.")
    columns = pairs(given.pop("columns"), "--column")
    own = {key: given.pop(key) for key in ("model", "input_includes_cache", "dates")}
    return Options(name, columns=columns, most_unpacked_bytes=given.pop("most_bytes", None), **own)


def read_summary(given: dict[str, Any], threads: int | None = None) -> Summary:
    """Leaves only the limits in `given`, with their models spelled as the log has them."""
    options, price_file = read_options(given), given.pop("price_file")
    with ThreadPoolExecutor(1) as pool, open_database(threads) as database, progress(database):
        prices = pool.submit(load_prices, price_file)
        if price_file:
            prices.result()  # A mistake in it should not wait for a long scan.
        summary = read_log(database, given.pop("paths"), options, prices.result)
    given["top_models"] = spellings(given.get("top_models", ()), summary, prices.result())
    return summary.model_copy(update={"read_with": _as_arguments(options, price_file)})


def _as_arguments(options: Options, price_file: Path | None) -> list[str]:
    given: list[tuple[str, object]] = [("--prices", price_file), ("--format", options.format_name)]
    given += [("--model", options.model), ("--dates", options.dates)]
    given += [("--column", f"{field}={name}") for field, name in options.columns.items()]
    words = [str(word) for pair in given if pair[1] for word in pair]
    return words + ["--input-includes-cache"] * options.input_includes_cache


@contextmanager
def progress(database: DuckDBPyConnection) -> Iterator[None]:
    """On a terminal, once it has taken long enough to notice."""
    done = threading.Event()

    def draw() -> None:
        if done.wait(0.3):
            return
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task, most, step = bar.add_task("Reading the log", total=100), 0.0, "Reading the log"
            while not done.wait(0.1):
                now = database.query_progress()
                # The first long query is the scan. The short ones after it each start from nothing.
                step = "Adding it up" if 0 <= now < most - 50 else step
                most = max(most, now)
                bar.update(task, completed=min(most, 99), description=step)

    drawer = threading.Thread(target=draw, daemon=True)
    if sys.stderr.isatty():
        drawer.start()
    try:
        yield
    finally:
        done.set()
        if drawer.is_alive():
            drawer.join()
