"""Text with glossary terms that explain themselves on a tap, and the drawings that go with it."""

import re
from functools import lru_cache
from pathlib import Path

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify

from costlab.core.glossary import MARK, load_glossary, term_of, without_marks
from costlab.paths import fixtures_dir

register = template.Library()
DRAWINGS = {
    "figure": ("game/cast.svg", "0 0 200 320"),
    "face": ("game/cast.svg", "25 35 150 150"),
    "bust": ("game/cast.svg", "0 0 200 200"),
    "icon": ("game/cast.svg", "0 0 48 36"),
    "place": ("game/places.svg", "0 0 200 160"),
}


@register.filter
def terms(text: str) -> SafeString:
    return _link_terms(str(text), fixtures_dir())


@register.filter
def paragraphs(text: str) -> SafeString:
    return format_html_join("", "<p>{}</p>", ((terms(p),) for p in text.strip().split("\n\n")))


@register.filter
def plain(text: str) -> str:
    return without_marks(text)


@register.filter
def definition(name: str) -> str:
    return load_glossary(fixtures_dir()).get(name, "")


@register.simple_tag
def term(words: str, name: str = "") -> SafeString:
    return terms(f"[[{words}|{name or words}]]")


@register.simple_tag
@lru_cache(maxsize=128)
def drawing(kind: str, name: str) -> SafeString:
    sprite, box = DRAWINGS[kind]
    markup = '<svg class="{}" viewBox="{}" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(markup, kind, box, static(sprite), name)


@lru_cache(maxsize=2048)
def _link_terms(text: str, fixtures: Path) -> SafeString:
    glossary = load_glossary(fixtures)

    def link(mark: re.Match[str]) -> str:
        name = term_of(mark)
        if name not in glossary:
            return mark[1]
        return format_html(
            '<a class="term" href="{}#{}" data-term="{}" data-definition="{}">{}</a>',
            reverse("glossary"),
            slugify(name),
            name,
            glossary[name],
            mark_safe(mark[1]),
        )

    return mark_safe(MARK.sub(link, escape(text)))


@register.simple_tag
def keep_days() -> int:
    return int(settings.KEEP_DAYS)
