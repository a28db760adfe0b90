"""Queries whose SQL is written once, for the few that every request makes.

The ORM takes several times longer to write a small query than the database takes to answer it.
Django has no public way to keep the result, so this holds on to the query's compiler.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.db.models import Model, QuerySet


def prepared[Row: Model](build: Callable[..., QuerySet[Row]]) -> Callable[..., list[Row]]:
    """The arguments must be the query's only parameters, in order, as strings or integers."""
    # A compiler belongs to one connection, and each thread has its own.
    local = threading.local()

    def fetch(*values: str | int) -> list[Row]:
        if not hasattr(local, "queryset"):
            queryset: Any = build(*values)
            compiler = queryset.query.get_compiler(using=queryset.db)
            sql, parameters = compiler.as_sql()
            if tuple(parameters) != values:
                raise TypeError(f"{build.__name__} cannot be prepared: its parameters differ")
            converters = compiler.get_converters([column[0] for column in compiler.select])
            compiler.get_converters = lambda _: converters
            compiler.as_sql = lambda: (sql, local.values)
            queryset.query.get_compiler = lambda **_: compiler
            local.queryset = queryset
        local.values = values
        return list(local.queryset.iterator())

    return fetch
