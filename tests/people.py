"""People who use a real server, over HTTP."""

import html
import re

import httpx

from tests.services import eventually
from tests.support import CASE, hidden


class Person:
    def __init__(self, url):
        self.client = httpx.Client(
            base_url=url, follow_redirects=True, verify=False, trust_env=False, timeout=20
        )
        self.seen = []

    def get(self, path):
        self.seen.append(self.client.get(path).text)
        return html.unescape(self.seen[-1])

    def post(self, page, action="", **form):
        shown = self.get(page)
        names = re.findall(r'type="hidden" name="(\w+)"', shown)
        return self.client.post(action or page, data={n: hidden(shown, n) for n in names} | form)

    def ask(self, page="/chat/", source="test", **form):
        form = {"question": "Where is my order?", "customer": "asha", "release": "healthy"} | form
        return self.post(page, "/chat/ask/", source=source, **form)

    def wait(self, response):
        eventually(lambda: "every 400ms" not in self.get(response.url.path), 40)
        return html.unescape(self.seen[-1])

    def open_room(self, cap):
        room = self.post("/host/", format="talk", case=CASE).url.path
        self.post(room, f"{room}grant/", source="test", cap=cap).raise_for_status()
        return room

    def join(self, room):
        self.post(f"/r/{room.split('/')[-2]}/").raise_for_status()
        return self


def host_of(server):
    host = Person(server.url)
    host.get(server.host_link)
    return host
