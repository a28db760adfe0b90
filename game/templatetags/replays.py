from django import template

from costlab.site.links import url
from game.play import Play

register = template.Library()


@register.simple_tag
def replay_url(play: Play, kind: str, index: int, name: object = None) -> str:
    """The address that `game.access.find_replay` reads."""
    run = kind if name is None else f"{kind}.{name}"
    return url("journey", "case", f"{play.address}/{run}/{index}")
