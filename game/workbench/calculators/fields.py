"""What the calculators share."""

from typing import Any

from django import forms

from costlab.core.units import Unit, show

Values = dict[str, Any]


def money(amount: float | None) -> str:
    return show(amount, Unit.MONEY)


def number(label: str, usual: float | None, least: float, most: float) -> forms.Field:
    return forms.FloatField(
        label=label,
        initial=usual,
        min_value=least,
        max_value=most,
        required=usual is not None,
        error_messages=_asking_for("a number", least, most),
    )


def whole(label: str, usual: int, least: int, most: int) -> forms.Field:
    return forms.IntegerField(
        label=label,
        initial=usual,
        min_value=least,
        max_value=most,
        error_messages=_asking_for("a whole number", least, most),
    )


def _asking_for(kind: str, least: float, most: float) -> dict[str, Any]:
    told = f"give {kind} from {least:,} to {most:,}."
    return dict.fromkeys(["required", "invalid", "min_value", "max_value"], told)
