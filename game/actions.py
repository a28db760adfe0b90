"""Everything that a player can change. Each write is one transaction, and safe to repeat."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction

from cases.desk import CHOICES
from costlab.core.schema import InputError
from game import rules
from game.editions import Edition
from game.models import GateTrial
from game.play import Play
from game.rules import Stage
from shopbot.engine.release import Change
from shopbot.errors import TooFast
from shopbot.models import Visitor

MOST_TRIALS = 200
MOST_TRIALS_A_MINUTE = 20


@contextmanager
def _locked(play: Play, stage: Stage, opens: Stage | None = None) -> Iterator[Play]:
    """The game as it is now, which nobody else can change until the block ends."""
    with transaction.atomic():
        fresh = play.begin_action(opens)
        if not fresh.progress.may_enter(stage):
            raise InputError(f"You have not reached the {stage.label} yet.")
        yield fresh


@transaction.atomic
def open_case(visitor: Visitor, edition: Edition, *, start_over: bool = False) -> Play:
    Visitor.objects.select_for_update().get(pk=visitor.pk)
    play = Play.find(visitor.token, edition.case.id)
    if play is None or (start_over and play.progress.briefed):
        return Play(visitor.investigations.create(case_id=edition.case.id, edition=edition.store()))
    return play


def accept_brief(play: Play) -> None:
    with _locked(play, Stage.CASE_FILE) as play:
        play.investigation.briefed = True
        play.investigation.save(update_fields=["briefed"])


def reproduce(play: Play) -> None:
    with _locked(play, Stage.CRIME_SCENE) as play:
        play.investigation.reproduced = True
        play.investigation.save(update_fields=["reproduced"])


def label(play: Play, suspect: str, label: str) -> Play:
    if suspect not in play.case.suspects or label not in rules.LABELS:
        raise InputError(f"Choose one of these labels: {', '.join(rules.LABELS.values())}.")
    with _locked(play, Stage.LINEUP) as play:
        play.investigation.labels[suspect] = label
        play.investigation.save(update_fields=["labels"])
    return play


def take_hint(play: Play, already_seen: str) -> Play:
    """`already_seen` is how many hints the page showed, so a double tap takes only one."""
    with _locked(play, Stage.LINEUP) as play:
        taken = play.investigation.hints
        if already_seen == str(len(taken)) and (hint := play.next_hint):
            taken.append(hint)
            play.investigation.save(update_fields=["hints"])
    return play


def accuse(play: Play, suspect: str, charge_id: str) -> None:
    charge = play.case.charges.get(charge_id)
    if charge is None or charge.layer != suspect:
        raise InputError("Choose a suspect and one of their six changes. No Life was lost.")
    outcome = play.finding(charge_id).outcome
    with _locked(play, Stage.LINEUP, opens=Stage.LAB) as play:
        if play.outcome_of(charge_id) is None:
            play.investigation.accusations.create(
                charge=charge_id, outcome=outcome, after_closing=play.progress.closed
            )


def send_fix(play: Play, charge_ids: Sequence[str], now: datetime) -> GateTrial:
    if not play.progress.may_combine(charge_ids):
        raise InputError("Tick at least one change that the Lab has confirmed.")
    return _send(play, play.case.named(dict.fromkeys(charge_ids)), now)


def send_experiment(play: Play, changes: Sequence[Change], now: datetime) -> GateTrial:
    if not play.progress.closed:
        raise InputError("Every setting unlocks once the case is closed.")
    recent = [trial for trial in play.trials if now - trial.sent_at < timedelta(minutes=1)]
    if len(recent) >= MOST_TRIALS_A_MINUTE:
        raise TooFast("The gate needs a rest. Wait a minute, then send it again.")
    if len(play.trials) >= MOST_TRIALS:
        raise InputError(f"A game holds {MOST_TRIALS} trials. Start the case over for more.")
    return _send(play, changes, now)


def try_guard(play: Play, guard_id: str) -> Play:
    with _locked(play, Stage.VERDICT) as play:
        if not play.progress.closed or guard_id not in [guard.id for guard in play.case.guards]:
            raise InputError("Close the case, then choose one of its guards.")
        if guard_id not in play.investigation.guards:
            play.investigation.guards.append(guard_id)
            play.investigation.save(update_fields=["guards"])
    return play


def order_fix(play: Play, charge_id: str) -> Play:
    """Puts it next in the published order. With no id, the order starts again."""
    with _locked(play, Stage.VERDICT) as play:
        case, order = play.case, play.investigation.fix_order
        if not (
            play.progress.closed
            and case.has_fix_order
            and charge_id in ("", *case.variants[case.fix])
        ):
            raise InputError("Close the case, then choose one of its fixes.")
        play.investigation.fix_order = list(dict.fromkeys([*order, charge_id])) if charge_id else []
        play.investigation.save(update_fields=["fix_order"])
    return play


def rule_on_paper(play: Play, number: int, ruling: str) -> None:
    """The first ruling on a paper stands."""
    with _locked(play, Stage.VERDICT) as play:
        papers, rulings = play.case.desk, play.investigation.rulings
        is_reached = play.progress.closed and 0 < number <= min(len(rulings) + 1, len(papers))
        if not is_reached or ruling not in CHOICES[papers[number - 1].step]:
            raise InputError("Take the papers in order, and choose one of the rulings offered.")
        if number > len(rulings):
            rulings.append(ruling)
            play.investigation.save(update_fields=["rulings"])


def _send(play: Play, changes: Sequence[Change], now: datetime) -> GateTrial:
    result = play.dossier.trial(play.dossier.fixed(changes))
    settings = {change.setting: change.value for change in changes}
    with _locked(play, Stage.LAB, opens=Stage.VERDICT) as play:
        trial = next((trial for trial in play.trials if trial.changes == settings), None)
        trial = trial or GateTrial(
            investigation=play.investigation, number=len(play.trials) + 1, changes=settings
        )
        trial.verdict, trial.sent_at = result.decision.verdict, now
        trial.closes = bool(trial.closes) or (
            not play.progress.closed
            and rules.closes(play.progress, play.case.crimes, fix_succeeds=result.succeeds)
        )
        trial.save()
    return trial
