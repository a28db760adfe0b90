"""Static URLs that change with the file, so that a phone can keep each file for a year."""

import hashlib
from functools import cache

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage

from costlab.site.bundles import content_of


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return _url(name)


@cache
def _url(name: str) -> str:
    return f"{settings.STATIC_URL}{name}?v={hashlib.sha256(content_of(name)).hexdigest()[:8]}"
