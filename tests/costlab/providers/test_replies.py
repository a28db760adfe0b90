"""Each adapter, over real HTTP, when things go well and when they do not."""

import socket
from decimal import Decimal

import pytest

from costlab.core.receipt import Receipt
from costlab.core.source import Halted
from costlab.core.unknown import Unknown
from shopbot.journey.steps import steps_of
from tests.provider import ANSWER, APIS, ENVIRONMENT, KEY, Say

ONE_CALL = Decimal("0.0009")
each_api = pytest.mark.parametrize("api", APIS)


@each_api
def test_a_tool_is_run_and_the_trace_has_what_the_provider_counted(api, ask_live, provider, ledger):
    first = Say(tool=("get_profile", {}), usage=(100, 1000, 0, 20))
    trace = ask_live(api, first, Say(), endpoint={"model": "m"})
    assert (trace.answer, trace.ending, trace.source) == (ANSWER, "answered", "test")
    assert [call.request_id for call in trace.calls] == ["req-1", "req-2"]
    assert b"loyalty_tier" in provider.received[1].raw
    assert [line.tokens for line in Receipt(trace).lines] == [200, 1000, 1000, 40]
    assert trace.calls[1].total == ledger.settled[1].spent == ONE_CALL
    assert all(s.spent < worst for s, worst in zip(ledger.settled, ledger.reserved, strict=True))
    assert "get_profile reports back" in [step.title for step in steps_of(trace)]


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
@pytest.mark.parametrize(("lifetime", "charge"), [("5m", "0.00375"), ("1h", "0.006")])
def test_our_own_request_settles_a_writes_lifetime(api, ask_live, lifetime, charge):
    trace = ask_live(api, Say(usage=(0, 1000, 0, 0)), context__cache_lifetime=lifetime)
    assert trace.total == Decimal(charge)


@each_api
@pytest.mark.parametrize(
    "tool", [("get_shipment", '{"order_id": '), ("get_shipment", {"id": 1}), ("refund", {})]
)
def test_a_malformed_tool_request_is_paid_for_and_corrected(api, tool, ask_live, provider):
    trace = ask_live(api, Say(tool=tool), Say())
    assert (trace.answer, trace.failed_calls, trace.tool_calls) == (ANSWER, 1, [])
    assert trace.total == 2 * ONE_CALL
    assert b"That failed" in provider.received[1].raw


@each_api
def test_a_refused_key_fails_at_once_and_holds_no_money(api, ask_live, provider, ledger):
    trace = ask_live(api, Say(f"Incorrect key: {KEY[:12]}****", status=401))
    assert len(provider.received) == 1
    assert "401, it did not accept the key" in trace.failure
    assert KEY[:12] not in trace.model_dump_json()
    assert (trace.calls[0].request_id, ledger.settled[0].spent) == ("req-1", 0)


@each_api
def test_a_429_is_tried_again_when_the_provider_says(api, ask_live, provider, pauses):
    trace = ask_live(api, Say(status=429, headers={"Retry-After": "7"}), Say())
    assert (trace.answer, trace.failed_calls, pauses) == (ANSWER, 1, [7])
    assert provider.received[0].raw == provider.received[1].raw


