"""A game in progress, read from the database: the rules' view of it, and the evidence earned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from cases.dossier import Dossier
from cases.lab import Finding, Outcome, examine
from cases.schema import LIVES, Case, Charge, Suspect
from game import rules
from game.editions import stored_edition
from game.models import GateTrial, Investigation
from game.rules import Attempt, Progress, Stage
from shopbot.engine.release import Change, Layer, Release
from shopbot.models import Visitor


@dataclass(frozen=True)
class Contact:
    layer: Layer
    suspect: Suspect
    label: str | None
    confirmed: bool

    @property
    def label_text(self) -> str:
        return rules.LABELS.get(self.label or "", "")


class Play:
    def __init__(self, investigation: Investigation) -> None:
        self.investigation = investigation
        edition = stored_edition(investigation.edition_id)
        self.dossier: Dossier = edition.dossier
        self.case: Case = edition.case

    @classmethod
    def find(cls, visitor: Visitor | None, case_id: str) -> "Play | None":
        latest = visitor and visitor.investigations.filter(case_id=case_id).order_by("id").last()
        return cls(latest) if latest else None

    @cached_property
    def trials(self) -> list[GateTrial]:
        return list(self.investigation.trials.all())

    @cached_property
    def progress(self) -> Progress:
        charges = self.case.charges
        return Progress(
            briefed=self.investigation.briefed,
            reproduced=self.investigation.reproduced,
            attempts=tuple(
                Attempt(a.charge, charges[a.charge].layer, Outcome(a.outcome), a.after_closing)
                for a in self.investigation.accusations.all()
            ),
            trials=len(self.trials),
            closed=any(trial.closes for trial in self.trials),
        )

    def url(self, stage: Stage) -> str:
        return reverse(stage.slug, args=[self.case.id])

    @property
    def next_stage(self) -> Stage:
        """Where a returning player carries on."""
        furthest = self.progress.furthest
        return Stage.LAB if furthest is Stage.VERDICT and not self.progress.closed else furthest

    @property
    def next_url(self) -> str:
        return self.url(self.next_stage)

    @property
    def lives(self) -> list[bool]:
        return [number < self.progress.lives for number in range(LIVES)]

    @property
    def contacts(self) -> list[Contact]:
        caught = {attempt.suspect for attempt in self.progress.confirmed}
        labels = self.investigation.labels
        return [
            Contact(layer, suspect, labels.get(layer), layer in caught)
            for layer, suspect in self.case.suspects.items()
        ]

    @property
    def unlabelled(self) -> Layer | None:
        return next((contact.layer for contact in self.contacts if not contact.label), None)

    def outcome_of(self, charge_id: str) -> Outcome | None:
        return next((a.outcome for a in self.progress.attempts if a.charge == charge_id), None)

    def finding(self, charge_id: str) -> Finding:
        return examine(self.dossier, self.case.charges[charge_id])

    @cached_property
    def usable_charges(self) -> list[Charge]:
        """Confirmed charges that keep the release's purpose."""
        findings = (self.finding(attempt.charge) for attempt in self.progress.confirmed)
        return [finding.charge for finding in findings if finding.keeps_purpose]

    @property
    def hints(self) -> list[tuple[str, str]]:
        taken = (hint.split(".") for hint in self.investigation.hints)
        return [(step, getattr(self.case.suspects[layer].hints, step)) for layer, step in taken]

    @property
    def next_hint(self) -> str | None:
        solved = {charge.layer for charge in self.usable_charges}
        unsolved = [layer for layer in self.case.culprits if layer not in solved]
        wanted = self.progress.at_large(self.case.culprits) or unsolved
        return rules.next_hint(wanted, self.investigation.hints)

    @property
    def next_hint_step(self) -> str:
        return (self.next_hint or "").partition(".")[2]

    def release_of(self, trial: GateTrial) -> Release:
        return self.dossier.fixed(changes_of(trial))


def changes_of(trial: GateTrial) -> Sequence[Change]:
    return [Change(setting=setting, value=value) for setting, value in trial.changes.items()]
