"""A bot at the console."""

import csv
import html
import re

from game.rooms.rehearsal.browser import Browser, Refusal, field
from game.rooms.talk.plot import Move


class Presenter:
    def __init__(self, host_link: str) -> None:
        self.browser = Browser(host_link)
        self._host_link = host_link
        self.room = ""
        """The path of the room's own page."""
        self._version = ""

    async def open_room(self, players: int, format: str = "talk") -> str:
        """Returns the players' link, at the address that this bot was given."""
        case = field(await self.browser.get(self._host_link), "case")
        if not case:
            raise Refusal(200, "That is not the host link of a costlab server")
        await self.browser.post("/host/", {"format": format, "case": case, "title": "Rehearsal"})
        self.room = self.browser.path
        await self.browser.post(f"{self.room}change/", {"do": "capacity", "value": str(players)})
        return f"{self.browser.origin}/r/{self.room.split('/')[-2]}/"

    async def look(self) -> str:
        """Reads the console, and returns what its main button says."""
        page = await self.browser.get(f"{self.room}console/")
        self._version = field(page, "version")
        button = re.search(r'id="do-next"[^>]*>([^<]*)', page)
        return html.unescape(button[1]) if button else ""

    async def press(self, command: str) -> None:
        form = {"do": command, "version": self._version}
        await self.browser.post(f"{self.room}present/", form, script=True)

    async def go_to_vote(self) -> None:
        command = "pace:short"
        while await self.look() != Move.CLOSE_VOTE:
            await self.press(command)
            command = "next"

    async def votes_counted(self) -> int:
        sheet = await self.browser.get(f"{self.room}results.csv")
        return sum(int(row["votes"] or 0) for row in csv.DictReader(sheet.splitlines()))

    async def leave(self) -> None:
        try:
            if self.room:
                await self.browser.post(f"{self.room}delete/", {})
        finally:
            await self.browser.close()
