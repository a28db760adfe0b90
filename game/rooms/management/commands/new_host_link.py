from typing import Any

from django.core.management import BaseCommand

from game.rooms.hosts import host_path, replace_host_link


class Command(BaseCommand):
    help = "Replace the host link. Those who followed the old one can no longer create rooms."

    def handle(self, *args: Any, **options: Any) -> None:
        replace_host_link()
        self.stdout.write(f"The host link's path is now {host_path()}")
