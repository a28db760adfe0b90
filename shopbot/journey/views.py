from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from shopbot.journey.replay import find_replay, frames_of, step_number


@require_safe
def journey(request: HttpRequest, kind: str, reference: str) -> HttpResponse:
    """The player. It also serves single frames, for networks that block websockets."""
    replay = find_replay(request.COOKIES, kind, reference)
    if replay is None:
        raise Http404
    frames = frames_of(replay)
    if "frame" in request.GET:
        return HttpResponse(frames[step_number(request.GET["frame"], frames)])
    step = step_number(request.GET.get("step", ""), frames)
    context = {
        "replay": replay,
        "frame": mark_safe(frames[step]),
        "step": step,
        "last": len(frames) - 1,
    }
    return render(request, "shopbot/journey.html", context)
