"""Runs kept in the database, so that each is executed once for all players."""

from functools import lru_cache

from django.db import transaction
from pydantic import TypeAdapter

from costlab.core.gate.evidence import Evidence
from costlab.core.trace import Trace
from shopbot.engine.results import ChatResult
from shopbot.engine.runs import Plan, Run, Runner, execute
from shopbot.models import StoredRun, StoredTrace

SMALL_RUN = 12
RESULTS = TypeAdapter(list[ChatResult])


class StoredRunner(Runner):
    def __init__(self) -> None:
        # Lab runs are small and many. Trials are large, and the open bench makes any number.
        self._small_run = lru_cache(maxsize=256)(_load_or_execute)
        self._large_run = lru_cache(maxsize=40)(_load_or_execute)
        self._trace = lru_cache(maxsize=32)(_load_trace)

    def run(self, plan: Plan) -> Run:
        return (self._small_run if len(plan.questions) <= SMALL_RUN else self._large_run)(plan)

    def trace(self, plan: Plan, index: int) -> Trace:
        return self._trace(plan, index)


def _load_or_execute(plan: Plan) -> Run:
    if stored := StoredRun.objects.filter(key=plan.key).first():
        return Evidence(RESULTS.validate_json(stored.results))
    run, traces = execute(plan)
    results = RESULTS.dump_json(list(run.results)).decode()
    rows = [
        StoredTrace(run_id=plan.key, index=index, packed_trace=StoredTrace.pack(trace))
        for index, trace in enumerate(traces)
    ]
    with transaction.atomic():
        _, created = StoredRun.objects.get_or_create(key=plan.key, defaults={"results": results})
        if created:
            StoredTrace.objects.bulk_create(rows)
    return run


def _load_trace(plan: Plan, index: int) -> Trace:
    stored = StoredTrace.objects.filter(run_id=plan.key, index=index)
    if not stored.exists():
        _load_or_execute(plan)
    return stored.get().trace


runner = StoredRunner()
