"""A frame is a screen's whole live content at one version of its room."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

Parts = dict[str, str]
"""HTML, by the id of the element that holds it."""


class Audience(NamedTuple):
    screen: str
    visitor_id: int | None = None
    """None for a talk's phones, which all see the same."""


@dataclass(frozen=True)
class Frame:
    version: int
    parts: Parts

    @cached_property
    def marks(self) -> dict[str, str]:
        """A browser swaps only the parts whose mark has changed, so the rest keep their focus."""
        return {name: _mark(html) for name, html in self.parts.items()}

    @cached_property
    def mark(self) -> str:
        return _mark(" ".join(self.marks.values()))

    @cached_property
    def message(self) -> str:
        parts = {name: [self.marks[name], html] for name, html in self.parts.items()}
        return json.dumps({"version": self.version, "mark": self.mark, "parts": parts})

    @cached_property
    def html(self) -> dict[str, SafeString]:
        """For the page's first load."""
        holder = '<div id="{}" data-mark="{}">{}</div>'
        return {
            name: format_html(holder, name, self.marks[name], mark_safe(html))
            for name, html in self.parts.items()
        }


def _mark(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=6).hexdigest()
