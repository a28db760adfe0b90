"""Try it for real: a case's scene on a live model, beside the synthetic run. It is not evidence."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from functools import cached_property

from costlab.core.receipt import Tally
from costlab.core.trace import Trace
from costlab.core.units import Unit, show
from costlab.core.unknown import Unknown, exact, known_part, ratio
from game.editions import Edition, stored_edition
from game.models import RealTrial
from shopbot import chats
from shopbot.engine.release import Change, Release
from shopbot.engine.runs import Plan
from shopbot.live import jobs, sources
from shopbot.models import Conversation, PendingTurn, Turn, Visitor

HANDBOOK = Change(setting="context.instructions", value="handbook")
BROKEN_BELOW = Fraction(1, 2)
"""Of the healthy release's hits. A longer prompt alone lowers the share a little."""


@dataclass(frozen=True)
class Side:
    label: str
    turns: list[Turn | PendingTurn]
    synthetic: list[Trace]

    @cached_property
    def observed(self) -> list[Trace]:
        return [turn.trace for turn in self.turns if isinstance(turn, Turn)]

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        runs = {"Synthetic": self.synthetic, "Observed": self.observed}
        return {name: Tally([c for t in run for c in t.calls]) for name, run in runs.items()}

    @property
    def failures(self) -> list[str]:
        pending = (turn.failure for turn in self.turns if isinstance(turn, PendingTurn))
        return [why for why in (*(trace.failure for trace in self.observed), *pending) if why]


def begin(
    host: Visitor, ticket: uuid.UUID, edition: Edition, source: str, handbook: bool, now: datetime
) -> RealTrial:
    """Sent twice on one `ticket`, it is still run once."""
    endpoint, dossier = sources.provider(source).endpoint, edition.dossier
    trial = RealTrial(
        id=uuid.uuid5(ticket, f"{host.token} {source} {handbook}"),
        host=host,
        edition=edition.store(),
        source=source,
        minimum_prefix=endpoint.minimum_for(endpoint.models[dossier.healthy.model.tier]),
        with_handbook=handbook,
        created_at=now,
    )
    errands = []
    for key, release in _releases(trial).items():
        for number, q in enumerate(dossier.scene_questions):
            turn_id = _turn_id(trial, key, number)
            chat = Conversation(
                id=turn_id,
                visitor=host,
                customer=q.customer,
                release=key,
                source=source,
                created_at=now,
            )
            errands.append(jobs.Errand(turn_id, chat, release, q.text, q.history, q.carrier))
    jobs.start(host, source, dossier.world, errands, now)
    trial.save()
    return trial


def sides_of(trial: RealTrial) -> list[Side]:
    dossier = stored_edition(trial.edition_id).dossier
    questions, labels = dossier.scene_questions, ("Healthy", dossier.case.shipped.name)
    sides = []
    for label, (key, release) in zip(labels, _releases(trial).items(), strict=True):
        # One chat straight after the other on one cache, as the live model got them.
        plan, numbers = (
            Plan(dossier.world, release, questions, gap_minutes=0),
            range(len(questions)),
        )
        turns = [turn for n in numbers for turn in chats.turns_in(id=_turn_id(trial, key, n))]
        sides.append(Side(label, turns, [dossier.runner.trace(plan, n) for n in numbers]))
    return sides


def explain(healthy: Side, shipped: Side, minimum: int | None) -> tuple[str, str]:
    """A headline and its reason, from the counters that were observed."""
    before, after = (side.tallies["Observed"] for side in (healthy, shipped))
    first = healthy.observed[0]
    prefix = sum(b.tokens for b in first.prompt(first.calls[0])[: first.calls[0].cached_blocks])
    size = f"ShopBot's [[prefix]] is roughly {prefix:,} tokens"
    if known_part(before.usage.cache_read):
        return _compare(before, after)
    if minimum and prefix < minimum:
        return "The prefix is too short for this model", (
            f"{size}, and this model's [[minimum length]] is {minimum:,}. A shorter one is sent at "
            "the full price with no error, so the release had no cache to break. Add the handbook "
            "to lengthen it, or choose a model with a lower minimum."
        )
    if isinstance(before.usage.cache_read, Unknown):
        return "This server does not say", (
            "Its replies have no cache counter. That is not the same as no hits: nobody can tell."
        )
    if known_part(before.usage.cache_write):
        return "The cache was written, and never read", (
            "Even the healthy release missed. A gateway can send each call to a different machine."
        )
    limit = f"{minimum:,} by its own count" if minimum else "not known here"
    return "Nothing was cached", (
        f"{size}. This model's [[minimum length]] is {limit}, so the prefix may be under it. "
        "Or the model has no cache. Add the handbook to find out."
    )


def _compare(*tallies: Tally) -> tuple[str, str]:
    figures, unit = [tally.hit_rate_by_tokens for tally in tallies], Unit.SHARE
    if any(isinstance(figure, Unknown) for figure in figures):
        # With a counter missing there is no total to take a share of, but the reads still compare.
        figures = [ratio(tally.usage.cache_read, len(tally.calls)) for tally in tallies]
        unit = Unit.TOKENS
    (was, now), (old, new) = map(exact, figures), (show(figure, unit) for figure in figures)
    told = f"The [[cache]] served {old} of a healthy call's input, and {new} after the release."
    if was is None or now is None:
        return "The cache worked", f"{told} A counter is missing, so they cannot be compared."
    if now >= was * BROKEN_BELOW:
        return "The release did not break this cache", told
    partly = " Some hits remain, because this server reuses text up to the first difference."
    return "The release broke the cache", told + partly * (now > 0)


def _releases(trial: RealTrial) -> dict[str, Release]:
    """By their keys on the chat page."""
    dossier = stored_edition(trial.edition_id).dossier
    own = {chats.HEALTHY: dossier.healthy, dossier.case.id: dossier.shipped}
    return {key: release.changed([HANDBOOK] * trial.with_handbook) for key, release in own.items()}


def _turn_id(trial: RealTrial, release: str, number: int) -> uuid.UUID:
    return uuid.uuid5(trial.id, f"{release} {number}")
