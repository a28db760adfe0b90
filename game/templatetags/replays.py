from django import template
from django.urls import reverse

from cases.schema import Case

register = template.Library()


@register.simple_tag
def replay_url(case: Case, kind: str, index: int, name: object = None) -> str:
    """The address that `game.access.find_replay` reads."""
    run = kind if name is None else f"{kind}.{name}"
    return reverse("journey", args=["case", f"{case.id}/{run}/{index}"])
