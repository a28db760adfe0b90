"""The page that every calculator shares. Each lives in its link, so nothing is stored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from costlab.core.document import Part
from game.workbench.calculators import cache, habits, playground, resolved
from game.workbench.calculators.fields import Values
from shopbot.errors import is_htmx


@dataclass(frozen=True)
class Calculator:
    title: str
    about: str
    fields: Callable[[], dict[str, dict[str, forms.Field]]]
    work_out: Callable[[Values], Iterator[Part]]
    """Yields a headline first."""


CALCULATORS = {
    "cache": Calculator(
        "Does the cache pay?",
        "A [[cache write]] costs extra, and pays only if it is read in time.",
        cache.fields,
        cache.work_out,
    ),
    "bill": Calculator(
        "Four habits, one bill",
        "Small changes multiply. See by how much, and which to fix first.",
        habits.fields,
        habits.work_out,
    ),
    "resolved": Calculator(
        "Cheaper, or just worse?",
        "Compare two versions by what a [[resolved]] conversation costs.",
        resolved.fields,
        resolved.work_out,
    ),
    "gate": Calculator(
        "Would it pass the gate?",
        "Invent a candidate, and see what [[noise]], the limits and the number of cases "
        "do to its verdict.",
        playground.fields,
        playground.work_out,
    ),
}


@require_safe
def calculator(request: HttpRequest, name: str) -> HttpResponse:
    if name not in CALCULATORS:
        raise Http404
    chosen = CALCULATORS[name]
    groups = chosen.fields()
    fields = {key: field for group in groups.values() for key, field in group.items()}
    usual = {
        key: "" if field.initial is None else str(field.initial) for key, field in fields.items()
    }
    given = {key: request.GET.get(key, value) for key, value in usual.items()}
    form = forms.Form(given)
    form.fields.update(fields)
    path = request.path + f"?{urlencode({k: v for k, v in given.items() if v != usual[k]})}".rstrip(
        "?"
    )
    context: dict[str, Any] = {
        "calculator": chosen,
        "calculators": CALCULATORS,
        "form": form,
        "groups": {title: [form[key] for key in group] for title, group in groups.items()},
        "link": request.build_absolute_uri(path),
    }
    if form.is_valid():
        context["headline"], *context["parts"] = chosen.work_out(form.cleaned_data)
    response = render(request, f"workbench/calculator.html{'#result' * is_htmx(request)}", context)
    response["HX-Replace-Url"] = path
    return response
