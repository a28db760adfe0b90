"""One server's memory through twenty minutes of talks, with people playing alone beside them."""

import asyncio
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks import rooms, solo
from costlab.cli.child import Server, serving
from costlab.site.network import open_files_limit
from game.rooms.rehearsal import play

MINUTES, EVERY, PLAYERS = 20, 2, 200


def talks(server: Server, until: float) -> tuple[int, int]:
    reports = []
    while time.monotonic() < until:
        reports.append(asyncio.run(play.whole_talk(server.host_link, PLAYERS, lambda _: None)))
    lost = (r["errors"] + r["votes_sent"] - r["votes_counted"] for r in reports)
    return len(reports), sum(lost)


def games(server: Server, until: float) -> int:
    for number in itertools.count():
        if time.monotonic() > until:
            break
        player = solo.Player(server)
        player.play(number % 60, experiment=number)
        player.chat("2 questions", [f"where is order {number}", "thanks"])
        player.client.close()
        time.sleep(2)
    return number


if __name__ == "__main__":
    open_files_limit()
    with (
        tempfile.TemporaryDirectory() as data,
        serving(data) as server,
        ThreadPoolExecutor() as pool,
    ):
        jobs = [pool.submit(job, server, time.monotonic() + MINUTES * 60) for job in (talks, games)]
        print("| Minute | MB |\n|---|---|")
        for minute in range(0, MINUTES + 1, EVERY):
            for ended in wait(jobs, EVERY * 60 * bool(minute), "FIRST_EXCEPTION").done:
                ended.result()  # With half the load gone, the later figures would mean nothing.
            rooms.row(str(minute), solo.megabytes(server))
        rooms.row(f"Talks of {PLAYERS}, and errors or lost votes", jobs[0].result())
        rooms.row("Games played alone", jobs[1].result())
