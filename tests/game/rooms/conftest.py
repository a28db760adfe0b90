import csv
import html
import re

import pytest
from django.core.cache import caches
from django.test import Client

from game.rooms.hosts import host_path
from game.rooms.models import Room
from game.rooms.talk.state import Running
from tests.support import CASE

SCRIPT = {"HX-Request": "true"}


def text_of(response):
    return html.unescape(response.text)


class Guest:
    def __init__(self, room):
        self.client = Client()
        self.key = room.key
        self.link, self.game = f"/r/{room.key}/", f"/cases/room_{room.key}/"

    def join(self, team=""):
        self.client.get(self.link)
        self.arrival = self.client.post(self.link, {"team": team}, follow=True)
        return self

    def read(self, path=None):
        return text_of(self.client.get(path or self.link, follow=True))

    def type_code(self, code, **request):
        return self.client.post("/join/", {"code": code}, follow=True, **request)

    def vote(self, choice):
        """On the ballot that the phone shows, unless `choice` names another."""
        if ":" not in choice:
            choice = re.search(rf'name="choice" value="(\d+:{choice})"', self.read())[1]
        return self.client.post(f"{self.link}vote/", {"choice": choice}, headers=SCRIPT)

    def act(self, path, **form):
        return self.client.post(self.game + path, form, follow=True)

    def reach_lineup(self):
        self.act("case-file/accept/")
        self.act("crime-scene/reproduce/")
        return self

    def accuse(self, suspect, charge):
        return self.act("line-up/accuse/", suspect=suspect, charge=charge)


class Host:
    def __init__(self, format, case):
        self.client = Client()
        self.client.get(host_path())
        self.url = self.client.post("/host/", {"format": format, "case": case}).url

    @property
    def room(self):
        return Room.objects.get(key=self.url.split("/")[-2])

    @property
    def running(self):
        return Running(self.room)

    def stranger(self):
        return Guest(self.room)

    def guest(self, team=""):
        return self.stranger().join(team)

    def read(self, path=""):
        response = self.client.get(self.url + path)
        assert response.status_code == 200, path
        return text_of(response)

    def post(self, path, **form):
        return self.client.post(self.url + path, form, follow=True)

    def press(self, *commands):
        for command in commands:
            form = {"do": command, "version": self.room.version}
            response = self.client.post(f"{self.url}present/", form, headers=SCRIPT)
        return response

    def go_to_vote(self):
        self.press("pace:short")
        while not self.running.is_voting:
            self.press("next")
        return self

    def results(self):
        sheet = self.client.get(f"{self.url}results.csv").content.decode("utf-8-sig")
        return list(csv.DictReader(sheet.splitlines()))


@pytest.fixture
def open_room(db):
    caches["limits"].clear()
    return lambda format, case=CASE: Host(format, case)


@pytest.fixture
def talk(open_room):
    return open_room("talk")


@pytest.fixture
def workshop(open_room):
    return open_room("workshop")


@pytest.fixture
def teams(open_room):
    return open_room("teams")
