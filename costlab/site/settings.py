import logging
from typing import Any

import dj_database_url
from django.utils.csp import CSP

from costlab.paths import ROOT
from costlab.site.environment import read_environment, secret_key

_environment = read_environment()
DATA_DIR = _environment.data_dir.expanduser().resolve()
DEBUG = _environment.debug
KEEP_DAYS = _environment.keep_days
SECRET_KEY = secret_key(DATA_DIR)
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *_environment.allowed_hosts.replace(",", " ").split(),
]
LISTENS_ON_LAN = False
"""The server sets this when it starts."""

PUBLIC_URL = str(_environment.public_url or "").rstrip("/")
if _environment.public_url:
    ALLOWED_HOSTS.append(str(_environment.public_url.host))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if PUBLIC_URL.startswith("https:"):
    CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 60 * 60
    # These two ask to bind other sites under the host's domain, which is not ours to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "game",
    "game.rooms",
    "shopbot",
    "django.contrib.staticfiles",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    # Outside WhiteNoise, so that static files are compressed too, with no build step.
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "shopbot.visitors.renewing",
    "shopbot.errors.ErrorMiddleware",
]
ROOT_URLCONF = "costlab.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request"],
            "builtins": [
                "django.templatetags.cache",
                "django.templatetags.static",
                "costlab.site.links",
                "game.templatetags.replays",
                "shopbot.templatetags.figures",
                "shopbot.templatetags.prose",
            ],
        },
    }
]
_IN_MEMORY = "django.core.cache.backends.locmem.LocMemCache"
CACHES = {
    # Only for pieces of pages that are the same for everyone who plays an edition.
    "default": {
        "BACKEND": "django.core.cache.backends.dummy.DummyCache" if DEBUG else _IN_MEMORY,
        "OPTIONS": {"MAX_ENTRIES": 1000},
    },
    # Expired counts stay until it is full, so it is only a little larger than the largest hall.
    "limits": {"BACKEND": _IN_MEMORY, "LOCATION": "limits", "OPTIONS": {"MAX_ENTRIES": 6000}},
}

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "costlab.sqlite3",
        "CONN_MAX_AGE": None,
        # A deferred transaction that reads and then writes fails at once if another is writing.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
if _environment.database_url:
    DATABASES["default"] = dj_database_url.parse(
        _environment.database_url, conn_max_age=None, conn_health_checks=True
    )
REDIS_URL = _environment.redis_url
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "static"]
STORAGES = {"staticfiles": {"BACKEND": "costlab.site.storage.VersionedStorage"}}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 60 * 60

DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
UPLOAD_PATH, LARGEST_UPLOAD_BYTES = "/bill/upload/", 50_000_000
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "shopbot.errors.csrf_failure"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}


def _without_a_traceback_for_refusals(record: logging.LogRecord) -> bool:
    """A wrong Host header, or too many fields, is a visitor's mistake and not ours."""
    if record.name.startswith("django.security."):
        record.exc_info = None
    return True


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "level": "ERROR",
            "filters": [_without_a_traceback_for_refusals],
        }
    },
    "root": {"handlers": ["console"]},
}

# Where a lower package needs something from a higher one, it is named here and never imported.
SWEEP = "game.retention.sweep"
WARM_UP = "game.shelf.warm_up"
CHAT_RELEASES = "game.access.chat_releases"
LIVE_ACCESS = "game.rooms.grants.open_to"
JOURNEY_FINDERS = {
    "chat": "shopbot.chats.find_replay",
    "case": "game.access.find_replay",
    "lab": "game.open_lab.find_replay",
}
WEBSOCKET_ROUTES = ["game.rooms.urls.websocket_urlpatterns", "shopbot.urls.websocket_urlpatterns"]
WAITING_ROUTES = "game.rooms.urls.waiting_urlpatterns"
HOST_PATH = "game.rooms.hosts.host_path"
