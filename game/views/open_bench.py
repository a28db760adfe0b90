from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from game import actions
from game.play import Play
from game.rules import Stage
from game.settings_form import SettingsForm
from game.views.common import needs, show


@require_http_methods(["GET", "HEAD", "POST"])
@needs(Stage.LAB, closed=True)
def open_bench(request: HttpRequest, play: Play) -> HttpResponse:
    latest = max(play.trials, key=lambda trial: trial.sent_at)
    posted = request.POST if request.method == "POST" else None
    form = SettingsForm(play.dossier.world, play.release_of(latest), posted)
    if form.is_valid():
        changes = form.changes_from(play.dossier.repaired)
        trial = actions.send_experiment(play, changes, timezone.now())
        return redirect("verdict", play.address, trial.number)
    response = show(request, play, Stage.LAB, "open_bench.html", form=form)
    response.status_code = 400 if form.errors else 200
    return response
