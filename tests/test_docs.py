"""The manual's links lead somewhere, and its commands and options exist."""

import re

import click
import pytest

from costlab.cli.main import costlab
from costlab.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_every_command_takes_the_options_that_it_is_shown_with():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?m)(?:^|`|bin/)costlab ((?!manage)[a-z]+ ?[^`#\n]*)", text)
    assert len(shown) > 40
    for line in shown:
        command, words = costlab, line.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
        known = {name for each in command.params for name in each.opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= known, line
