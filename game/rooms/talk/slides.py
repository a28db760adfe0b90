"""Which slides a case has, and what each shows. Nothing here is special to one case."""

from collections.abc import Iterable

from django.utils.safestring import mark_safe

from cases.exhibits import scene_traces
from cases.guards import try_guard
from cases.schema import Guard
from costlab.core.receipt import Receipt
from costlab.core.trace import Trace
from game import evidence
from game.play import Play
from game.replays import replay_of
from game.rooms.models import Poll
from game.rooms.plays import ADDRESS_PREFIX
from game.rooms.talk import polls
from game.rooms.talk.deck import Kind, Slide
from game.rooms.talk.plot import Subject
from game.rooms.talk.state import Running
from shopbot.journey.lanes import abreast
from shopbot.journey.replay import frames_of

OPENING = [Slide(Kind.LOBBY), Slide(Kind.PRIMER), Slide(Kind.BRIEF)]
MOST_STEPS = 12


def all_evidence(play: Play) -> list[Slide]:
    return [
        *map(Slide, (Kind.BILLS, Kind.SCENE)),
        *[Slide(Kind.WEEK)] * bool(play.case.traffic.volume),
        *picture(play, "scene"),
        *(
            slide
            for layer in play.case.suspects
            for slide in (Slide(Kind.WITNESS, layer), *exhibits(play, layer))
        ),
        *_journey_slides("scene", scene_traces(play.dossier, 0).values()),
    ]


def picture(play: Play, when: str) -> list[Slide]:
    return [Slide(Kind.PICTURE, when)] if play.case.shows_picture(closed=when == "closed") else []


def exhibits(play: Play, layer: str) -> list[Slide]:
    count = len(play.case.suspect(layer).exhibits)
    return [Slide(Kind.EXHIBIT, layer, number) for number in range(count)]


def journey(play: Play, run: str) -> list[Slide]:
    """Empty if the room has not earned that run."""
    replay = replay_of(play, run, "0")
    return _journey_slides(run, (lane.trace for lane in replay.lanes)) if replay else []


def _journey_slides(run: str, traces: Iterable[Trace]) -> list[Slide]:
    """A hall is spared the steps that both sides share, and a runaway's later laps."""
    steps = abreast(traces)
    differing = [n for n, (first, *rest) in enumerate(steps) if any(s != first for s in rest)]
    return [
        Slide(Kind.JOURNEY, run, n) for n in sorted({0, *differing[:MOST_STEPS], len(steps) - 1})
    ]


def run_behind(play: Play, slide: Slide) -> str | None:
    """The run that the Journey can replay from this slide."""
    if slide.kind in (Kind.LAB, Kind.BENCH, Kind.GATE):
        return f"{slide.kind}.{slide.name or slide.number}"
    return "scene" if slide.kind is Kind.VOTE and not play.progress.closed else None


def context_of(running: Running, slide: Slide) -> evidence.Context:
    play, name, number = running.play, slide.name, slide.number
    match slide.kind:
        case Kind.PRIMER:
            trace = scene_traces(play.dossier, 0)["Before"]
            return {"trace": trace, "tally": Receipt(trace)}
        case Kind.BILLS:
            return evidence.bills(play.edition)
        case Kind.PICTURE:
            return evidence.picture(play.edition, closed=name == "closed")
        case Kind.SCENE | Kind.WEEK:
            return evidence.scene(play.edition)
        case Kind.WITNESS | Kind.FINDING:
            return {"layer": name, "suspect": play.case.suspect(name)}
        case Kind.EXHIBIT:
            shown = evidence.exhibits(play.edition, name, 0)
            return {**shown, "item": shown["displays"][number]}
        case Kind.JOURNEY:
            return _journey_step(running, name, number)
        case Kind.HUNCH | Kind.VOTE:
            return ballot_paper(running, running.room.polls.get(number=number))
        case Kind.LAB:
            return evidence.lab_test(play, name)
        case Kind.BENCH:
            return evidence.bench(play, play.case.named(name.split("+")))
        case Kind.GATE | Kind.CHECKS:
            return evidence.gate_trial(play, play.trials[number - 1])
        case Kind.ORDER:
            # The tempting order: the longest job first.
            fix = sorted(play.case.variant(play.case.fix), key=lambda charge: -(charge.days or 0))
            return evidence.fix_order(play, [charge.id for charge in fix], "The longest job first")
        case Kind.PAPER:
            return evidence.paper(play.edition, number, revealed=name == "ruled")
        case Kind.GUARD:
            guard, test = next(t for t in evidence.guards(play)["guards"] if t[0].id == name)
            others = _catching(play) if test.catches else []
            return {"guard": guard, "test": test, "others": [g for g in others if g != guard]}
    return {}


def ballot_paper(running: Running, poll: Poll) -> evidence.Context:
    play = running.play
    case = play.case
    accused = case.charges[poll.options[0]].layer if poll.subject == Subject.CHARGE else None
    return {
        "hint": play.live_hint if accused in (None, *play.wanted_suspects[:1]) else None,
        "poll": poll,
        "only_purpose_left": running.only_purpose_left and poll == running.poll,
        "catching": _catching(play) if poll.subject == Subject.GUARD else [],
        "ballot": polls.ballot_of(poll),
        "of_suspects": poll.subject in (Subject.HUNCH, Subject.SUSPECT),
        "question": polls.question(case, poll),
        "options": polls.options_of(case, poll),
        "votes": sum((poll.tally or {}).values()),
        "choices": running.choices if poll == running.poll else [],
    }


def _journey_step(running: Running, run: str, number: int) -> evidence.Context:
    replay = replay_of(running.play, run, "0")
    assert replay, "A room has Journey slides only for a run that it has earned."
    frames = frames_of(replay)
    shown = min(number, len(frames) - 1)
    return {
        "step": mark_safe(frames[shown]),
        "steps": len(frames),
        "happening": replay.rows[shown],
        "replay": f"{ADDRESS_PREFIX}{running.room.key}/{run}/0",
    }


def _catching(play: Play) -> list[Guard]:
    return [guard for guard in play.case.guards if try_guard(play.dossier, guard).catches]
