"""Lines up two lists of labelled values, so that a difference sits on one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(frozen=True)
class Entry:
    label: str
    value: str = ""
    """An entry with no value is a dividing line."""
    raw: str = ""
    """What the log itself holds."""


@dataclass(frozen=True)
class Row:
    label: str
    before: str | None
    after: str | None
    """None where that side has no such entry."""

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def divides(self) -> bool:
        return self.before == self.after == ""


def side_by_side(before: Sequence[Entry], after: Sequence[Entry]) -> list[Row]:
    labels = SequenceMatcher(None, [e.label for e in before], [e.label for e in after], False)
    rows = []
    for change, old_start, old_end, new_start, new_end in labels.get_opcodes():
        old, new = before[old_start:old_end], after[new_start:new_end]
        if change == "equal":
            rows += [Row(a.label, a.value, b.value) for a, b in zip(old, new, strict=True)]
        else:
            rows += [Row(entry.label, entry.value or "here", None) for entry in old]
            rows += [Row(entry.label, None, entry.value or "here") for entry in new]
    return rows
