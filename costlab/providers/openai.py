"""OpenAI Chat Completions, and servers that copy it: Ollama, llama.cpp and gateways."""

from collections.abc import Iterator

from costlab.core.responses import openai
from costlab.core.responses.format import Json, find, prose, table, tables, word
from costlab.core.schema import compact
from costlab.core.source import ToolRequest
from costlab.providers.anthropic import cache_control
from costlab.providers.config import Connection, Endpoint
from costlab.providers.wire import Post, Prompt, Said, Turn, json_post

OPENAI = "https://api.openai.com/v1"
OPENAIS_OWN_HOSTS = (".openai.com", ".azure.com")
OPENAIS_LIFETIME = "30m"
KEY_VARIABLE = "OPENAI_API_KEY"


def address(connection: Connection) -> str:
    return str(connection.url or OPENAI).rstrip("/")


def headers_for(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def output_cap_field(connection: Connection) -> str:
    """OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one."""
    is_openais = connection.url is None or str(connection.url.host).endswith(OPENAIS_OWN_HOSTS)
    return "max_completion_tokens" if is_openais else "max_tokens"


def ordinary_tier(connection: Connection) -> Json:
    """A project can default to a dearer tier than the one that was reserved for."""
    return {} if connection.url else {"service_tier": "default"}


class OpenAI:
    format = openai.CHAT

    def __init__(self, endpoint: Endpoint) -> None:
        self.url = address(endpoint)
        self._endpoint = endpoint
        self._key = endpoint.key(KEY_VARIABLE)

    def lifetime_of_writes(self, prompt: Prompt) -> str | None:
        """Most servers take no marker, and cache by themselves. None can mark the tools alone."""
        if prompt.cached and openai.is_gpt_with_a_write_fee(prompt.model):
            return OPENAIS_LIFETIME
        return prompt.lifetime if prompt.cached and openai.is_claude(prompt.model) else None

    def post(self, prompt: Prompt) -> Post:
        body: Json = {
            "model": prompt.model,
            output_cap_field(self._endpoint): prompt.max_output_tokens,
            "tools": [_tool(tool) for tool in prompt.tools],
            "messages": [
                {"role": "system", "content": self._system(prompt)},
                *(message for turn in prompt.turns for message in _messages(turn)),
            ],
        }
        if self._endpoint.cache_marks and openai.is_gpt_with_a_write_fee(prompt.model):
            body["prompt_cache_options"] = {"mode": "explicit"}
        body |= ordinary_tier(self._endpoint)
        if self._endpoint.reasoning_effort:
            body["reasoning_effort"] = self._endpoint.reasoning_effort
        return json_post(f"{self.url}/chat/completions", body, headers_for(self._key), self._key)

    def _system(self, prompt: Prompt) -> str | list[Json]:
        lifetime = self.lifetime_of_writes(prompt)
        if not (lifetime and prompt.cached):
            return "\n\n".join(prompt.system)
        parts: list[Json] = [{"type": "text", "text": text} for text in prompt.system]
        breakpoint_ = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        parts[prompt.cached - 1] |= (
            breakpoint_ if lifetime == OPENAIS_LIFETIME else cache_control(prompt.lifetime)
        )
        return parts

    def said(self, body: Json) -> Said:
        choice = next(iter(tables(body, "choices")), {})
        message = table(choice, "message")
        parts = "".join(prose(part, "text") for part in tables(message, "content"))
        requests = tuple(map(_request, tables(message, "tool_calls")))
        echo = {name: value for name, value in message.items() if value} | {"role": "assistant"}
        text = prose(message, "content") or parts or prose(message, "refusal")
        return Said(text, requests, word(choice, "finish_reason"), echo)


def _tool(tool: Json) -> Json:
    function = {name: tool[name] for name in ("name", "description")}
    return {"type": "function", "function": function | {"parameters": tool["input_schema"]}}


def _request(call: Json) -> ToolRequest:
    given = find(call, "function.arguments") or {}
    return ToolRequest(
        id=word(call, "id"),
        name=word(call, "function.name"),
        arguments=given if isinstance(given, str) else compact(given),
    )


def _messages(turn: Turn) -> Iterator[Json]:
    for id_, result in turn.results:
        yield {"role": "tool", "tool_call_id": id_, "content": result}
    if turn.echo or turn.texts:
        yield turn.echo or {"role": turn.role, "content": "\n\n".join(turn.texts)}
