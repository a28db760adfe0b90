"""What a case file holds. Its text may quote figures by name, but never states one."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, Self, cast

from pydantic import AfterValidator, Field, model_validator

from cases.measures import MEASURES
from cases.pictures import PICTURES
from cases.records import RECORDS
from costlab.core.gate.decision import Bound
from costlab.core.schema import Frozen, InputError, one_of, place_of
from shopbot.engine.release import LAYERS, Change, Layer

CHARGES_PER_SUSPECT = 6
LIVES = 3
LONGEST_ID = 60
COLD_PREFIX = "cold-"


def _slug(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        raise ValueError("use only lower-case letters, digits and hyphens, as in march-bill")
    return name


Slug = Annotated[str, Field(max_length=LONGEST_ID), AfterValidator(_slug)]
Length = Annotated[int, Field(ge=1, le=240)]
MeasureName = Annotated[str, one_of(MEASURES)]
Chats = Literal["all"] | Annotated[tuple[str, ...], Field(max_length=12)]
"""Ids of questions in the suite."""


class Hints(Frozen):
    where: str
    what: str
    why: str


class Charge(Change):
    """An accusation: the one change that should prove a suspect guilty."""

    id: Slug
    title: str
    works: bool = False
    """The author's claim, which the checker tests. The Lab goes by what it measures."""
    tempting: bool = False
    """A wrong fix that the Lab also sends to the gate, to show what it would draw."""
    lesson: str = ""
    """Shown after the test."""
    signal: MeasureName | None = None
    """If it is not the suspect's."""
    hints: Hints | None = None
    """With hints of its own, it cures a second crime by one suspect, and both must be found."""
    days: float | None = Field(None, ge=0.1, le=100)
    """The work that it takes. If every part of the fix has this, the player puts them in order."""

    @property
    def crime(self) -> str:
        return self.id if self.hints else self.layer


class Exhibit(Frozen):
    title: str
    note: str
    measures: tuple[MeasureName, ...] = ()
    record: Annotated[str, one_of(RECORDS)]
    chats: Chats = ()
    """Without any, it follows whichever chat of the crime scene the player has chosen."""


class Picture(Frozen):
    kind: Annotated[str, one_of(PICTURES)]
    title: str
    note: str
    chats: Chats = "all"
    gives_it_away: bool = False
    """Then it is kept from the Crime scene, and shown only once the case is closed."""


class Suspect(Frozen):
    statement: str
    signal: MeasureName
    exhibits: tuple[Exhibit, ...] = Field(min_length=1)
    charges: tuple[Charge, ...] = Field(
        min_length=CHARGES_PER_SUSPECT, max_length=CHARGES_PER_SUSPECT
    )
    hints: Hints | None = None
    alibi_unclear: bool = False
    """The exhibits cannot settle this suspect's part, so the game never clears them."""
    finding: str
    """Shown once the case is closed."""

    @property
    def guilty(self) -> bool:
        return any(charge.works for charge in self.charges)

    @property
    def ruling(self) -> str:
        return "Guilty" if self.guilty else "Alibi unclear" if self.alibi_unclear else "Cleared"


class Limit(Frozen):
    measure: MeasureName
    bound: Bound
    limit: Decimal = Field(allow_inf_nan=False, ge=0, le=10**9, decimal_places=9)


class Purpose(Frozen):
    """What the release was for. A fix that loses it cannot close the case."""

    title: str
    answer_contains: str = ""
    resolves: tuple[str, ...] = ()
    """Questions that must be resolved."""
    holds: Limit | None = None

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if not (self.answer_contains or self.resolves or self.holds):
            raise ValueError("give answer_contains, resolves or holds, so that it can be checked")
        return self


class Shipped(Frozen):
    name: str
    title: str
    notes: tuple[str, ...]
    changes: tuple[Change, ...] = Field(min_length=1)
    purpose: Purpose
    repairs: tuple[Change, ...] = ()
    """Made before any test in the Lab, and sent to the gate with any fix."""


class Volume(Frozen):
    """How many chats there were in a week, on each release."""

    healthy: int = Field(ge=1, le=10**9)
    shipped: int = Field(ge=1, le=10**9)


class Log(Frozen):
    """A per-call log: a healthy week, and then a week more for each change that shipped."""

    starts: date
    chats_per_day: int = Field(ge=10, le=500)


class Traffic(Frozen):
    suite: str
    scene: tuple[str, ...] = Field(min_length=1, max_length=4)
    """The questions reproduced at the crime scene. The first is the one in the case file."""
    lab: tuple[str, ...] = Field(min_length=1, max_length=12)
    scene_log: Literal["every_attempt", "successful_calls"] = "every_attempt"
    volume: Volume | None = None
    log: Log | None = None


class Guard(Limit):
    """A standing check. It fires when a release's measure breaks the limit."""

    id: Slug
    title: str
    times_healthy: bool = False
    """Whether the limit is a multiple of the healthy release's figure."""
    lesson: str

    @property
    def rule(self) -> str:
        measure = MEASURES[self.measure]
        limit = (
            f"{self.limit} times the healthy figure"
            if self.times_healthy
            else measure.show(self.limit)
        )
        return f"{measure.label}: {self.bound} {limit}."


