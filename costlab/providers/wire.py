"""What every adapter is given and gives back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

from costlab.core.cache import Lifetime
from costlab.core.responses.format import Format, Json, prose
from costlab.core.schema import compact
from costlab.core.source import Block, Request, ToolRequest

SYSTEM = ("instructions", "greeting", "session", "passages")
MODELS_OWN = ("earlier_answer", "remark", "tool_request")
Echoes = Mapping[tuple[ToolRequest, ...], Any]


@dataclass(frozen=True)
class Turn:
    role: str
    texts: list[str]
    results: list[tuple[str, str]]
    """The id of each tool request, with its result."""
    echo: Any
    """A turn that asked for tools, as the provider sent it. Its thinking must come back intact."""


@dataclass(frozen=True)
class Prompt:
    model: str
    tools: list[Json]
    """Each has a name, a description and an input_schema."""
    system: list[str]
    cached: int | None
    """How many system texts lie above the cache boundary. With 0, only the tools do."""
    lifetime: Lifetime
    turns: list[Turn]
    max_output_tokens: int

    @classmethod
    def of(cls, request: Request, echoes: Echoes, *, marked: bool) -> Prompt:
        tools, *blocks = request.blocks
        talk = (block for block in blocks if block.kind not in SYSTEM and block.text.strip())
        turns = groupby(talk, key=lambda b: "assistant" if b.kind in MODELS_OWN else "user")
        return cls(
            request.model,
            json.loads(tools.text),
            [block.text for block in blocks if block.kind in SYSTEM],
            request.cached_blocks - 1 if marked and request.cached_blocks else None,
            request.cache_lifetime,
            [_turn(role, list(own), echoes) for role, own in turns],
            request.max_output_tokens,
        )


def _turn(role: str, blocks: list[Block], echoes: Echoes) -> Turn:
    asked = tuple(block.tool for block in blocks if block.tool and block.kind == "tool_request")
    return Turn(
        role,
        [block.text for block in blocks if not block.tool],
        [(b.tool.id, b.text) for b in blocks if b.tool and b.kind == "tool_result"],
        echoes[asked] if asked else None,
    )


@dataclass(frozen=True)
class Said:
    text: str
    tool_requests: tuple[ToolRequest, ...]
    stop_reason: str
    echo: Any


@dataclass(frozen=True)
class Post:
    url: str
    body: bytes
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


class Adapter(Protocol):
    format: Format
    url: str

    def lifetime_of_writes(self, prompt: Prompt) -> str | None:
        """None if this prompt carries no cache marker."""

    def post(self, prompt: Prompt) -> Post: ...

    def said(self, body: Json) -> Said: ...


def json_post(url: str, body: Json, headers: dict[str, str], key: str) -> Post:
    return Post(
        url, compact(body).encode(), {"content-type": "application/json", **headers}, (key,)
    )


def without_blanks(content: list[Json]) -> list[Json]:
    """Providers can send an empty text block, and refuse to take one back."""
    return [block for block in content if "text" not in block or prose(block, "text").strip()]
