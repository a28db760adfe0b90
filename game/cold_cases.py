"""Cold cases for the site. Each is drawn and checked in the back room, and then kept a while."""

from concurrent.futures import Future, wait
from functools import lru_cache, partial
from typing import Any

from cases.schema import Case
from costlab.paths import fixtures_dir
from game.backroom import Backroom, run
from game.editions import Edition, open_edition
from game.shelf import campaign
from shopbot.fixtures import current_world

MOST_KEPT = 200

_backroom = Backroom()


def cold_edition(code: str, patience: float = 0) -> Edition | None:
    """None if it is still being drawn after `patience` seconds. Asking is what starts that."""
    draw = partial(run, ["case", "cold", code], str(fixtures_dir().resolve()))
    job = _backroom.once((code, campaign()), draw, MOST_KEPT)
    return _opened(job) if wait([job], patience).done else None


@lru_cache(maxsize=32)
def _opened(job: Future[Any]) -> Edition:
    return open_edition(Case.model_validate(job.result()), current_world())
