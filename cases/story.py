"""Fills the figures that a case's text quotes, such as `{trial.shipped.bulk_cost}`, from runs."""

import re
from collections.abc import Callable
from typing import Any

from cases.dossier import Comparison, Dossier
from cases.measures import MEASURES
from cases.schema import Case, Chats
from costlab.core.schema import InputError, place_of, validate
from costlab.core.units import Unit, show

QUOTE = re.compile(r"\{([\w.]+)\}")
SAMPLES = ("scene", "trial", "picture", "week")
VOLUME = "volume = { healthy = 1000, shipped = 2500 }"
SIDES = ("healthy", "shipped", "fixed", "extra", "rise", "times")


def tell(dossier: Dossier) -> Case:
    """The case, with every quoted figure filled in."""

    def fill(place: str, text: str) -> str:
        with place_of(place):
            return QUOTE.sub(lambda quote: _figure(dossier, quote[1]), text)

    return validate(Case, _map_texts(dossier.case.model_dump(by_alias=True), fill), "")


def texts(case: Case) -> list[tuple[str, str]]:
    """Every piece of text in a case, with its place."""
    found: list[tuple[str, str]] = []
    _map_texts(case.model_dump(by_alias=True), lambda *pair: found.append(pair))
    return found


def _map_texts(value: Any, change: Callable[..., Any], place: str = "") -> Any:
    if isinstance(value, str):
        return change(place.lstrip("."), value)
    if isinstance(value, dict):
        return {key: _map_texts(item, change, f"{place}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [
            _map_texts(
                item, change, f"{place}.{item.get('id', n) if isinstance(item, dict) else n}"
            )
            for n, item in enumerate(value, 1)
        ]
    return value


def _figure(dossier: Dossier, name: str) -> str:
    sample, side, measure, *rest = (*name.split("."), "", "")
    if sample == "week" and not dossier.week:
        raise InputError(f"to quote {{{name}}}, add to [traffic] a line such as: {VOLUME}")
    measures = dossier.week if sample == "week" else MEASURES
    for part, known in ((sample, SAMPLES), (side, SIDES), (measure, measures)):
        if part not in known or any(rest):
            choices = ", ".join(known)
            raise InputError(
                f"cannot quote {{{name}}}. Write {{sample.side.measure}}, "
                f"and in place of {part!r} one of: {choices}."
            )
    figures = (
        dossier.week[measure] if sample == "week" else _compare(dossier, sample, side, measure)
    )
    if side == "rise":
        return show(figures.rise, Unit.SHARE)
    if side == "times":
        return show(figures.times, Unit.TIMES)
    return figures.measure.show(
        {"healthy": figures.before, "extra": figures.extra}.get(side, figures.after)
    )


def _compare(dossier: Dossier, sample: str, side: str, measure: str) -> Comparison:
    picture = dossier.case.picture
    samples: dict[str, Chats] = {"scene": (), "picture": picture.chats if picture else "all"}
    # What the provider billed does not depend on the release's own meter.
    releases = dossier.healthy, dossier.mended if side == "fixed" else dossier.repaired
    before, after = (dossier.sample(samples.get(sample, "all"), r).run for r in releases)
    return dossier.compare(measure, before, after)
