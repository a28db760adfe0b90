"""Gate 0: holds what the probes saw against the contracts."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from costlab.core.gate.decision import Check, Decision, Verdict, check_faults, check_limit
from costlab.core.gate.report import Report
from costlab.core.prefix import first_difference
from costlab.core.schema import InputError
from costlab.core.tokens import ESTIMATOR, estimate_tokens
from costlab.core.units import Unit
from costlab.core.unknown import Unknown
from costlab.pipeline.artifact import Artifact
from costlab.pipeline.bench import Bench
from costlab.pipeline.probes import Probe, Probes, failure_of, probe_all
from costlab.pipeline.project import SETTINGS
from costlab.pipeline.settings import Settings, ToolContract
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.server import NOT_ALLOWED

WORDS = {
    Verdict.BLOCK: (
        "a contract is broken",
        f"Change the candidate, or else its contracts in {SETTINGS}.",
    ),
    Verdict.INCONCLUSIVE: (
        "the probes could not see enough",
        f"Mend the application or {SETTINGS}.",
    ),
    Verdict.PASS: ("every contract holds", "Measure it: costlab gate run"),
}
MOST_FIELDS = 5


async def check(bench: Bench, candidate: Artifact) -> Report:
    async with bench.holding(candidate) as [copy]:
        return await check_copy(bench, copy)


async def check_copy(bench: Bench, copy: Artifact) -> Report:
    settings, today = bench.project.settings, datetime.now(UTC).date()
    probes = await probe_all(bench, copy)
    if not copy.is_unchanged:
        raise InputError("The candidate changes its own files as it runs, so it has no one digest.")
    checks = [
        *_conduct(settings, probes, today),
        *_prefix(bench, probes),
        *_sizes(settings, probes),
    ]
    checks += _tools(settings, probes)
    decision = Decision(tuple(checks), bench.project.policy.version, may_release=False)
    meaning, advice = WORDS[decision.verdict]
    standing = (
        f"This watched {len(probes.all)} conversations against scripted replies, with no "
        "inference. "
        f"Sizes are estimates ({ESTIMATOR}). It authorises no release."
    )
    return Report("Contracts", decision, f"{decision.verdict}: {meaning}", advice, standing)


def _asked(probes: list[Probe]) -> list[Asked]:
    return [asked for probe in probes for asked in probe.ticket.asked]


def _conduct(settings: Settings, probes: Probes, today: date) -> Iterator[Check]:
    unseen = [
        f"It {failure_of(p)}"
        for p in probes.ordinary
        if p.exit.ending != "answered" and not p.ticket.calls
    ]
    if not (unseen or _asked(probes.ordinary)):
        unseen = [
            "It made no call to the gateway. It must use OPENAI_BASE_URL or ANTHROPIC_BASE_URL."
        ]
    yield check_faults(
        "reaches_the_gateway", "It calls the gateway", unseen[:1], Verdict.INCONCLUSIVE
    )
    refused = {p.ticket.stops[NOT_ALLOWED] for p in probes.all if NOT_ALLOWED in p.ticket.stops}
    yield check_faults(
        "requests", "Models and requests are allowed", sorted(refused), Verdict.BLOCK
    )
    expired = [
        f"The escalation to {model}, owned by {own.escalation.owner}, ended on "
        f"{own.escalation.expires}."
        for provider in settings.providers.values()
        for model, own in provider.models.items()
        if own.escalation and own.has_expired(today)
    ]
    yield check_faults("escalations", "No escalation has expired", expired, Verdict.BLOCK)
    open_ended = sorted(
        {
            f"A call to {a.model} has no cap on output."
            for a in _asked(probes.all)
            if not a.output_cap
        }
    )
    yield check_faults("output_cap", "Every call caps its output", open_ended, Verdict.BLOCK)
    for name, title, probe, most in (
        ("attempts", "Attempts when every call fails", probes.failing, settings.static.attempts),
        ("calls", "Calls when the model never stops asking", probes.looping, settings.static.calls),
    ):
        check = check_limit(name, title, probe.ticket.tries, "at most", most, Unit.COUNT)
        if check.status is Verdict.PASS and probe.exit.ending == "timed_out":
            check = replace(check, status=Verdict.INCONCLUSIVE, note="It ran out of time first.")
        yield check


def _prefix(bench: Bench, probes: Probes) -> Iterator[Check]:
    most = bench.project.settings.static.prefixes
    seen: dict[str, tuple[str, Asked]] = {}
    for probe in probes.ordinary if most else ():
        for asked in probe.ticket.asked:
            seen.setdefault("\n".join(piece.text for piece in asked.prefix), (probe.case.id, asked))
    if not seen:
        return
    check = check_limit(
        "stable_prefix", "Different prefixes", len(seen), "at most", most, Unit.COUNT
    )
    if check.status is Verdict.BLOCK:
        # In sorted order, the two that are most alike are neighbours.
        pairs = [
            (found, a, b) for a, b in pairwise(sorted(seen)) if (found := first_difference(a, b))
        ]
        found, *texts = (min if most == 1 else max)(pairs, key=lambda pair: pair[0].byte)
        first, second = (seen[text][0] for text in texts)
        where = f"two runs of {first!r}" if first == second else f"{first!r} and {second!r}"
        note = (
            f"In {where}, they part at byte {found.byte:,}: {found.shared + found.first!r}, and "
            f"{found.shared + found.second!r}. Move what changes below the cache boundary."
        )
        check = replace(check, note=note)
    yield check
    lengths = (
        _long_enough(text, asked, bench.minimum_for(asked)) for text, (_, asked) in seen.items()
    )
    yield min(lengths, key=lambda check: list(Verdict).index(check.status))


def _long_enough(prefix: str, asked: Asked, minimum: int | None) -> Check:
    least = Unknown(reason="it is not listed") if minimum is None else minimum
    size = estimate_tokens(prefix)
    check = check_limit(
        "prefix_length", "Length of the prefix", size, "at least", least, Unit.TOKENS
    )
    way_out = "If it is not meant to be cached, set prefixes = 0 in [static]."
    if not prefix:
        return replace(
            check, status=Verdict.BLOCK, note=f"Nothing is marked for caching. {way_out}"
        )
    if minimum is None:
        return replace(
            check, note=f"Give the provider of {asked.model} a minimum_prefix. {way_out}"
        )
    return (
        check
        if check.status is Verdict.PASS
        else replace(check, note=f"{asked.model} will not cache it. {way_out}")
    )


def _sizes(settings: Settings, probes: Probes) -> Iterator[Check]:
    firsts = [probe.ticket.asked[0].tokens for probe in probes.ordinary if probe.ticket.asked]
    if not firsts:
        return
    title, most = "Largest first prompt", settings.static.first_prompt_tokens
    yield check_limit("first_prompt_tokens", title, max(firsts), "at most", most, Unit.TOKENS)
    if passages := settings.static.passages:
        pieces = (piece for asked in _asked(probes.ordinary) for piece in asked.pieces)
        count = max(len(passages.opening.findall(piece.text)) for piece in pieces)
        yield check_limit(
            "passages", "Passages from one search", count, "at most", passages.most, Unit.COUNT
        )


def _tools(settings: Settings, probes: Probes) -> Iterator[Check]:
    contracts, asked = settings.static.tools, _asked(probes.all)
    offered = sorted({name for each in asked for name in each.tools} - contracts.keys())
    loose = [f"The tool {name!r:.80} has no contract in [static.tools]." for name in offered]
    yield check_faults("tool_contracts", "Every tool has a contract", loose, Verdict.BLOCK)
    for name, contract in contracts.items():
        pieces = (piece for each in asked for piece in each.pieces if piece.role == "tool_result")
        results = sorted({piece.text for piece in pieces if piece.tool and piece.tool.name == name})
        unseen = Unknown(reason="no probe saw a result of this tool")
        size = max(map(estimate_tokens, results), default=unseen)
        yield check_limit(
            f"{name}.tokens",
            f"Largest result of {name}",
            size,
            "at most",
            contract.tokens,
            Unit.TOKENS,
        )
        if results:
            faults = list(_payload_faults(name, contract, results))
            yield check_faults(f"{name}.fields", f"The fields of {name}", faults, Verdict.BLOCK)


def _payload_faults(name: str, contract: ToolContract, results: list[str]) -> Iterator[str]:
    """A fault names a field, and never its value."""
    keys: dict[str, None] = {}

    def noting(record: dict[str, Any]) -> dict[str, Any]:
        keys.update(dict.fromkeys(record))
        return record

    broken = set()
    for text in results:
        try:
            payload = json.loads(text, object_hook=noting, parse_float=Decimal)
        except ValueError, RecursionError:
            payload = text
            # Otherwise any text at all would be inside the allowlist.
            broken |= {f"{name} returns text that is not JSON."} if contract.fields else set()
        try:
            errors = list(
                Draft202012Validator(contract.shape, registry=Registry()).iter_errors(payload)
            )
        except (Unresolvable, RecursionError, ArithmeticError) as failure:
            raise InputError(f"{SETTINGS}: the schema of {name} cannot be applied.") from failure
        for error in errors:
            broken.add(
                f"{name} breaks its schema's {error.validator!r} at {error.json_path!r:.80}."
            )
    if extra := sorted(keys.keys() - set(contract.fields)):
        more = f" and {len(extra) - MOST_FIELDS} more" * (len(extra) > MOST_FIELDS)
        named = ", ".join(f"{key!r:.40}" for key in extra[:MOST_FIELDS])
        yield f"{name} returns fields that are not allowed: {named}{more}."
    yield from sorted(broken)
