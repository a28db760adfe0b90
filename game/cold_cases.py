"""Cold cases for the site. Each is drawn and checked in the back room, and then kept a while."""

import threading
from concurrent.futures import Future, wait
from functools import lru_cache
from typing import Any

from cases.schema import Case
from game.backroom import Backroom
from game.editions import Edition, open_edition
from game.shelf import Shelf, campaign
from shopbot.errors import TooFast
from shopbot.fixtures import current_world

MOST_WAITING = 10
MOST_KEPT = 200

_backroom = Backroom()
_lock = threading.Lock()
_jobs: dict[tuple[str, Shelf], Future[Any]] = {}
"""By code and version of the fixtures, with the most recently wanted last."""


def cold_edition(code: str, patience: float = 0) -> Edition | None:
    """None if it is still being drawn after `patience` seconds. Asking is what starts that."""
    key = code, campaign()
    with _lock:
        job = _jobs.pop(key, None)
        if job is None:
            if sum(not other.done() for other in _jobs.values()) >= MOST_WAITING:
                raise TooFast("The archive is busy. Try again in a few seconds.")
            job = _backroom.start("case", "cold", code)
        # A job that failed is told once and forgotten, so that the next request tries again.
        if not (job.done() and job.exception()):
            _jobs[key] = job
        if len(_jobs) > MOST_KEPT:
            del _jobs[next(iter(_jobs))]
    return _opened(job) if wait([job], patience).done else None


@lru_cache(maxsize=32)
def _opened(job: Future[Any]) -> Edition:
    return open_edition(Case.model_validate(job.result()), current_world())
