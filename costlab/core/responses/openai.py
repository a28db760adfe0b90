"""OpenAI's Chat Completions, with the servers that copy it, and OpenAI's Responses."""

import re
from collections import Counter

from costlab.core.pricing import Work
from costlab.core.responses.format import (
    Counters,
    Format,
    Json,
    Reading,
    Response,
    counter,
    find,
    holding_the_cache,
    moment,
    reported,
    special,
    table,
    tables,
    word,
)
from costlab.core.unknown import Count, Unknown
from costlab.core.usage import INPUTS, Category, Usage

FIRST_WITH_A_WRITE_FEE = (5, 6)
GPT = re.compile(r"gpt-(?!35)(\d{1,2})(?:\.(\d{1,2}))?")
"""Azure spells GPT-3.5 as gpt-35."""
HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation")
RULE = "Its input counter includes the cached tokens, so they are taken out and charged only once."
SOURCES = {
    Category.FRESH_INPUT: "{input}, less the cache's share",
    Category.CACHE_WRITE: "{write}",
    Category.CACHE_READ: "{read}",
    Category.OUTPUT: "{output}",
}


def is_claude(model: str) -> bool:
    return "claude" in model.lower()


def is_gpt_with_a_write_fee(model: str) -> bool:
    version = GPT.search(model.lower())
    return bool(version and (int(version[1]), int(version[2] or 0)) >= FIRST_WITH_A_WRITE_FEE)


def has_a_write_fee(model: str) -> bool:
    return is_claude(model) or is_gpt_with_a_write_fee(model)


def _output(c: Counters, notes: list[str]) -> Count:
    prompt, output, total = c["input"], c["output"], c["total"]
    if prompt is None or output is None or total is None or total <= prompt + output:
        return reported(output, "output")
    gap = total - prompt - output
    if gap in (c["read"], c["write"], (c["read"] or 0) + (c["write"] or 0)):
        return Unknown(reason="total_tokens disagrees with the other counters") + output
    notes.append(
        f"total_tokens has {gap:,} more than the other counters. They are taken to be thinking, "
        "and charged as output."
    )
    return output + gap


def _media(c: Counters, usage: Usage) -> dict[tuple[Category, str], int]:
    media = {(Category.OUTPUT, m): c[f"output_{m}"] for m in ("audio", "image")}
    if audio := c["input_audio"]:
        # Nothing says how much of the audio was cached, so no rate is listed for such a mixture.
        holders = [kind for kind in INPUTS if usage[kind] != 0]
        medium = "audio" if holders == [Category.FRESH_INPUT] else "mixed audio"
        media |= {(kind, medium): audio for kind in holders}
    return {key: tokens for key, tokens in media.items() if tokens}


def _read(form: Format, response: Response, model: str) -> Reading:
    body, notes = response.body, list[str]()
    raw = form.usage_in(body)
    c = form.count(raw)
    write = c["write"]
    if write is None and not has_a_write_fee(model):
        write = 0
        notes.append("There is no write counter. Only Claude, and GPT from 5.6, charge for writes.")
    lifetimes = {lifetime: c.get(f"write_{lifetime}") for lifetime in ("30m", "12h")}
    usage = holding_the_cache(c["input"], write, c["read"], _output(c, notes), lifetimes)
    if form is RESPONSES and not response.events and c["input"] == c["output"] == 0:
        usage = Usage.unknown("every counter is zero, which no answered call can be")
    if c["reasoning"]:
        notes.append(f"{c['reasoning']:,} reasoning tokens are already inside the output.")
    cost = raw.get("cost")
    if isinstance(cost, int | float):
        notes.append(f"The gateway gives its own figure for this call: {cost} credits.")
    used = (word(item, "type").removesuffix("_call") for item in tables(body, "output"))
    fees = Counter(tool for tool in used if tool in HOSTED_TOOLS)
    if searches := counter(raw, "server_tool_use_details.web_search_requests"):
        fees["web_search"] = searches
    ordinary = ("default", "auto", "standard", "on_demand")
    work = Work(
        model,
        usage,
        special("service_tier", word(body, "service_tier"), *ordinary),
        media=_media(c, usage),
        fees=fees,
        seller="openrouter" if "is_byok" in raw else "groq" if "queue_time" in raw else None,
        at=moment(body.get("created") or body.get("created_at")),
    )
    return Reading([work], notes)


