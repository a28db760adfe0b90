"""`costlab gate static` and `run`, the two steps that run an application."""

import asyncio
import shlex
import signal
import sys
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from costlab.cli import gate_options as options
from costlab.cli.log_options import together
from costlab.cli.output import json_option, print_json
from costlab.cli.report_files import write
from costlab.core.gate.decision import Verdict
from costlab.core.gate.record import Conversation, Evaluation
from costlab.core.schema import InputError
from costlab.core.units import Unit, for_json, show
from costlab.pipeline import static as contracts
from costlab.pipeline.bench import Bench, Isolation
from costlab.pipeline.evaluator import Outcome
from costlab.pipeline.project import open_project, output_folder
from costlab.pipeline.run import evaluate
from costlab.pipeline.signing import Signer

MOST_TROUBLES = 50
isolation_options = together(
    click.option(
        "--sandbox",
        type=click.Path(path_type=Path, exists=True, dir_okay=False, resolve_path=True),
        help="A program to put in front of the command.",
    ),
    click.option(
        "--listen", default=Isolation.listen, help="The gateway's address, as a sandbox sees it."
    ),
)


@click.command()
@options.candidate_options
@isolation_options
@options.reports_option
@json_option
def static(
    folder: Path,
    candidate: str | None,
    candidate_root: Path | None,
    reports: Path | None,
    as_json: bool,
    **isolation: Any,
) -> None:
    """Check the candidate's contracts, with no inference. Exits 0 only for PASS."""
    bench = Bench(open_project(folder), Isolation(**isolation))
    paths = options.report_files(reports or output_folder(folder), "static")
    options.cleared(*paths)
    artifact = options.the_candidate(bench.project, candidate, candidate_root)
    report = _to_the_end(contracts.check(bench, artifact))
    options.write_reports(report, paths, releases=False)
    options.show(report, paths, as_json=as_json)
    sys.exit(0 if report.decision.verdict is Verdict.PASS else 1)


@click.command()
@options.candidate_options
@isolation_options
@options.evidence_option
@click.option("--key", help="An idempotency key. The same one gives the same evaluation.")
@click.option("--extend", is_flag=True, help="If it is INCONCLUSIVE, run the declared extension.")
@click.option(
    "--history", type=options.a_folder, help="Of earlier runs. The default is DIR/private/history."
)
@json_option
def run(folder: Path, as_json: bool, **given: Any) -> None:
    """Put the suite to the baseline and the candidate, and sign the evidence."""
    project, evidence = open_project(folder), options.evidence_file(folder, given["evidence"])
    signer, log = Signer.find(project.key_file), project.key_file.with_name("errors.log")
    candidate = options.the_candidate(project, given["candidate"], given["candidate_root"])
    options.cleared(evidence, log)
    bench = Bench(project, Isolation(given["sandbox"], given["listen"]))
    history = given["history"] or project.key_file.with_name("history")
    wanted = {"key": given["key"], "extend": given["extend"]}
    with _Progress() as progress:
        outcome = _to_the_end(evaluate(bench, signer, candidate, history, progress.add, **wanted))
    write(evidence, signer.seal(outcome.evaluation).decode())
    if progress.troubles:
        write(log, "\n\n".join(progress.troubles))
        click.echo(f"Some conversations went wrong. What they said is in {log}.", err=True)
    found = outcome.evaluation
    if as_json:
        print_json(_as_json(outcome) | {"evidence": str(evidence)})
    else:
        click.echo("\n".join([*outcome.contract_faults, _summary(outcome)]))
        click.echo(
            f"The evidence is in {evidence}. Next: costlab gate decide {shlex.quote(str(folder))}"
        )
    sys.exit(1 if found.faults or found.paused else 0)


def _count(found: Evaluation) -> int:
    return sum(c.repetition > 0 and c.ending != "not_run" for c in found.conversations)


def _as_json(outcome: Outcome) -> dict[str, Any]:
    found = outcome.evaluation
    names = {
        "key",
        "look",
        "candidate",
        "baseline",
        "source",
        "faults",
        "paused",
        "broken_contracts",
    }
    more = {"conversations": _count(found), "spent_at_most_usd": for_json(found.spent, Unit.USD)}
    return found.model_dump(mode="json", include=names) | more | {"is_new": outcome.is_new}


def _summary(outcome: Outcome) -> str:
    found = outcome.evaluation
    if found.faults:
        return f"INVALID. {' '.join(found.faults)}"
    if not (outcome.is_new or found.paused):
        return f"This candidate was evaluated on {found.began_at:%Y-%m-%d}, so nothing was run."
    cost = (
        f"at most {show(found.spent, Unit.MONEY)}"
        if found.source == "live"
        else "nothing, being synthetic"
    )
    paused = f"Paused, because {found.paused}. Mend that, and run it again. " * bool(found.paused)
    return f"{paused}{_count(found):,} conversations have run, and cost {cost}."


class _Progress(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.troubles: list[str] = []
        self._bar: Any = None

    def add(self, conversation: Conversation, trouble: str, scheduled: int) -> None:
        if trouble and len(self.troubles) < MOST_TROUBLES:
            self.troubles.append(f"{conversation.side}, {conversation.case_id}:\n{trouble}")
        if self._bar is None:
            bar = click.progressbar(
                length=scheduled, show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
            )
            self._bar = self.enter_context(bar)
        self._bar.update(int(conversation.repetition > 0))


def _to_the_end[Result](work: Coroutine[Any, Any, Result]) -> Result:
    """A cancelled job ends its applications too, as an interrupt from the keyboard does."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(work)
    except KeyboardInterrupt:
        click.echo("Stopped. An evaluation goes on when it is run again, at most twice.", err=True)
        raise
    except ExceptionGroup as group:
        first = group.exceptions[0]
        raise first if isinstance(first, InputError) else group from None
