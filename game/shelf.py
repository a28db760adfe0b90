"""The cases on offer: the campaign, and the host's own. A bad file costs only its own case."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from django.conf import settings

from cases.catalogue import case_files, check_guest_id, read_campaign, read_case
from costlab.core.schema import InputError, place_of
from costlab.paths import fixtures_dir
from game.backroom import Backroom
from game.editions import Edition, open_edition, stored_edition
from game.workbench.uploads import clear_leftovers
from shopbot.fixtures import BrokenFixtures, current_world, reloading

_backroom = Backroom()


@dataclass(eq=False)
class Shelf:
    editions: dict[str, Edition] = field(default_factory=dict)
    """In the suggested order."""
    checking: list[str] = field(default_factory=list)
    """Ids of the host's cases that the checker has yet to pass."""
    problems: list[str] = field(default_factory=list)
    """For hosts only, because they can give a solution away."""


@reloading
def campaign(fixtures: Path) -> Shelf:
    cases, problems = read_campaign(fixtures)
    found, world = Shelf(problems=problems), current_world()
    for name, case in cases.items():
        try:
            with place_of(f"{name}.toml"):
                found.editions[name] = open_edition(case, world)
        except InputError as error:
            found.problems.append(str(error))
    return found


def first_edition() -> Edition:
    for edition in campaign().editions.values():
        return edition
    raise BrokenFixtures("No case could be opened. Run `costlab case check` to see why.")


class _Guest:
    """One version of a host's file. It is offered once the checker has passed it."""

    def __init__(self, path: Path) -> None:
        self._name, self._unreadable = path.name, ""
        try:
            self.case = read_case(fixtures_dir(), path).model_copy(update={"number": None})
            self._check = _backroom.start("case", "check", str(path))
        except InputError as error:
            self._unreadable = str(error)

    @cached_property
    def _edition(self) -> Edition:
        return open_edition(self.case, current_world())

    def add_to(self, shelf: Shelf) -> None:
        if self._unreadable:
            shelf.problems += self._unreadable.splitlines()
            return
        try:
            check_guest_id(self.case.id, [*shelf.editions, *shelf.checking])
            if not self._check.done():
                shelf.checking.append(self.case.id)
            elif refusal := self._check.exception():
                shelf.problems.append(f"{self._name}: {refusal}")
            elif problems := self._check.result()["cases"][0]["problems"]:
                shelf.problems += [f"{self._name}: {problem}" for problem in problems]
            else:
                shelf.editions[self.case.id] = self._edition
        except InputError as error:
            shelf.problems.append(f"{self._name}: {error}")


@lru_cache(maxsize=512)
def _guest(path: Path, modified: int, fixtures: Shelf) -> _Guest:
    return _Guest(path)


def current_shelf() -> Shelf:
    built_in = campaign()
    shelf = Shelf(dict(built_in.editions), [], list(built_in.problems))
    for path in case_files(settings.DATA_DIR / "cases"):
        try:
            _guest(path, path.stat().st_mtime_ns, built_in).add_to(shelf)
        except OSError as error:
            shelf.problems.append(f"Cannot read {path.name}: {error.strerror}.")
    return shelf


def warm_up() -> list[str]:
    """Runs what a first page needs, before anyone is waiting. Returns what is wrong with files."""
    clear_leftovers()
    shelf = current_shelf()
    for edition in shelf.editions.values():
        _ = stored_edition(edition.store().key).dossier.scene
    return shelf.problems
