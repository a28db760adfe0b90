"""While the server runs: applies the retention rule, and stores runs before they are wanted."""

import logging
import os
import subprocess
import threading
import time

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from costlab.cli.child import COSTLAB
from costlab.paths import ROOT, fixtures_dir

FIRST_AFTER_SECONDS, EVERY_SECONDS = 60, 3600


def start() -> None:
    threading.Thread(target=_for_ever, name="housekeeping", daemon=True).start()


def _for_ever() -> None:
    # The child starts elsewhere, so a relative path would name another folder.
    own = os.environ | {
        "COSTLAB_DATA_DIR": str(settings.DATA_DIR),
        "COSTLAB_FIXTURES_DIR": str(fixtures_dir().resolve()),
    }
    time.sleep(FIRST_AFTER_SECONDS)
    while True:
        try:
            import_string(settings.SWEEP)(timezone.localdate())
            # In another process, so that it holds up no page.
            subprocess.run(
                [*COSTLAB, "manage", "warm"], cwd=ROOT, env=own, check=True, capture_output=True
            )
        except Exception:
            logging.getLogger(__name__).exception("Housekeeping failed. It will try again.")
        finally:
            connection.close()
        time.sleep(EVERY_SECONDS)
