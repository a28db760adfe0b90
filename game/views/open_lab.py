from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from cases.dossier import Comparison
from cases.measures import MEASURES
from costlab.site.network import origin_for_phones
from game import evidence
from game.open_lab import Experiment
from game.settings_form import ExperimentForm
from shopbot.fixtures import current_world


@require_http_methods(["GET", "HEAD", "POST"])
def open_lab(request: HttpRequest) -> HttpResponse:
    world = current_world()
    if request.method == "POST":
        form = ExperimentForm(world, request.POST)
        if form.is_valid():
            return redirect(Experiment.of(form).url)
    else:
        form = ExperimentForm.from_link(world, request.GET)
    context = _results(request, Experiment.of(form)) if form.is_valid() and request.GET else {}
    status = 400 if form.errors else 200
    return render(request, "game/open_lab.html", {"form": form, **context}, status=status)


def _results(request: HttpRequest, experiment: Experiment) -> evidence.Context:
    runs, world = (experiment.baseline, experiment.candidate), experiment.world
    measures = (MEASURES[name] for name in ("cost_per_resolved", "bulk_cost", "resolution_rate"))
    return {
        "result": experiment,
        "suite": world.suites[experiment.traffic],
        "changes": [
            evidence.describe(change.setting, change.value) for change in experiment.changes
        ],
        "comparisons": [
            Comparison(m, *(m.read(run, world.prices) for run in runs)) for m in measures
        ],
        "body": evidence.body_of(*runs),
        "trace": experiment.trace(experiment.telling_chat),
        "chat": experiment.candidate.results[experiment.telling_chat],
        "link": origin_for_phones(request) + experiment.url,
    }
