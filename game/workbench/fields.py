"""A calculator's inputs."""

from django import forms


def number(label: str, usual: float | None, least: float, most: float) -> forms.Field:
    return forms.FloatField(
        label=label, initial=usual, min_value=least, max_value=most, required=usual is not None
    )


def whole(label: str, usual: int, least: int, most: int) -> forms.Field:
    return forms.IntegerField(label=label, initial=usual, min_value=least, max_value=most)
