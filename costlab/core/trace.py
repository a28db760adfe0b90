"""The record of one answer. Receipts, replays, exhibits and gate evidence are all views of it."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from costlab.core import pricing
from costlab.core.cache import Lifetime
from costlab.core.schema import Frozen
from costlab.core.source import Block, ToolRequest
from costlab.core.unknown import Count, Money, Unknown
from costlab.core.usage import Usage

SYNTHETIC = "synthetic"


class Retrieval(Frozen):
    kind: Literal["retrieval"] = "retrieval"
    query: str
    passages: tuple[str, ...]
    """Titles, best match first."""
    tokens: int
    by_tool: bool


class ModelCall(Frozen):
    """One attempt, whether or not it worked."""

    kind: Literal["model_call"] = "model_call"
    at: float
    seconds: float
    model: str
    prompt: tuple[int, ...]
    """Indexes into the trace's blocks, in the order sent."""
    cached_blocks: int
    cache_lifetime: Lifetime
    cache_eligible: bool
    usage: Usage
    charge: pricing.Charge
    tool_requests: tuple[ToolRequest, ...]
    failure: str | None
    remark: str = ""
    """What the model told the customer while it asked for a lookup."""
    request_id: str = ""
    """The provider's own, for asking it about this attempt."""
    attempt: int = 1
    """Which try at the whole answer it belongs to."""
    deployment: int = 1

    @property
    def total(self) -> Money:
        return pricing.total(self.charge)


class ToolCall(Frozen):
    kind: Literal["tool_call"] = "tool_call"
    request: ToolRequest
    result: int
    """An index into the trace's blocks."""
    failed: bool


Event = Annotated[Retrieval | ModelCall | ToolCall, Field(discriminator="kind")]
Ending = Literal[
    "answered", "cut_off", "call_cap", "token_cap", "model_failed", "tool_failed", "halted"
]


class Trace(Frozen):
    format: Literal[1] = 1
    source: str
    price_version: str
    estimator: str
    customer: str
    question: str
    answer: str
    ending: Ending
    seconds: float
    blocks: tuple[Block, ...]
    """Each distinct piece of prompt text, once."""
    events: tuple[Event, ...]
    successful_calls_only: bool = False
    """True for a trace as seen through a log that drops failed attempts."""

    @property
    def calls(self) -> list[ModelCall]:
        return [event for event in self.events if isinstance(event, ModelCall)]

    @property
    def is_live(self) -> bool:
        return self.source != SYNTHETIC

    @property
    def failure(self) -> str | None:
        """Why a live source gave no answer."""
        if self.ending == "halted":
            return self.answer
        last = self.calls[-1].failure if self.is_live and self.calls else None
        return last and f"The live model gave no answer: {last}."

    @property
    def failed_calls(self) -> Count:
        if self.successful_calls_only:
            return Unknown(reason="the log keeps successful calls only")
        return sum(call.failure is not None for call in self.calls)

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [event for event in self.events if isinstance(event, ToolCall)]

    @property
    def retrievals(self) -> list[Retrieval]:
        return [event for event in self.events if isinstance(event, Retrieval)]

    @property
    def total(self) -> Money:
        return sum((call.total for call in self.calls), Decimal(0))

    def prompt(self, call: ModelCall) -> list[Block]:
        return [self.blocks[index] for index in call.prompt]

    def prefix(self, call: ModelCall) -> str:
        """The text above the cache boundary."""
        return "\n".join(block.text for block in self.prompt(call)[: call.cached_blocks])

    def without_failed_calls(self) -> Trace:
        kept = tuple(e for e in self.events if not (isinstance(e, ModelCall) and e.failure))
        return self.model_copy(update={"events": kept, "successful_calls_only": True})