class Paper(Frozen):
    """Something for the player to rule on at the release desk, once the case is closed."""

    id: Slug
    step: Literal["gate", "deploy", "canary"]
    title: str
    text: str
    variant: Slug
    chats: Chats = "all"
    also: tuple[Change, ...] = ()
    """What a build that is deployed has on top of the variant."""
    first_hour: bool = False
    """Of a canary, when no label has arrived."""
    answer: str
    """The author's claim, which the checker tests. The desk goes by what it measures."""
    lesson: str

    @model_validator(mode="after")
    def _fits_its_step(self) -> Self:
        is_gate = self.step == "gate"
        if (self.chats != "all" and not is_gate) or (self.also and is_gate):
            raise ValueError("chats is only for a gate, and also only for the other steps")
        if self.first_hour and self.step != "canary":
            raise ValueError("first_hour is only for a canary")
        return self


class Story(Frozen):
    teaser: str
    brief: str
    scene: str
    cache_note: str = ""
    """Shown under the gate's figures."""
    lab_note: str = ""
    """Shown with every test, to say what was repaired first."""
    closing: str
    lesson: str = ""
    """For the field notebook."""


class Debrief(Frozen):
    measure: str
    diagnose: str
    optimize: str
    validate_: str = Field(alias="validate")
    monitor: str

    @property
    def steps(self) -> dict[str, str]:
        return {name.capitalize(): text for name, text in self.model_dump(by_alias=True).items()}


class Misconception(Frozen):
    belief: str
    answer: str


class Minutes(Frozen):
    """How long a workshop spends on each part."""

    prologue: Length = 15
    case_file: Length = 5
    crime_scene: Length = 30
    lab: Length = 30
    verdict: Length = 15
    desk: int = Field(0, ge=0, le=240)
    debrief: Length = 25


class Facilitation(Frozen):
    """For the presenter's console and the printable pack. Players never see it."""

    minutes: Minutes = Minutes()
    misconceptions: tuple[Misconception, ...] = ()
    questions: tuple[str, ...] = ()


class Case(Frozen):
    format: Literal[1]
    id: Slug
    number: int | None = None
    """Its place in the campaign, if it has one."""
    title: str = Field(min_length=1, max_length=80)
    policy: str
    harmed: MeasureName
    """The measure that the release made worse."""
    traffic: Traffic
    healthy: tuple[Change, ...] = ()
    """How this case's healthy release differs from the shop's."""
    picture: Picture | None = None
    shipped: Shipped
    story: Story
    suspects: dict[Layer, Suspect] = Field(min_length=len(LAYERS))
    variants: dict[Slug, tuple[Slug, ...]]
    """Named sets of charges, applied on top of the shipped release."""
    fix: Slug
    """The variant that closes the case."""
    guards: tuple[Guard, ...] = Field(min_length=2)
    desk: tuple[Paper, ...] = Field((), max_length=12)
    tools: tuple[Literal["diagnosis", "receipt", "cache", "habits", "resolved", "gate"], ...] = ()
    """Those that put its lesson to work on a player's own bill."""
    debrief: Debrief
    facilitation: Facilitation = Facilitation()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        charges = (charge.id for suspect in self.suspects.values() for charge in suspect.charges)
        for kind, ids in (("charges", charges), ("guards", (guard.id for guard in self.guards))):
            [(commonest, count)] = Counter(ids).most_common(1)
            if count > 1:
                raise ValueError(f"two {kind} have the same id, {commonest!r}")
        for layer, suspect in self.suspects.items():
            for charge in (charge for charge in suspect.charges if charge.layer != layer):
                place = f"suspects.{layer}.charges.{charge.id}"
                raise ValueError(f"{place}: {layer} must be charged on one of its own settings")
            if suspect.guilty and suspect.hints is None:
                raise ValueError(f"suspects.{layer}: a suspect whose charge works needs hints")
        for name in (*self.variants, self.fix):
            with place_of(f"variants.{name}" if name in self.variants else "fix"):
                self.variant(name)
        for paper in self.desk:
            with place_of(f"desk.{paper.id}"):
                self.variant(paper.variant)
        return self

    def shows_picture(self, *, closed: bool) -> bool:
        return self.picture is not None and (closed or not self.picture.gives_it_away)

    @property
    def label(self) -> str:
        if self.number is not None:
            return f"Case #{self.number}"
        return "Cold case" if self.id.startswith(COLD_PREFIX) else "Guest case"

    @property
    def charges(self) -> dict[str, Charge]:
        return {c.id: c for suspect in self.suspects.values() for c in suspect.charges}

    @property
    def culprits(self) -> list[Layer]:
        return [layer for layer, suspect in self.suspects.items() if suspect.guilty]

    @property
    def crimes(self) -> list[str]:
        """One for each culprit, or more if they are guilty twice."""
        return list(dict.fromkeys(c.crime for c in self.charges.values() if c.works))

    def hints_for(self, crime: str) -> Hints | None:
        return self.suspect(crime).hints if crime in self.suspects else self.charges[crime].hints

    @property
    def has_fix_order(self) -> bool:
        fix = self.variant(self.fix)
        return len(fix) > 1 and all(charge.days for charge in fix)

    def suspect(self, layer: str) -> Suspect:
        return self.suspects[cast(Layer, layer)]

    def named(self, charge_ids: Iterable[str]) -> list[Charge]:
        charges = self.charges
        try:
            return [charges[charge_id] for charge_id in charge_ids]
        except KeyError as error:
            raise InputError(f"There is no charge {error}.") from error

    def variant(self, name: str) -> list[Charge]:
        if name not in self.variants:
            known = ", ".join(self.variants)
            raise InputError(f"There is no variant {name!r}. Choose from: {known}.")
        return self.named(self.variants[name])
