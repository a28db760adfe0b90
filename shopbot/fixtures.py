"""The fixtures as they are on disk now. An edit shows on the next page, with no restart."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from costlab.core.schema import InputError
from costlab.paths import fixtures_dir
from shopbot.engine.world import load_world


class BrokenFixtures(InputError):
    """The host's mistake, not the visitor's."""


def reloading[Loaded](load: Callable[[Path], Loaded]) -> Callable[[], Loaded]:
    @lru_cache(maxsize=1)
    def load_once(folder: Path, stamp: tuple[object, ...]) -> Loaded:
        try:
            return load(folder)
        except InputError as error:
            raise BrokenFixtures(f"A fixture needs mending. {error}") from error

    def current() -> Loaded:
        folder = fixtures_dir()
        return load_once(folder, _stamp(str(folder)))

    return current


def _stamp(folder: str) -> tuple[object, ...]:
    if not Path(folder).is_dir():
        return ()
    with os.scandir(folder) as entries:
        return tuple(
            _stamp(entry.path) if entry.is_dir() else (entry.name, entry.stat().st_mtime_ns)
            for entry in entries
            if not entry.name.startswith(".")
        )


current_world = reloading(load_world)
