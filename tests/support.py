"""What tests and benchmarks share: a real server, and the commands."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from costlab.paths import ROOT

CASE = "expensive-greeting"
CASE_URL = f"/cases/{CASE}"
COSTLAB = [sys.executable, "-m", "costlab"]


@dataclass
class Server:
    url: str
    process: subprocess.Popen


@contextmanager
def serving(data_dir, command=(*COSTLAB, "serve", "--port", "0")):
    environment = {**os.environ, "COSTLAB_DATA_DIR": str(data_dir)}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Server(re.search(r"http://[^/]+", process.stdout.readline())[0], process)
        finally:
            process.terminate()


def costlab(*arguments, **environment):
    return subprocess.run(
        [*COSTLAB, *arguments],
        cwd=ROOT,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def hidden(html, name):
    return re.search(rf'name="{name}" value="([^"]*)"', html)[1]
