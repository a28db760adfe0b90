"""Sends a replay's numbered frames. The browser keeps them, so playback needs no network."""

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.http import QueryDict

from costlab.core.schema import InputError
from shopbot.journey.replay import find_replay, frames_of, step_number


class JourneyConsumer(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        """After a drop, the browser comes back with `?from=` the first frame that it lacks."""
        frames = await database_sync_to_async(self._frames)()
        if frames is None:
            await self.close()
            return
        await self.accept()
        start = step_number(QueryDict(self.scope["query_string"]).get("from", ""), frames)
        for number in range(start, len(frames)):
            await self.send_json({"step": number, "of": len(frames), "html": frames[number]})
        await self.close(code=1000)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """The browser has nothing to say."""

    def _frames(self) -> list[str] | None:
        try:
            replay = find_replay(self.scope["cookies"], **self.scope["url_route"]["kwargs"])
        except InputError:
            return None
        return frames_of(replay) if replay else None
