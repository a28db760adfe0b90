"""`reverse` and `{% url %}`, remembered. A page asks for the same twenty links every time."""

from functools import lru_cache

from django import template
from django.urls import reverse

register = template.Library()


@register.simple_tag
@lru_cache(maxsize=2048)
def url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)
