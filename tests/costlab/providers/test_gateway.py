"""The metering gateway, call by call."""

import asyncio
import json
from contextlib import asynccontextmanager
from decimal import Decimal
from types import SimpleNamespace

import aiohttp
import anthropic
import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core import pricing
from costlab.core.schema import InputError
from costlab.core.unknown import Unknown
from costlab.pipeline.settings import Provider
from costlab.providers.gateway.apis import BY_PATH
from costlab.providers.gateway.asked import read_request
from costlab.providers.gateway.purse import Purse
from costlab.providers.gateway.server import OUTPUT_CAPPED, Gateway, Terms, Ticket
from costlab.providers.gateway.synthetic import SyntheticUpstream, parrot
from costlab.providers.gateway.upstream import Line, LiveUpstream
from costlab.providers.tariff import Tariff
from tests.provider import ANSWER, KEY, PRICES, Say

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
BODY = {"model": "m", "max_tokens": 100, "messages": [{"role": "user", "content": "Hello"}]}
CHARGE = Decimal("0.0009")
"""Of the provider's usual reply: 100 fresh, 1,000 read and 20 out."""


@pytest.fixture
def through(provider, tmp_path):
    """Runs a coroutine function as one conversation, and gives its result and its ticket."""
    (tmp_path / "prices.toml").write_text(PRICES)
    provider.improvise = lambda _: Say()
    own = {"url": provider.url, "key_variable": "TEST_KEY", "prices": "prices.toml"}
    connection = Provider.model_validate(own | {"models": {"m": {"data_classes": []}}})
    terms = Terms(Tariff(connection, tmp_path, "", ""), ["m"], 500, ["top_k"], [529])
    names = ("anthropic", "openai")

    @asynccontextmanager
    async def opened(cap, upstream):
        gateway = Gateway(dict.fromkeys(names, terms))
        async with gateway.serving("127.0.0.1"), aiohttp.ClientSession() as session:
            lines = {name: Line.to(name, connection) for name in names}
            ticket = Ticket(
                upstream or LiveUpstream(session, lines), 30, (Purse("It", Decimal(cap)),)
            )

            async def post(path=CHAT, token=ticket.token, patience=9, **fields):
                url, wait = variables["ANTHROPIC_BASE_URL"] + path, aiohttp.ClientTimeout(patience)
                headers = {"x-api-key": token, "openai-project": "another"}
                async with session.post(
                    url, json=BODY | fields, headers=headers, timeout=wait
                ) as got:
                    return got.status, await got.text()

            async with gateway.admitting(ticket) as variables:
                yield SimpleNamespace(post=post, variables=variables, ticket=ticket)
            assert (await post())[0] == 401

    def through(talk, cap=1, upstream=None):
        async def converse():
            async with opened(cap, upstream) as line:
                return await talk(line), line.ticket

        return asyncio.run(converse())

    return through


def charges(ticket):
    return [pricing.total(call.charge) for call in ticket.calls]


@pytest.mark.parametrize("path", [CHAT, MESSAGES])
@pytest.mark.parametrize("stream", [False, True])
def test_a_call_is_metered_from_the_providers_reply(through, provider, path, stream):
    (status, text), ticket = through(lambda line: line.post(path, stream=stream))
    assert (status, charges(ticket), ticket.purses[0].spent) == (200, [CHARGE], CHARGE)
    assert ANSWER in text
    assert ticket.calls[0].request_id == "req-1"
    assert "openai-project" not in provider.received[0].headers
    assert ticket.token not in str(provider.received[0].headers)


@pytest.mark.parametrize("wanted", [True, False])
def test_a_stream_is_metered_whether_or_not_it_asks_for_usage(through, wanted):
    options = {"include_usage": wanted}
    (_, text), ticket = through(lambda line: line.post(stream=True, stream_options=options))
    assert (charges(ticket), "prompt_tokens" in text) == ([CHARGE], wanted)


@pytest.mark.parametrize("stream", [False, True])
def test_a_call_that_is_walked_away_from_is_still_paid_for(through, provider, stream):
    async def impatient(line):
        with pytest.raises(TimeoutError):
            await line.post(stream=stream, patience=0.1)

    provider.script = [Say(wait=0.3)]
    assert charges(through(impatient)[1]) == [CHARGE]


@pytest.mark.parametrize(
    "say",
    [Say(status=500), Say(cut_off=True), Say(usage=None), Say(usage=(0, 0, 0, 0)), Say(raw=b"[")],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_call_that_does_not_say_what_it_used_keeps_its_reservation(
    through, provider, say, stream
):
    provider.script = [say]
    _, ticket = through(
        lambda line: asyncio.gather(line.post(stream=stream), return_exceptions=True)
    )
    assert isinstance(*charges(ticket), Unknown)
    assert ticket.purses[0].spent > 8 * CHARGE


@pytest.mark.parametrize("status", [401, 429, 529])
def test_a_call_that_is_turned_away_is_a_free_attempt_and_quotes_no_key(through, provider, status):
    provider.script = [Say(status=status, text=f"Bad key {KEY}", headers={"x-request-id": KEY})]
    (found, text), ticket = through(lambda line: line.post())
    assert (found, charges(ticket), ticket.purses[0].spent) == (status, [0], 0)
    assert KEY not in text + str(ticket.calls)


def test_a_redirect_is_not_followed(through, provider):
    provider.script = [Say(status=307, headers={"location": f"{provider.url}/elsewhere"})]
    through(lambda line: line.post())
    assert len(provider.received) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "dear"},
        {"max_tokens": 501},
        {"max_tokens": -1},
        {"max_tokens": "9"},
        {"max_completion_tokens": 9999},
        {"n": 9},
        {"n_predict": 9999},
        {"service_tier": "priority"},
        {"tools": [{"type": "web_search"}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
        {"path": "/v1/batches"},
        {"path": "/v1/responses"},
        {"token": "a guess"},
    ],
)
def test_what_it_cannot_bound_never_leaves(through, provider, fields):
    (status, _), ticket = through(lambda line: line.post(**fields))
    assert (status, provider.received) == (401 if "token" in fields else 400, [])
    assert bool(ticket.stops) == ("token" not in fields)


