"""One thread does the database work of all live answers, so that they share one connection."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import wraps

from django.db import close_old_connections

_desk = ThreadPoolExecutor(1, "clerk")


def leave_with_clerk[Result](task: Callable[[], Result]) -> Future[Result]:
    """Tasks are done in the order in which they were left."""

    def run() -> Result:
        close_old_connections()
        return task()

    return _desk.submit(run)


def by_clerk[**Arguments, Result](task: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(task)
    def hand_over(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return leave_with_clerk(lambda: task(*args, **kwargs)).result()

    return hand_over
