"""Responses as people save them, and `costlab receipt`."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costlab.core.receipt import Tally, call_as_json
from costlab.core.responses.calls import FORMATS
from costlab.core.schema import InputError
from costlab.providers.list_prices import ListPrices
from tests.provider import PRICES, Say, body_for
from tests.support import costlab

ONE, TWO = (body_for(api, Say()) for api in ("anthropic", "openai"))
LINES = f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n"
USAGE = {"inputTokens": 100, "cacheReadInputTokens": 1000, "outputTokens": 20, "totalTokens": 1120}
RESPONSE = {
    "input_tokens": 1100,
    "output_tokens": 20,
    "input_tokens_details": {"cached_tokens": 1000},
}
GEMINI = {"promptTokenCount": 1100, "cachedContentTokenCount": 1000, "totalTokenCount": 1120}
STREAMS = {
    "anthropic": [
        {"type": "message_start", "message": ONE | {"usage": ONE["usage"] | {"output_tokens": 1}}},
        {"type": "ping"},
        {"type": "message_delta", "usage": {"output_tokens": 20, "input_tokens": None}},
        {"type": "message_stop"},
    ],
    "bedrock-converse": [{"messageStart": {}}, {"messageStop": {}}, {"metadata": {"usage": USAGE}}],
    "openai-chat": [
        {"id": "a", "choices": [{"delta": {"role": "assistant"}}], "usage": None},
        {"id": "a", "choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"id": "a", "choices": [], "usage": TWO["usage"]},
    ],
    "openai-responses": [
        {"type": "response.created", "response": {"usage": None}},
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.completed", "response": {"usage": RESPONSE}},
    ],
    "gemini": [
        {"candidates": [{}], "usageMetadata": {"promptTokenCount": 1200, "totalTokenCount": 1200}},
        {
            "candidates": [{"finishReason": "STOP"}],
            "usageMetadata": GEMINI | {"candidatesTokenCount": 20},
        },
    ],
}
CALL = {"model": "m", "fresh_input": 100, "cache_write": 0, "cache_read": 1000, "output": 20}
CALL["charge_usd"] = "0.0009"


def as_events(events):
    return (
        "".join(f": alive\r\nevent: e\r\ndata: {json.dumps(e)}\r\n\r\n" for e in events)
        + "data: [DONE]\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        f"\ufeff\n\n{LINES}\n \n".replace("\n", "\r\n"),
        json.dumps([ONE, TWO], indent=2),
        json.dumps(ONE, indent=2) + json.dumps(TWO, indent=2),
        f"```json\n{LINES}```",
        LINES.replace(": 1000", ': "1000"').replace(": 20", ": 20.0"),
        json.dumps([ONE["usage"], TWO["usage"]]),
    ],
    ids=["lines", "windows", "array", "appended", "fenced", "loose numbers", "usage alone"],
)
def test_any_usual_way_of_saving_gives_the_same_calls(read, text):
    assert list(map(call_as_json, read(text))) == [CALL, CALL]


@pytest.mark.parametrize("name", FORMATS)
def test_two_streams_are_two_calls_however_they_are_saved(read, name):
    events = STREAMS[name] * 2
    for calls in (read(*events), read(events), read(as_events(events), format_name=name)):
        assert list(map(call_as_json, calls)) == [CALL, CALL]


@pytest.mark.parametrize("name", FORMATS)
def test_a_stream_cut_anywhere_is_one_call_that_claims_no_more_than_it_knows(read, name):
    text = as_events(STREAMS[name])
    for end in range(text.index("\r\n\r\n"), len(text)):
        [call] = map(call_as_json, read(text[:end]))
        assert call == CALL or (call["output"], call["charge_usd"]) == (None, None)


def test_geminis_python_library_saves_other_names_for_the_same_counters(read):
    usage = {
        "prompt_token_count": 1100,
        "cached_content_token_count": 1000,
        "total_token_count": 1120,
    }
    saved = {"usage_metadata": usage | {"candidates_token_count": 20, "thoughts_token_count": None}}
    assert call_as_json(read(saved | {"model_version": "m"}, model="")[0]) == CALL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "no response"),
        ("[]", "no response"),
        (LINES + LINES[:50], "line 3: the JSON that starts here is cut off"),
        ("My responses\n" + LINES, "line 1: 'My responses' is not JSON"),
        (repr(ONE), "Python's printout"),
        ("Message(id='msg_1')", "Python's printout"),
        ('{"a": 1,,}', "line 1, column 9"),
        ("[1]", "JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"hello": 1}', "not a response in a known format"),
        ('{"usage": {"input_tokens": 1, "output_tokens": 1}}', "Name the format"),
        (LINES.replace(": 1100", ": -4"), "line 2: prompt_tokens should be a whole number"),
        (LINES.replace(": 1100", ": true"), "not True"),
        (LINES.replace(": 1100", ": 1e400"), "not inf"),
        (LINES.replace('"m"', f'"{"m" * 400}"'), "name is over"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_input_gets_a_message_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_wrong_format_is_refused_and_not_read_as_empty(read):
    with pytest.raises(InputError, match="this is openai-chat, not gemini"):
        read(TWO, format_name="gemini")


def leaves(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from leaves(inner)


JUNK = [None, True, -1, 0, 1.5, 10**30, "", "\ud800", "²", [], [None], {}, {"a": {}}, [{}]]


@settings(max_examples=600)
@given(st.sampled_from([[ONE], [TWO], [body_for("bedrock", Say())], *STREAMS.values()]), st.data())
def test_any_damage_gives_a_receipt_or_a_message(read, documents, data):
    documents = json.loads(json.dumps(documents))
    for _ in range(data.draw(st.integers(1, 3))):
        places = list(leaves(documents))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = json.loads(json.dumps(data.draw(st.sampled_from(JUNK))))
    with suppress(InputError):
        calls = read(documents, table=ListPrices(), model="claude-haiku-4-5")
        assert len(Tally(calls).lines) >= 4
        assert json.dumps(list(map(call_as_json, calls)), ensure_ascii=False).encode()


def test_the_command_totals_files_in_order_and_says_what_is_unknown(tmp_path):
    for name, text in {"a": LINES, "b": json.dumps(TWO | {"model": "x"}), "p": PRICES}.items():
        (tmp_path / name).write_text(text)
    arguments = ["receipt", tmp_path / "a", tmp_path / "b", "--prices", tmp_path / "p"]
    result = costlab(*arguments, "--json")
    receipt = json.loads(result.stdout)
    assert (result.returncode, receipt["calls"][:2]) == (0, [CALL, CALL])
    assert (receipt["calls"][2]["charge_usd"], receipt["unknown"]) == (None, ["no price for x"])
    assert receipt["totals"] == {
        "calls": 3,
        "fresh_input": 300,
        "cache_write": 0,
        "cache_read": 3000,
        "output": 60,
        "charge_usd": None,
        "known_charge_usd": "0.0018",
        "most_charge_usd": None,
    }
    assert "calls" not in json.loads(costlab(*arguments, "--json", "--totals-only").stdout)
    assert "at least $0.001800" in costlab(*arguments).stdout


def test_the_command_refuses_a_bad_price_file_in_one_line(tmp_path):
    (tmp_path / "p").write_text(PRICES.replace("models.m", "models.gpt-4.1"))
    result = costlab("receipt", "fixtures/responses/gemini.json", "--prices", tmp_path / "p")
    assert (result.returncode, result.stdout) == (2, "")
    assert "in quotes" in result.stderr
