"""A visitor's logs. Each is read by a child process, and then only its counters remain."""

import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from tempfile import mkdtemp

from django.conf import settings
from django.core.files import File
from django.db import connection

from costlab.core.diagnosis.periods import span
from costlab.core.logs.summary import Summary
from costlab.core.schema import InputError
from game import backroom
from game.models import Upload
from game.workbench.forms import LONGEST_COLUMN
from shopbot.errors import TooFast
from shopbot.models import Visitor

type Sent = File[bytes]
MOST_UNPACKED_BYTES = 500_000_000
MOST_FILES = 50
MOST_KEPT = 10
MOST_WAITING = 5
MOST_SLICES = 20_000
MOST_COLUMNS = 200
LOST_AFTER = timedelta(seconds=(MOST_WAITING + 1) * backroom.LONGEST_SECONDS)
LOST = "The server stopped while it was reading that log. Upload it again."

_backroom = backroom.Backroom()
_places = threading.BoundedSemaphore(MOST_WAITING)


def accept(
    visitor: Visitor,
    logs: Sequence[Sent],
    prices: Sent | None,
    options: Sequence[str],
) -> Upload:
    if not 0 < len(logs) <= MOST_FILES:
        raise InputError(f"Choose 1 to {MOST_FILES} files.")
    visitor.uploads.exclude(problem="").delete()
    if visitor.uploads.count() >= MOST_KEPT:
        raise InputError(f"You have {MOST_KEPT} logs here, which is the most. Delete one first.")
    if not _places.acquire(blocking=False):
        raise TooFast("Other logs are being read. Try again in a moment.")
    try:
        names = ["The file"] if len(logs) == 1 else [f"File {n + 1}" for n in range(len(logs))]
        files = dict(zip(names, logs, strict=True)) | ({"The price file": prices} if prices else {})
        folder = _saved(files)
        arguments = [*(str(folder / name) for name in names), *options]
        arguments += [f"--prices={folder / 'The price file'}"] * bool(prices)
        upload = visitor.uploads.create()
        _backroom.do(partial(_read, upload, folder, arguments))
    except BaseException:
        _places.release()
        raise
    return upload


def problem_of(upload: Upload, now: datetime) -> str:
    is_lost = not upload.summary and now - upload.created_at > LOST_AFTER
    return upload.problem or LOST * is_lost


@lru_cache(maxsize=4)
def summary_in(text: str) -> Summary:
    return Summary.model_validate_json(text)


def summarise(folder: Path, arguments: Sequence[str]) -> Summary:
    """The folder goes afterwards, with whatever DuckDB spilled into it."""
    try:
        command = ["counters", *arguments, f"--most-bytes={MOST_UNPACKED_BYTES}"]
        said = backroom.run(command, TMPDIR=str(folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if "problem" in said:
        raise InputError(said["problem"].replace(f"{folder}/", ""), said["choices"])
    return Summary.model_validate(said)


def new_folder() -> Path:
    clear_leftovers()
    (incoming := settings.DATA_DIR / "incoming").mkdir(exist_ok=True)
    return Path(mkdtemp(dir=incoming))


def clear_leftovers() -> None:
    """Of a server that was killed while it read."""
    for folder in (settings.DATA_DIR / "incoming").glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > LOST_AFTER.total_seconds():
                shutil.rmtree(folder)


def _saved(files: Mapping[str, Sent]) -> Path:
    folder = new_folder()
    for name, file in files.items():
        with (folder / name).open("wb") as copy:
            copy.writelines(file.chunks())
    return folder


def _read(upload: Upload, folder: Path, arguments: list[str]) -> None:
    row = Upload.objects.filter(pk=upload.pk)
    try:
        summary = summarise(folder, arguments)
        if len(summary.slices) > MOST_SLICES:
            raise InputError(
                "That log has too many days and models for a page. Use costlab diagnose."
            )
        about = f"{sum(each.calls for each in summary.slices):,} calls, {span(summary)}"
        row.update(summary=summary.model_dump_json(), about=about.replace("..", " to "))
    except InputError as error:
        columns = [name[:LONGEST_COLUMN] for name in error.choices if name.isprintable()]
        row.update(problem=str(error).replace("\0", ""), columns=columns[:MOST_COLUMNS])
    finally:
        _places.release()
        connection.close()
