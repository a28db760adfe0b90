"""What about the two windows could mislead."""

from collections.abc import Iterator
from statistics import median

from costlab.core.diagnosis.diagnosis import Diagnosis
from costlab.core.diagnosis.periods import span

SHORT_BY_MINUTES = 180
MOST_NAMED = 3


def cautions(d: Diagnosis) -> Iterator[str]:
    yield from d.summary.doubts
    for period, asked in zip(d.periods, (d.question.baseline, d.question.current), strict=True):
        if period.window != asked:
            yield f"The window {asked} runs past the log, and was cut to {period.window}."
    if d.before.days.keys() & d.after.days.keys():
        yield "The windows overlap, which makes any change look smaller."
    yield from _part_days(d)
    old, new = ({s.listed_as: s.model for s in p.slices if s.rates} for p in d.periods)
    if newcomers := [model for name, model in new.items() if name not in old]:
        yield (
            f"The baseline never used {' or '.join(newcomers[:MOST_NAMED])}, so any change in the "
            "size of those calls is inside the choice of model. The signatures show if "
            "there is one."
        )


def _part_days(d: Diagnosis) -> Iterator[str]:
    whole, days = span(d.summary), d.summary.days
    for day, verb, field, sign in (
        (whole.first, "begins", "first_minute", 1),
        (whole.last, "ends", "last_minute", -1),
    ):
        others = [getattr(each, field) for date, each in days.items() if date != day]
        own = getattr(days[day], field)
        is_compared = any(day in period.days for period in d.periods)
        if others and is_compared and sign * (own - median(others)) > SHORT_BY_MINUTES:
            yield (
                f"The log {verb} at {own // 60:02}:{own % 60:02} UTC on {day}. If that is only "
                "part of the day, its volume looks too low, so leave it out of the window."
            )
