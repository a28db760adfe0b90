import html
import re

import pytest
from django.core.cache import caches
from django.http import QueryDict
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from game import open_lab
from game.settings_form import ExperimentForm
from shopbot.engine.release import SETTINGS
from shopbot.models import StoredRun, Visitor


@pytest.fixture(autouse=True)
def _unspent_budget():
    caches["limits"].clear()


def form_with(world, **changed):
    fields = ExperimentForm(world).fields
    values = {name: field.initial for name, field in fields.items()} | changed
    return {name: value for name, value in values.items() if value is not None}


def test_every_setting_has_a_field(db, client):
    page = client.get("/lab/").text
    assert [name for name in SETTINGS if f'name="{name}' not in page] == []


def test_a_link_names_only_the_changes_and_gives_a_stranger_the_same_result(db, client, world):
    changed = {"traffic": "night", "context.cache_lifetime": "1h", "model.pinned": True}
    page = client.post("/lab/", form_with(world, **changed), follow=True).text
    link = html.unescape(re.search(r'id="lab-link" readonly value="([^"]+)', page)[1])
    assert link.endswith("/lab/?model.pinned=true&context.cache_lifetime=1h&traffic=night")
    stranger = Client()
    shared = stranger.get(f"{link}&utm_source=chat").text
    assert re.findall(r"\$[\d.]+", shared) == re.findall(r"\$[\d.]+", page) != []
    assert "Every check" in shared
    assert "Yours" in stranger.get(re.search(r'"(/journey/lab/[^"]+)', shared)[1]).text
    assert not Visitor.objects.exists()


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("traffic=support", "stamp pass"),
        ("model.batch=true", "Wait for an answer, p95: "),
        ("retrieval.passages=1", "said that the order can be returned"),
        ("agent.call_cap=1", "unknown"),
        ("tools.order_fields=", "Order fields: none"),
    ],
)
def test_the_verdict_comes_from_the_run(db, client, query, shown):
    assert shown in client.get(f"/lab/?{query}").text


@pytest.mark.parametrize(
    "query", ["agent.call_cap=999", "model.teir=small", "traffic=<b>", "tools.case_fields=x\0"]
)
def test_a_bad_link_gets_a_message(db, client, query):
    answer = client.get(f"/lab/?{query}")
    assert (answer.status_code, "<b>&" in answer.text) == (400, False)


@pytest.mark.parametrize("reference", ["x/0", "%ff/0", "/0", "dHJhZmZpYz1uaWdodA==/60", "_w==/0"])
def test_a_bad_replay_address_is_not_found(db, client, reference):
    assert client.get(f"/journey/lab/{reference}/").status_code == 404


def test_experiments_are_not_stored_and_share_a_budget(db, client, monkeypatch):
    client.get("/lab/?agent.token_cap=50001")
    stored = StoredRun.objects.count()
    client.get("/lab/?agent.token_cap=50002")
    assert StoredRun.objects.count() == stored
    monkeypatch.setattr(open_lab, "MOST_MS_A_MINUTE", 0)
    assert [client.get(f"/lab/?agent.token_cap={n}").status_code for n in (50002, 50003)] == [
        200,
        429,
    ]


@settings(max_examples=40)
@given(st.data())
def test_any_experiment_survives_its_link(world, data):
    posted = QueryDict(mutable=True)
    for name, field in ExperimentForm(world).fields.items():
        if hasattr(field, "choices"):
            choices = st.sampled_from([value for value, _ in field.choices])
            many = isinstance(field.initial, list)
            posted.setlist(
                name,
                data.draw(st.lists(choices, min_size=1 - many, max_size=1 + many * 5, unique=True)),
            )
        elif hasattr(field, "min_value"):
            posted[name] = str(data.draw(st.integers(field.min_value, field.max_value)))
        elif data.draw(st.booleans()):
            posted[name] = "on"
    form = ExperimentForm(world, posted)
    assert form.is_valid()
    again = ExperimentForm.from_link(world, QueryDict(form.query()))
    assert again.is_valid()
    assert again.changes_from(world.healthy) == form.changes_from(world.healthy)
