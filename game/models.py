import uuid

from django.db import models

from shopbot.models import Visitor


class StoredWorld(models.Model):
    """One version of the fixtures, shared by every case that was played on it."""

    key = models.CharField(max_length=64, primary_key=True)
    json = models.TextField()


class StoredEdition(models.Model):
    """A case and its fixtures as they were when a game began."""

    key = models.CharField(max_length=64, primary_key=True)
    case = models.TextField()
    world = models.ForeignKey(StoredWorld, on_delete=models.PROTECT, db_index=False)


class Investigation(models.Model):
    """One play of one case. Starting over adds another, and the latest is the one in play."""

    visitor = models.ForeignKey(
        Visitor, on_delete=models.CASCADE, related_name="investigations", null=True
    )
    """None if it belongs to a team in a room."""
    case_id = models.CharField(max_length=60)
    edition = models.ForeignKey(StoredEdition, on_delete=models.PROTECT)
    briefed = models.BooleanField(default=False)
    reproduced = models.BooleanField(default=False)
    labels = models.JSONField(default=dict)
    hints = models.JSONField(default=list)
    guards = models.JSONField(default=list)
    fix_order = models.JSONField(default=list)
    rulings = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)


class Accusation(models.Model):
    investigation = models.ForeignKey(
        Investigation, on_delete=models.CASCADE, related_name="accusations"
    )
    charge = models.CharField(max_length=60)
    outcome = models.CharField(max_length=20)
    after_closing = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["investigation", "charge"], name="accuse_once")
        ]


class GateTrial(models.Model):
    investigation = models.ForeignKey(
        Investigation, on_delete=models.CASCADE, related_name="trials"
    )
    number = models.PositiveIntegerField()
    changes = models.JSONField()
    """Setting names and values, on top of the shipped release."""
    verdict = models.CharField(max_length=20)
    closes = models.BooleanField()
    sent_at = models.DateTimeField()
    """When it was last sent. The same changes sent again are the same trial."""

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["investigation", "number"], name="number_trials")
        ]


class RealTrial(models.Model):
    """A case's scene, run by a host on a live model. Its answers are the host's own chats."""

    id = models.UUIDField(primary_key=True)
    host = models.ForeignKey(Visitor, on_delete=models.CASCADE, related_name="real_trials")
    edition = models.ForeignKey(StoredEdition, on_delete=models.PROTECT)
    source = models.CharField(max_length=30)
    minimum_prefix = models.PositiveIntegerField(null=True)
    """The model's, if it was known."""
    with_handbook = models.BooleanField()
    created_at = models.DateTimeField()


class Upload(models.Model):
    """What is kept of a visitor's log: its counters by day and model, and not even its name."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    visitor = models.ForeignKey(Visitor, on_delete=models.CASCADE, related_name="uploads")
    summary = models.TextField(blank=True)
    about = models.CharField(max_length=100, blank=True)
    problem = models.TextField(blank=True)
    columns = models.JSONField(default=list)
    """Its own names, to choose from, if the problem is a column that was not found."""
    created_at = models.DateTimeField(auto_now_add=True)
