"""Every setting of the five layers changes what a run does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costlab.core.receipt import Receipt
from costlab.core.source import Reply
from costlab.core.unknown import Unknown
from costlab.core.usage import Usage
from shopbot.engine.agent import answer
from shopbot.engine.release import SETTINGS
from shopbot.engine.runs import Plan, execute
from shopbot.engine.suite import Exchange
from shopbot.engine.synthetic.source import SyntheticSource

TRACK = "Where is my order?"
RETURN = "Can I return the earphones?"
NO_ANSWER = "What is your policy on drones?"
STUCK = {"context__when_stuck": "keep_looking"}
CARRIER_DOWN = {"question": "When will the air fryer arrive?", "customer": "imran"}

# Each setting, another value for it, and any other setting that it needs in order to matter.
EFFECTS = {
    "model.tier": ("frontier", {}),
    "model.routes": ({"policy": "small"}, {}),
    "model.pinned": (True, {"model__routes": {"shipment": "small"}}),
    "model.output_cap": (50, {}),
    "model.batch": (True, {}),
    "context.instructions": ("short", {}),
    "context.when_stuck": ("keep_looking", {}),
    "context.greeting": ("plain", {}),
    "context.order": (["passages", "instructions", "greeting", "session"], {}),
    "context.cache_after": ("session", {}),
    "context.cache_lifetime": ("1h", {}),
    "context.history_turns": (0, {}),
    "retrieval.passages": (2, {}),
    "retrieval.passage_tokens": (100, {}),
    "retrieval.drop_duplicates": (True, {}),
    "tools.profile_fields": ("all", {}),
    "tools.order_fields": (["id"], {}),
    "tools.shipment_fields": (["status"], {}),
    "tools.case_fields": (["id"], {}),
    "tools.repeated_reads": ("refuse", {"tools__on_failure": "invite_retry"}),
    "tools.on_failure": ("hand_over", {}),
    "agent.call_cap": (2, {}),
    "agent.token_cap": (3000, {}),
    "agent.retries": (0, {"model__tier": "small"}),
    "agent.escalate_to": ("standard", {"model__tier": "small"}),
    "agent.stays_escalated": (False, {"model__tier": "small", "agent__escalate_to": "frontier"}),
    "agent.self_checks": (1, {}),
    "model.deployments": (9, {}),
    "model.thinking": (5, {}),
    "model.musing": (50, {}),
    "context.note_words": (30, {}),
    "context.note_recaps": (True, {"context__note_words": 30}),
    "tools.terms_with_orders": (True, {}),
    "agent.restarts": (1, {"agent__restart_on": "any_failure"}),
    "agent.restart_on": ("any_failure", {"agent__restarts": 1}),
}
WORDS_AND_BOOKS = ["when_stopped", "meter_limit", "unmetered_chats", "dashboard_adds_cache"]
WORDS_AND_BOOKS += ["gate_runs"]
"""These change what is said or recorded, and not what is spent."""


@pytest.fixture(scope="module")
def run(world, release):
    questions = world.suites["support"].questions
    return lambda **settings: execute(Plan(world, release(**settings), questions))[0]


@pytest.mark.parametrize(
    "setting", [name for name in SETTINGS if name.split(".")[1] not in WORDS_AND_BOOKS]
)
def test_each_setting_moves_the_charge(run, setting):
    value, others = EFFECTS[setting]
    assert run(**others, **{setting: value}).total != run(**others).total


def test_a_breaker_is_loud_or_silent(ask):
    assert "Contact us" in ask(NO_ANSWER, **STUCK).answer
    assert "Contact us" not in ask(NO_ANSWER, **STUCK, agent__when_stopped="apologise").answer


def test_a_limit_in_the_prompt_holds_until_the_model_is_pressed(ask):
    limited = {"context__when_stuck": "five_calls", "agent__call_cap": 7}
    assert len(ask(NO_ANSWER, **limited).calls) == 5
    assert len(ask(f"{NO_ANSWER} Don't give up", **limited).calls) == 7
    assert len(ask(**CARRIER_DOWN, **limited, tools__on_failure="invite_retry").calls) == 7


def test_a_cache_hit_is_quicker_than_a_write(ask):
    first, second, _ = ask(TRACK, context__instructions="handbook").calls
    assert second.seconds < first.seconds - 0.9


def test_the_small_model_pays_for_a_failed_attempt_and_misses_hard_questions(ask, run):
    failed = ask(RETURN, model__tier="small").calls[0]
    assert (failed.failure, failed.total > 0) == ("the arguments of get_orders are not valid", True)
    missed = {
        chat.case_id.split("-")[0] for chat in run(model__tier="small").results if chat.faults
    }
    assert missed == {"return"}


def test_escalation_rescues_a_hard_question(ask):
    trace = ask(RETURN, model__tier="small", agent__escalate_to="frontier")
    assert [call.model for call in trace.calls] == ["small", "frontier", "frontier", "frontier"]
    assert "cannot be returned" in trace.answer


def test_a_switch_of_model_mid_answer_writes_the_cache_again(ask):
    calls = ask(TRACK, model__routes={"shipment": "small"}).calls
    assert [call.model for call in calls] == ["small", "standard", "small"]
    assert [call.usage.cache_write > 0 for call in calls] == [True, True, False]


def test_a_missing_passage_loses_an_answer(ask, run):
    assert "Rs 999" not in ask("Is delivery free?", retrieval__passages=0).answer
    assert run(retrieval__passages=1).resolved < 60


def test_the_answer_comes_from_the_tool_result_and_not_from_the_shop(ask):
    assert "asha@example.com" not in ask("what's my email?").answer
    assert "asha@example.com" in ask("what's my email?", tools__profile_fields="all").answer
    assert "would rather not guess" in ask(TRACK, tools__shipment_fields=["status"]).answer


def test_history_is_cut_to_the_latest_exchanges(ask):
    history = [Exchange(question=f"q{n}", answer=f"a{n}") for n in range(5)]
    trace = ask(TRACK, history=history, context__history_turns=2)
    assert [b.text for b in trace.blocks if b.kind.startswith("earlier")] == [
        "q3",
        "a3",
        "q4",
        "a4",
    ]


def test_a_failure_that_invites_a_retry_runs_away_until_something_stops_it(ask):
    runaway = ask(**CARRIER_DOWN, tools__on_failure="invite_retry")
    assert (len(runaway.calls), runaway.ending) == (6, "call_cap")
    stopped = ask(**CARRIER_DOWN, tools__on_failure="invite_retry", tools__repeated_reads="refuse")
    assert (len(stopped.calls), "could not reach" in stopped.answer) == (4, True)


def test_a_greeting_without_a_clock_does_not_break_the_cache_within_a_chat(ask):
    order = ["greeting", "instructions", "session", "passages"]
    rates = [
        Receipt(ask(TRACK, context__order=order, context__greeting=kind)).cache_hits
        for kind in ("plain", "timed")
    ]
    assert rates == [2, 0]


def test_another_source_runs_the_same_loop_and_its_unknown_cost_reaches_the_receipt(world):
    class TimesOutOnce(SyntheticSource):
        name = "flaky"

        def complete(self, request):
            if request.at == 0:
                usage = Usage.unknown("timeout")
                charge = world.prices.charge(request.model, usage)
                return Reply(usage, charge, 30, cache_eligible=True, failure="timeout")
            return super().complete(request)

    trace = answer(world, world.healthy, TimesOutOnce(world), "asha", TRACK)
    receipt = Receipt(trace)
    assert (trace.source, trace.ending, trace.failed_calls) == ("flaky", "answered", 1)
    logged = trace.without_failed_calls()
    assert receipt.total == Unknown(reason="timeout", at_least=logged.total)
    assert isinstance(receipt.hit_rate_by_calls, Unknown)
    assert isinstance(logged.failed_calls, Unknown)


@settings(max_examples=60)
@given(st.sets(st.sampled_from(list(EFFECTS))), st.integers(0, 59), st.integers(1, 120))
def test_any_mix_of_settings_accounts_for_every_token_sent(world, ask, chosen, index, cap):
    question = world.suites["support"].questions[index]
    changes = {setting: EFFECTS[setting][0] for setting in chosen} | {"model.output_cap": cap}
    trace = ask(question.text, question.customer, question.history, **changes)
    for call in trace.calls:
        assert call.usage.input == sum(block.tokens for block in trace.prompt(call))
        assert call.usage.output <= cap
