"""Reads case files, and finds the built-in ones and a host's own."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from cases.schema import COLD_PREFIX, LONGEST_ID, Case, Charge, Slug
from costlab.core.schema import Frozen, InputError, load, place_of, read_data, validate
lazy from costlab.site.environment import read_environment


class _Stock(Frozen):
    charges: tuple[Charge, ...]


@lru_cache(maxsize=2)
def _stock(path: Path, modified: int) -> dict[Slug, Charge]:
    return {charge.id: charge for charge in load(_Stock, path).charges}


def stock_charges(fixtures: Path) -> dict[Slug, Charge]:
    """Charges that any case can use by giving only the id."""
    path = fixtures / "library/charges.toml"
    return _stock(path, path.stat().st_mtime_ns)


def read_case(fixtures: Path, path: Path) -> Case:
    stock = stock_charges(fixtures)

    def filled(value: Any, key: str = "") -> Any:
        if isinstance(value, list):
            return [filled(item, key) for item in value]
        if not isinstance(value, dict):
            return value
        if key == "charges" and (known := stock.get(str(value.get("id")))):
            return known.model_dump() | value
        return {name: filled(item, name) for name, item in value.items()}

    try:
        return validate(Case, filled(read_data(path)), path.name)
    except RecursionError:
        raise InputError(f"{path.name}: it is nested too deeply.") from None


def case_files(folder: Path) -> list[Path]:
    """An editor's hidden copies are left out."""
    return sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))


def read_campaign(fixtures: Path) -> tuple[dict[str, Case], list[str]]:
    """In the suggested order, and then what is wrong with any file that was left out."""
    cases: dict[str, Case] = {}
    problems = []
    for path in case_files(fixtures / "cases"):
        try:
            case = read_case(fixtures, path)
            if cases.setdefault(case.id, case) is not case:
                raise InputError(f"{path.name}: id: another file has {case.id!r}.")
        except InputError as error:
            problems.append(str(error))
    return dict(sorted(cases.items(), key=lambda pair: pair[1].number or 0)), problems


def load_cases(fixtures: Path) -> dict[str, Case]:
    cases, problems = read_campaign(fixtures)
    if problems:
        raise InputError(problems[0])
    return cases


def guest_folder() -> Path:
    """Where a host keeps cases of their own."""
    return read_environment().data_dir.expanduser() / "cases"


def check_guest_id(case_id: str, taken: Iterable[str]) -> None:
    if not case_id or len(case_id) > LONGEST_ID:
        raise InputError(f"id: it needs 1 to {LONGEST_ID} plain letters or digits.")
    if case_id in taken or case_id.startswith(COLD_PREFIX):
        raise InputError(f"id: {case_id!r} is taken, as is any that starts with {COLD_PREFIX!r}.")


def find_case(fixtures: Path, name: str) -> Case:
    """`name` is a built-in case's id, the name of one of the host's files, or a path."""
    path = Path(name)
    if not name.lower().endswith(".toml"):
        cases = load_cases(fixtures)
        if name in cases:
            return cases[name]
        guests = {path.stem: path for path in case_files(guest_folder())}
        if name not in guests:
            known = ", ".join([*cases, *guests])
            raise InputError(f"There is no case {name!r}. Choose from: {known}.")
        path = guests[name]
    case = read_case(fixtures, path)
    if path.parent.resolve() == guest_folder().resolve():
        with place_of(path.name):
            check_guest_id(case.id, (path.stem for path in case_files(fixtures / "cases")))
    return case
