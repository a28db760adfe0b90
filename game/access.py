"""What a player's progress lets them see in ShopBot's own pages: releases and replays."""

from costlab.core.schema import InputError
from game.editions import current_editions
from game.play import Play
from game.rules import Stage
from shopbot.chats import Offer
from shopbot.engine.runs import Plan
from shopbot.journey.replay import Lane, Replay
from shopbot.models import Visitor

Sides = tuple[tuple[str, Plan], tuple[str, Plan]]


def chat_releases(visitor: Visitor | None) -> dict[str, Offer]:
    """Each case's shipped release, and its fix once the visitor has closed it."""
    games = visitor.investigations.filter(trials__closes=True) if visitor else None
    closed = set(games.values_list("case_id", flat=True)) if games is not None else set()
    offers = {}
    for name, edition in current_editions().items():
        dossier, case = edition.dossier, edition.case
        offers[name] = Offer(f"{case.shipped.name}, as shipped", dossier.shipped)
        if name in closed:
            fixed = dossier.fixed(case.variant(case.fix))
            offers[f"{name}.fixed"] = Offer(f"{case.shipped.name}, fixed", fixed)
    return offers


def find_replay(visitor: Visitor, reference: str) -> Replay | None:
    """`reference` is "case/run/index". A run is scene, lab.X, control.X, bench.X+Y or gate.N."""
    case_id, run, index, *rest = (*reference.split("/"), "", "")
    play = Play.find(visitor, case_id) if case_id.isprintable() else None
    found = play and not any(rest) and _sides(play, *run.partition(".")[::2])
    if not play or not found:
        return None
    sides, back_url = found
    questions = {str(n): question.text for n, question in enumerate(sides[0][1].questions)}
    if index not in questions:
        return None
    return Replay(
        key=" ".join([index, *(f"{label} {plan.key}" for label, plan in sides)]),
        lanes=tuple(
            Lane(name, play.dossier.runner.trace(plan, int(index))) for name, plan in sides
        ),
        back_url=back_url,
        others=tuple((text, f"../{n}/") for n, text in questions.items() if n != index),
    )


def _sides(play: Play, kind: str, name: str) -> tuple[Sides, str] | None:
    dossier, shipped_name = play.dossier, play.case.shipped.name
    healthy, shipped = ("Healthy", dossier.healthy), (shipped_name, dossier.shipped)
    trials = {str(trial.number): trial for trial in play.trials}
    stage, plan = Stage.LAB, dossier.lab_plan
    if kind == "scene" and play.progress.reproduced:
        stage, plan, pair = Stage.CRIME_SCENE, dossier.scene_plan, (healthy, shipped)
    elif kind == "lab" and play.outcome_of(name):
        pair = shipped, ("Changed", dossier.fixed(play.case.named([name])))
    elif kind == "control" and play.outcome_of(name):
        pair = healthy, ("Changed", dossier.healthy.changed(play.case.named([name])))
    elif kind == "bench" and play.progress.may_combine(name.split("+")):
        try:
            pair = shipped, ("Changed", dossier.fixed(play.case.named(name.split("+"))))
        except InputError:
            return None
    elif kind == "gate" and name in trials:
        stage, plan = Stage.VERDICT, dossier.trial_plan
        pair = healthy, ("Yours", play.release_of(trials[name]))
    else:
        return None
    (before, old), (after, new) = pair
    back = play.url(stage) + (f"{name}/" if kind in ("lab", "control", "gate") else "")
    return ((before, plan(old)), (after, plan(new))), back
