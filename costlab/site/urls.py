from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from costlab.site.bundles import bundle


def healthz(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("healthz", healthz),
    path("static/<str:name>", bundle),
    path("", include("game.rooms.urls")),
    path("", include("game.urls")),
    path("", include("shopbot.urls")),
]

handler400 = "shopbot.errors.bad_request"
handler404 = "shopbot.errors.not_found"
handler500 = "shopbot.errors.server_error"
