"""Times `costlab diagnose` on every format, beside a bare DuckDB scan of the same file."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.made_up_logs import BASELINE, CURRENT, SELECTS, write
from costlab.cli.child import COSTLAB

SIZES = {500_000: 5, 5_000_000: 1}
"""With how many times each is run."""
SUMS = "sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens)"
BARE = {
    "claude-code": "timestamp::DATE, message.model, "
    + ", ".join(
        f"sum(message.usage.{name}_tokens)"
        for name in ("input", "output", "cache_read_input", "cache_creation_input")
    ),
    "plain": f"timestamp::DATE, model, {SUMS}",
    "spreadsheet": f"timestamp::DATE, model, {SUMS}",
    "bedrock": "timestamp::DATE, modelId, sum(input.inputTokenCount), sum(output.outputTokenCount)",
    "litellm": (
        "startTime::DATE, model, sum(prompt_tokens), "
        "sum(metadata.usage_object.cache_read_input_tokens)"
    ),
    "langfuse": "startTime::DATE, model, sum(usageDetails.input), sum(usageDetails.output)",
    "otel": "sum(len(resourceSpans[1].scopeSpans[1].spans[1].attributes))",
}


def run(command: list[str]) -> tuple[float, int]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, used = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return time.perf_counter() - start, used.ru_maxrss // 1024


def compare(path: Path, times: int) -> str:
    query = f"SELECT {BARE[path.name.partition('.')[0]]} FROM '{path}' GROUP BY ALL"
    bare = [sys.executable, "-c", f"import duckdb; duckdb.sql({query!r}).fetchall()"]
    ours = [*COSTLAB, "diagnose", str(path), "--baseline", BASELINE, "--current", CURRENT, "--json"]
    runs = [(*run(ours), run(bare)[0]) for _ in range(times)]
    seconds, megabytes, scan = (statistics.median(column) for column in zip(*runs, strict=True))
    size = path.stat().st_size / 1e6
    return f"{size:.0f} | {seconds:.2f} | {scan:.2f} | {seconds / scan:.1f} | {megabytes:.0f}"


if __name__ == "__main__":
    print(
        "| Calls | File | MB | Diagnosis, s | Bare scan, s | Ratio | Peak MB |\n|---"
        + "|---" * 6
        + "|"
    )
    for count, times in SIZES.items():
        for name in sys.argv[1:] or SELECTS:
            with tempfile.TemporaryDirectory() as folder:
                # In a process of its own, because a child's peak memory starts at its parent's.
                with ProcessPoolExecutor(1) as pool:
                    path = pool.submit(write, Path(folder), name, count).result()
                print(f"| {count:,} | {name} | {compare(path, times)} |", flush=True)
