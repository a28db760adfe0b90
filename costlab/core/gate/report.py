"""A decision for a reviewer in a hurry. It holds ids and figures, and never a conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from costlab.core.document import Intervals, Note, Part, Section
from costlab.core.gate.check_words import drawn, reason
from costlab.core.gate.decision import Decision, Verdict
from costlab.core.units import Unit


@dataclass(frozen=True)
class Report:
    title: str
    decision: Decision
    headline: str
    next: str
    standing: str
    """What the verdict does and does not authorise."""
    cautions: Sequence[str] = ()
    details: Sequence[Section] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The details again, for JSON."""

    @property
    def reasons(self) -> list[str]:
        decision = self.decision
        return [reason(check) for check in decision.unmet if check.status is decision.verdict]

    def as_json(self) -> dict[str, Any]:
        told = {"reasons": self.reasons, "cautions": self.cautions, "next": self.next}
        return {**self.decision.as_json(), **self.fields, **told, "note": self.standing}

    def sections(self) -> list[Section]:
        lead: list[Part] = [Note(each, is_warning=True) for each in self.reasons]
        lead += [f"Next: {self.next}", *map(Note, self.cautions), Note(self.standing)]
        found = [Section("verdict", self.headline, lead)]
        checks = self.decision.checks
        if self.decision.verdict is not Verdict.INVALID:
            rows = [drawn(c) for c in checks if c.unit is not Unit.FAULTS or c.note]
            kept = [c.title for c in checks if c.unit is Unit.FAULTS and not c.note]
            parts: list[Part] = [Intervals(rows)] * bool(rows)
            parts += [f"Also holding: {'; '.join(kept)}."] * bool(kept)
            found.append(Section("checks", "The checks", parts))
        return [*found, *self.details]

    def as_junit(self, *, releases: bool) -> str:
        """If it `releases`, a pass that is not admissible must not look green either."""
        results = [
            (c.name, c.status != "PASS" and f"{c.status}. {reason(c)}")
            for c in self.decision.checks
        ]
        if releases:
            refusal = f"{self.headline}. {self.standing}"
            results.append(("release_admissible", not self.decision.release_admissible and refusal))
        failures = sum(bool(failure) for _, failure in results)
        suite = Element(
            "testsuite", name=self.title, tests=str(len(results)), failures=str(failures)
        )
        for name, failure in results:
            case = SubElement(suite, "testcase", classname="costlab.gate", name=printable(name))
            if failure:
                SubElement(case, "failure", message=printable(failure, len(failure)))
        return tostring(suite, "unicode", xml_declaration=True) + "\n"


def printable(text: str, most: int = 80) -> str:
    return (text if text.isprintable() else repr(text))[:most]
