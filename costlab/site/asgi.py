import os
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import AllowedHostsOriginValidator
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "costlab.site.settings")

# Django's own ASGI handler changes threads many times for each request, and reconnects to the
# database. A small WSGI pool with lasting connections is about twice as fast.
pages: Any = get_wsgi_application()
sockets = URLRouter(import_string(settings.WEBSOCKET_ROUTES))

application = ProtocolTypeRouter(
    {
        "http": WSGIMiddleware(pages, workers=4),
        "websocket": AllowedHostsOriginValidator(CookieMiddleware(sockets)),
    }
)
