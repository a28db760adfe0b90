import html

import pytest
from django.test import Client

from tests.support import CASE_URL


class Player:
    def __init__(self, dossier):
        self.client = Client()
        self._charges = dossier.case.charges

    def get(self, path=""):
        return self.client.get(f"{CASE_URL}/{path}")

    def read(self, path=""):
        response = self.client.get(path if path.startswith("/") else f"{CASE_URL}/{path}")
        assert response.status_code == 200, path
        return html.unescape(response.text)

    def post(self, path, **data):
        return self.client.post(f"{CASE_URL}/{path}", data, follow=True)

    def reach_lineup(self):
        for path in ("open/", "case-file/accept/", "crime-scene/reproduce/"):
            self.post(path)
        return self

    def accuse(self, *charges):
        for charge in charges:
            page = self.post("line-up/accuse/", suspect=self._charges[charge].layer, charge=charge)
        return page.text

    def send(self, *charges):
        return self.post("gate/", charge=charges)

    def solve(self):
        self.accuse("move-greeting", "basic-profile")
        return self.send("move-greeting", "basic-profile")


@pytest.fixture
def new_player(db, dossier):
    return lambda: Player(dossier)


@pytest.fixture
def player(new_player):
    return new_player().reach_lineup()
