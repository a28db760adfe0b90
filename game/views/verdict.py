from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from cases import guards
from game import actions
from game.models import GateTrial
from game.play import Play
from game.rules import Stage
from game.views.common import body_of, needs, show
from shopbot.engine.release import SETTINGS
from shopbot.errors import is_htmx

FIGURES = (
    "cost_per_resolved",
    "bulk_cost",
    "cache_hit_rate_calls",
    "cache_hit_rate_tokens",
    "profile_tokens_p95",
    "resolution_rate",
)


@require_POST
@needs(Stage.LAB)
def send_fix(request: HttpRequest, play: Play) -> HttpResponse:
    trial = actions.send_fix(play, request.POST.getlist("charge"), timezone.now())
    return redirect("verdict", play.case.id, trial.number)


@require_safe
@needs(Stage.VERDICT)
def verdict(request: HttpRequest, play: Play, number: int | None = None) -> HttpResponse:
    if number is not None and not 1 <= number <= len(play.trials):
        raise Http404
    trial = play.trials[number - 1] if number else max(play.trials, key=lambda t: t.sent_at)
    return show(request, play, Stage.VERDICT, "verdict.html", **_trial(play, trial))


@require_safe
@needs(Stage.VERDICT, closed=True)
def closed(request: HttpRequest, play: Play) -> HttpResponse:
    return show(request, play, Stage.VERDICT, "closed.html", **_guards(play))


@require_POST
@needs(Stage.VERDICT, closed=True)
def try_guard(request: HttpRequest, play: Play) -> HttpResponse:
    play = actions.try_guard(play, request.POST.get("guard", ""))
    if not is_htmx(request):
        return redirect("closed", play.case.id)
    return show(request, play, Stage.VERDICT, "closed.html#guards", **_guards(play))


@require_safe
@needs(Stage.VERDICT, closed=True)
def report(request: HttpRequest, play: Play) -> HttpResponse:
    trial = next(trial for trial in play.trials if trial.closes)
    context = {**_trial(play, trial), **_guards(play)}
    response = show(request, play, Stage.VERDICT, "report.html", **context)
    response["Content-Disposition"] = f'attachment; filename="{play.case.id}-report.html"'
    return response


def _trial(play: Play, trial: GateTrial) -> dict[str, Any]:
    dossier = play.dossier
    result, shipped = dossier.trial(play.release_of(trial)), dossier.trial(dossier.shipped)
    return {
        "trial": trial,
        "result": result,
        "changes": [_describe(play, setting, value) for setting, value in trial.changes.items()],
        "figures": [
            (
                dossier.compare(name, result.baseline, shipped.candidate),
                dossier.read(name, result.candidate),
            )
            for name in FIGURES
        ],
        "body": body_of(result.baseline, shipped.candidate, result.candidate),
        "prices": dossier.world.prices.version,
    }


def _describe(play: Play, setting: str, value: Any) -> str:
    """A change in the words of its charge, if it is one."""
    for charge in play.case.charges.values():
        if (charge.setting, charge.value) == (setting, value):
            return charge.title
    if isinstance(value, dict):
        value = [f"{topic} to {tier}" for topic, tier in value.items()]
    if isinstance(value, list):
        value = ", ".join(value) or "none"
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return f"{SETTINGS[setting].title}: {value}"


def _guards(play: Play) -> dict[str, Any]:
    tried = play.investigation.guards
    tests = [
        (guard, guards.try_guard(play.dossier, guard) if guard.id in tried else None)
        for guard in play.case.guards
    ]
    return {"guards": tests, "caught_by": [guard for guard, test in tests if test and test.catches]}
