from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from game import actions, case_logs, evidence, rules
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from game.workbench import diagnosis
from shopbot.errors import go_to, is_htmx


@require_safe
@needs(Stage.CRIME_SCENE)
def crime_scene(request: HttpRequest, play: Play) -> HttpResponse:
    if not play.progress.reproduced:
        questions = play.dossier.scene_questions
        return show(request, play, Stage.CRIME_SCENE, "reproduce.html", questions=questions)
    return show(
        request, play, Stage.CRIME_SCENE, "crime_scene.html", **evidence.scene(play.edition)
    )


@require_POST
@needs(Stage.CRIME_SCENE)
def reproduce(request: HttpRequest, play: Play) -> HttpResponse:
    actions.reproduce(play)
    return go_to(request, play.url(Stage.CRIME_SCENE))


@require_safe
@needs(Stage.LINEUP)
def contact(request: HttpRequest, play: Play, layer: str) -> HttpResponse:
    dossier, layers = play.dossier, list(play.case.suspects)
    if layer not in layers:
        raise Http404
    questions = dossier.scene_questions
    chat = next((n for n in range(len(questions)) if str(n) == request.GET.get("chat")), 0)
    return show(
        request,
        play,
        Stage.CRIME_SCENE,
        "contact.html",
        **evidence.exhibits(play.edition, layer, chat),
        following=next(iter(layers[layers.index(layer) + 1 :]), None),
        labels=rules.LABELS,
        label=play.investigation.labels.get(layer),
    )


@require_POST
@needs(Stage.LINEUP)
def label(request: HttpRequest, play: Play, layer: str) -> HttpResponse:
    chosen = request.POST.get("label", "")
    play = actions.label(play, layer, chosen)
    if not is_htmx(request):
        return redirect("contact", play.address, layer)
    context = {"layer": layer, "labels": rules.LABELS, "label": chosen}
    return show(request, play, Stage.CRIME_SCENE, "contact.html#label", **context)


@require_safe
@needs(Stage.LINEUP)
def log(request: HttpRequest, play: Play) -> HttpResponse:
    if not play.case.traffic.log:
        raise Http404
    summary = case_logs.summary_of(play.edition)
    return diagnosis.page(request, summary, title="The per-call log", play=play, is_synthetic=True)
