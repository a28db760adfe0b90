import json
import re
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.test import Client
from django.utils import timezone

from costlab.core.units import Unit, show
from shopbot import chats
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.models import Turn, Visitor
from tests.support import CASE, hidden

pytestmark = pytest.mark.django_db


class Chat:
    def __init__(self):
        self.client = Client()
        self.page = self.client.get("/chat/").text

    def form(self, question, **fields):
        envelope = {name: hidden(self.page, name) for name in ("conversation", "ticket")}
        return {
            "customer": "asha",
            "release": "healthy",
            "question": question,
            **envelope,
            **fields,
        }

    def ask(self, question, **fields):
        response = self.client.post("/chat/ask/", self.form(question, **fields), follow=True)
        if response.status_code == 200:
            self.page = response.text
        return response


def replay(client, path):
    from costlab.site.asgi import application

    async def receive():
        cookie = f"costlab_visitor={client.cookies['costlab_visitor'].value}".encode()
        headers = [(b"origin", b"http://localhost"), (b"cookie", cookie)]
        socket = WebsocketCommunicator(application, path, headers)
        connected, _ = await socket.connect()
        frames = []
        while connected and (message := await socket.receive_output())["type"] == "websocket.send":
            frames.append(json.loads(message["text"])["html"])
        await socket.disconnect()
        return frames

    return async_to_sync(receive)()


@pytest.fixture
def chat():
    return Chat()


def test_an_answer_comes_with_a_receipt_that_keeps_four_things_apart(chat):
    page = chat.ask("Where is my order?").text
    assert "blue table lamp" in page
    assert show(Turn.objects.get().trace.total, Unit.USD) in page
    for words in (
        "Provider usage",
        "Estimated composition",
        "Calculated charge",
        "Not performed",
        "teaching-2027-01",
        "Model calls only",
        "By eligible calls",
        "By tokens",
        "Per 100,000 chats",
    ):
        assert words in page


def test_reading_a_page_records_nobody(chat):
    assert not Visitor.objects.exists()


def test_a_follow_up_finds_the_cache_warm_until_it_expires(chat, monkeypatch):
    chat.ask("Where is my order?")
    assert "4102 (blue table lamp) cannot be cancelled" in chat.ask("cancel it").text
    later = timezone.now() + timedelta(minutes=6)
    monkeypatch.setattr(timezone, "now", lambda: later)
    chat.ask("Is delivery free?")
    wrote = [turn.trace.calls[0].usage.cache_write > 0 for turn in Turn.objects.all()]
    assert wrote == [True, False, True]


def test_another_customer_or_release_starts_another_chat(chat):
    chat.ask("Where is my order?")
    page = chat.ask("Where is my order?", customer="ravi", release=CASE).text
    assert "Welcome back, Ravi" in page
    assert "table lamp" not in page


def test_a_question_sent_twice_is_answered_once(chat):
    chat.ask("hello")
    for form in (chat.form("Where is my order?"), chat.form("hi", customer="ravi")):
        for _ in range(2):
            assert chat.client.post("/chat/ask/", form).status_code == 302
    assert Turn.objects.count() == 3


def test_html_stays_text_in_the_chat_and_its_replay(chat):
    pages = [chat.ask("<img src=x onerror=alert(1)> [[token]] {{ 7|add:7 }} refund policy").text]
    path = f"/journey/chat/{Turn.objects.get().id}/"
    pages += [chat.client.get(path).text, *replay(chat.client, path)]
    assert "&lt;img src=x onerror=alert(1)&gt; [[token]] {{ 7|add:7 }}" in pages[0]
    assert not any("<img" in page for page in pages)


@pytest.mark.parametrize(
    ("question", "fields", "message"),
    [
        (" ", {}, "Type a question"),
        ("x" * 50_000, {}, "50,000 characters"),
        ("hi", {"customer": "nobody"}, "no customer"),
        ("hi", {"release": f"{CASE}.fixed"}, "not on offer"),
        ("hi", {"ticket": "nonsense"}, "incomplete"),
    ],
)
def test_bad_input_gets_a_clear_error_and_stores_nothing(chat, question, fields, message):
    response = chat.ask(question, **fields)
    assert (response.status_code, message in response.text) == (400, True)
    assert not Turn.objects.exists()


@pytest.mark.parametrize(
    ("limit", "status"), [("MOST_TURNS", 400), ("MOST_QUESTIONS_A_MINUTE", 429)]
)
def test_past_a_limit_it_refuses(chat, monkeypatch, limit, status):
    monkeypatch.setattr(chats, limit, 2)
    assert [chat.ask("hello").status_code for _ in range(3)] == [200, 200, status]


def test_a_visitor_cannot_open_or_join_anothers_chat_or_trace(chat):
    chat.ask("Where is my secret lamp?")
    turn, other = Turn.objects.get(), Chat()
    joined = other.ask("what did I say?", conversation=turn.conversation_id)
    assert "secret" not in joined.text
    journey = f"/journey/chat/{turn.id}/"
    for path in (f"/chat/{turn.conversation_id}/", journey, f"{journey}?frame=0"):
        assert "secret" in chat.client.get(path).text
        assert other.client.get(path).status_code == Client().get(path).status_code == 404
    assert replay(chat.client, journey)
    assert replay(other.client, journey) == []


def test_a_replay_calls_no_model_and_mounts_to_the_stored_receipt(chat, monkeypatch):
    chat.ask("Can I return the cooker?")
    turn = Turn.objects.get()
    monkeypatch.delattr(SyntheticSource, "complete")
    frames = replay(chat.client, f"/journey/chat/{turn.id}/")
    meter = [re.search(r"data-charge>([^<]+)", frame)[1] for frame in frames]
    assert meter == sorted(meter)
    assert (meter[0], meter[-1]) == ("$0.000000", show(turn.trace.total, Unit.USD))
    visited = {re.search(r'aria-current="step">.*?#(\w+)', frame)[1] for frame in frames}
    assert visited == {"model", "context", "retrieval", "tools", "agent"}
