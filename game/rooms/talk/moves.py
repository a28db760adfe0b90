"""Carries out a move of the plot with the game's own actions, and returns the slides it earns."""

from datetime import datetime

from cases.guards import try_guard
from cases.lab import Outcome
from costlab.core.schema import InputError
from game import actions
from game.rooms.talk import polls
from game.rooms.talk.deck import Kind, Slide
from game.rooms.talk.plot import Move, Subject
from game.rooms.talk.slides import all_evidence, picture
from game.rooms.talk.state import Running


def make(move: Move, running: Running, now: datetime) -> list[Slide]:
    play, case = running.play, running.play.case
    if move in (Move.COUNT_HANDS, Move.BREAK_TIE):
        raise InputError(f"{move} first: tap it, or press its number.")
    if running.poll:
        polls.close(running.poll)
    winner = (running.ballot and running.ballot.winner) or ""
    untested = [charge for charge in case.charges.values() if not play.outcome_of(charge.id)]

    def ask(subject: str, options: list[str], round: int = 1) -> list[Slide]:
        poll = polls.open_poll(running.room, subject, options, now, round)
        return [Slide(Kind.HUNCH if subject == Subject.HUNCH else Kind.VOTE, number=poll.number)]

    match move:
        case Move.ASK_HUNCH:
            return ask(Subject.HUNCH, list(case.suspects))
        case Move.SHOW_EVIDENCE:
            return all_evidence(play)
        case Move.VOTE_AGAIN if running.poll:
            return ask(running.poll.subject, running.poll.options, running.poll.round + 1)
        case Move.ASK_SUSPECT if untested:
            # Another charge against a suspect who is dealt with could only cost a Life.
            done = {charge.layer for charge in play.usable_charges if play.wanted}
            done -= set(play.wanted_suspects)
            layers = (charge.layer for charge in untested if charge.layer not in done)
            return ask(Subject.SUSPECT, list(dict.fromkeys(layers)))
        case Move.ASK_CHARGE:
            layer = winner or play.wanted_suspects[0]
            return ask(Subject.CHARGE, [charge.id for charge in untested if charge.layer == layer])
        case Move.ASK_GUARD:
            return ask(Subject.GUARD, [guard.id for guard in running.guards_left])
        case Move.TEST_CHARGE:
            return _test(running, winner)
        case Move.TEST_ANSWER if play.untested_answer:
            return _test(running, play.untested_answer.id)
        case Move.SEND_FIX:
            fix = [charge.id for charge in running.closing_fix or play.latest_fix]
            number = actions.send_fix(play, fix, now).number
            return [Slide(Kind.GATE, number=number), Slide(Kind.CHECKS, number=number)]
        case Move.CLOSE_CASE:
            told = (name for name, s in case.suspects.items() if s.guilty or s.alibi_unclear)
            findings = (Slide(Kind.FINDING, layer) for layer in told)
            order = [Slide(Kind.ORDER)] * case.has_fix_order
            numbers = range(1, len(case.desk) + 1)
            papers = (Slide(Kind.PAPER, side, n) for n in numbers for side in ("asked", "ruled"))
            return [Slide(Kind.CLOSED), *findings, *picture(play, "closed"), *order, *papers]
        case Move.TRY_GUARD | Move.SHOW_GUARD:
            if move is Move.SHOW_GUARD:
                winner = max(
                    running.guards_left, key=lambda g: try_guard(play.dossier, g).catches
                ).id
            actions.try_guard(play, winner)
            return [Slide(Kind.GUARD, winner)]
        case Move.WRAP_UP:
            return [Slide(Kind.METHOD), Slide(Kind.END)]
        case Move.CLOSE_VOTE | Move.NONE:
            return []
    raise InputError("Nothing is left to test, so this case is unfair. Run `costlab case check`.")


def _test(running: Running, charge_id: str) -> list[Slide]:
    play = running.play
    actions.accuse(play, play.case.charges[charge_id].layer, charge_id)
    slides = [Slide(Kind.LAB, charge_id)]
    if play.finding(charge_id).outcome is Outcome.CONFIRMED:
        # The bench slide names its changes, so that Back shows it as it was.
        fix = Running(running.room).play.latest_fix
        slides.append(Slide(Kind.BENCH, "+".join(charge.id for charge in fix)))
    return slides
