"""Times each of the gate's steps, on the example and on ten times as many cases."""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.logs import run
from costlab.cli.child import COSTLAB

GATE = [*COSTLAB, "gate"]


def row(what: str, command: list[str]) -> None:
    seconds, megabytes = run(command)
    print(f"| {what} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


def steps(folder: str, times: int) -> None:
    row("init", [*GATE, "init", folder])
    suite = Path(folder, "suite.jsonl")
    cases = [json.loads(line) for line in suite.read_text().splitlines()]
    copies = (case | {"id": f"{case['id']}-{n}"} for case in cases for n in range(times))
    suite.write_text("\n".join(map(json.dumps, copies)))
    for step in (["static"], ["run"], ["run"], ["decide", "--expect", "PASS"]):
        row(f"{step[0]}, {300 * times:,} cases", [*GATE, step[0], folder, *step[1:]])


def canary(folder: str, rows: int) -> None:
    files = [Path(folder, name) for name in ("control.csv", "canary.csv")]
    for path in files:
        dice = random.Random(path.name)
        lines = (f"{n},s{n % 5},{dice.lognormvariate(-4, 0.3):.6f},1\n" for n in range(rows))
        path.write_text("conversation_id,segment,cost_usd,resolved\n" + "".join(lines))
    row(f"canary, {rows:,} conversations each", [*GATE, "canary", *map(str, files)])


if __name__ == "__main__":
    print("| What | Seconds | Peak MB |\n|---|--:|--:|")
    for multiple in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            canary(scratch, 2000 * multiple)
            steps(scratch, multiple)