def _fold_chat(last: Response | None, chunk: Json, together: bool) -> tuple[Response, bool]:
    choices = tables(chunk, "choices")
    streamed = any("delta" in choice for choice in choices)
    if not (streamed or word(chunk, "object").endswith(".chunk") or chunk.get("choices") == []):
        return Response(chunk), False
    usage = chunk.get("usage") or find(chunk, "x_groq.usage")
    stream = last if last and _goes_on(last, chunk, usage) else Response({}, finished=False)
    stream.body.update({key: value for key, value in (chunk | {"usage": usage}).items() if value})
    ends = any(choice.get("finish_reason") for choice in choices) or bool(usage and not choices)
    return Response(stream.body, stream.events + 1, stream.finished or ends), stream is last


def _goes_on(last: Response, chunk: Json, usage: object) -> bool:
    # Azure sends its filter's results in chunks whose id is empty.
    ids = last.body.get("id"), chunk.get("id")
    if not last.events or (all(ids) and ids[0] != ids[1]):
        return False
    opens = any(find(choice, "delta.role") for choice in tables(chunk, "choices"))
    counted_twice = usage and last.body.get("usage") and not all(ids)
    return not (last.finished and (counted_twice or (opens and not usage)))


def _fold_responses(last: Response | None, event: Json, together: bool) -> tuple[Response, bool]:
    kind = word(event, "type")
    if not kind.startswith("response."):
        return Response(event), False
    goes_on = last and not last.finished and kind != "response.created"
    stream = last if last and goes_on else Response({})
    closes = kind in ("response.completed", "response.incomplete", "response.failed")
    body = table(event, "response") or stream.body
    return Response(body, stream.events + 1, closes), stream is last


def _counters(given: str, made: str) -> dict[str, tuple[str, ...]]:
    return {
        "input": (f"{given}_tokens",),
        "write": (f"{given}_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
        "read": (
            f"{given}_tokens_details.cached_tokens",
            *("prompt_cache_hit_tokens", "num_cached_tokens", "cache_read_input_tokens"),
            "cached_tokens",
        ),
        "output": (f"{made}_tokens",),
        "total": ("total_tokens",),
        "reasoning": (f"{made}_tokens_details.reasoning_tokens",),
        "input_audio": (f"{given}_tokens_details.audio_tokens",),
        "output_audio": (f"{made}_tokens_details.audio_tokens",),
        "output_image": (f"{made}_tokens_details.image_tokens",),
    }


CHAT: Format = Format(
    name="openai-chat",
    title="OpenAI Chat Completions",
    usage_key="usage",
    counters=_counters("prompt", "completion"),
    rule=RULE,
    sources=SOURCES,
    recognises=lambda body, usage: "prompt_tokens" in usage or "choices" in body,
    read=lambda response, model: _read(CHAT, response, model),
    fold=_fold_chat,
)
RESPONSES: Format = Format(
    name="openai-responses",
    title="OpenAI Responses",
    usage_key="usage",
    counters=_counters("input", "output")
    | {
        f"write_{lifetime}": (
            f"input_tokens_details.cache_write_tokens_details.ttl_{lifetime}_tokens",
        )
        for lifetime in ("30m", "12h")
    },
    rule=RULE,
    sources=SOURCES,
    recognises=lambda body, usage: (
        "input_tokens_details" in usage
        or {"input_tokens", "total_tokens"} <= usage.keys()
        or word(body, "object") == "response"
        or word(body, "type").startswith("response.")
    ),
    read=lambda response, model: _read(RESPONSES, response, model),
    fold=_fold_responses,
)
