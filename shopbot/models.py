import secrets
import zlib
from datetime import timedelta
from decimal import Decimal

from django.db import models
from django.utils import timezone

from costlab.core.trace import SYNTHETIC, Trace

NANO = Decimal("1E-9")


def new_secret() -> str:
    return secrets.token_urlsafe(18)


class Visitor(models.Model):
    """A person, known only by a random token in a cookie."""

    token = models.CharField(max_length=24, unique=True, default=new_secret)
    resume_key = models.CharField(max_length=24, unique=True, default=new_secret)
    created_at = models.DateTimeField(auto_now_add=True)
    kept_until = models.DateField(null=True)
    """The latest day that any page has promised them. With none, they are kept for ever."""


class TraceHolder(models.Model):
    packed_trace = models.BinaryField()

    class Meta:
        abstract = True

    @staticmethod
    def pack(trace: Trace) -> bytes:
        return zlib.compress(trace.model_dump_json().encode(), level=3)

    @property
    def trace(self) -> Trace:
        return Trace.model_validate_json(zlib.decompress(self.packed_trace))


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True)
    visitor = models.ForeignKey(Visitor, on_delete=models.CASCADE, related_name="conversations")
    customer = models.CharField(max_length=60)
    release = models.CharField(max_length=80)
    """The key of one of the releases on offer."""
    source = models.CharField(max_length=30, default=SYNTHETIC)
    created_at = models.DateTimeField()


class Turn(TraceHolder):
    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, on_delete=models.CASCADE, related_name="turns")
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["created_at"]


class PendingTurn(models.Model):
    """A question that is with a live model. The turn that answers it takes its id and its place."""

    PATIENCE = timedelta(seconds=15)

    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, on_delete=models.CASCADE, related_name="pending")
    question = models.TextField()
    progress = models.TextField(default="Waiting for its turn.")
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField()
    alive_at = models.DateTimeField()
    """The process that is working on it keeps this fresh."""

    @property
    def failure(self) -> str:
        if self.problem or timezone.now() - self.alive_at < self.PATIENCE:
            return self.problem
        return "The server stopped before the answer came. The call may still have been charged."

    @property
    def seconds(self) -> int:
        return int((timezone.now() - self.created_at).total_seconds())


class Budget(models.Model):
    """What has been spent or reserved against one cap, in billionths of a dollar."""

    name = models.CharField(max_length=40, primary_key=True)
    nanos = models.BigIntegerField(default=0)


class Spend(models.Model):
    """One attempt on a live model."""

    class State(models.TextChoices):
        RESERVED = "reserved"
        EXACT = "exact"
        AT_MOST = "at_most"

    budgets = models.JSONField()
    source = models.CharField(max_length=30)
    model = models.CharField(max_length=300)
    nanos = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.RESERVED)
    request_id = models.CharField(max_length=100, blank=True)
    failure = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def dollars(self) -> Decimal:
        return self.nanos * NANO


class StoredRun(models.Model):
    """Shared by all players, and never changed."""

    key = models.CharField(max_length=64, primary_key=True)
    results = models.TextField()


class StoredTrace(TraceHolder):
    run = models.ForeignKey(StoredRun, on_delete=models.CASCADE, related_name="traces")
    index = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_trace_per_chat")]
