"""What the adapters send, checked against the providers' own types and service model."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise, product
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

import botocore.session
import pytest
from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from botocore.validate import ParamValidator
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from typing_extensions import is_typeddict

from costlab.core.source import Block, Request
from costlab.providers.config import Endpoint
from costlab.providers.openai import OpenAI
from costlab.providers.wire import Prompt
from shopbot.engine.suite import Exchange
from shopbot.engine.tools import DEFINITIONS
from tests.provider import APIS, KEY, Say, body_for

GREETING_FIRST = ["greeting", "instructions", "session", "passages"]
FREE = {"free": True, "prices": None}
HISTORY = [Exchange(question="Hello", answer="Hello!"), Exchange(question="Well?", answer="")]
CONVERSE = (
    botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")
)


def fits(value, kind):
    """Strictly: a key that the type does not name is a misfit."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(fits(value, each) for each in arguments)
    if origin is Annotated or "Required" in str(origin):
        return fits(value, arguments[0])
    if origin is Literal:
        return value in arguments
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        needed = {key for key, hint in hints.items() if ".Required" in str(get_origin(hint))}
        return (
            isinstance(value, dict)
            and needed <= value.keys() <= hints.keys()
            and all(fits(value[key], hints[key]) for key in value)
        )
    if origin in (Iterable, list):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(origin or kind, type) and isinstance(value, origin or kind)


def is_valid(api, body):
    if api == "bedrock":
        report = ParamValidator().validate({"modelId": "m", **body}, CONVERSE.input_shape)
        return not report.has_errors()
    anthropic = api == "anthropic"
    return fits(
        body, MessageCreateParamsNonStreaming if anthropic else CompletionCreateParamsNonStreaming
    )


@pytest.mark.parametrize(("api", "model"), [*product(APIS, ["m"]), ("openai", "gpt-5.6")])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"context__cache_lifetime": "1h", "context__cache_after": "passages"},
        {"context__cache_after": "greeting", "context__order": GREETING_FIRST},
        {"context__cache_after": "off", "agent__self_checks": 1, "retrieval__passages": 0},
    ],
)
def test_every_request_of_an_answer_is_valid(api, model, settings, ask_live, provider):
    script = Say(tool=("get_orders", {})), Say(tool=("nothing", {})), Say(), Say()
    ask_live(api, *script, endpoint={"model": model, **FREE}, history=HISTORY, **settings)
    assert len(provider.received) >= 3
    for body in (received.body for received in provider.received):
        assert is_valid(api, body)
        assert not is_valid(api, body | {"messages": [{"role": "user", "contents": "Hi"}]})
        roles = [message["role"] for message in body["messages"]]
        assert all(one != other for one, other in pairwise(roles))
        assert roles[-1] != "assistant"


@pytest.mark.parametrize("say", [Say(), Say(tool=("get_orders", {}))])
def test_the_loopback_provider_replies_as_the_real_ones_do(say):
    assert Message.model_validate(body_for("anthropic", say)).usage.output_tokens == 20
    assert ChatCompletion.model_validate(body_for("openai", say)).usage.completion_tokens == 20
    assert (
        not ParamValidator().validate(body_for("bedrock", say), CONVERSE.output_shape).has_errors()
    )


@pytest.mark.parametrize(
    ("api", "model", "marker"),
    [
        ("anthropic", "m", "cache_control"),
        ("bedrock", "m", "cachePoint"),
        ("openai", "gpt-5.6", "prompt_cache_breakpoint"),
        ("openai", "anthropic/claude-sonnet-4.6", "cache_control"),
    ],
)
@pytest.mark.parametrize("after", ["instructions", "session", "passages", "off"])
def test_the_marker_stands_where_the_release_puts_the_boundary(
    api, model, marker, after, ask_live, provider
):
    trace = ask_live(api, Say(), endpoint={"model": model, **FREE}, context__cache_after=after)
    above, *below = provider.received[0].raw.decode().split(f'"{marker}"')
    assert len(below) == (after != "off")
    [call] = trace.calls
    for number, block in list(enumerate(trace.prompt(call)))[1:] if below else ():
        text = json.dumps(block.text, ensure_ascii=False)
        assert text in (above if number < call.cached_blocks else below[0])


@pytest.mark.parametrize(("api", "more"), [("bedrock", {"cache_marks": False}), ("openai", {})])
def test_a_server_that_takes_no_marker_gets_none(api, more, ask_live, provider):
    ask_live(api, Say(), endpoint=more)
    assert b'"cache' not in provider.received[0].raw


def test_a_models_thinking_goes_back_with_its_tool_request(ask_live, provider):
    first = Say(tool=("get_orders", {}))
    ask_live("anthropic", first, Say())
    _, assistant, results = provider.received[1].body["messages"]
    assert assistant["content"] == body_for("anthropic", first)["content"]
    assert results["content"][0]["tool_use_id"] == "t1"


def test_each_tier_has_its_own_model(ask_live, provider):
    trace = ask_live("openai", Say(), endpoint={"small_model": "s", **FREE}, model__tier="small")
    assert trace.calls[0].model == provider.received[0].body["model"] == "s"


def test_openai_itself_gets_the_new_name_for_the_output_cap(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    blocks = Block(kind="tools", text=DEFINITIONS), Block(kind="question", text="Hi")
    prompt = Prompt.of(Request("o3", blocks, 0, "5m", 400, False, 0), {}, marked=True)
    own, other = (
        OpenAI(Endpoint(api="openai", model="o3", url=url, reasoning_effort="low")).post(prompt)
        for url in (None, provider.url)
    )
    assert is_valid("openai", json.loads(own.body))
    assert (
        json.loads(own.body)["max_completion_tokens"] == json.loads(other.body)["max_tokens"] == 400
    )
    assert (KEY in str(own.headers), KEY in str(other.headers), KEY in repr(own)) == (
        True,
        False,
        False,
    )


def test_bedrock_is_called_and_signed_exactly_as_botocore_does_it(ask_live, provider, monkeypatch):
    moment = datetime(2027, 1, 1, tzinfo=UTC)
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: moment)
    model = "arn:aws:bedrock:us-east-1:000000000000:inference-profile/us.example.model-v1:0"
    ask_live("bedrock", Say(), Say(), endpoint={"model": model, **FREE})
    client = botocore.session.get_session().create_client(
        "bedrock-runtime", "us-east-1", endpoint_url=provider.url
    )
    [ours] = provider.received
    client.meta.events.register("before-call", lambda params, **_: params.update(body=ours.raw))
    client.converse(modelId=model, **ours.body)
    theirs = provider.received[1]
    assert (ours.path, ours.headers["authorization"]) == (
        theirs.path,
        theirs.headers["authorization"],
    )


@pytest.mark.parametrize(
    ("api", "header", "value"),
    [("anthropic", "x-api-key", KEY), *((a, "authorization", f"Bearer {KEY}") for a in APIS[1:])],
)
def test_a_key_is_sent_in_its_providers_header(api, header, value, ask_live, provider):
    ask_live(api, Say(), endpoint={"key_variable": "TEST_KEY"})
    assert provider.received[0].headers[header] == value
