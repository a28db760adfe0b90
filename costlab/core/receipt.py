"""A receipt keeps usage, estimated composition, calculated charge and the invoice apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

from costlab.core import pricing
from costlab.core.pricing import Extra
from costlab.core.side_by_side import Entry
from costlab.core.source import Block, BlockKind
from costlab.core.trace import Trace
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import Count, Figure, Money, Unknown, ratio
from costlab.core.usage import Category, Usage

SECTION_LABELS: dict[BlockKind, str] = {
    "tools": "Tool definitions",
    "instructions": "Instructions",
    "greeting": "Greeting",
    "session": "Session notes",
    "passages": "Policy passages",
    "earlier_question": "Earlier messages",
    "earlier_answer": "Earlier messages",
    "question": "Question",
    "tool_request": "Tool requests",
    "tool_result": "Tool results",
    "correction": "Corrections",
    "remark": "Its own words",
}


EXTRA_LABELS = {Extra.UNSPLIT_INPUT: "Unsplit input", Extra.FEES: "Fees"}


class Charged(Protocol):
    """A model call: one of our own, or one that was read from a provider's response."""

    @property
    def model(self) -> str: ...

    @property
    def usage(self) -> Usage: ...

    @property
    def charge(self) -> pricing.Charge: ...


@dataclass(frozen=True)
class Line:
    category: Category | Extra
    tokens: Count | None
    """A fee has none."""
    charge: Money

    @property
    def label(self) -> str:
        kind = self.category
        return EXTRA_LABELS[kind] if isinstance(kind, Extra) else kind.label


@dataclass(frozen=True)
class Tally:
    """The sum of some model calls."""

    calls: Sequence[Charged]

    @cached_property
    def usage(self) -> Usage:
        return Usage.total(call.usage for call in self.calls)

    @cached_property
    def charge(self) -> pricing.Charge:
        return add_charges(call.charge for call in self.calls)

    @property
    def lines(self) -> list[Line]:
        lines = [Line(kind, self.usage[kind], self.charge[kind]) for kind in Category]
        if tokens := self.usage.unsplit_input:
            money = self.charge.get(Extra.UNSPLIT_INPUT, self.charge[Category.FRESH_INPUT])
            lines.insert(-1, Line(Extra.UNSPLIT_INPUT, tokens, money))
        if Extra.FEES in self.charge:
            lines.append(Line(Extra.FEES, None, self.charge[Extra.FEES]))
        return lines

    @property
    def total(self) -> Money:
        return pricing.total(self.charge)

    @property
    def gaps(self) -> list[str]:
        """Why anything on the receipt is unknown."""
        figures: list[Figure] = []
        for call in self.calls:
            figures += [*(call.usage[kind] for kind in Category), *call.charge.values()]
        return list(dict.fromkeys(f.reason for f in figures if isinstance(f, Unknown)))

    @property
    def hit_rate_by_tokens(self) -> Figure:
        return ratio(self.usage.cache_read, self.usage.input)


class Receipt(Tally):
    invoice = "Not performed: no invoice was supplied."

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace.calls)
        self.trace = trace

    @property
    def eligible_calls(self) -> int:
        return sum(call.cache_eligible for call in self.trace.calls)

    @property
    def cache_hits(self) -> Count:
        reads = [call.usage.cache_read for call in self.trace.calls if call.cache_eligible]
        return sum(Unknown(reason=n.reason) if isinstance(n, Unknown) else n > 0 for n in reads)

    @property
    def hit_rate_by_calls(self) -> Figure:
        return ratio(self.cache_hits, self.eligible_calls)

    @property
    def boundary(self) -> str:
        counted = "Successful model calls" if self.trace.successful_calls_only else "Model calls"
        return f"{counted} only. Search, tool hosting and human help are not counted."

    @property
    def composition(self) -> dict[str, int]:
        """Estimated input tokens by section of the prompt, over all calls."""
        trace = self.trace
        return section_tokens(block for call in trace.calls for block in trace.prompt(call))


def sections(blocks: Iterable[Block]) -> dict[str, list[Block]]:
    grouped: dict[str, list[Block]] = {}
    for block in blocks:
        grouped.setdefault(SECTION_LABELS[block.kind], []).append(block)
    return grouped


def section_tokens(blocks: Iterable[Block]) -> dict[str, int]:
    return {label: sum(b.tokens for b in group) for label, group in sections(blocks).items()}


def prompt_entries(blocks: Sequence[Block], cached_blocks: int) -> list[Entry]:
    """A prompt's sections from top to bottom, with a line at the cache boundary."""

    def entries(part: Sequence[Block]) -> list[Entry]:
        sizes = section_tokens(part)
        return [
            Entry(label, show(sizes[label], Unit.COUNT), "\n".join(block.text for block in group))
            for label, group in sections(part).items()
        ]

    boundary = [Entry("Cache boundary")] if cached_blocks else []
    return [*entries(blocks[:cached_blocks]), *boundary, *entries(blocks[cached_blocks:])]


def add_charges(charges: Iterable[pricing.Charge]) -> pricing.Charge:
    added: pricing.Charge = dict.fromkeys(Category, Decimal(0))
    for charge in charges:
        for line, money in charge.items():
            added[line] = added.get(line, 0) + money
    return added


def counts_as_json(usage: Usage, charge: Money) -> dict[str, Any]:
    counts = {kind.value: for_json(usage[kind], Unit.TOKENS) for kind in Category}
    bounds = {}
    if isinstance(charge, Unknown):
        bounds = {
            "known_charge_usd": for_json(charge.at_least, Unit.USD),
            "most_charge_usd": for_json(charge.at_most, Unit.USD),
        }
    if isinstance(usage.output, Unknown) and usage.output.at_least:
        bounds["known_output"] = int(usage.output.at_least)
    unsplit = {"unsplit_input": usage.unsplit_input} if usage.unsplit_input else {}
    return {**counts, **unsplit, "charge_usd": for_json(charge, Unit.USD), **bounds}


def call_as_json(call: Charged) -> dict[str, Any]:
    return {"model": call.model or None, **counts_as_json(call.usage, pricing.total(call.charge))}
