import secrets
import zlib

from django.db import models

from costlab.core.trace import Trace


def new_secret() -> str:
    return secrets.token_urlsafe(18)


class Visitor(models.Model):
    """A person, known only by a random token in a cookie."""

    token = models.CharField(max_length=24, unique=True, default=new_secret)
    resume_key = models.CharField(max_length=24, unique=True, default=new_secret)
    created_at = models.DateTimeField(auto_now_add=True)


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
    created_at = models.DateTimeField()


class Turn(TraceHolder):
    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, on_delete=models.CASCADE, related_name="turns")
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["created_at"]


class StoredRun(models.Model):
    """Shared by all players, and never changed."""

    key = models.CharField(max_length=64, primary_key=True)
    results = models.TextField()


class StoredTrace(TraceHolder):
    run = models.ForeignKey(StoredRun, on_delete=models.CASCADE, related_name="traces")
    index = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_trace_per_chat")]
