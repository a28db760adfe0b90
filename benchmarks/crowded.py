"""Times every page, and then a player and a hall, on a new database and on a crowded one."""

import asyncio
import os
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks import rooms, solo
from costlab.cli.child import serving
from costlab.cli.manage import set_up_django
from costlab.site.network import open_files_limit

ROOMS, PLAYERS_EACH = 98, 200
REPEATS = 9
SLOWEST_SHOWN = 12


def time_pages(site: Any, pages: list[str]) -> dict[str, tuple[float, int]]:
    """In this process, where the queries can be counted."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from game.rooms.workshop import screens

    found = {}
    for page in pages:
        seconds = []
        for _ in range(REPEATS):
            screens._board.cache_clear()
            with CaptureQueriesContext(connection) as queries:
                start = time.perf_counter()
                assert site.client.get(page).status_code == 200, page
                seconds.append(time.perf_counter() - start)
        found[page] = 1000 * statistics.median(seconds), len(queries)
    return found


def over_the_wire(data: str, name: str) -> None:
    solo.timings.clear()
    start = time.perf_counter()
    with serving(data) as server:
        rooms.row(f"{name}: start", f"{time.perf_counter() - start:.1f} s")
        for number in range(5):
            player = solo.Player(server)
            player.play(number)
            player.chat("3 questions", ["where is my order", "cancel it", "thanks"])
        for kind in ("Page", "Action", "Socket"):
            own = (times for what, times in solo.timings.items() if what.startswith(kind))
            rooms.row(
                f"{name}: each {kind.lower()}", rooms.spread(list(map(statistics.median, own)))
            )
        asyncio.run(rooms.hall(server, 200))


def main(data: str) -> None:
    os.environ |= {"COSTLAB_DATA_DIR": data, "COSTLAB_ALLOWED_HOSTS": "testserver"}
    set_up_django()
    from django.db import transaction
    from django.utils import timezone

    from game.retention import sweep
    from tests.everywhere import Everything

    print("| What | Measured |\n|---|---|")
    over_the_wire(data, "New")
    site = Everything()
    site.crowd(rooms=0, players=1)
    pages = site.pages()
    new = time_pages(site, pages)
    with transaction.atomic():
        site.crowd(ROOMS, PLAYERS_EACH)
    crowded = time_pages(site, pages)
    for name, found in (("New", new), ("Crowded", crowded)):
        rooms.row(
            f"{name}: all {len(pages)} pages", rooms.spread([ms / 1000 for ms, _ in found.values()])
        )
    for page in sorted(pages, key=lambda page: -crowded[page][0])[:SLOWEST_SHOWN]:
        rooms.row(
            page,
            "{:.0f} ms and {} queries, then {:.0f} ms and {}".format(*new[page], *crowded[page]),
        )
    rooms.row("Pages with more queries", [p for p in pages if crowded[p][1] > new[p][1]])
    over_the_wire(data, "Crowded")
    rooms.row("The database", f"{Path(data, 'costlab.sqlite3').stat().st_size / 1e6:.0f} MB")
    for name, days in (("nothing", 0), ("20,000 players", 1)):
        start = time.perf_counter()
        sweep(timezone.localdate() + timedelta(days))
        rooms.row(f"Retention, with {name} to remove", f"{time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    open_files_limit()
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
