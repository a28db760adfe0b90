"""A case's per-call log, read by the same command as anybody's own."""

from concurrent.futures import wait
from functools import partial

from cases.dossier import Dossier
from cases.log import write_log
from costlab.core.logs.summary import Summary
from game.backroom import Backroom
from game.editions import Edition
from game.workbench.uploads import new_folder, summarise
from shopbot.engine.runs import Runner

MOST_KEPT = 8
SYNTHETIC = "This log is synthetic: the engine made it, at invented prices."

_backroom = Backroom()


def summary_of(edition: Edition, patience: float = 0) -> Summary | None:
    """None while it is being made. Asking is what starts that."""
    job = _backroom.once(edition.key, partial(_make, edition.dossier), MOST_KEPT)
    return job.result() if wait([job], patience).done else None


def _make(dossier: Dossier) -> Summary:
    folder = new_folder()
    log, prices = folder / "log.csv", folder / "prices.json"
    with log.open("w", encoding="utf-8", newline="") as file:
        write_log(Dossier(dossier.case, dossier.world, Runner()), file)
    prices.write_text(dossier.world.prices.model_dump_json())
    summary = summarise(folder, [str(log), f"--prices={prices}"])
    return summary.model_copy(update={"notes": [SYNTHETIC]})
