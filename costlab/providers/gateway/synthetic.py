"""An upstream with no inference. Its usage comes from the estimator and the cache simulator."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from time import monotonic

from costlab.core.cache import InputSplit, PromptCache
from costlab.core.responses import openai
from costlab.core.responses.format import Counters
from costlab.core.source import ToolRequest
from costlab.core.tokens import CHARACTERS_PER_TOKEN, estimate_tokens
from costlab.providers.gateway.apis import MESSAGES
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.replies import Said, render
from costlab.providers.gateway.upstream import Answer
from costlab.providers.wire import as_json

Model = Callable[[Asked], Said | None]
"""None is a call that fails."""
OVERLOADED = b'{"type":"error","error":{"type":"overloaded_error","message":"A made-up failure."}}'
USUAL_MINIMUM = 1024


class SyntheticUpstream:
    secrets = ()

    def __init__(self, model: Model, minimum_for: Callable[[Asked], int | None]) -> None:
        self._model, self._minimum_for, self._cache = model, minimum_for, PromptCache()

    @asynccontextmanager
    async def send(
        self, asked: Asked, output_cap: int, headers: Mapping[str, str]
    ) -> AsyncIterator[Answer]:
        said = self._model(asked)
        if said is None:
            yield Answer(
                503, {"content-type": "application/json", "retry-after-ms": "1"}, _once(OVERLOADED)
            )
            return
        output = sum(map(estimate_tokens, [said.text, *(r.text for r in said.tool_requests)]))
        if output > output_cap:
            said = Said(said.text[: output_cap * CHARACTERS_PER_TOKEN], cut_off=True)
        counters = _counters(asked, self._split(asked), min(output, output_cap))
        kind = "text/event-stream" if asked.streams else "application/json"
        yield Answer(200, {"content-type": kind}, _once(render(asked, said, counters)))

    def _split(self, asked: Asked) -> InputSplit:
        now, minimum = monotonic(), self._minimum_for(asked)
        return self._cache.send(
            asked.model,
            [piece.text for piece in asked.pieces] or [""],
            {len(asked.prefix) - 1: asked.prefix[-1].mark or "5m"} if asked.prefix else {},
            minimum_tokens=USUAL_MINIMUM if minimum is None else minimum,
            at=now,
            reply_starts_at=now,
        )


def _counters(asked: Asked, split: InputSplit, output: int) -> Counters:
    written = sum(split.writes.values())
    counters: Counters = {"read": split.read, "output": output}
    if asked.api is MESSAGES:
        lifetimes = {f"write_{lifetime}": tokens for lifetime, tokens in split.writes.items()}
        return counters | {"input": split.fresh, "write": written} | lifetimes
    prompt, write = (
        split.fresh + written + split.read,
        written * openai.has_a_write_fee(asked.model),
    )
    return counters | {"input": prompt, "write": write, "total": prompt + output}


async def _once(raw: bytes) -> AsyncIterator[bytes]:
    yield raw


def parrot(asked: Asked) -> Said:
    """Reads back the result of its first tool, or with no tools the question."""
    last = asked.pieces[-1].text if asked.pieces else ""
    if asked.tools and asked.pieces[-1].role != "tool_result":
        name, schema = next(iter(asked.tools.items()))
        needed = schema.get("required")
        arguments = dict.fromkeys(map(str, needed if isinstance(needed, list) else ()), last)
        return Said(
            tool_requests=[ToolRequest(id="call_1", name=name, arguments=as_json(arguments))]
        )
    return Said(f"Here is what I found: {last}")
