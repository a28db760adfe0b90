from typing import Any

from django.core.management import BaseCommand
from django.urls import reverse

from game.rooms.models import Room
from game.rooms.seats import players_in


class Command(BaseCommand):
    help = "List every room with the path of its host link, for a host who has lost their cookie."

    def handle(self, *args: Any, **options: Any) -> None:
        for room in Room.objects.order_by("id"):
            path = reverse("room-host-link", args=[room.host_key])
            about = f"{room.created_at:%Y-%m-%d} {room.kind}, {players_in(room)} joined"
            self.stdout.write(f"{room.code}  {about}  {path}")
