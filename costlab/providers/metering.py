"""What one attempt used and what it leaves spent, whoever made it."""

from dataclasses import replace
from decimal import Decimal

from costlab.core.pricing import Work
from costlab.core.responses import anthropic
from costlab.core.responses.calls import read_usage
from costlab.core.responses.format import Format, Response
from costlab.core.schema import InputError
from costlab.core.unknown import Money, Unknown
from costlab.core.usage import Category, Usage
from costlab.providers import budget
from costlab.providers.budget import Settlement
from costlab.providers.transport import Attempt

MIXED = "mixed"
"""The lifetime of a request whose markers differ."""
NOTHING = Usage(fresh_input=0, cache_write=0, cache_read=0, output=0)


def work_of(form: Format, attempt: Attempt, model: str, lifetime: str | None) -> Work:
    """`lifetime` is that of the request's cache markers, if it has any."""
    if not attempt.sent:
        return Work(model, NOTHING)
    if attempt.failure and not form.usage_in(attempt.body):
        return Work(model, Usage.unknown("a call that failed did not say what it used"))
    try:
        works = read_usage(form, Response(attempt.body, finished=attempt.finished), model).works
    except InputError:
        works = [Work(model, Usage.unknown("the reply's counters make no sense"))]
    usage = _as_requested(Usage.total(work.usage for work in works), lifetime, form)
    return replace(works[0], model=model, usage=usage)


def settlement(reserved: Decimal, attempt: Attempt, charge: Money, usage: Usage) -> Settlement:
    costs_nothing = attempt.turned_away or not attempt.sent
    spent = Decimal(0) if costs_nothing else budget.spent(reserved, charge, usage)
    is_exact = costs_nothing or spent == charge
    return Settlement(spent, is_exact, attempt.request_id, attempt.failure or "")


def _as_requested(usage: Usage, lifetime: str | None, form: Format) -> Usage:
    """Fills in what a reply leaves out, where the request settles it."""
    if (
        lifetime not in (None, MIXED)
        and isinstance(usage.cache_write, int)
        and not usage.split_writes
    ):
        split = {lifetime: usage.cache_write} if usage.cache_write else {}
        return usage.model_copy(update={"write_lifetimes": split})
    unreported = [kind for kind in Category if isinstance(usage[kind], Unknown)]
    no_cache_counters = unreported == [Category.CACHE_WRITE, Category.CACHE_READ]
    # Anthropic caches only where a request has a marker. Others can do it unasked.
    if form is anthropic.FORMAT and not lifetime and no_cache_counters:
        return usage.model_copy(update={"cache_write": 0, "cache_read": 0})
    return usage
