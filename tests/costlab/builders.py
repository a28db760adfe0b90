from decimal import Decimal

from costlab.core.cache import PromptCache
from costlab.core.gate.evidence import CaseResult, Evidence
from costlab.core.pricing import PriceTable, Rates, total
from costlab.core.receipt import Tally
from costlab.core.unknown import Unknown
from costlab.core.usage import Category, Usage


def text_of(tokens, letter="a"):
    return letter * 4 * tokens


def usage(fresh=0, write=0, read=0, output=0, lifetime="5m"):
    split = {lifetime: write} if lifetime and isinstance(write, int) else {}
    return Usage(
        fresh_input=fresh, cache_write=write, cache_read=read, output=output, write_lifetimes=split
    )


def prices(**rates):
    return PriceTable(version="test", models={"m": Rates(**rates)})


def send(cache, blocks, breakpoints, at=0, model="m", minimum=1024):
    return cache.send(
        model, blocks, breakpoints, minimum_tokens=minimum, at=at, reply_starts_at=at + 0.5
    )


def units_spent(calls, gap_seconds, lifetime, write="1.25", read="0.1"):
    """What a series of calls costs, in units of one uncached prefix."""
    table = prices(input=1, cache_write=write, cache_write_1h=2, cache_read=read)
    cache, spent = PromptCache(), 0
    for number in range(calls):
        marks = {0: lifetime} if lifetime else {}
        split = send(cache, [text_of(2000)], marks, at=number * gap_seconds)
        used = usage(split.fresh, sum(split.writes.values()), split.read, lifetime=lifetime)
        spent += total(table.charge("m", used))
    return spent / Decimal("0.002")


def side(cases=60, cost="0.01", resolved=None, hits=2, eligible=3, profile=20, steps=3, critical=0):
    """Evidence in which each case costs `cost`."""
    money = Decimal(cost) if isinstance(cost, str) else cost
    return Evidence(
        [
            CaseResult(
                case_id=str(number),
                resolved=resolved is None or number < resolved,
                critical=number < critical,
                usage=usage(),
                charge=dict.fromkeys(Category, Decimal(0)) | {Category.OUTPUT: money},
                steps=steps,
                seconds=1,
                eligible_calls=eligible,
                cache_hits=hits,
                profile_tokens=(profile,),
            )
            for number in range(cases)
        ]
    )


def totals(summary):
    """Calls, the four counts and the charge. What is unknown is a string with its lower bound."""
    tally = Tally(summary.slices)
    figures = [*(tally.usage[kind] for kind in Category), tally.total]
    shown = [f">={n.at_least.normalize():f}" if isinstance(n, Unknown) else n for n in figures]
    return (sum(each.calls for each in summary.slices), *shown)
