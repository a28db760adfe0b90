"""A receipt keeps usage, estimated composition, calculated charge and the invoice apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from costlab.core import pricing
from costlab.core.side_by_side import Entry
from costlab.core.source import Block, BlockKind
from costlab.core.trace import ModelCall, Trace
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


@dataclass(frozen=True)
class Line:
    category: Category
    tokens: Count
    charge: Money


@dataclass(frozen=True)
class Tally:
    """The sum of some model calls."""

    calls: Sequence[ModelCall]

    @cached_property
    def usage(self) -> Usage:
        return Usage.total(call.usage for call in self.calls)

    @cached_property
    def charge(self) -> pricing.Charge:
        return add_charges(call.charge for call in self.calls)

    @property
    def lines(self) -> list[Line]:
        return [Line(kind, self.usage[kind], self.charge[kind]) for kind in Category]

    @property
    def total(self) -> Money:
        return pricing.total(self.charge)

    @property
    def eligible_calls(self) -> int:
        return sum(call.cache_eligible for call in self.calls)

    @property
    def cache_hits(self) -> Count:
        reads = [call.usage.cache_read for call in self.calls if call.cache_eligible]
        return sum(Unknown(reason=n.reason) if isinstance(n, Unknown) else n > 0 for n in reads)

    @property
    def hit_rate_by_calls(self) -> Figure:
        return ratio(self.cache_hits, self.eligible_calls)

    @property
    def hit_rate_by_tokens(self) -> Figure:
        return ratio(self.usage.cache_read, self.usage.input)


class Receipt(Tally):
    invoice = "Not performed: no invoice was supplied."

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace.calls)
        self.trace = trace

    @property
    def boundary(self) -> str:
        counted = "Successful model calls" if self.trace.successful_calls_only else "Model calls"
        return f"{counted} only. Search, tool hosting and human help are not counted."

    @property
    def composition(self) -> dict[str, int]:
        """Estimated input tokens by section of the prompt, over all calls."""
        return section_tokens(block for call in self.calls for block in self.trace.prompt(call))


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
    charges = list(charges)
    return {kind: sum((charge[kind] for charge in charges), Decimal(0)) for kind in Category}


def call_as_json(call: ModelCall) -> dict[str, Any]:
    counts = {kind.value: for_json(call.usage[kind], Unit.TOKENS) for kind in Category}
    return {"model": call.model, **counts, "charge_usd": for_json(call.total, Unit.USD)}
