"""Finds the cases in the fixtures."""

from pathlib import Path

from cases.schema import Case
from costlab.core.schema import InputError, load


def load_cases(fixtures: Path) -> dict[str, Case]:
    cases = [load(Case, path) for path in fixtures.glob("cases/*.toml")]
    by_id = {case.id: case for case in sorted(cases, key=lambda case: (case.number, case.id))}
    if len(by_id) < len(cases):
        raise InputError("Two case files have the same id.")
    return by_id


def find_case(fixtures: Path, name: str) -> Case:
    """`name` is a case's id or the path of a case file."""
    if name.lower().endswith(".toml"):
        return load(Case, Path(name))
    cases = load_cases(fixtures)
    if name not in cases:
        raise InputError(f"There is no case {name!r}. Choose from: {', '.join(cases)}.")
    return cases[name]
