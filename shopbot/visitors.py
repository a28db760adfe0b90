"""Who is asking. Nobody signs in, and nobody is recorded until they do something."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse

from costlab.site.prepared import prepared
from shopbot.models import Visitor

COOKIE = "costlab_visitor"
COOKIE_LIFE = timedelta(days=400)
View = Callable[..., HttpResponse]

_visitors = prepared(lambda token: Visitor.objects.filter(token=token))


def token_in(cookies: Mapping[str, str]) -> str:
    token = cookies.get(COOKIE, "")
    return token if token.isprintable() else ""


def find_visitor(cookies: Mapping[str, str]) -> Visitor | None:
    token = token_in(cookies)
    return next(iter(_visitors(token)), None) if token else None


def remember(request: HttpRequest, response: HttpResponse, visitor: Visitor) -> HttpResponse:
    response.set_cookie(
        COOKIE,
        visitor.token,
        max_age=COOKIE_LIFE,
        httponly=True,
        samesite="Lax",
        secure=request.is_secure(),
    )
    return response


def with_visitor(view: View) -> View:
    """Hands the view a visitor, who is new if the request has none."""

    @wraps(view)
    def admit(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        visitor = find_visitor(request.COOKIES) or Visitor.objects.create()
        return remember(request, view(request, visitor, **kwargs), visitor)

    return admit
