"""`gate.toml` and `registry.toml`: what the gate trusts, and no candidate can change."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)
lazy from jsonschema import Draft202012Validator, SchemaError

from costlab.core.gate.record import Source
from costlab.core.schema import Frozen, one_of
from costlab.providers.config import Connection, Dollars, ModelName
from costlab.providers.gateway.apis import BY_PROVIDER

SYNTHETIC_MODELS = {
    "parrot": "costlab.providers.gateway.synthetic:parrot",
    "shopbot": "shopbot.gate.model:answer",
}
IMAGE_PLACE = "{image}"
IMAGE = re.compile(r"(\S+@)?(?P<digest>sha256:[0-9a-f]{64})")


def _whole_digest(text: str) -> str:
    if not IMAGE.fullmatch(text):
        raise ValueError("give the whole digest, as `costlab gate digest` prints it")
    return text


Digest = Annotated[str, AfterValidator(_whole_digest)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"\S")]


class Application(Frozen):
    candidate: str = "app"
    command: tuple[str, ...] = Field(min_length=1)
    ignore: tuple[str, ...] = (".git", "__pycache__", ".venv")
    """Neither hashed nor copied, so they cannot change a run."""
    variables: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], str] = {}

    @property
    def takes_images(self) -> bool:
        return any(IMAGE_PLACE in word for word in self.command)


class Caps(Frozen):
    cache: Literal["cold", "warm"] = "warm"
    repetitions: int = Field(1, ge=1, le=20)
    workers: int = Field(4, ge=1, le=64)
    budget_usd: Dollars = Decimal(5)
    conversation_usd: Dollars = Decimal("0.5")
    calls: int = Field(20, ge=1, le=1000)
    output_tokens: int = Field(1024, ge=1, le=1_000_000)
    seconds: float = Field(120, gt=0, le=3600)
    minutes: float = Field(60, gt=0, le=1440)


class Escalation(Frozen):
    owner: Name
    expires: date
    """Its last day, in UTC."""


class Allowance(Frozen):
    data_classes: tuple[Name, ...]
    escalation: Escalation | None = None

    def has_expired(self, today: date) -> bool:
        return self.escalation is not None and self.escalation.expires < today


class Provider(Connection):
    models: dict[ModelName, Allowance] = Field(min_length=1)
    extra_fields: tuple[str, ...] = ()
    unbilled_statuses: tuple[Annotated[int, Field(ge=400, le=599)], ...] = ()

    @property
    def model_names(self) -> Iterable[str]:
        return self.models


class ToolContract(Frozen):
    fields: tuple[str, ...]
    """Every key that a result may hold, at any depth."""
    tokens: PositiveInt
    arguments: dict[str, str | int | bool] = {}
    shape: dict[str, Any] = Field({}, alias="schema")

    @field_validator("shape")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if schema:
            try:
                Draft202012Validator.check_schema(schema)
            except SchemaError as error:
                raise ValueError(f"this is not a JSON Schema: {error.message}") from error
        return schema


class Passages(Frozen):
    opening: re.Pattern[str]
    most: NonNegativeInt


class Contracts(Frozen):
    cases: tuple[str, ...] = Field((), max_length=50)
    prefixes: NonNegativeInt = 1
    first_prompt_tokens: PositiveInt = 8000
    passages: Passages | None = None
    attempts: int = Field(3, ge=1, le=100)
    calls: int = Field(8, ge=1, le=1000)
    tools: dict[str, ToolContract] = Field({}, max_length=100)


class Settings(Frozen):
    format: Literal[1]
    source: Source = "synthetic"
    admit: tuple[Source, ...] = ("live",)
    valid_days: int = Field(7, ge=1, le=365)
    data_class: Name
    policy_kind: Literal["production", "teaching"] = "production"
    synthetic_model: Annotated[str, one_of(SYNTHETIC_MODELS)] = "parrot"
    application: Application
    providers: dict[Annotated[str, one_of(BY_PROVIDER)], Provider] = Field(min_length=1)
    run: Caps = Caps()
    static: Contracts = Contracts()

    @model_validator(mode="after")
    def _names_its_budget(self) -> Self:
        if self.source == "live" and "budget_usd" not in self.run.model_fields_set:
            raise ValueError("a live source spends money, so give budget_usd in [run]")
        return self


class Waiver(Frozen):
    criterion: Name
    approver: Name
    scope: Digest
    expires: date
    reason: str = ""


class Registry(Frozen):
    format: Literal[1]
    keys: tuple[Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")], ...]
    baseline: Digest
    renewals: tuple[Digest, ...] = ()
    exceptions: tuple[Waiver, ...] = ()
