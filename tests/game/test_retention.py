"""What is kept, and for how long."""

from datetime import timedelta

import pytest
from django.utils import timezone

from game import retention
from game.models import Investigation, StoredEdition, StoredWorld
from game.rooms.models import Room
from shopbot.models import StoredTrace, Turn, Visitor
from shopbot.stored_runs import runner
from tests.everywhere import Everything


def in_days(days):
    return timezone.localdate() + timedelta(days)


def test_progress_lasts_as_long_as_every_page_says(player):
    assert "kept for 365 days after your last visit" in player.read("line-up/")
    retention.sweep(in_days(365))
    assert Investigation.objects.count() == 1
    retention.sweep(in_days(366))
    assert (Visitor.objects.count(), Investigation.objects.count()) == (0, 0)
    assert "Start here" in player.read("/")


def test_any_visit_renews_it_and_a_shorter_rule_breaks_no_promise(player, settings):
    Visitor.objects.update(kept_until=in_days(1))
    del player.client.cookies["costlab_kept"]
    player.read("/glossary/")
    settings.KEEP_DAYS = 30
    assert "kept for 30 days" in player.read("/glossary/")
    assert Visitor.objects.get().kept_until == in_days(365)


def test_someone_who_was_never_told_is_never_removed(player):
    Visitor.objects.update(kept_until=None)
    retention.sweep(in_days(9999))
    assert Investigation.objects.count() == 1


@pytest.mark.parametrize("stays", ["host", "player", "nobody"])
def test_a_room_goes_with_the_last_of_its_people(db, stays):
    site = Everything()
    site.crowd(rooms=0, players=2)
    last = {"host": site.visitor.pk, "player": Visitor.objects.last().pk}.get(stays)
    Visitor.objects.filter(pk=last).update(kept_until=in_days(999))
    retention.sweep(in_days(400))
    left = {"host": (2, 5, 1), "player": (1, 4, 1), "nobody": (0, 0, 0)}[stays]
    games = Investigation.objects.count() - 2 * (stays == "host")
    assert (Room.objects.count(), games, Turn.objects.count()) == left


def test_runs_past_the_limit_go_and_are_made_again_when_wanted(player, monkeypatch):
    for cache in vars(runner).values():
        cache.cache_clear()
    player.solve()
    journey = "/journey/case/expensive-greeting/gate.1/5/?step=3"
    before = player.read(journey)
    spare = StoredWorld.objects.create(key="old", json="{}")
    StoredEdition.objects.create(key="old", case="{}", world=spare)
    monkeypatch.setattr(retention, "MOST_TRACES", 10)
    retention.sweep(in_days(0))
    assert StoredTrace.objects.count() <= 10
    assert (StoredEdition.objects.count(), StoredWorld.objects.count()) == (1, 1)
    for cache in vars(runner).values():
        cache.cache_clear()
    assert player.read(journey) == before
    assert "Every check holds" in player.read("verdict/1/")
