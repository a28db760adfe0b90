"""Every address of the site, and people who may open them."""

import re
import uuid
from html.parser import HTMLParser
from itertools import product

from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from game.models import Accusation, GateTrial, Investigation
from game.rooms.actions import create_room
from game.rooms.hosts import host_path
from game.rooms.models import Poll, Room, Seat, Team, Vote
from game.rooms.talk.state import Running
from game.shelf import campaign
from shopbot.models import Conversation, Turn, Visitor
from shopbot.visitors import COOKIE
from tests.support import CASE

PARAMETER = re.compile(r"<\w+:(\w+)>")


def routes(patterns=None, above=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, above + str(each.pattern))
        else:
            yield f"/{above}{each.pattern}"


class Everything:
    """One person who has closed cases, chatted, and both hosts and sits in each kind of room."""

    def __init__(self):
        self.client = client = Client()
        client.get(host_path())
        self.visitor = Visitor.objects.get(token=client.cookies[COOKIE].value)
        for name in (CASE, "four-point-four", "green-tick"):
            self._close(name)
        self.rooms = [self._open(kind) for kind in ("talk", "teams")]
        form = {"question": "Where is my order?", "customer": "asha", "release": "healthy"}
        client.post("/chat/ask/", form | {"conversation": uuid.uuid4(), "ticket": uuid.uuid4()})
        turn, seat = Turn.objects.get(conversation__visitor=self.visitor), self.visitor.seats.last()
        self.values = {
            "address": [CASE, "green-tick", "four-point-four", f"room_{seat.room.key}"],
            "key": [room.key for room in self.rooms],
            "layer": ["context"],
            "charge_id": ["move-greeting"],
            "number": [1],
            "question": [0],
            "name": ["cache", "bill", "resolved", "gate", "site.css"],
            "conversation_id": [turn.conversation_id],
            "turn_id": [turn.id],
            "kind": ["case"],
            "reference": [f"{CASE}/scene/0"],
            "team_id": [seat.team_id],
            "seat_id": [seat.pk],
            "secret": ["unknown"],
            "trial_id": [uuid.UUID(int=1)],
            "upload_id": [uuid.UUID(int=1)],
        }

    def _close(self, name):
        case, url = campaign().editions[name].case, f"/cases/{name}/"
        for step in ("open/", "case-file/accept/", "crime-scene/reproduce/"):
            self.client.post(url + step)
        for charge in case.variant(case.fix):
            self.client.post(
                f"{url}line-up/accuse/", {"suspect": charge.layer, "charge": charge.id}
            )
        self.client.post(f"{url}gate/", {"charge": case.variants[case.fix]})

    def _open(self, kind):
        url = self.client.post("/host/", {"format": kind, "case": CASE}).url
        rooms = Room.objects.filter(key=url.split("/")[-2])
        self.client.post(f"/r/{rooms.get().key}/", {"team": "Owls"})
        for step in ("case-file/accept/", "crime-scene/reproduce/"):
            self.client.post(f"/cases/room_{rooms.get().key}/{step}")
        command = "pace:short"
        while kind == "talk" and not Running(rooms.get()).is_voting:
            self.client.post(f"{url}present/", {"do": command, "version": rooms.get().version})
            command = "next"
        return rooms.get()

    def addresses(self, route, **odd):
        names = PARAMETER.findall(route)
        for chosen in product(*([odd[n]] if n in odd else self.values[n] for n in names)):
            yield PARAMETER.sub("{}", route).format(*chosen)

    def pages(self):
        """The cold case is left out, because it starts another process."""
        found = (a for route in routes() if route != "/cold/" for a in self.addresses(route))
        return [address for address in found if self.client.get(address).status_code == 200]

    def crowd(self, rooms, players):
        """More rooms, and in every room that many players, who have games of their own too."""
        edition, now = campaign().editions[CASE], timezone.now()
        more = [
            create_room(self.visitor, edition, now, kind=("talk", "workshop")[n % 2], capacity=500)
            for n in range(rooms)
        ]
        for room in (*self.rooms, *more):
            _fill(room, players, now)


def _fill(room, players, now):
    def many(model, rows):
        return model.objects.bulk_create(model(**row) for row in rows)

    def games(owners):
        own = {"case_id": CASE, "edition_id": room.edition_id, "briefed": True, "reproduced": True}
        made = many(Investigation, (own | {"visitor": owner} for owner in owners))
        for charge in ("move-greeting", "basic-profile"):
            found = {"charge": charge, "outcome": "confirmed", "after_closing": False}
            many(Accusation, (found | {"investigation": game} for game in made))
        trial = {"number": 1, "changes": {}, "verdict": "BLOCK", "closes": False, "sent_at": now}
        many(GateTrial, (trial | {"investigation": game} for game in made))
        return made

    people = many(Visitor, [{"kept_until": now.date()}] * players)
    games(people)
    chat = {"customer": "asha", "release": "healthy", "created_at": now}
    chats = many(Conversation, (chat | {"id": uuid.uuid4(), "visitor": each} for each in people))
    turn = {"packed_trace": Turn.objects.first().packed_trace, "created_at": now}
    many(Turn, (turn | {"id": uuid.uuid4(), "conversation": each} for each in chats))
    teams = [room.teams.first()] * players
    if not room.is_talk:
        team = {"room": room, "acted_at": now}
        teams = many(
            Team, (team | {"name": g.pk, "investigation": g} for g in games([None] * players))
        )
    pairs = zip(people, teams, strict=True)
    seats = many(Seat, ({"room": room, "visitor": v, "team": t, "alias": v.pk} for v, t in pairs))
    for poll in Poll.objects.filter(room=room):
        many(Vote, ({"poll": poll, "seat": seat, "choice": "model"} for seat in seats))


class Forms(HTMLParser):
    """Each form of a page: its method, its action and values that it could send."""

    def __init__(self, page):
        super().__init__()
        self.found, self._select = [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.found.append((given.get("method", "get"), given.get("action", ""), {}))
        self._select = given.get("name") if tag == "select" else self._select
        name = self._select if tag == "option" else given.get("name")
        if name and self.found and tag in ("input", "button", "textarea", "option"):
            self.found[-1][2].setdefault(name, given.get("value", ""))
