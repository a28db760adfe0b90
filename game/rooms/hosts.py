"""Who may create rooms, and who may run each one."""

from django.db import transaction
from django.urls import reverse

from game.rooms.models import HostLink, Room
from shopbot.models import Visitor


def host_link() -> HostLink:
    return HostLink.objects.get_or_create(pk=1)[0]


def host_path() -> str:
    return reverse("host-link", args=[host_link().key])


@transaction.atomic
def replace_host_link() -> None:
    """Everyone who followed the old link stops being a host. They keep the rooms they have."""
    HostLink.objects.all().delete()
    host_link()


def is_host(visitor: Visitor | None) -> bool:
    return visitor is not None and visitor.host_links.exists()


def hosted_room(visitor: Visitor | None, key: str) -> Room | None:
    return visitor.hosted_rooms.filter(key=key).first() if visitor else None
