"""All the fixtures that a run depends on, as one value with one fingerprint."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from costlab.core.gate.classroom import ClassroomPolicy
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.pricing import PriceTable
from costlab.core.schema import Frozen, InputError, digest, load, read_data, read_text, validate
from shopbot.engine.language import Language
from shopbot.engine.release import Change, Release
from shopbot.engine.shop import Account, Order, Shipment, Shop, SupportCase
from shopbot.engine.suite import Suite, load_suite

Policy = TeachingPolicy | ClassroomPolicy


class Prompts(Frozen):
    instructions: dict[Literal["standard", "short"], str] = Field(min_length=2)
    greetings: dict[Literal["plain", "timed"], str] = Field(min_length=2)
    session: str
    when_stuck: dict[str, str] = {}
    note: str = ""
    recap: str = ""


class World(Frozen):
    shop: Shop
    prompts: Prompts
    language: Language
    healthy: Release
    prices: PriceTable
    suites: dict[str, Suite]
    policies: dict[str, Policy]

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        self.account(self.shop.default_customer)
        self.check_fields(self.healthy)
        for suite in self.suites.values():
            for question in suite.questions:
                order = self.account(question.customer).order(question.order)
                if question.need in ("tracking", "order", "return", "cancel") and not order:
                    raise ValueError(f"question {question.id} needs one of its customer's orders")
        return self

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.model_dump_json())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, World) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def account(self, customer: str) -> Account:
        if customer not in self.shop.accounts:
            known = ", ".join(self.shop.accounts)
            raise InputError(f"There is no customer {customer!r}. Choose from: {known}.")
        return self.shop.accounts[customer]

    @cached_property
    def record_fields(self) -> dict[str, list[str]]:
        """The names that each allowlist may hold."""
        profiles = (account.profile.model_dump() for account in self.shop.accounts.values())
        return {
            "profile_fields": list(dict.fromkeys(name for p in profiles for name in p)),
            "order_fields": list(Order.model_fields),
            "shipment_fields": [
                name for name in Shipment.model_fields if name != "carrier_is_down"
            ],
            "case_fields": list(SupportCase.model_fields),
        }

    def changed(self, release: Release, changes: Iterable[Change]) -> Release:
        release = release.changed(changes)
        self.check_fields(release)
        return release

    def check_fields(self, release: Release) -> None:
        for setting, names in self.record_fields.items():
            allowed = getattr(release.tools, setting)
            if allowed != "all" and (unknown := sorted(set(allowed) - set(names))):
                raise InputError(
                    f"tools.{setting}: there is no field {unknown[0]!r}; try {', '.join(names)}"
                )


def _load_policy(path: Path) -> Policy:
    """Only one that resamples has a seed."""
    return load(ClassroomPolicy, path) if "seed" in read_data(path) else load(TeachingPolicy, path)


def load_world(fixtures: Path) -> World:
    def files(pattern: str) -> list[Path]:
        return sorted(fixtures.glob(pattern))

    shop = load(
        Shop,
        fixtures / "shop/shop.toml",
        accounts={path.stem: load(Account, path) for path in files("shop/customers/*.json")},
        policy_pages={path.stem: read_text(path) for path in files("shop/policies/*.md")},
    )
    parts = {
        "shop": shop,
        "prompts": load(Prompts, fixtures / "shop/prompts.toml"),
        "language": load(Language, fixtures / "shop/language.toml"),
        "healthy": load(Release, fixtures / "shop/release.toml"),
        "prices": load(PriceTable, fixtures / "prices/teaching.toml"),
        "suites": {path.stem: load_suite(path) for path in files("suites/*.toml")},
        "policies": {path.stem: _load_policy(path) for path in files("policies/*.toml")},
    }
    return validate(World, parts, "fixtures")
