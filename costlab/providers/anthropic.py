"""Anthropic Messages, and servers that copy it."""

from costlab.core.cache import Lifetime
from costlab.core.responses import anthropic
from costlab.core.responses.format import Json, prose, tables, word
from costlab.core.schema import compact
from costlab.core.source import ToolRequest
from costlab.providers.config import Connection, Endpoint
from costlab.providers.wire import Post, Prompt, Said, Turn, json_post, without_blanks

API_VERSION = "2023-06-01"
ANTHROPIC = "https://api.anthropic.com"
KEY_VARIABLE = "ANTHROPIC_API_KEY"


def cache_control(lifetime: Lifetime) -> Json:
    return {"cache_control": {"type": "ephemeral", "ttl": lifetime}}


def address(connection: Connection) -> str:
    return str(connection.url or ANTHROPIC).rstrip("/").removesuffix("/v1")


def headers_for(key: str) -> dict[str, str]:
    return {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})


class Anthropic:
    format = anthropic.FORMAT

    def __init__(self, endpoint: Endpoint) -> None:
        self.url = address(endpoint)
        self._key = endpoint.key(KEY_VARIABLE)

    def lifetime_of_writes(self, prompt: Prompt) -> str | None:
        return None if prompt.cached is None else prompt.lifetime

    def post(self, prompt: Prompt) -> Post:
        tools = [dict(tool) for tool in prompt.tools]
        system = [{"type": "text", "text": text} for text in prompt.system]
        if prompt.cached is not None:
            [tools[-1], *system][prompt.cached].update(cache_control(prompt.lifetime))
        body = {
            "model": prompt.model,
            "max_tokens": prompt.max_output_tokens,
            "tools": tools,
            "system": system,
            "messages": [{"role": t.role, "content": t.echo or _content(t)} for t in prompt.turns],
        }
        return json_post(f"{self.url}/v1/messages", body, headers_for(self._key), self._key)

    def said(self, body: Json) -> Said:
        content = tables(body, "content")
        requests = (
            ToolRequest(id=word(b, "id"), name=word(b, "name"), arguments=compact(b.get("input")))
            for b in content
            if b.get("type") == "tool_use"
        )
        text = "".join(prose(block, "text") for block in content)
        return Said(text, tuple(requests), word(body, "stop_reason"), without_blanks(content))


def _content(turn: Turn) -> list[Json]:
    return [
        *({"type": "tool_result", "tool_use_id": id_, "content": r} for id_, r in turn.results),
        *({"type": "text", "text": text} for text in turn.texts),
    ]
