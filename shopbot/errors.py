"""Every refusal is a plain sentence: a page, or bare text for htmx to show where the player is."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from costlab.core.schema import InputError
from shopbot.fixtures import BrokenFixtures


class TooFast(InputError):
    pass


class Refused(InputError):
    """A fair request, which the state of things does not allow."""


class Forbidden(InputError):
    pass


STATUSES = {Forbidden: 403, BrokenFixtures: 503, TooFast: 429, Refused: 409}


def status_of(error: InputError) -> int:
    return STATUSES.get(type(error), 400)


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """A redirect of the whole page, even from an htmx request."""
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def refuse(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if is_htmx(request):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    return render(request, "site/error.html", {"title": title, "message": message}, status=status)


class ErrorMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        # Pages show private, changing state, so Back must fetch them again.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError):
            return None
        return refuse(request, status_of(error), "That did not work", str(error))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The server could not accept that request. Check the address and try again."
    return refuse(request, 400, "Bad request", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "There is nothing at this address, or it belongs to someone else."
    return refuse(request, 404, "Dead end", message)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "That form is out of date, or cookies are blocked. Reload the page and try again."
    return refuse(request, 403, "Stale form", message)


def server_error(request: HttpRequest) -> HttpResponse:
    message = "Something broke on our side. Your progress is saved, so try again."
    return refuse(request, 500, "Our mistake", message)
