"""Static files that are always wanted together, served as one. Each request costs a phone dear."""

from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

BUNDLES = {
    "site.css": (
        *("site/base.css", "site/parts.css", "shopbot/receipts.css"),
        *(
            "game/town.css",
            "game/case.css",
            "game/board.css",
            "rooms/rooms.css",
            "workbench/report.css",
        ),
    ),
    "site.js": ("django_htmx/htmx-2.min.js", "site/site.js"),
    "phone.js": ("rooms/live.js", "rooms/phone.js"),
}
TYPES = {"css": "text/css", "js": "text/javascript"}


def content_of(name: str) -> bytes:
    """Of a bundle or a plain static file."""
    return b"\n".join(
        Path(str(finders.find(part))).read_bytes() for part in BUNDLES.get(name, [name])
    )


@require_safe
def bundle(request: HttpRequest, name: str) -> HttpResponse:
    if name not in BUNDLES:
        raise Http404
    return HttpResponse(
        content_of(name),
        content_type=f"{TYPES[name.rpartition('.')[2]]}; charset=utf-8",
        headers={"Cache-Control": f"max-age={settings.WHITENOISE_MAX_AGE}, public"},
    )
