"""Who is asking. Nobody signs in, and nobody is recorded until they do something."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from costlab.site.prepared import prepared
from shopbot.models import Visitor

COOKIE, KEPT_COOKIE = "costlab_visitor", "costlab_kept"
COOKIE_LIFE = timedelta(days=400)
View = Callable[..., HttpResponse]

_visitors = prepared(lambda token: Visitor.objects.filter(token=token))


def token_in(cookies: Mapping[str, str]) -> str:
    token = cookies.get(COOKIE, "")
    return token if token.isprintable() else ""


def find_visitor(cookies: Mapping[str, str]) -> Visitor | None:
    token = token_in(cookies)
    return next(iter(_visitors(token)), None) if token else None


def _promised() -> date:
    return timezone.localdate() + timedelta(settings.KEEP_DAYS)


def remember(request: HttpRequest, response: HttpResponse, visitor: Visitor) -> HttpResponse:
    promised = _promised()
    if visitor.kept_until is None or visitor.kept_until < promised:
        Visitor.objects.filter(pk=visitor.pk).update(kept_until=promised)
    for name, value in ((COOKIE, visitor.token), (KEPT_COOKIE, str(promised))):
        response.set_cookie(
            name,
            value,
            max_age=COOKIE_LIFE,
            httponly=True,
            samesite="Lax",
            secure=request.is_secure(),
        )
    return response


def renewing(get_response: View) -> View:
    """Middleware. The second cookie says that today's visit has been noted, which saves a query."""

    def renew(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_noted = COOKIE in response.cookies or request.COOKIES.get(KEPT_COOKIE) == str(
            _promised()
        )
        # Only a response that nobody else may be given can carry a cookie.
        is_private = response.get("Cache-Control") == "no-store"
        visitor = find_visitor(request.COOKIES) if is_private and not is_noted else None
        return remember(request, response, visitor) if visitor else response

    return renew


def with_visitor(view: View) -> View:
    """Hands the view a visitor, who is new if the request has none."""

    @wraps(view)
    def admit(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        visitor = find_visitor(request.COOKIES) or Visitor.objects.create(kept_until=_promised())
        return remember(request, view(request, visitor, **kwargs), visitor)

    return admit
