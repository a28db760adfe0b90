"""Applies the retention rule while the server runs."""

import logging
import threading
import time

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

FIRST_AFTER_SECONDS, EVERY_SECONDS = 60, 3600


def start() -> None:
    threading.Thread(target=_for_ever, name="housekeeping", daemon=True).start()


def _for_ever() -> None:
    time.sleep(FIRST_AFTER_SECONDS)
    while True:
        try:
            import_string(settings.SWEEP)(timezone.localdate())
        except Exception:
            logging.getLogger(__name__).exception("Could not remove old data. It will try again.")
        finally:
            connection.close()
        time.sleep(EVERY_SECONDS)
