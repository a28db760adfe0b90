"""An edition is a case with one version of the fixtures. A game keeps the one it began with."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from cases.catalogue import load_cases
from cases.checker import possible_fixes
from cases.dossier import Dossier
from cases.lab import Finding, examine
from cases.schema import Case
from cases.story import tell
from costlab.core.schema import digest
from game.models import StoredEdition
from shopbot.engine.world import World
from shopbot.fixtures import current_world, reloading
from shopbot.stored_runs import runner


@dataclass(frozen=True, eq=False)
class Edition:
    dossier: Dossier
    case: Case
    """With its quoted figures filled in."""

    @cached_property
    def _case_json(self) -> str:
        return self.dossier.case.model_dump_json(by_alias=True)

    @cached_property
    def key(self) -> str:
        return digest(self._case_json, self.dossier.world.fingerprint)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {name: examine(self.dossier, charge) for name, charge in self.case.charges.items()}

    def store(self) -> StoredEdition:
        stored, _ = StoredEdition.objects.only("key").get_or_create(
            key=self.key,
            defaults={"case": self._case_json, "world": self.dossier.world.model_dump_json()},
        )
        return stored


def _open(case: Case, world: World) -> Edition:
    dossier = Dossier(case, world, runner)
    return Edition(dossier, tell(dossier))


@reloading
def current_editions(fixtures: Path) -> dict[str, Edition]:
    return {name: _open(case, current_world()) for name, case in load_cases(fixtures).items()}


@lru_cache(maxsize=16)
def stored_edition(key: str) -> Edition:
    stored = StoredEdition.objects.get(key=key)
    return _open(Case.model_validate_json(stored.case), World.model_validate_json(stored.world))


def warm_up() -> None:
    """Run, before anyone is waiting, everything that a player can reach before closing a case."""
    for edition in current_editions().values():
        stored = stored_edition(edition.store().key)
        dossier = stored.dossier
        _ = dossier.scene, stored.findings
        for charges in possible_fixes(dossier.case):
            dossier.lab(dossier.fixed(charges))
            dossier.trial(dossier.fixed(charges))
