"""One thread does the database work of all live answers, so that they share one connection."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import close_old_connections

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_desk = ThreadPoolExecutor(1, "clerk")


def by_clerk(task: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(task)
    def hand_over(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        def run() -> Result:
            close_old_connections()
            return task(*args, **kwargs)

        return _desk.submit(run).result()

    return hand_over
