from django.db import models

from game.models import Investigation, StoredEdition
from game.rooms.talk.deck import Pace, Slide
from game.rules import Stage
from shopbot.models import Visitor, new_secret


class HostLink(models.Model):
    """There is one. Whoever follows it may create rooms."""

    key = models.CharField(max_length=24, default=new_secret)
    hosts = models.ManyToManyField(Visitor, related_name="host_links")


class Room(models.Model):
    class Kind(models.TextChoices):
        TALK = "talk"
        WORKSHOP = "workshop"

    key = models.CharField(max_length=24, unique=True)
    """In the room's links and its QR code. Unlike the code, it is too long to guess."""
    code = models.CharField(max_length=6, unique=True)
    host_key = models.CharField(max_length=24, unique=True, default=new_secret)
    hosts = models.ManyToManyField(Visitor, related_name="hosted_rooms")
    kind = models.CharField(max_length=10, choices=Kind)
    title = models.CharField(max_length=60, blank=True)
    case_id = models.CharField(max_length=60)
    edition = models.ForeignKey(StoredEdition, on_delete=models.PROTECT)
    capacity = models.PositiveIntegerField()
    in_teams = models.BooleanField(default=False)
    address = models.CharField(max_length=60, blank=True)
    """The network address that a host chose for the QR code, if the best guess was wrong."""
    version = models.PositiveIntegerField(default=1)
    """Goes up with everything that a host changes."""
    seats_given = models.PositiveIntegerField(default=0)
    door_locked = models.BooleanField(default=False)
    closed = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)
    resumed_at = models.DateTimeField(null=True)
    announcement = models.CharField(max_length=280, blank=True)
    locked_from = models.PositiveSmallIntegerField(null=True)
    """The first stage that a workshop's players may not go on to yet."""
    live_source = models.CharField(max_length=30, blank=True)
    """The live source that a host has opened to the room's players, if any."""
    live_cap = models.DecimalField(max_digits=12, decimal_places=4, default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def is_talk(self) -> bool:
        return self.kind == self.Kind.TALK

    @property
    def spaced_code(self) -> str:
        return f"{self.code[:3]} {self.code[3:]}"

    @property
    def locked_stage(self) -> Stage | None:
        return Stage(self.locked_from) if self.locked_from else None


class Team(models.Model):
    """Players who share a game. A whole talk is one team, and so is a person working alone."""

    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    investigation = models.OneToOneField(Investigation, on_delete=models.CASCADE)
    unlocks = models.PositiveIntegerField(default=0)
    """How many steps a host has taken for them."""
    acted_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]


class Seat(models.Model):
    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="seats")
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="seats")
    visitor = models.ForeignKey(Visitor, on_delete=models.SET_NULL, related_name="seats", null=True)
    """None once its player has moved to a recovered seat."""
    alias = models.CharField(max_length=40)
    removed = models.BooleanField(default=False)
    carried_on = models.BooleanField(default=False)
    """Whether the player has taken a copy of the game, to go on alone."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["visitor", "room"], name="one_seat_each")]


class Recovery(models.Model):
    """A code that moves a seat to whichever device types it."""

    seat = models.OneToOneField(Seat, on_delete=models.CASCADE, related_name="recovery")
    code = models.CharField(max_length=8, unique=True)
    expires_at = models.DateTimeField()

    @property
    def spaced_code(self) -> str:
        return f"{self.code[:4]} {self.code[4:]}"


class Talk(models.Model):
    room = models.OneToOneField(Room, on_delete=models.CASCADE, related_name="talk")
    team = models.OneToOneField(Team, on_delete=models.CASCADE)
    deck = models.JSONField()
    """The opening slides, then those that the room's votes have earned."""
    cursor = models.PositiveIntegerField(default=0)
    pace = models.CharField(max_length=10, default=Pace.FULL.value)
    by_hands = models.BooleanField(default=False)
    started_at = models.DateTimeField(null=True)

    @property
    def slides(self) -> list[Slide]:
        return [Slide.read(*stored) for stored in self.deck]

    @property
    def showing(self) -> Slide:
        return Slide.read(*self.deck[self.cursor])


class Poll(models.Model):
    room = models.ForeignKey(Room, on_delete=models.CASCADE, related_name="polls")
    number = models.PositiveIntegerField()
    subject = models.CharField(max_length=10)
    options = models.JSONField()
    """Ids of suspects, charges or guards."""
    round = models.PositiveSmallIntegerField(default=1)
    due_at = models.DateTimeField()
    """Only what the countdown aims at. A vote closes when the presenter closes it."""
    tally = models.JSONField(null=True)
    """None while the vote is open."""
    picked = models.CharField(max_length=60, blank=True)
    """The presenter's choice, after a tie or a show of hands."""

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["room", "number"], name="number_polls")]


class Vote(models.Model):
    poll = models.ForeignKey(Poll, on_delete=models.CASCADE, related_name="votes", db_index=False)
    seat = models.ForeignKey(Seat, on_delete=models.CASCADE, related_name="votes")
    choice = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["poll", "seat"], name="vote_once")]
