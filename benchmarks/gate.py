"""Times the bootstrap beside SciPy's and a whole `compare`, and simulates the gate's errors."""

import statistics
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.logs import run
from costlab.cli.child import COSTLAB
from costlab.core.gate import bootstrap
from costlab.core.gate.bootstrap import Numbers
from costlab.core.gate.decision import Verdict
from costlab.core.gate.outcomes import Outcomes, Run
from costlab.core.gate.production import ProductionPolicy
from costlab.core.schema import load
from costlab.paths import fixtures_dir

POLICY = load(ProductionPolicy, fixtures_dir() / "gate/production.toml")
TRIALS_AT_THE_LIMIT, TRIALS_UNCHANGED = 1000, 200
RESOLVED, FLIPPED = 0.95, 0.005
Noise = Callable[[Generator, int], Numbers]


def lognormal(sigma: float) -> Noise:
    return lambda random, n: random.lognormal(-(sigma**2) / 2, sigma, n)


def pareto(random: Generator, n: int) -> Numbers:
    return (random.pareto(2.5, n) + 1) * 0.6


def runaway(random: Generator, n: int) -> Numbers:
    return MILD(random, n) * np.where(random.random(n) < 0.01, 11, 1) / 1.1


MILD = lognormal(0.25)
SCENARIOS: dict[str, tuple[Noise, Noise]] = {
    "Mild lognormal": (MILD, MILD),
    "Wide candidate": (MILD, lognormal(1)),
    "Pareto": (pareto, pareto),
    "1% of runs cost 11 times": (MILD, runaway),
}
"""The baseline's noise and the candidate's. Each has a mean of one."""


def sample(noises: tuple[Noise, Noise], n: int, times: float, seed: int) -> Numbers:
    random = np.random.default_rng([seed, n])
    usual, is_easy = random.lognormal(-5, 0.5, n), random.random(n) < RESOLVED
    old, new = (usual * noise(random, n) for noise in noises)
    resolved = is_easy & (random.random((2, n)) > FLIPPED)
    return np.array([old, resolved[0], new * times, resolved[1]]).T


def cost_is_met(scenario: str, n: int, seed: int) -> bool:
    """By the cost alone, so that no other check can hide a false pass."""
    cases = sample(SCENARIOS[scenario], n, 1.1, seed)
    return bootstrap.interval(cases, POLICY.seed, POLICY.resamples)[1] <= 1.1


def passes_unchanged(scenario: str, n: int, seed: int) -> bool:
    noise = SCENARIOS[scenario][1]
    cases = sample((noise, noise), n, 1, seed)
    sides = (
        Outcomes([Run(str(i), Decimal(cost), bool(label)) for i, (cost, label) in enumerate(side)])
        for side in (cases[:, :2], cases[:, 2:])
    )
    return POLICY.compare(*sides).verdict is Verdict.PASS


def error_rates() -> None:
    print(f"| What | Cases | {' | '.join(SCENARIOS)} |")
    kinds = (
        ("False PASS at the limit", cost_is_met, TRIALS_AT_THE_LIMIT),
        ("PASS when unchanged", passes_unchanged, TRIALS_UNCHANGED),
    )
    with ProcessPoolExecutor() as pool:
        for title, trial, trials in kinds:
            for n in (300, 1000):
                found = (
                    pool.map(partial(trial, s, n), range(trials), chunksize=25) for s in SCENARIOS
                )
                shares = " | ".join(f"{statistics.mean(each):.1%}" for each in found)
                print(f"| {title} | {n:,} | {shares} |", flush=True)


def beside_scipy() -> None:
    from scipy import stats  # Late, because a child's peak memory starts at its parent's.

    def ratio(a: Numbers, b: Numbers, c: Numbers, d: Numbers, axis: int) -> Numbers:
        return np.asarray(c.sum(axis) / d.sum(axis) / (a.sum(axis) / b.sum(axis)))

    print("| Cases | Percentile, ms | With the studentised bound | SciPy | SciPy, batch=100 |")
    for n, repeat in ((60, 30), (1000, 10), (10_000, 2)):
        cases = sample((MILD, MILD), n, 1, 0)
        ours = (bootstrap.percentile_interval, bootstrap.interval)
        theirs = partial(stats.bootstrap, tuple(cases.T), ratio, paired=True, method="percentile")
        jobs = [*(partial(f, cases, 1, 9999) for f in ours), theirs, partial(theirs, batch=100)]
        # In turn, so that a slow spell of the machine falls on all alike.
        rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(repeat)]
        best = " | ".join(f"{1000 * min(each):.1f}" for each in zip(*rounds, strict=True))
        print(f"| {n:,} | {best} |", flush=True)


def whole_command() -> None:
    print("| Cases | Seconds | Peak MB |")
    for n, repeat in ((1000, 5), (10_000, 3), (100_000, 1)):
        cases = sample((MILD, MILD), n, 1, 0)
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("old.csv", "new.csv")]
            for path, side in zip(files, (cases[:, :2], cases[:, 2:]), strict=True):
                rows = (
                    f"case-{i},{cost:.6f},{label:.0f}\n" for i, (cost, label) in enumerate(side)
                )
                path.write_text("case_id,cost_usd,resolved\n" + "".join(rows))
            runs = [run([*COSTLAB, "gate", "compare", *map(str, files)]) for _ in range(repeat)]
        seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
        print(f"| {n:,} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    whole_command()
    beside_scipy()
    error_rates()
