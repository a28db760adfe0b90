"""OpenAI Chat Completions."""

from collections.abc import Iterator

from costlab.core.responses.format import Json, find, table, tables
from costlab.core.responses.openai import CHAT
from costlab.providers.config import Connection
from costlab.providers.gateway.apis.api import Said, in_front
from costlab.providers.gateway.apis.openais import FIELDS, OpenAIs
from costlab.providers.openai import ordinary_tier, output_cap_field


class Chat(OpenAIs):
    path, format = "/chat/completions", CHAT
    cap_fields = ("max_completion_tokens", "max_tokens")
    other_fields = (
        FIELDS
        + "messages n stop seed frequency_penalty presence_penalty logit_bias logprobs "
        + "response_format reasoning_effort verbosity"
    )
    end_of_stream = "data: [DONE]\n\n"

    def metered(self, body: Json, output_cap: int, connection: Connection) -> Json:
        fields, name = ordinary_tier(connection), output_cap_field(connection)
        # Another server can ignore the name that the application chose.
        if name == "max_tokens" or not any(map(body.get, self.cap_fields)):
            fields[name] = output_cap
        if body.get("stream"):
            fields["stream_options"] = table(body, "stream_options") | {"include_usage": True}
        return fields

    def is_unasked_for(self, event: Json, body: Json) -> bool:
        is_only_usage = bool(event.get("usage")) and not event.get("choices")
        return is_only_usage and not find(body, "stream_options.include_usage")

    def opened(self, body: Json, marker: str) -> Json:
        messages = tables(body, "messages")
        first = [in_front(message, "content", marker) for message in messages[:1]]
        return body | {"messages": first + messages[1:]}

    def whole(self, said: Said) -> Json:
        calls = [
            {"id": r.id, "type": "function", "function": {"name": r.name, "arguments": r.arguments}}
            for r in said.tool_requests
        ]
        message = {"role": "assistant", "content": said.text or None, "tool_calls": calls or None}
        finish = "length" if said.cut_off else "tool_calls" if calls else "stop"
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {"object": "chat.completion", "created": 0, "choices": [choice]}

    def events(self, body: Json) -> Iterator[Json]:
        [choice], chunk = body["choices"], body | {"object": "chat.completion.chunk", "usage": None}
        calls = [
            call | {"index": n} for n, call in enumerate(choice["message"]["tool_calls"] or ())
        ]
        delta = choice["message"] | {"tool_calls": calls or None}
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield chunk | {
            "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]
        }
        yield chunk | {"choices": [], "usage": body["usage"]}
