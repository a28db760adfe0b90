"""Writing a command's report to the files that were asked for."""

from collections.abc import Iterable
from pathlib import Path

import click

from costlab.core.schema import InputError

STANDARD_OUTPUT = Path("-")
output_file = click.Path(path_type=Path, dir_okay=False, allow_dash=True)


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], *, as_json: bool
) -> None:
    paths = [path for path in outputs if path]
    if paths.count(STANDARD_OUTPUT) + as_json > 1:
        raise InputError("Only one kind of output can go to standard output.")
    places = {path.resolve() for path in paths}
    if len(places) < len(paths):
        raise InputError("Two reports cannot go to one file.")
    if clash := places & {path.resolve() for path in inputs if path}:
        raise InputError(f"{clash.pop().name} is being read. Write the report to another file.")


def write(path: Path, text: str) -> None:
    try:
        with click.open_file(path, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
