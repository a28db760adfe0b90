"""Amazon Bedrock Converse."""

from collections import Counter

from costlab.core.pricing import Work
from costlab.core.responses import anthropic
from costlab.core.responses.format import (
    Format,
    Json,
    Reading,
    Response,
    beside_the_cache,
    counter,
    reported,
    special,
    table,
    tables,
    word,
)

SELLER = "aws"
EVENTS = {
    "messageStart",
    "contentBlockStart",
    "contentBlockDelta",
    "contentBlockStop",
    "messageStop",
}


def _is_event(body: Json) -> bool:
    return not EVENTS.isdisjoint(body) or "inputTokens" in table(body, "metadata.usage")


def _recognises(body: Json, usage: Json) -> bool:
    return "inputTokens" in usage or "stopReason" in body or _is_event(body)


def _read(response: Response, model: str) -> Reading:
    body, notes = response.body, []
    usage = FORMAT.usage_in(body)
    c = FORMAT.count(usage)
    write, read = c["write"], c["read"]
    counted = sum(c[name] or 0 for name in ("input", "write", "read", "output"))
    if None in (write, read) and c["total"] == counted:
        write, read = write or 0, read or 0
        notes.append("A missing cache counter is zero, because the rest add up to totalTokens.")
    lifetimes: Counter[str] = Counter()
    for detail in tables(usage, "cacheDetails"):
        lifetimes[word(detail, "ttl")[:10] or "unnamed"] += counter(detail, "inputTokens") or 0
    output = reported(c["output"], "output")
    terms = special("service_tier", word(body, "serviceTier.type"), "default")
    terms |= special("latency", word(body, "performanceConfig.latency"), "standard")
    split = beside_the_cache(c["input"], write, read, output, dict(lifetimes))
    return Reading([Work(model, split, terms, seller=SELLER)], notes)


def _fold(last: Response | None, event: Json, together: bool) -> tuple[Response, bool]:
    if not _is_event(event):
        return Response(event), False
    goes_on = last and not last.finished and "messageStart" not in event
    stream = last if last and goes_on else Response({})
    body = stream.body
    body.update(table(event, "metadata"))
    if model := word(event, "model"):
        body["model"] = model
    return Response(body, stream.events + 1, finished="metadata" in event), stream is last


FORMAT = Format(
    name="bedrock-converse",
    title="Amazon Bedrock Converse",
    usage_key="usage",
    counters={
        "input": ("inputTokens",),
        "write": ("cacheWriteInputTokens", "cacheWriteInputTokenCount"),
        "read": ("cacheReadInputTokens", "cacheReadInputTokenCount"),
        "output": ("outputTokens",),
        "total": ("totalTokens",),
    },
    rule=anthropic.FORMAT.rule,
    sources=anthropic.FORMAT.sources,
    recognises=_recognises,
    read=_read,
    fold=_fold,
)
