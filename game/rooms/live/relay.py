"""Tells every process that a room has changed: this one directly, and the others through Redis."""

import threading
import time
from contextlib import suppress
from functools import cache

from django.conf import settings
lazy from redis import Redis, RedisError
lazy from redis.backoff import NoBackoff
lazy from redis.retry import Retry

from game.rooms.live import hub

CHANNEL = "costlab.rooms"
PATIENCE_SECONDS = 0.25


def announce(key: str) -> None:
    hub.wake(key)
    publish(key)


def publish(key: str) -> bool:
    """Whether Redis took it. If not, the other processes find out at their next tick."""
    if settings.REDIS_URL:
        with suppress(RedisError):
            _redis().publish(CHANNEL, key)
            return True
    return False


@cache
def start_listening() -> None:
    if settings.REDIS_URL:
        threading.Thread(target=_listen, name="relay", daemon=True).start()


def _listen() -> None:
    while True:
        with suppress(RedisError), _redis().pubsub(ignore_subscribe_messages=True) as channel:
            channel.subscribe(CHANNEL)
            while True:
                if message := channel.get_message(timeout=5):
                    hub.wake(message["data"].decode(errors="replace"))
        time.sleep(1)


@cache
def _redis() -> Redis:
    return Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=PATIENCE_SECONDS,
        socket_connect_timeout=PATIENCE_SECONDS,
        retry=Retry(NoBackoff(), 1),
        health_check_interval=10,
    )
