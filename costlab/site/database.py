"""Bringing the database up to date, for whatever is first to need it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import OperationalError, connection

from costlab.core.schema import InputError

START_UP_LOCK = 20410


@contextmanager
def migrated() -> Iterator[None]:
    try:
        if connection.vendor == "postgresql":
            # Processes that start together take turns. Closing the connection lets the next one in.
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [START_UP_LOCK])
        call_command("migrate", verbosity=0, skip_checks=True)
        yield
    except OperationalError as error:
        raise InputError(f"Cannot use the database: {str(error).splitlines()[0]}") from error
    finally:
        connection.close()
