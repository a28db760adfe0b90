"""What tests and benchmarks share: a real server, and the commands."""

import os
import re
import subprocess

from costlab.cli.child import COSTLAB
from costlab.paths import ROOT

CASE = "expensive-greeting"
CAMPAIGN = [CASE, "bargain", "whole-manual", "night-shift", "endless-apology"]
CAMPAIGN += ["cooked-books", "four-point-four", "green-tick"]
CASE_URL = f"/cases/{CASE}"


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
