import os

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import AllowedHostsOriginValidator
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import re_path
from django.utils.module_loading import import_string

from costlab.site.bridge import Application, Bridge, Message, Receive, Send
from costlab.site.static_cache import StaticCache

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "costlab.site.settings")

django = get_wsgi_application()
pages = Bridge(django)
waits = URLRouter([*import_string(settings.WAITING_ROUTES), re_path("", pages)])  # type: ignore
sockets = URLRouter([route for name in settings.WEBSOCKET_ROUTES for route in import_string(name)])

BY_FOLDER: dict[str, Application] = {
    "static": pages if settings.DEBUG else StaticCache(pages),
    "live": CookieMiddleware(waits),
    # Queues of their own, so that neither a presenter's click nor a vote waits behind other pages.
    "host": Bridge(django),
    "r": Bridge(django),
    **dict.fromkeys(["lab", "receipt", "bill", "calculators"], Bridge(django)),
}


async def http(scope: Message, receive: Receive, send: Send) -> None:
    folder = scope["path"][1:].partition("/")[0]
    await BY_FOLDER.get(folder, pages)(scope, receive, send)


application = ProtocolTypeRouter(
    {"http": http, "websocket": AllowedHostsOriginValidator(CookieMiddleware(sockets))}
)
