"""Turns providers' responses and streams into priced calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from costlab.core import pricing
from costlab.core.pricing import Prices, Quote, Work
from costlab.core.receipt import add_charges
from costlab.core.responses import anthropic, converse, gemini, openai
from costlab.core.responses.documents import Document, documents
from costlab.core.responses.format import (
    CUT_SHORT,
    NO_USAGE,
    Format,
    Json,
    Reading,
    Response,
    table,
    word,
)
from costlab.core.schema import InputError, place_of
from costlab.core.unknown import Unknown
from costlab.core.usage import Usage

# In the order tried. Gateways add Anthropic's names to a Chat response, so Chat comes first.
FORMATS = {
    each.name: each
    for each in (openai.CHAT, anthropic.FORMAT, converse.FORMAT, openai.RESPONSES, gemini.FORMAT)
}
USAGE_KEYS = {each.counters["input"][0]: each.usage_key for each in FORMATS.values()}
"""By the name of the input counter that they hold."""
LONGEST_MODEL = 300


@dataclass(frozen=True)
class Call:
    format: Format
    model: str
    usage: Usage
    charge: pricing.Charge
    quotes: list[tuple[Work, Quote | Unknown]]
    notes: list[str]

    @property
    def price_notes(self) -> list[str]:
        notes = []
        for work, quote in self.quotes:
            if isinstance(quote, Quote):
                service = "".join(f", {value}" for value in work.terms.values())
                day = f"on {work.at:%Y-%m-%d}" if work.at else "today"
                notes.append(f"Priced as {quote.listed_as}{service}, {day}.")
            if work.us_only:
                notes.append("Inference in the US alone adds a tenth to each rate.")
            notes += [
                f"{name.replace('_', ' ').capitalize()}: {n:,}." for name, n in work.fees.items()
            ]
        return list(dict.fromkeys(notes))


def read_calls(text: str, prices: Prices, format_name: str = "", model: str = "") -> Iterator[Call]:
    """`model` is for responses that name none."""
    for form, response, line in _responses(text, FORMATS.get(format_name)):
        with place_of(f"line {line}"):
            named = word(response.body, "model") or word(response.body, "modelVersion") or model
            reading = read_usage(form, response, named)
        quotes = [(work, prices.quote(work)) for work in reading.works]
        charges = [pricing.charge(work, quote) for work, quote in quotes]
        usages = [work.usage for work in reading.works]
        several = len(quotes) > 1
        usage = Usage.total(usages) if several else usages[0]
        charge = add_charges(charges) if several else charges[0]
        yield Call(form, named, usage, charge, quotes, reading.notes)


def read_usage(form: Format, response: Response, model: str) -> Reading:
    reading = form.read(response, model)
    if any(len(work.model) > LONGEST_MODEL for work in reading.works):
        raise InputError(f"the model's name is over {LONGEST_MODEL} characters.")
    first, *rest = reading.works
    if not any(name in form.usage_in(response.body) for name in _keys(form)):
        missing = Usage.unknown(NO_USAGE if response.finished else CUT_SHORT)
        return Reading([replace(first, usage=missing)])
    if response.events > 1:
        note = f"This is one streamed call, in {response.events:,} events. Its last counts apply."
        reading = replace(reading, notes=[note, *reading.notes])
    if response.finished:
        return reading
    # An early count of the output is only a placeholder.
    usage = first.usage.model_copy(update={"output": Unknown(reason=CUT_SHORT)})
    return replace(reading, works=[replace(first, usage=usage), *rest])


def _keys(form: Format) -> tuple[str, str]:
    return form.counters["input"][0], form.counters["output"][0]


def _responses(text: str, chosen: Format | None) -> Iterator[tuple[Format, Response, int]]:
    held: tuple[Format, Response, int] | None = None
    for document in documents(text):
        body = _with_its_usage_inside(document.body)
        if held and not held[1].finished and (body.get("error") or body.get("type") == "error"):
            continue  # It only says why the stream stops.
        form = _format_of(replace(document, body=body), chosen)
        last = held[1] if held and held[0] is form else None
        response, replaces = form.fold(last, body, document.together)
        if held and not replaces:
            yield held
        held = form, response, held[2] if held and replaces else document.line
    if held is None:
        raise InputError("there is no response in it.")
    yield held


def _with_its_usage_inside(body: Json) -> Json:
    """People often keep the usage object alone."""
    for name, usage_key in USAGE_KEYS.items():
        if name in body:
            return {usage_key: body, "model": body.get("model")}
    return body


def _format_of(document: Document, chosen: Format | None) -> Format:
    body, usage = document.body, table(document.body, "usage")
    found = next((each for each in FORMATS.values() if each.recognises(body, usage)), None)
    if chosen and found and found is not chosen and _keys(chosen)[0] not in usage:
        raise InputError(f"line {document.line}: this is {found.name}, not {chosen.name}.")
    if form := chosen or found:
        return form
    if "input_tokens" in usage:
        raise InputError(
            f"line {document.line}: input_tokens leaves the cache out at Anthropic and includes it "
            "at OpenAI. Name the format: anthropic or openai-responses."
        )
    if not usage and (body.get("error") or {"model", "usage"} & body.keys()):
        return openai.CHAT  # An attempt with no usage reads the same in every format.
    raise InputError(
        f"line {document.line}: this is not a response in a known format ({', '.join(FORMATS)})."
    )
