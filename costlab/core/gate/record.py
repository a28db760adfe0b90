"""The evidence of one evaluation: ids, counts and verdicts, and never a word of content."""

from decimal import Decimal
from typing import Literal, get_args

from pydantic import AwareDatetime

from costlab.core import pricing
from costlab.core.gate.decision import Verdict
from costlab.core.gate.evidence import CaseResult
from costlab.core.gate.outcomes import Run
from costlab.core.receipt import add_charges
from costlab.core.schema import Frozen
from costlab.core.unknown import Money, Unknown, known_part
from costlab.core.usage import Category, Usage

Side = Literal["baseline", "candidate"]
SIDES: tuple[Side, ...] = get_args(Side)
Source = Literal["synthetic", "live"]
Ending = Literal["answered", "crashed", "timed_out", "too_long", "not_run"]
CUT_SHORT = {"timed_out": "it ran out of time", "not_run": "the run paused before its turn"}


class MeteredCall(Frozen):
    """One attempt, as the gateway saw it. A client's own retry is another."""

    model: str
    status: int
    failed: bool
    streamed: bool
    request_id: str
    usage: Usage
    charge: pricing.Charge
    spent: Decimal
    """What it took from the budget: its whole reservation, if its charge is unknown."""
    milliseconds: int


class Conversation(Frozen):
    side: Side
    case_id: str
    repetition: int
    """From 1. With 0 it is paid for but not counted: it warmed the cache, or a pause voided it."""
    slice: str
    ending: Ending
    stops: tuple[str, ...] = ()
    """Why the gateway got in its way."""
    breaks_a_cap: bool = False
    resolved: bool | None = None
    critical: bool | None = None
    milliseconds: int | None = None
    attempts: tuple[MeteredCall, ...] = ()
    tool_tokens: dict[str, tuple[int, ...]] = {}
    """The estimated size of each result, for the tools that have a contract."""

    @property
    def spent(self) -> Decimal:
        return sum((call.spent for call in self.attempts), Decimal(0))

    @property
    def charge(self) -> pricing.Charge:
        """Of one that was stopped, nobody knows what it would have gone on to cost."""
        charges = [call.charge for call in self.attempts]
        if why := next(iter(self.stops), CUT_SHORT.get(self.ending)):
            charges.append({Category.OUTPUT: Unknown(reason=why)})
        return add_charges(charges)

    @property
    def cost(self) -> Money:
        return pricing.total(self.charge)

    def as_run(self, *, repeated: bool) -> Run:
        cost, wait = self.cost, self.milliseconds
        return Run(
            self.case_id,
            None if isinstance(cost, Unknown) else cost,
            self.resolved,
            str(self.repetition) * repeated,
            self.slice,
            self.critical,
            None if wait is None else Decimal(wait),
            known_part(cost),
        )

    def as_result(self) -> CaseResult:
        """For the teaching policy, whose profile tool is any with that word in its name."""
        usages = [call.usage for call in self.attempts if not call.failed]
        cached = [u.cache_read for u in usages if u.cache_read + u.cache_write != 0]
        sizes = (own for name, own in self.tool_tokens.items() if "profile" in name)
        return CaseResult(
            case_id=f"{self.case_id} {self.repetition}",
            resolved=bool(self.resolved),
            critical=bool(self.critical),
            usage=Usage.total(call.usage for call in self.attempts),
            charge=self.charge,
            steps=len(usages),
            seconds=(self.milliseconds or 0) / 1000,
            eligible_calls=len(cached),
            cache_hits=sum(read if isinstance(read, Unknown) else int(read > 0) for read in cached),
            profile_tokens=tuple(size for own in sizes for size in own),
        )


class Evaluation(Frozen):
    format: Literal[1] = 1
    key: str
    """Its idempotency key."""
    look: int
    """1 for the first evaluation, 2 for its extension, and more for a run that was refused."""
    candidate: str
    baseline: str
    files: dict[str, str]
    """The hash of each trusted file."""
    source: Source
    cache: Literal["cold", "warm"]
    prices: tuple[str, ...]
    rubric: str
    estimator: str
    began_at: AwareDatetime
    interruptions: int = 0
    unmetered: Decimal = Decimal(0)
    """The most that the conversations which those cut short can have spent."""
    paused: str = ""
    """Why it has not got to the end."""
    broken_contracts: dict[str, Verdict] = {}
    faults: tuple[str, ...] = ()
    """What the evaluator itself saw go wrong."""
    conversations: tuple[Conversation, ...] = ()

    @property
    def spent(self) -> Decimal:
        """At most."""
        return sum((conversation.spent for conversation in self.conversations), self.unmetered)
