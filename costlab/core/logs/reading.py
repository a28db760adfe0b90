"""From a user's files to a summary."""

from collections.abc import Callable, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from costlab.core.logs.counting import count
from costlab.core.logs.files import LogFile, find_files
from costlab.core.logs.format import Options
from costlab.core.logs.loading import LOG_FORMATS, Loaded, Source, load, recognise
from costlab.core.logs.mistakes import explained
from costlab.core.logs.summary import Summary
from costlab.core.pricing import Prices
from costlab.core.schema import InputError

MOST_NAMED = 5


def read_log(
    database: DuckDBPyConnection,
    paths: Sequence[Path],
    options: Options,
    prices: Callable[[], Prices],
) -> Summary:
    """`prices` is asked for only after the scan, so that it can be loading meanwhile."""
    notes: list[str] = []
    sources, strangers = sort_files(database, find_files(paths, notes), options)
    for file in strangers:
        if file.named:
            raise InputError(
                f"{file.path.name} is empty, or is not a log in a known format "
                f"({', '.join(LOG_FORMATS)}). For a plain log with other names, use --column."
            )
    notes += left_out(strangers)
    return summarise(database, load(database, sources, options, notes), options, prices(), notes)


def sort_files(
    database: DuckDBPyConnection, files: Sequence[LogFile], options: Options
) -> tuple[list[Source], list[LogFile]]:
    """The logs, and the rest."""
    found = [(file, recognise(file, database, options)) for file in files]
    return [source for _, source in found if source], [file for file, source in found if not source]


def left_out(files: Sequence[LogFile]) -> list[str]:
    names = ", ".join(repr(file.path.name)[1:-1] for file in files[:MOST_NAMED])
    return [f"Left out, as empty or not a log: {len(files):,} files, such as {names}."] * bool(
        files
    )


def summarise(
    database: DuckDBPyConnection,
    logs: Sequence[Loaded],
    options: Options,
    prices: Prices,
    notes: list[str],
) -> Summary:
    with explained([file for log in logs for file in log.files]):
        slices, days = count(database, logs, prices)
    if not slices:
        raise InputError(" ".join(["The log holds no model calls.", *notes]))
    readings = [f"{log.format.title}: {log.format.input_means(options)}." for log in logs]
    if len(logs) > 1:
        notes.append("A call that is in logs of two different formats is counted in each.")
    if undated := sum(each.calls for each in slices if each.day is None):
        notes.append(f"Calls with no time, which are in no window: {undated:,}.")
    doubts = [doubt for log in logs for doubt in log.format.doubts(database, log.table)]
    return Summary.model_construct(
        prices=prices.version,
        slices=slices,
        days=days,
        notes=[*readings, *doubts, *notes],
        doubts=doubts,
    )
