"""Anthropic Messages."""

import json
from collections.abc import Iterator

from costlab.core.cache import InputSplit
from costlab.core.responses.format import Counters, Json
from costlab.providers import anthropic
from costlab.providers.gateway.apis.api import COMMON_FIELDS, Api, Said, in_front


class Messages(Api):
    provider, key_variable = "anthropic", anthropic.KEY_VARIABLE
    address, headers_for = staticmethod(anthropic.address), staticmethod(anthropic.headers_for)
    base_path, path = "", "/v1/messages"
    format = anthropic.Anthropic.format
    cap_fields = ("max_tokens",)
    other_fields = (
        COMMON_FIELDS
        + "messages system top_k stop_sequences thinking output_config cache_control inference_geo"
    )
    own_tools = ("", "custom")
    caches_unasked = False

    def opened(self, body: Json, marker: str) -> Json:
        return in_front(body, "system", marker)

    def counters(self, model: str, split: InputSplit, output: int) -> Counters:
        lifetimes = {f"write_{lifetime}": tokens for lifetime, tokens in split.writes.items()}
        cached = {"read": split.read, "write": sum(split.writes.values())}
        return {"input": split.fresh, "output": output, **cached, **lifetimes}

    def whole(self, said: Said) -> Json:
        content: list[Json] = [{"type": "text", "text": said.text}] * bool(said.text)
        content += (
            {"type": "tool_use", "id": r.id, "name": r.name, "input": json.loads(r.arguments)}
            for r in said.tool_requests
        )
        stop = "max_tokens" if said.cut_off else "tool_use" if said.tool_requests else "end_turn"
        return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}

    def events(self, body: Json) -> Iterator[Json]:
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
