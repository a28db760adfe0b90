"""Made-up replies in each API's own shape, whole or streamed, as its official client expects."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from costlab.core.responses.format import Counters, Json
from costlab.core.source import ToolRequest
from costlab.providers.gateway.apis import CHAT, MESSAGES, RESPONSES, Api
from costlab.providers.gateway.asked import Asked


@dataclass(frozen=True)
class Said:
    text: str = ""
    tool_requests: Sequence[ToolRequest] = ()
    cut_off: bool = False


def render(asked: Asked, said: Said, counters: Counters) -> bytes:
    whole, events = SHAPES[asked.api]
    body = {"id": "synthetic", "model": asked.model} | asked.api.format.body_with(counters)
    body |= whole(said)
    if not asked.streams:
        return json.dumps(body).encode()
    lines = (
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events(body)
    )
    return ("".join(lines) + "data: [DONE]\n\n" * (asked.api is CHAT)).encode()


def _message(said: Said) -> Json:
    content: list[Json] = [{"type": "text", "text": said.text}] * bool(said.text)
    content += (
        {"type": "tool_use", "id": r.id, "name": r.name, "input": json.loads(r.arguments)}
        for r in said.tool_requests
    )
    stop = "max_tokens" if said.cut_off else "tool_use" if said.tool_requests else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}


def _message_events(body: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": body | {"content": [], "stop_reason": None}}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": body["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": body["usage"]}
    yield {"type": "message_stop"}


def _completion(said: Said) -> Json:
    calls = [
        {"id": r.id, "type": "function", "function": {"name": r.name, "arguments": r.arguments}}
        for r in said.tool_requests
    ]
    message = {"role": "assistant", "content": said.text or None, "tool_calls": calls or None}
    finish = "length" if said.cut_off else "tool_calls" if calls else "stop"
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {"object": "chat.completion", "created": 0, "choices": [choice]}


def _completion_events(body: Json) -> Iterator[Json]:
    [choice], chunk = body["choices"], body | {"object": "chat.completion.chunk", "usage": None}
    calls = [call | {"index": n} for n, call in enumerate(choice["message"]["tool_calls"] or ())]
    delta = choice["message"] | {"tool_calls": calls or None}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield chunk | {"choices": [], "usage": body["usage"]}


def _response(said: Said) -> Json:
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


def _response_events(body: Json) -> Iterator[Json]:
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


SHAPES: dict[Api, tuple[Callable[[Said], Json], Callable[[Json], Iterator[Json]]]] = {
    MESSAGES: (_message, _message_events),
    CHAT: (_completion, _completion_events),
    RESPONSES: (_response, _response_events),
}
