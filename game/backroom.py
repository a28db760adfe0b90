"""Slow work on cases, done by `costlab` in a child process so that it holds up no page."""

import json
import os
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from costlab.cli.child import COSTLAB
from costlab.core.schema import InputError
from costlab.paths import ROOT, fixtures_dir

LONGEST_SECONDS = 60


class Backroom:
    """One job at a time, which leaves a laptop's other core to the players."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "backroom")

    def start(self, *arguments: str) -> Future[Any]:
        """The job's result is the command's JSON. Its refusal is raised as bad input."""
        return self._pool.submit(_run, arguments, str(fixtures_dir().resolve()))


def _run(arguments: tuple[str, ...], fixtures: str) -> Any:
    try:
        done = subprocess.run(
            [*COSTLAB, *arguments, "--json"],
            cwd=ROOT,
            env={**os.environ, "COSTLAB_FIXTURES_DIR": fixtures, "PYTHONUTF8": "1"},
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
