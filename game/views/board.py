"""The case board, the way in to cold cases, and the field notebook."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from cases import cold
from costlab.core.schema import InputError
from game.career import Career
from game.rooms.seats import open_seat
from game.shelf import current_shelf
from shopbot.visitors import find_visitor


@require_safe
def board(request: HttpRequest, error: InputError | None = None) -> HttpResponse:
    visitor, editions = find_visitor(request.COOKIES), current_shelf().editions
    career = Career(visitor)
    files = [career.file(edition.case) for edition in editions.values()]
    campaign = [file for file in files if file.case.number is not None]
    context = {
        "campaign": campaign,
        "closed": sum(file.closed for file in campaign),
        "guests": [file for file in files if file.case.number is None],
        "others": career.other_files(editions),
        "suggested": career.suggestion(editions),
        "seat": open_seat(visitor),
        "levels": cold.LEVELS,
        "daily_closed": cold.case_id(cold.daily_code(timezone.now().date())) in career.closed,
        "error": error,
    }
    return render(request, "game/board.html", context, status=400 if error else 200)


@require_safe
def find_cold_case(request: HttpRequest) -> HttpResponse:
    """By `code`, at random for a `level`, or else today's."""
    try:
        if "code" in request.GET:
            code = cold.read_code(request.GET["code"])
        elif "level" in request.GET:
            code = cold.new_code(request.GET["level"])
        else:
            code = cold.daily_code(timezone.now().date())
    except InputError as error:
        return board(request, error)
    return redirect("map", cold.case_id(code))


@require_safe
def notebook(request: HttpRequest, download: bool = False) -> HttpResponse:
    context = {"notes": Career(find_visitor(request.COOKIES)).notes}
    if not download:
        return render(request, "game/notebook.html", context)
    response = render(request, "game/notebook_download.html", context)
    response["Content-Disposition"] = 'attachment; filename="field-notebook.html"'
    return response
