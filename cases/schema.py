"""What a case file holds. Its text may quote figures by name, but never states one."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Annotated, Literal, Self, cast

from pydantic import AfterValidator, Field, model_validator

from cases.measures import MEASURES
from cases.records import RECORDS
from costlab.core.gate.decision import Bound
from costlab.core.schema import Frozen, InputError
from shopbot.engine.release import LAYERS, Change, Layer

CHARGES_PER_SUSPECT = 6
LIVES = 3


def _one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name!r} is not one of: {', '.join(names)}")
        return name

    return AfterValidator(check)


Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=60)]
Length = Annotated[int, Field(ge=1, le=240)]
MeasureName = Annotated[str, _one_of(MEASURES)]


class Charge(Change):
    """An accusation: the one change that should prove a suspect guilty."""

    id: Slug
    title: str
    works: bool = False
    """The author's claim, which the checker tests. The Lab goes by what it measures."""
    lesson: str = ""
    """Shown after the test."""


class Exhibit(Frozen):
    title: str
    note: str
    measures: tuple[MeasureName, ...] = ()
    record: Annotated[str, _one_of(RECORDS)]


class Hints(Frozen):
    where: str
    what: str
    why: str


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


class Purpose(Frozen):
    """What the release was for. A fix that loses it cannot close the case."""

    title: str
    answer_contains: str = Field(min_length=1)


class Shipped(Frozen):
    name: str
    title: str
    notes: tuple[str, ...]
    changes: tuple[Change, ...] = Field(min_length=1)
    purpose: Purpose


class Traffic(Frozen):
    suite: str
    scene: tuple[str, ...] = Field(min_length=1)
    """The questions reproduced at the crime scene. The first is the one in the case file."""
    lab: tuple[str, ...] = Field(min_length=1)
    scene_log: Literal["every_attempt", "successful_calls"]


class Guard(Frozen):
    """A standing check. It fires when a release's measure breaks the limit."""

    id: Slug
    title: str
    measure: MeasureName
    bound: Bound
    limit: Decimal = Field(allow_inf_nan=False)
    times_healthy: bool = False
    """Whether the limit is a multiple of the healthy release's figure."""
    lesson: str


class Story(Frozen):
    teaser: str
    brief: str
    scene: str
    cache_note: str
    closing: str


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
    debrief: Length = 25


class Facilitation(Frozen):
    """For the presenter's console and the printable pack. Players never see it."""

    minutes: Minutes = Minutes()
    misconceptions: tuple[Misconception, ...] = ()
    questions: tuple[str, ...] = ()


class Case(Frozen):
    format: Literal[1]
    id: Slug
    number: int
    title: str
    policy: str
    harmed: MeasureName
    """The measure that the release made worse."""
    traffic: Traffic
    shipped: Shipped
    story: Story
    suspects: dict[Layer, Suspect] = Field(min_length=len(LAYERS))
    variants: dict[Slug, tuple[Slug, ...]]
    """Named sets of charges, applied on top of the shipped release."""
    fix: Slug
    """The variant that closes the case."""
    guards: tuple[Guard, ...] = Field(min_length=2)
    debrief: Debrief
    facilitation: Facilitation = Facilitation()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(self.charges) < len(LAYERS) * CHARGES_PER_SUSPECT:
            raise ValueError("two charges have the same id")
        for layer, suspect in self.suspects.items():
            if any(charge.layer != layer for charge in suspect.charges):
                raise ValueError(f"a charge against {layer} must change one of its own settings")
            if suspect.guilty and suspect.hints is None:
                raise ValueError(f"{layer} has a charge that works, so it needs hints")
        for name in (*self.variants, self.fix):
            self.variant(name)
        return self

    @property
    def charges(self) -> dict[str, Charge]:
        return {c.id: c for suspect in self.suspects.values() for c in suspect.charges}

    @property
    def culprits(self) -> list[Layer]:
        return [layer for layer, suspect in self.suspects.items() if suspect.guilty]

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
