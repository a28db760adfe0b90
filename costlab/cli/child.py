"""Runs `costlab serve` as a child process, for a rehearsal, a benchmark or a test."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from costlab.core.schema import InputError
from costlab.paths import ROOT

COSTLAB = [sys.executable, "-m", "costlab"]
# Inherited, these would point a throwaway server at someone's real data.
NOT_INHERITED = ("DATABASE_URL", "REDIS_URL", "COSTLAB_PUBLIC_URL", "DJANGO_SETTINGS_MODULE")


@dataclass
class Server:
    url: str
    host_link: str
    process: subprocess.Popen[str]

    @property
    def port(self) -> str:
        return self.url.rpartition(":")[2]


@contextmanager
def serving(
    data_dir: Path | str, port: int | str = 0, command: Sequence[str] = (), **variables: str
) -> Iterator[Server]:
    inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    with subprocess.Popen(
        command or [*COSTLAB, "serve", "--port", str(port)],
        cwd=ROOT,
        env={**inherited, "COSTLAB_DATA_DIR": str(data_dir), **variables},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout
            url, host_link = (
                process.stdout.readline().rpartition(" ")[2].strip() for _ in range(2)
            )
            if not host_link:
                raise InputError("The server did not start.")
            yield Server(url.rstrip("/"), host_link, process)
        finally:
            process.terminate()
