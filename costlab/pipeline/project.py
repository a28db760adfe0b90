"""A gate's folder: the trusted files, read once, and where everything else goes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os.path import expanduser
from pathlib import Path

from pydantic import BaseModel

from costlab.core.gate.production import ProductionPolicy
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.schema import (
    LARGEST_FILE_BYTES,
    InputError,
    digest,
    parse_data,
    read_text,
    validate,
)
from costlab.pipeline import suite
from costlab.pipeline.settings import Registry, Settings
from costlab.pipeline.signing import KEY_VARIABLE
from costlab.pipeline.suite import Case
from costlab.providers.gateway.apis import BY_PROVIDER

SETTINGS, POLICY, SUITE, REGISTRY = "gate.toml", "policy.toml", "suite.jsonl", "registry.toml"


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: Settings
    policy: ProductionPolicy | TeachingPolicy
    cases: dict[str, Case]
    registry: Registry
    hashes: dict[str, str]
    """Of all that a verdict rests on but the registry, where an exception can be added later."""

    def baseline_folder(self, artifact_digest: str) -> Path:
        return self.folder / "baselines" / artifact_digest.rpartition(":")[2][:12]

    @property
    def key_file(self) -> Path:
        return key_file(self.folder)

    def secrets(self) -> list[str]:
        """Every key that this gate could be using."""
        providers = self.settings.providers.items()
        names = (own.key_variable or BY_PROVIDER[name].key_variable for name, own in providers)
        found = [os.environ.get(name, "") for name in (KEY_VARIABLE, *names)]
        return [
            key.strip()
            for key in (*found, read_text(self.key_file) if self.key_file.exists() else "")
        ]

    @cached_property
    def looks(self) -> int:
        return 1 + any(case.extension for case in self.cases.values())

    def schedule(self, look: int) -> Iterator[tuple[Case, int]]:
        """What that look adds, with each repetition."""
        for case in self.cases.values():
            if case.extension == (look > 1):
                yield from ((case, n + 1) for n in range(self.settings.run.repetitions))


def key_file(folder: Path) -> Path:
    return folder / "private" / "signing.key"


def output_folder(folder: Path) -> Path:
    return folder / "out"


def open_project(folder: Path) -> Project:
    if not (folder / SETTINGS).is_file():
        raise InputError(
            f"There is no {folder / SETTINGS}. Name the folder that `gate init` wrote."
        )
    texts: dict[str, str] = {}

    def text_of(name: str, largest: int = LARGEST_FILE_BYTES) -> str:
        texts[name] = read_text(folder / expanduser(name), largest)
        return texts[name]

    def read[Model: BaseModel](model: type[Model], name: str) -> Model:
        return validate(model, parse_data(text_of(name), name), name)

    settings = read(Settings, SETTINGS)
    is_teaching = settings.policy_kind == "teaching"
    policy = read(TeachingPolicy, POLICY) if is_teaching else read(ProductionPolicy, POLICY)
    cases = suite.read_suite(text_of(SUITE, suite.LARGEST_BYTES), SUITE)
    slices = {case.slice.casefold() for case in cases.values()}
    for name in policy.slices if isinstance(policy, ProductionPolicy) else ():
        if name.casefold() not in slices:
            raise InputError(f"{POLICY}: no case in {SUITE} has the slice {name!r}.")
    for provider in settings.providers.values():
        if provider.prices:
            text_of(str(provider.prices))
    hashes = {name: digest(text) for name, text in texts.items()}
    return Project(folder, settings, policy, cases, read(Registry, REGISTRY), hashes)
