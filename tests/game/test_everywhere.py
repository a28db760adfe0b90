"""What holds at every address: bad input is refused, and no page's queries grow with the data."""

import os
import random
from urllib.parse import quote, urljoin

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.everywhere import PARAMETER, Everything, Forms, routes

MARKUP = "<i x='\"'>"
ODD = ["", " ", "\0", "a\0b", "\N{SUPERSCRIPT TWO}", "\N{BOMB}\u202e\r\n", MARKUP, "../..", "%s{0}"]
ODD += ["0", "-1", "99", "1e999", "NaN", "1e-999", "9" * 20, "9" * 5000, ":", "1:\0", "a:99", "[["]
ODD += ["0001-01-01", "9999-12-31", "00000000-0000-0000-0000-000000000000"]
TRIES = len(ODD) if os.environ.get("COSTLAB_THOROUGH") else 2


@pytest.fixture
def site(db):
    return Everything()


def send(client, method, address, fields):
    """Whatever it changes is undone, so that every try meets the same site."""
    with transaction.atomic():
        response = getattr(client, method)(address, fields, follow=True)
        transaction.set_rollback(True)
    assert response.status_code < 500, (address, fields)
    if response["content-type"].startswith("text/html"):
        assert MARKUP not in response.text, (address, fields)


def test_any_address_takes_any_method_from_anyone_at_any_stage(site):
    dice, stranger = random.Random(1), Client()
    for route in (route for route in routes() if route != "/cold/"):
        addresses = list(site.addresses(route))
        for name in PARAMETER.findall(route):
            odd = (quote(text, safe="") for text in dice.sample(ODD, TRIES))
            addresses += [next(site.addresses(route, **{name: text})) for text in odd]
        for address in addresses:
            for client, method in ((site.client, "get"), (site.client, "post"), (stranger, "post")):
                send(client, method, address, {})


def test_any_field_of_any_form_takes_anything(site):
    tried = set()
    for page in site.pages():
        for method, action, fields in Forms(site.client.get(page).text).found:
            address = urljoin(page, action).partition("#")[0]
            if method == "dialog" or (address, str(fields.keys())) in tried or "/cold/" in address:
                continue
            tried.add((address, str(fields.keys())))
            names = sorted(fields.keys() - {"csrfmiddlewaretoken"})
            for name in random.Random(1).sample(names, min(len(names), 3 * TRIES)):
                for odd in random.Random(name).sample(ODD, TRIES):
                    send(site.client, method, address, fields | {name: odd})
    assert len(tried) > 30


def test_no_page_makes_more_queries_for_more_data(site):
    def queries(address):
        with CaptureQueriesContext(connection) as made:
            assert site.client.get(address).status_code == 200
        return len(made)

    site.crowd(rooms=2, players=2)
    pages = site.pages()
    few = {address: queries(address) for address in pages}
    site.crowd(rooms=6, players=9)
    assert len(pages) > 80
    assert {address: queries(address) for address in pages} == few
