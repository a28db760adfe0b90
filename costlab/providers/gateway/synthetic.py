"""An upstream with no inference. Its usage comes from the estimator and the cache simulator."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from time import monotonic

from costlab.core.cache import InputSplit, PromptCache
from costlab.core.schema import compact
from costlab.core.source import ToolRequest
from costlab.core.tokens import CHARACTERS_PER_TOKEN, estimate_tokens
from costlab.providers.gateway.apis.api import Said
from costlab.providers.gateway.asked import Asked
from costlab.providers.gateway.upstream import Answer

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
        counters = asked.api.counters(asked.model, self._split(asked), min(output, output_cap))
        kind = "text/event-stream" if asked.streams else "application/json"
        yield Answer(
            200,
            {"content-type": kind},
            _once(asked.api.render(asked.model, said, counters, streamed=asked.streams)),
        )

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
            tool_requests=[ToolRequest(id="call_1", name=name, arguments=compact(arguments))]
        )
    return Said(f"Here is what I found: {last}")