@pytest.mark.parametrize("header", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_is_neither_waited_for_nor_ignored(ask_live, provider, pauses, header):
    trace = ask_live("openai", Say(status=429, headers={"Retry-After": header}))
    assert ("429" in trace.failure, len(provider.received), pauses) == (True, 1, [])


@each_api
def test_every_attempt_on_a_500_is_ours_and_is_recorded(api, ask_live, provider, pauses, ledger):
    trace = ask_live(api, *[Say("Overloaded", status=500)] * 9)
    assert [call.request_id for call in trace.calls] == ["req-1", "req-2", "req-3"]
    assert (len(provider.received), pauses) == (3, [0.5, 1])
    assert (
        trace.failure == "The live model gave no answer: the provider answered 500, “Overloaded”."
    )
    assert [settled.spent for settled in ledger.settled] == ledger.reserved


@each_api
@pytest.mark.parametrize(
    ("say", "told"),
    [
        (Say(wait=5), "no reply came within 0.2 seconds"),
        (Say(drip=True), "no reply came within 0.2 seconds"),
        (Say(cut_off=True), "cut off"),
        (Say(raw=b'{"content": [{"te'), "cut off"),
        (Say(raw=b"<html>Bad gateway</html>"), "not JSON"),
        (Say(raw=b'{"error": {"message": "No credit"}}'), "No credit"),
        (Say(raw=b"{}"), "empty"),
    ],
    ids=["timeout", "drip", "cut connection", "cut body", "html", "error in a 200", "empty"],
)
def test_a_lost_reply_is_of_unknown_cost_and_keeps_its_reservation(
    api, say, told, ask_live, ledger
):
    trace = ask_live(api, say, endpoint={"timeout_seconds": 0.2}, agent__retries=0)
    assert told in trace.failure
    assert isinstance(trace.total, Unknown)
    [settled] = ledger.settled
    assert (settled.spent, settled.is_exact) == (ledger.reserved[0], False)


def test_two_timeouts_and_an_answer_are_three_attempts(ask_live):
    script = Say(wait=5), Say(wait=5), Say(usage=(1000, 0, 0, 100))
    trace = ask_live("anthropic", *script, endpoint={"timeout_seconds": 0.5})
    assert [isinstance(call.total, Unknown) for call in trace.calls] == [True, True, False]
    assert (trace.total.at_least, trace.total.at_most) == (Decimal("0.0045"), None)


@each_api
@pytest.mark.parametrize("usage", [None, (0, 0, 0, 0), (-5, 0, 0, 1)])
def test_an_answer_without_real_usage_keeps_its_reservation(api, usage, ask_live, ledger):
    trace = ask_live(api, Say(usage=usage))
    assert trace.answer == ANSWER
    assert isinstance(trace.total, Unknown) != (usage == (0, 0, 0, 0))
    assert ledger.settled[0].spent == ledger.reserved[0] > 0


@each_api
def test_a_length_stop_is_a_cut_off_answer(api, ask_live):
    trace = ask_live(api, Say("Your par", too_long=True))
    assert (trace.answer, trace.ending, trace.total) == ("Your par", "cut_off", ONE_CALL)


@each_api
def test_a_call_that_never_left_costs_nothing(api, ask_live, ledger):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        trace = ask_live(api, endpoint={"url": url})
    assert ("could not be reached" in trace.failure, trace.total) == (True, 0)
    assert [settled.spent for settled in ledger.settled] == [0, 0, 0]


@each_api
def test_a_key_that_is_echoed_reaches_no_trace(api, ask_live, ledger):
    secret = ENVIRONMENT["AWS_ACCESS_KEY_ID"] if api == "bedrock" else KEY
    echo = Say(f"Bad header {secret}", status=500, headers={"request-id": secret})
    trace = ask_live(api, echo, Say(f"I see {secret}"))
    assert trace.answer == "I see [hidden]"
    assert secret not in trace.model_dump_json() + repr(ledger.settled)


def test_a_redirect_is_not_followed(ask_live, provider):
    trace = ask_live("anthropic", Say(status=307, headers={"Location": f"{provider.url}/other"}))
    assert ("307" in trace.failure, len(provider.received)) == (True, 1)


@pytest.mark.parametrize(("cache_after", "is_known"), [("off", True), ("instructions", False)])
def test_anthropic_without_cache_counters_is_known_only_if_we_sent_no_marker(
    ask_live, cache_after, is_known
):
    raw = b'{"content": [{"text": "Hi"}], "usage": {"input_tokens": 9, "output_tokens": 1}}'
    trace = ask_live("anthropic", Say(raw=raw), context__cache_after=cache_after)
    assert isinstance(trace.total, Decimal) == is_known


def test_an_unknown_split_is_settled_at_its_dearest(ask_live, ledger):
    raw = b"""{"choices": [{"message": {"content": "Hi"}}],
               "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}"""
    trace = ask_live("openai", Say(raw=raw))
    assert trace.total.at_least == Decimal("0.0018")
    assert (ledger.settled[0].spent, ledger.settled[0].is_exact) == (Decimal("0.0045"), False)


def test_a_free_model_costs_nothing_whatever_it_reports(ask_live, ledger):
    trace = ask_live("openai", Say(usage=None), endpoint={"free": True, "prices": None})
    assert (trace.total, ledger.reserved) == (0, [0])


def test_a_batch_release_is_refused_before_any_call(ask_live, provider):
    with pytest.raises(Halted, match="no batch queue"):
        ask_live("anthropic", model__batch=True)
    assert provider.received == []
