import os
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import AllowedHostsOriginValidator
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import re_path
from django.utils.module_loading import import_string

from costlab.site.static_cache import Message, Receive, Send, StaticCache

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "costlab.site.settings")

# Django's own ASGI handler changes threads many times for each request, and reconnects to the
# database. A small WSGI pool with lasting connections is about twice as fast.
django: Any = get_wsgi_application()
pages: Any = WSGIMiddleware(django, workers=4)
static_files = pages if settings.DEBUG else StaticCache(pages)
waits = CookieMiddleware(URLRouter([*import_string(settings.WAITING_ROUTES), re_path("", pages)]))
sockets = URLRouter([route for name in settings.WEBSOCKET_ROUTES for route in import_string(name)])
BY_FOLDER = {"static": static_files, "live": waits}


async def http(scope: Message, receive: Receive, send: Send) -> None:
    folder = scope["path"][1:].partition("/")[0]
    await BY_FOLDER.get(folder, pages)(scope, receive, send)


application = ProtocolTypeRouter(
    {"http": http, "websocket": AllowedHostsOriginValidator(CookieMiddleware(sockets))}
)
