"""Google Gemini, as its API sends it or as its Python library saves it."""

from collections import Counter
from typing import Any

from pydantic.alias_generators import to_camel

from costlab.core.pricing import Work
from costlab.core.responses.format import (
    Format,
    Json,
    Reading,
    Response,
    counter,
    find,
    holding_the_cache,
    reported,
    special,
    tables,
    word,
)
from costlab.core.unknown import Unknown
from costlab.core.usage import Category

MARKS = {"usageMetadata", "usage_metadata", "candidates", "promptFeedback"}
DEEPEST_KEY = 4


def _camel(data: Any, depth: int = DEEPEST_KEY) -> Any:
    if depth and isinstance(data, list):
        return [_camel(item, depth - 1) for item in data]
    if depth and isinstance(data, dict):
        return {to_camel(key): _camel(value, depth - 1) for key, value in data.items()}
    return data


def _media(usage: Json) -> dict[tuple[Category, str], int]:
    def by_medium(*paths: str) -> Counter[str]:
        tokens: Counter[str] = Counter()
        for detail in (detail for path in paths for detail in tables(usage, path)):
            tokens[word(detail, "modality").lower()[:20]] += counter(detail, "tokenCount") or 0
        return tokens

    cached = by_medium("cacheTokensDetails")
    within = {
        Category.FRESH_INPUT: by_medium("promptTokensDetails", "toolUsePromptTokensDetails")
        - cached,
        Category.CACHE_READ: cached,
        Category.OUTPUT: by_medium("candidatesTokensDetails"),
    }
    return {
        (category, medium): tokens
        for category, media in within.items()
        for medium, tokens in media.items()
        if tokens and medium not in ("text", "", "modality_unspecified")
    }


def _read(response: Response, model: str) -> Reading:
    raw, notes = FORMAT.usage_in(response.body), []
    c = FORMAT.count(raw)
    counted = sum(c[name] or 0 for name in ("input", "tool_input", "output", "thinking"))
    # Gemini leaves out a counter that is zero, which only the total can tell from a lost one.
    if c["input"] is not None and c["total"] == counted:
        c = {name: count or 0 for name, count in c.items()}
    prompt = None if c["input"] is None else c["input"] + (c["tool_input"] or 0)
    output = reported(c["output"], "output") + reported(c["thinking"], "thinking")
    usage = holding_the_cache(prompt, 0, c["read"], output, {})
    if c["tool_input"] is None:
        lost = Unknown(reason="the counters do not add up to totalTokenCount")
        usage = usage.model_copy(update={"fresh_input": lost + usage.fresh_input})
    if c["thinking"]:
        notes.append(f"{c['thinking']:,} thinking tokens are counted apart, and billed as output.")
    if c["read"]:
        notes.append("A cache that you created has a storage fee too, which no response shows.")
    tier = word(raw, "serviceTier") or word(raw, "trafficType").removeprefix("ON_DEMAND_")
    terms = special("service_tier", tier, "standard", "on_demand", "traffic_type_unspecified")
    candidates = tables(response.body, "candidates")
    grounded = any(find(each, "groundingMetadata.webSearchQueries") for each in candidates)
    fees = {"grounding": 1} if grounded else {}
    work = Work(model.removeprefix("models/"), usage, terms, media=_media(raw), fees=fees)
    return Reading([work], notes)


def _fold(last: Response | None, chunk: Json, together: bool) -> tuple[Response, bool]:
    """A chunk looks like a whole response, and each is a snapshot, so the last one counts."""
    chunk = _camel(chunk) if "usage_metadata" in chunk else chunk
    has_more = bool(chunk.get("candidates"))
    if last is None or not _goes_on(last, chunk, together):
        return Response(chunk, finished=_ends(chunk) or not has_more), False
    finished = _ends(chunk) or (last.finished and not has_more)
    last.body.update({key: value for key, value in chunk.items() if value})
    return Response(last.body, max(last.events, 1) + 1, finished), True


def _ends(chunk: Json) -> bool:
    candidates = chunk.get("candidates")
    return isinstance(candidates, list) and any(find(c, "finishReason") for c in candidates[:1])


def _goes_on(last: Response, chunk: Json, together: bool) -> bool:
    if _ends(last.body) and chunk.get("candidates"):
        return False
    if chunk.get("responseId"):
        return bool(chunk["responseId"] == last.body.get("responseId"))
    same_model = chunk.get("modelVersion") == last.body.get("modelVersion")
    return same_model and (together or not last.finished)


FORMAT = Format(
    name="gemini",
    title="Google Gemini",
    usage_key="usageMetadata",
    counters={
        "input": ("promptTokenCount",),
        "tool_input": ("toolUsePromptTokenCount",),
        "read": ("cachedContentTokenCount",),
        "output": ("candidatesTokenCount",),
        "thinking": ("thoughtsTokenCount",),
        "total": ("totalTokenCount",),
    },
    rule="Its prompt counter includes the cached tokens, and it leaves out counters that are zero.",
    sources={
        Category.FRESH_INPUT: "{input} and {tool_input}, less the cache's share",
        Category.CACHE_WRITE: "Gemini has no such counter",
        Category.CACHE_READ: "{read}",
        Category.OUTPUT: "{output} and {thinking}",
    },
    recognises=lambda body, usage: not MARKS.isdisjoint(body),
    read=_read,
    fold=_fold,
)
