"""A case's per-call log. Each day's chats are drawn from a run of that week's release."""

import csv
from datetime import UTC, datetime, time, timedelta
from itertools import cycle
from typing import TextIO

from cases.dossier import Dossier
from cases.library import Dice
from costlab.core.schema import InputError
from costlab.core.units import Unit, for_json
from costlab.core.usage import Category

HEADER = ["timestamp", "model", "input_tokens", "cache_write_tokens", "cache_read_tokens"]
HEADER += ["output_tokens", "conversation_id", "attempt", "latency_ms"]
WEEK = 7
OPEN_SECONDS = 23 * 3600
MOST_WEEKS = 12


def write_log(dossier: Dossier, file: TextIO) -> None:
    log, changes = dossier.case.traffic.log, dossier.case.shipped.changes
    if log is None:
        raise InputError(f"{dossier.case.id} has no log.")
    writer, dice = csv.writer(file, lineterminator="\n"), Dice(dossier.case.id)
    writer.writerow(HEADER)
    for week in range(min(len(changes) + 1, MOST_WEEKS)):
        plan = dossier.trial_plan(dossier.healthy.changed(changes[:week]))
        traces = [dossier.runner.trace(plan, index) for index in range(len(plan.questions))]
        chats = cycle(dice.shuffled(f"week {week}", traces))
        for day in range(week * WEEK, (week + 1) * WEEK):
            midnight = datetime.combine(log.starts + timedelta(days=day), time(), UTC)
            count = log.chats_per_day * dice.pick(f"day {day}", range(94, 107)) // 100
            for number, trace in zip(range(count), chats, strict=False):
                start = midnight + timedelta(seconds=number * OPEN_SECONDS // count)
                calls = trace.calls
                writer.writerows(
                    [
                        f"{start + timedelta(seconds=call.at - calls[0].at):%Y-%m-%dT%H:%M:%SZ}",
                        call.model,
                        *(for_json(call.usage[kind], Unit.TOKENS) for kind in Category),
                        f"chat-{day + 1}-{number + 1}",
                        call.attempt,
                        round(call.seconds * 1000),
                    ]
                    for call in calls
                )