def test_a_reply_that_reaches_the_gates_own_cap_is_not_taken_as_cheap(through, provider):
    provider.script = [Say(usage=(9, 0, 0, 500))]
    _, ticket = through(lambda line: line.post(max_tokens=None, top_k=5))
    assert (provider.received[0].body["max_tokens"], list(ticket.stops)) == (500, [OUTPUT_CAPPED])


def test_calls_made_together_cannot_share_the_last_of_the_budget(through, provider):
    provider.improvise = lambda _: Say(wait=0.01)
    found, ticket = through(
        lambda line: asyncio.gather(*(line.post() for _ in range(25))), cap="0.02"
    )
    answered = [status for status, _ in found].count(200)
    assert 2 < answered == len(provider.received) < 25
    assert ticket.purses[0].spent == answered * CHARGE <= Decimal("0.02")


async def with_messages(variables, stream):
    client = anthropic.AsyncAnthropic(
        base_url=variables["ANTHROPIC_BASE_URL"], api_key=variables["ANTHROPIC_API_KEY"]
    )
    asked = BODY | {"tools": [{"name": "look", "input_schema": {"type": "object"}}]}

    async def ask(*more):
        whole = asked | {"messages": [*asked["messages"], *more]}
        if not stream:
            return (await client.messages.create(**whole)).content
        async with client.messages.stream(**whole) as events:
            return (await events.get_final_message()).content

    async with client:
        [use] = await ask()
        result = {"type": "tool_result", "tool_use_id": use.id, "content": "a kettle"}
        [said] = await ask(
            {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}
        )
    return said.text


async def with_chat(variables, stream):
    client = openai.AsyncOpenAI(
        base_url=variables["OPENAI_BASE_URL"], api_key=variables["OPENAI_API_KEY"]
    )
    asked = BODY | {"tools": [{"type": "function", "function": {"name": "look"}}]}

    async def ask(*more):
        whole = asked | {"messages": [*asked["messages"], *more]}
        if not stream:
            return (await client.chat.completions.create(**whole)).choices[0].message
        async with client.chat.completions.stream(**whole) as events:
            return (await events.get_final_completion()).choices[0].message

    async with client:
        first = await ask()
        result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "a kettle"}
        return (await ask(first, result)).content


async def with_responses(variables, stream):
    client = openai.AsyncOpenAI(
        base_url=variables["OPENAI_BASE_URL"], api_key=variables["OPENAI_API_KEY"]
    )
    asked = {"model": "m", "tools": [{"type": "function", "name": "look", "parameters": {}}]}

    async def ask(*more):
        whole = asked | {"input": [*BODY["messages"], *more]}
        if not stream:
            return await client.responses.create(**whole)
        async with client.responses.stream(**whole) as events:
            return await events.get_final_response()

    async with client:
        [call] = (await ask()).output
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "a kettle"}
        return (await ask(call, result)).output_text


@pytest.mark.parametrize("talk", [with_messages, with_chat, with_responses])
@pytest.mark.parametrize("stream", [False, True])
def test_the_official_clients_take_the_synthetic_upstream_for_their_own(through, talk, stream):
    upstream = SyntheticUpstream(parrot, lambda _: 1)
    text, ticket = through(lambda line: talk(line.variables, stream), upstream=upstream)
    assert text == "Here is what I found: a kettle"
    assert ticket.asked[1].pieces[-1].tool.name == "look"
    assert [charge > 0 for charge in charges(ticket)] == [True, True]


WORDS = st.sampled_from(
    [
        "type",
        "text",
        "role",
        "content",
        "tool_use",
        "tool_result",
        "tool_calls",
        "tool_call_id",
        "function",
        "name",
        "id",
        "input",
        "system",
        "user",
        "cache_control",
    ]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)
FIELDS = st.sampled_from(["messages", "input", "system", "tools", "model", "max_tokens", "n"])


@given(st.sampled_from(list(BY_PATH.values())), st.dictionaries(FIELDS, ANY_JSON, max_size=3))
def test_any_request_is_read_or_refused(api, body):
    try:
        asked = read_request(api, body, ())
    except InputError:
        return
    assert asked.prefix == asked.pieces[: len(asked.prefix)]
    assert asked.tokens <= 2 * len(json.dumps(body))
    assert isinstance(parrot(asked).text, str)
