"""The seam between an agent and whatever answers it: a synthetic model or a live provider."""

from dataclasses import dataclass
from typing import Literal, Protocol

from costlab.core.cache import Lifetime
from costlab.core.pricing import Charge
from costlab.core.schema import Frozen, InputError
from costlab.core.tokens import estimate_tokens
from costlab.core.usage import Usage

BlockKind = Literal[
    "tools",
    "instructions",
    "greeting",
    "session",
    "passages",
    "earlier_question",
    "earlier_answer",
    "question",
    "tool_request",
    "tool_result",
    "correction",
    "remark",
]


class ToolRequest(Frozen):
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, so it may be malformed."""

    @property
    def text(self) -> str:
        return f"{self.name}({self.arguments})"


class Block(Frozen):
    """One section of a prompt."""

    kind: BlockKind
    text: str
    tool: ToolRequest | None = None
    """The request that a `tool_request` block makes, or that a `tool_result` block answers."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)


@dataclass(frozen=True)
class Request:
    model: str
    blocks: tuple[Block, ...]
    cached_blocks: int
    """How many blocks lie above the cache boundary. With 0, nothing is marked for caching."""
    cache_lifetime: Lifetime
    max_output_tokens: int
    batch: bool
    at: float
    """Seconds on the run's clock."""
    deployment: int = 1
    thinking: int = 0
    musing: int = 0
    meter_limit: int = 0
    """These four are a release's settings, which only a synthetic model acts out."""


@dataclass(frozen=True)
class Reply:
    """One attempt. A failed one is a reply too, because it may have been billed."""

    usage: Usage
    charge: Charge
    seconds: float
    cache_eligible: bool
    text: str = ""
    tool_requests: tuple[ToolRequest, ...] = ()
    cut_off: bool = False
    failure: str | None = None
    final: bool = False
    """Of a failure: no retry can help."""
    request_id: str = ""


class Halted(InputError):
    """A source would not make a call, so that call cost nothing."""


class Source(Protocol):
    name: str
    price_version: str

    def model_for(self, tier: str) -> str: ...

    def complete(self, request: Request) -> Reply: ...
