"""A game in progress, read from the database: the rules' view of it, and the evidence earned."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import Http404
from django.utils.functional import cached_property

from cases.dossier import Dossier
from cases.lab import Finding, Outcome
from cases.schema import LIVES, Case, Charge, Suspect
from costlab.site import links
from costlab.site.prepared import prepared
from game import rules
from game.editions import stored_edition
from game.models import Accusation, GateTrial, Investigation
from game.rules import Attempt, Progress, Stage
from shopbot.engine.release import Change, Layer, Release

_latest_game = prepared(
    lambda case_id, token: Investigation.objects.filter(
        case_id=case_id, visitor__token=token
    ).order_by("-id")[:1]
)
_locked_game = prepared(lambda pk: Investigation.objects.select_for_update().filter(pk=pk))
_accusations = prepared(lambda pk: Accusation.objects.filter(investigation=pk))
_trials = prepared(lambda pk: GateTrial.objects.filter(investigation=pk))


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
    is_self_paced = True
    """Whether its player walks through the case's pages. In a talk, the presenter leads."""

    def __init__(self, investigation: Investigation) -> None:
        self.investigation = investigation
        self.edition = stored_edition(investigation.edition_id)
        self.dossier: Dossier = self.edition.dossier
        self.case: Case = self.edition.case

    @classmethod
    def find(cls, token: str, case_id: str) -> Play | None:
        """The latest solo game of the visitor with this token."""
        return next(map(cls, _latest_game(case_id, token)), None)

    @property
    def address(self) -> str:
        """Names this game in its player's URLs."""
        return self.case.id

    @property
    def journey_aside(self) -> str:
        return ""

    def begin_action(self, opens: Stage | None) -> Play:
        """The game as it is now, locked until the transaction ends. `opens` is where it leads."""
        return Play(self.lock())

    def lock(self) -> Investigation:
        for game in _locked_game(self.investigation.pk):
            return game
        raise Http404

    @cached_property
    def trials(self) -> list[GateTrial]:
        return _trials(self.investigation.pk)

    @cached_property
    def accusations(self) -> list[Accusation]:
        return _accusations(self.investigation.pk)

    @cached_property
    def progress(self) -> Progress:
        charges = self.case.charges
        return Progress(
            briefed=self.investigation.briefed,
            reproduced=self.investigation.reproduced,
            attempts=tuple(
                Attempt(
                    a.charge,
                    charges[a.charge].layer,
                    Outcome(a.outcome),
                    charges[a.charge].crime,
                    a.after_closing,
                )
                for a in self.accusations
            ),
            trials=len(self.trials),
            closed=any(trial.closes for trial in self.trials),
        )

    def url(self, stage: Stage) -> str:
        return links.url(stage.slug, self.address)

    @property
    def next_stage(self) -> Stage:
        """Where a returning player carries on."""
        furthest = self.progress.furthest
        return Stage.LAB if furthest is Stage.VERDICT and not self.progress.closed else furthest

    @property
    def next_url(self) -> str:
        return self.url(self.next_stage)

    @property
    def papers_left(self) -> int:
        return len(self.case.desk) - len(self.investigation.rulings)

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
        return self.edition.finding(charge_id)

    @property
    def notebook(self) -> list[tuple[Charge, Outcome]]:
        charges = self.case.charges
        return [(charges[attempt.charge], attempt.outcome) for attempt in self.progress.attempts]

    @property
    def confirmed_charges(self) -> list[Charge]:
        return self.case.named(attempt.charge for attempt in self.progress.confirmed)

    @property
    def latest_fix(self) -> list[Charge]:
        """Each crime's latest change, preferring one that keeps the release's purpose."""
        return list({c.crime: c for c in (*self.confirmed_charges, *self.usable_charges)}.values())

    @cached_property
    def usable_charges(self) -> list[Charge]:
        """Confirmed charges that keep the release's purpose."""
        findings = (self.finding(attempt.charge) for attempt in self.progress.confirmed)
        return [finding.charge for finding in findings if finding.keeps_purpose]

    @property
    def hints(self) -> list[tuple[str, str]]:
        taken = (hint.split(".") for hint in self.investigation.hints)
        return [(step, getattr(self.case.hints_for(crime), step)) for crime, step in taken]

    @property
    def wanted(self) -> list[str]:
        """The crimes that hints may be about."""
        solved = {charge.crime for charge in self.usable_charges}
        unsolved = [crime for crime in self.case.crimes if crime not in solved]
        return self.progress.at_large(self.case.crimes) or unsolved

    @property
    def wanted_suspects(self) -> list[Layer]:
        layers = {charge.crime: charge.layer for charge in self.case.charges.values()}
        return [layers[crime] for crime in self.wanted]

    @property
    def next_hint(self) -> str | None:
        return rules.next_hint(self.wanted, self.investigation.hints)

    @property
    def live_hint(self) -> str | None:
        """The latest hint, until its culprit is dealt with."""
        taken = self.investigation.hints
        return self.hints[-1][1] if taken and taken[-1].partition(".")[0] in self.wanted else None

    @property
    def hints_ran_out(self) -> bool:
        return bool(self.wanted) and self.next_hint is None

    @property
    def untested_answer(self) -> Charge | None:
        """The next part of the case's own fix. It is the solution, so only a host may see it."""
        return next(
            (c for c in self.case.variant(self.case.fix) if not self.outcome_of(c.id)), None
        )

    @property
    def next_hint_step(self) -> str:
        return (self.next_hint or "").partition(".")[2]

    def release_of(self, trial: GateTrial) -> Release:
        return self.dossier.fixed(changes_of(trial))


def changes_of(trial: GateTrial) -> Sequence[Change]:
    return [Change(setting=setting, value=value) for setting, value in trial.changes.items()]
