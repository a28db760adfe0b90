"""OpenAI Responses."""

from collections.abc import Iterator

from costlab.core.responses.format import Json
from costlab.core.responses.openai import RESPONSES
from costlab.providers.config import Connection
from costlab.providers.gateway.apis.api import Said, in_front
from costlab.providers.gateway.apis.openais import FIELDS, OpenAIs
from costlab.providers.openai import ordinary_tier


class Responses(OpenAIs):
    path, format = "/responses", RESPONSES
    cap_fields = ("max_output_tokens",)
    other_fields = FIELDS + "input instructions include reasoning text truncation"

    def metered(self, body: Json, output_cap: int, connection: Connection) -> Json:
        return super().metered(body, output_cap, connection) | ordinary_tier(connection)

    def opened(self, body: Json, marker: str) -> Json:
        return in_front(body, "instructions", marker)

    def whole(self, said: Said) -> Json:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        message = {"type": "message", "id": "msg", "role": "assistant", "content": content}
        calls = (
            {
                "type": "function_call",
                "id": r.id,
                "call_id": r.id,
                "name": r.name,
                "arguments": r.arguments,
            }
            for r in said.tool_requests
        )
        output = [*[message] * bool(said.text), *calls]
        status = "incomplete" if said.cut_off else "completed"
        return {"object": "response", "created_at": 0, "status": status, "output": output}

    def events(self, body: Json) -> Iterator[Json]:
        yield {"type": "response.created", "response": body | {"output": [], "usage": None}}
        for index, item in enumerate(body["output"]):
            place = {"output_index": index, "item_id": item["id"]}
            empty = item | {"content": []} if "content" in item else item | {"arguments": ""}
            yield {"type": "response.output_item.added", "item": empty, **place}
            for part in item.get("content", ()):
                place["content_index"] = 0
                yield {"type": "response.content_part.added", "part": part | {"text": ""}, **place}
                yield {"type": "response.output_text.delta", "delta": part["text"], **place}
            if "arguments" in item:
                yield {
                    "type": "response.function_call_arguments.delta",
                    "delta": item["arguments"],
                    **place,
                }
            yield {"type": "response.output_item.done", "item": item, **place}
        yield {"type": f"response.{body['status']}", "response": body}
