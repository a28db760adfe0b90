"""An application's request, read the same way whichever API it came in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from costlab.core.cache import Lifetime
from costlab.core.responses import openai
from costlab.core.responses.format import Json, find, prose, table, tables, word
from costlab.core.schema import InputError, compact
from costlab.core.source import ToolRequest
from costlab.core.tokens import estimate_tokens
from costlab.providers.gateway.apis.api import Api
from costlab.providers.metering import MIXED
from costlab.providers.openai import OPENAIS_LIFETIME

Role = Literal["tools", "system", "user", "assistant", "tool_request", "tool_result"]
ROLES: dict[str, Role] = {"system": "system", "developer": "system", "assistant": "assistant"}
TEXT = ("text", "input_text", "output_text", "refusal")
THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
ORDINARY = {"n": (1,), "service_tier": ("auto", "default", "standard_only")}


@dataclass(frozen=True)
class Piece:
    role: Role
    text: str
    mark: Lifetime | None = None
    """If a cache boundary follows it."""
    tool: ToolRequest | None = None


@dataclass(frozen=True)
class Asked:
    api: Api
    body: Json
    pieces: tuple[Piece, ...]

    @property
    def model(self) -> str:
        return word(self.body, "model")

    @property
    def streams(self) -> bool:
        return bool(self.body.get("stream"))

    @property
    def output_cap(self) -> int | None:
        return max(filter(None, map(self.body.get, self.api.cap_fields)), default=None)

    @property
    def tools(self) -> dict[str, Json]:
        """The schema of each one's arguments."""
        defined = (table(tool, "function") or tool for tool in tables(self.body, "tools"))
        return {
            word(t, "name"): table(t, "input_schema") or table(t, "parameters") for t in defined
        }

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(piece.text) for piece in self.pieces)

    @cached_property
    def prefix(self) -> tuple[Piece, ...]:
        """What is meant to be the same for every customer."""
        roles = [piece.role for piece in self.pieces]
        opening = next((n for n, r in enumerate(roles) if r not in ("tools", "system")), len(roles))
        if marked := [n for n, piece in enumerate(self.pieces[:opening], 1) if piece.mark]:
            return self.pieces[: marked[-1]]
        if not self.api.caches_unasked:
            return self.pieces[:opening] if self.lifetimes else ()
        # With no marker, OpenAI caches as far as a prompt repeats itself.
        return self.pieces[: min(opening, 1 + ("tools" in roles))]

    @property
    def lifetimes(self) -> set[Lifetime]:
        return {*filter(None, [_mark(self.body), *(piece.mark for piece in self.pieces)])}

    @property
    def lifetime_of_writes(self) -> str | None:
        if openai.is_gpt_with_a_write_fee(self.model):
            return OPENAIS_LIFETIME
        return MIXED if len(self.lifetimes) > 1 else next(iter(self.lifetimes), None)


def read_request(api: Api, body: Json, extra_fields: Collection[str]) -> Asked:
    """Refuses whatever can cost more than its own size and its output cap allow."""
    for field, value in body.items():
        if value is None or field in extra_fields:
            continue
        if not api.takes(field) or value not in ORDINARY.get(field, [value]):
            raise InputError(f"The gateway cannot bound the cost of the field {field!r:.40}.")
        if field in api.cap_fields and (type(value) is not int or value < 1):
            raise InputError(f"{field} should be a whole number above zero.")
    tools = tables(body, "tools")
    if not all(word(tool, "type") in api.own_tools for tool in tools):
        raise InputError("The gateway takes only function tools, which the application runs.")
    defined = [{k: v for k, v in tool.items() if k != "cache_control"} for tool in tools]
    mark = next(filter(None, map(_mark, tools)), None)
    pieces = [Piece("tools", compact(defined), mark)] * bool(tools)
    asked_for: dict[str, ToolRequest] = {}
    for field in ("system", "instructions", "messages", "input"):
        role: Role = "user" if field in ("messages", "input") else "system"
        pieces += _pieces(role, body.get(field), asked_for)
    return Asked(api, body, tuple(pieces))


def _pieces(role: Role, content: Any, asked_for: dict[str, ToolRequest]) -> Iterator[Piece]:
    """The three APIs name their kinds of content differently, so one reader serves them all."""
    for part in content if isinstance(content, list) else [content] * bool(content):
        kind = word(part, "type")
        if isinstance(part, str):
            yield Piece(role, part)
        elif kind in TEXT:
            yield Piece(role, prose(part, "text") or prose(part, "refusal"), _mark(part))
        elif kind in ("tool_use", "function", "function_call"):
            call, given = table(part, "function") or part, find(part, "input")
            request = ToolRequest(
                id=word(part, "call_id") or word(part, "id"),
                name=word(call, "name"),
                arguments=prose(call, "arguments") if given is None else compact(given),
            )
            asked_for[request.id] = request
            yield Piece("tool_request", request.text, _mark(part), request)
        elif (
            id_ := word(part, "tool_use_id") or word(part, "tool_call_id") or word(part, "call_id")
        ):
            inner = _pieces("user", part.get("content") or part.get("output"), {})
            yield Piece(
                "tool_result", "".join(p.text for p in inner), _mark(part), asked_for.get(id_)
            )
        elif speaker := word(part, "role"):
            for field in ("content", "tool_calls"):
                yield from _pieces(ROLES.get(speaker, "user"), part.get(field), asked_for)
        elif kind not in THOUGHTS:
            raise InputError(
                f"The gateway takes only text, and not {kind or 'this content'!r:.40}."
            )


def _mark(part: Any) -> Lifetime | None:
    if find(part, "cache_control") or find(part, "prompt_cache_breakpoint"):
        return "1h" if word(part, "cache_control.ttl") == "1h" else "5m"
    return None
