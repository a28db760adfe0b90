"""The runs that a game has earned, as replays."""

from collections.abc import Callable
from functools import partial

from costlab.core.schema import InputError
from game.play import Play
from game.rules import Stage
from shopbot.engine.release import Release
from shopbot.engine.runs import Plan
from shopbot.journey.replay import Lane, Replay

Sides = tuple[tuple[str, Plan], tuple[str, Plan]]


def replay_of(play: Play, run: str, index: str) -> Replay | None:
    """A run is scene, exhibit.LAYER-N, lab.X, control.X, bench.X+Y or gate.N."""
    found = _sides(play, *run.partition(".")[::2])
    if not found:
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
        aside=play.journey_aside,
    )


def _sides(play: Play, kind: str, name: str) -> tuple[Sides, str] | None:
    dossier, shipped_name = play.dossier, play.case.shipped.name
    healthy, shipped = ("Healthy", dossier.healthy), (shipped_name, dossier.shipped)
    repaired = shipped_name, dossier.repaired
    trials = {str(trial.number): trial for trial in play.trials}
    exhibits = {
        f"{layer}-{number}": exhibit.chats
        for layer, suspect in play.case.suspects.items()
        for number, exhibit in enumerate(suspect.exhibits)
    }
    stage = Stage.LAB
    plan: Callable[[Release], Plan] = dossier.lab_plan
    if kind == "scene" and play.progress.reproduced:
        stage, plan, pair = Stage.CRIME_SCENE, dossier.scene_plan, (healthy, shipped)
    elif kind == "exhibit" and play.progress.reproduced and name in exhibits:
        stage, pair = Stage.CRIME_SCENE, (healthy, shipped)
        plan = partial(dossier.plan_of, exhibits[name])
    elif kind == "lab" and play.outcome_of(name):
        pair = repaired, ("Changed", dossier.fixed(play.case.named([name])))
    elif kind == "control" and play.outcome_of(name):
        pair = healthy, ("Changed", dossier.healthy.changed(play.case.named([name])))
    elif kind == "bench" and play.progress.may_combine(name.split("+")):
        try:
            pair = repaired, ("Changed", dossier.fixed(play.case.named(name.split("+"))))
        except InputError:
            return None
    elif kind == "gate" and name in trials:
        baseline, candidate = dossier.trial_plans(play.release_of(trials[name]))
        return (("Healthy", baseline), ("Yours", candidate)), f"{play.url(Stage.VERDICT)}{name}/"
    else:
        return None
    (before, old), (after, new) = pair
    back = play.url(stage) + (f"{name}/" if kind in ("lab", "control") else "")
    return ((before, plan(old)), (after, plan(new))), back
