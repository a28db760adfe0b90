"""Slow work, done by `costlab` in a child process so that it holds up no page."""

import json
import os
import subprocess
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from costlab.cli.child import COSTLAB
from costlab.core.schema import InputError
from costlab.paths import ROOT, fixtures_dir
from shopbot.errors import TooFast

MOST_WAITING = 10
LONGEST_SECONDS = 60


class Backroom:
    """One job at a time, which leaves a laptop's other core to the players."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "backroom")
        self._lock = threading.Lock()
        self._kept: dict[Hashable, Future[Any]] = {}

    def start(self, *arguments: str) -> Future[Any]:
        """The job's result is the command's JSON. Its refusal is raised as bad input."""
        return self._pool.submit(run, arguments, str(fixtures_dir().resolve()))

    def once[Result](
        self, key: Hashable, job: Callable[[], Result], most_kept: int
    ) -> Future[Result]:
        """Starts the job unless it is running or was done lately."""
        with self._lock:
            kept = self._kept.pop(key, None)
            if (
                kept is None
                and sum(not each.done() for each in self._kept.values()) >= MOST_WAITING
            ):
                raise TooFast("The archive is busy. Try again in a few seconds.")
            future = kept or self.do(job)
            # A job that failed is told once and forgotten, so that the next request tries again.
            if not (future.done() and future.exception()):
                self._kept[key] = future
            if len(self._kept) > most_kept:
                del self._kept[next(iter(self._kept))]
        return future

    def do[Result](self, job: Callable[[], Result]) -> Future[Result]:
        """For a job that must prepare its command's files, or clear them away."""
        return self._pool.submit(job)


def run(arguments: Sequence[str], fixtures: str = "", **variables: str) -> Any:
    try:
        done = subprocess.run(
            [*COSTLAB, *arguments, "--json"],
            cwd=ROOT,
            env={**os.environ, "COSTLAB_FIXTURES_DIR": fixtures, "PYTHONUTF8": "1", **variables},
            capture_output=True,
            encoding="utf-8",
            timeout=LONGEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"It took over {LONGEST_SECONDS} seconds to run.") from None
    if not done.stdout:
        said = done.stderr.partition("Error: ")[2] if done.returncode == 2 else ""
        raise InputError(said.strip() or "It could not be run.")
    return json.loads(done.stdout)
