"""`live.toml`, which a host writes to turn real models on. Without it, nothing can spend."""

import os
from abc import abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Self

from pydantic import AnyHttpUrl, Field, field_validator, model_validator

from costlab.core.pricing import Prices, PriceTable, Rates
from costlab.core.schema import Frozen, InputError, one_of, parse_data, read_text, validate
from costlab.core.trace import SYNTHETIC
from costlab.providers.minimums import known_minimums
from costlab.providers.prices import load_prices

ADAPTERS = {
    "anthropic": "costlab.providers.anthropic:Anthropic",
    "bedrock": "costlab.providers.bedrock:Bedrock",
    "openai": "costlab.providers.openai:OpenAI",
}
FILE_NAME = "live.toml"
FREE = "declared free by the host"
ModelName = Annotated[str, Field(pattern=r"^[!-~][ -~]{0,299}$")]
Dollars = Annotated[Decimal, Field(ge=0, le=100_000, allow_inf_nan=False)]


class Connection(Frozen):
    """Where calls go, and what they cost."""

    url: AnyHttpUrl | None = None
    """Without one, calls go to the provider itself."""
    key_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    prices: Path | None = None
    free: bool = False
    timeout_seconds: float = Field(60, gt=0, le=600)
    minimum_prefix: int | None = Field(None, ge=0)

    @field_validator("url")
    @classmethod
    def _holds_no_secret(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise ValueError("give no password or query here; name a key_variable instead")
        return url

    @model_validator(mode="after")
    def _may_be_free(self) -> Self:
        if self.free and (self.prices or not self.url):
            raise ValueError("only a source with a url and no prices can be free")
        return self

    @property
    @abstractmethod
    def model_names(self) -> Iterable[str]: ...

    def load_prices(self, folder: Path) -> Prices:
        if not self.free:
            return load_prices(self.prices and folder / expanduser(self.prices))
        rates = ("input", "cache_write", "cache_write_1h", "cache_read", "output")
        nothing = Rates.model_validate(dict.fromkeys(rates, 0))
        return PriceTable(version=FREE, models=dict.fromkeys(self.model_names, nothing))

    def minimum_for(self, model: str) -> int | None:
        own = self.minimum_prefix
        return known_minimums().of(model) if own is None else own

    def key(self, usual_variable: str, *, needed: bool = True) -> str:
        """A provider's usual key goes only to that provider, never to a `url`."""
        variable = self.key_variable or ("" if self.url else usual_variable)
        key = os.environ.get(variable, "").strip()
        if not key and (self.key_variable or (variable and needed)):
            raise InputError(f"Set {variable} in the environment, and start costlab again.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a character that no key has.")
        return key


class Endpoint(Connection):
    api: Annotated[str, one_of(ADAPTERS)]
    model: ModelName
    small_model: ModelName | None = None
    frontier_model: ModelName | None = None
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    cache_marks: bool = True
    reasoning_effort: str | None = None

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if (self.api == "bedrock") != bool(self.region):
            raise ValueError("a bedrock source needs a region, and no other has one")
        if self.reasoning_effort and self.api != "openai":
            raise ValueError("reasoning_effort is only for the openai api")
        return self

    @property
    def models(self) -> dict[str, str]:
        """By ShopBot's tiers."""
        own = {"standard": self.model, "small": self.small_model, "frontier": self.frontier_model}
        return {tier: model or self.model for tier, model in own.items()}

    @property
    def model_names(self) -> Iterable[str]:
        return self.models.values()


class LiveConfig(Frozen):
    cap_usd: Dollars = Decimal(1)
    """For all sources together, over the whole life of the database."""
    sources: dict[Annotated[str, Field(pattern=r"^[\w-]{1,30}$")], Endpoint] = {}

    @field_validator("sources")
    @classmethod
    def _leaves_the_name_free(cls, sources: dict[str, Endpoint]) -> dict[str, Endpoint]:
        if SYNTHETIC in map(str.lower, sources):
            raise ValueError(f"a live source cannot be called {SYNTHETIC}")
        return sources


def read_config(folder: Path) -> LiveConfig:
    path = folder / FILE_NAME
    return _parsed(read_text(path)) if path.exists() else LiveConfig()


@lru_cache(maxsize=1)
def _parsed(text: str) -> LiveConfig:
    """It is read before every call, so that an edit applies at once."""
    return validate(LiveConfig, parse_data(text, FILE_NAME), FILE_NAME)
