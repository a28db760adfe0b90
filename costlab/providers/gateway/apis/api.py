"""What the gateway must know of an API, to meter a call and to make up a reply."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from costlab.core.cache import InputSplit
from costlab.core.responses.format import Counters, Format, Json, table, tables
from costlab.core.source import ToolRequest
from costlab.providers.config import Connection

COMMON_FIELDS = "model stream tools tool_choice temperature top_p metadata service_tier "


@dataclass(frozen=True)
class Said:
    text: str = ""
    tool_requests: Sequence[ToolRequest] = ()
    cut_off: bool = False


class Api(ABC):
    provider: str
    key_variable: str
    address: Callable[[Connection], str]
    headers_for: Callable[[str], dict[str, str]]
    base_path: str
    """What the official client expects at the end of its base address."""
    path: str
    format: Format
    cap_fields: tuple[str, ...]
    other_fields: str
    """Those whose cost is bounded by the request's size and its cap on output."""
    own_tools: tuple[str, ...]
    """The types of tool that the application runs, and that take JSON."""
    caches_unasked: bool
    end_of_stream = ""

    def takes(self, field: str) -> bool:
        return field in self.cap_fields or field in self.other_fields.split()

    def metered(self, body: Json, output_cap: int, connection: Connection) -> Json:
        """The fields that make a call bounded, and make it say what it used."""
        return {self.cap_fields[0]: output_cap}

    def is_unasked_for(self, event: Json, body: Json) -> bool:
        """Whether it is in the stream only because of `metered`."""
        return False

    def marked(self, body: Json, marker: str) -> Json:
        """A cache needs an exact prefix, so a prompt that opens with a marker shares none."""
        body = self.opened(body, marker)
        if not (tools := tables(body, "tools")):
            return body
        first, inner = tools[0], table(tools[0], "function")
        described = in_front(inner or first, "description", marker)
        return body | {
            "tools": [first | {"function": described} if inner else described, *tools[1:]]
        }

    def render(self, model: str, said: Said, counters: Counters, *, streamed: bool) -> bytes:
        body = (
            {"id": "synthetic", "model": model} | self.format.body_with(counters) | self.whole(said)
        )
        if not streamed:
            return json.dumps(body).encode()
        lines = (
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in self.events(body)
        )
        return ("".join(lines) + self.end_of_stream).encode()

    @abstractmethod
    def opened(self, body: Json, marker: str) -> Json:
        """With the marker in front of its first text."""

    @abstractmethod
    def counters(self, model: str, split: InputSplit, output: int) -> Counters: ...

    @abstractmethod
    def whole(self, said: Said) -> Json: ...

    @abstractmethod
    def events(self, body: Json) -> Iterator[Json]: ...


def in_front(holder: Json, name: str, marker: str) -> Json:
    content = holder.get(name) or ""
    if isinstance(content, list):
        return holder | {name: [{"type": "text", "text": marker}, *content]}
    return holder | {name: f"{marker}{content}"}
