"""Checks 300 cold cases, and times new ones and the open lab beside another player."""

import json
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.rooms import row, spread
from cases import cold
from cases.library import load_library
from costlab.cli.child import COSTLAB, serving
from costlab.paths import fixtures_dir

CODES = 300
TIMED = 30
HEAVIEST = (
    "traffic=mixed&context.instructions=handbook&context.when_stuck=keep_looking"
    "&context.history_turns=100&retrieval.passages=60&agent.call_cap=40&agent.self_checks=3"
    "&tools.on_failure=invite_retry&tools.profile_fields=display_name"
)


def fairness() -> None:
    command = [*COSTLAB, "case", "check", "--generated", str(CODES), "--json"]
    cases = json.loads(subprocess.run(command, capture_output=True).stdout)["cases"][-CODES:]
    row(f"Fair, of {len(cases)} generated cases", sum(case["fair"] for case in cases))
    row("Highest blind win rate", f"{max(case['blind_win_rate'] for case in cases):.1%}")
    guilty = Counter(layer for case in cases for layer in case["culprits"])
    shares = (
        f"{layer} {guilty[layer] / CODES:.0%}" for layer in load_library(fixtures_dir()).suspects
    )
    row("Cases in which each is guilty", ", ".join(shares))


def beside_a_player(
    url: str, name: str, job: Callable[[httpx.Client, int], object], times: int
) -> None:
    def work() -> list[float]:
        with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
            return [seconds_for(job, client, number) for number in range(times)]

    with ThreadPoolExecutor(1) as pool, httpx.Client(base_url=url, trust_env=False) as player:
        working, pages = pool.submit(work), []
        while not working.done():
            pages.append(seconds_for(lambda: player.get("/cases/").raise_for_status()))
            time.sleep(0.02)
    row(name, spread(working.result()))
    row("Another player's page meanwhile", spread(pages))


def seconds_for(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def new_cold_case(client: httpx.Client, number: int) -> None:
    """Polls as the waiting page does."""
    path = f"/cases/{cold.case_id(cold.new_code(list(cold.LEVELS)[number % 3]))}/"
    while "Down to the archive" in client.get(path).raise_for_status().text:
        time.sleep(0.3)


def experiment(query: str) -> Callable[[httpx.Client, int], object]:
    return lambda client, n: client.get(
        f"/lab/?{query}&agent.token_cap={999_000 + n}"
    ).raise_for_status()


if __name__ == "__main__":
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as data, serving(data) as server:
        beside_a_player(server.url, "A new cold case, levels in turn", new_cold_case, TIMED)
        beside_a_player(server.url, "A new experiment", experiment("model.tier=small"), TIMED)
        beside_a_player(server.url, "The heaviest experiment found", experiment(HEAVIEST), 5)
    fairness()
