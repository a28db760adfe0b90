"""An edition is a case with one version of the fixtures. A game keeps the one it began with."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from cases.dossier import Dossier
from cases.lab import Finding, examine
from cases.schema import Case
from cases.story import tell
from costlab.core.schema import digest
from game.models import StoredEdition, StoredWorld
from shopbot.engine.world import World
from shopbot.stored_runs import runner


@dataclass(frozen=True, eq=False)
class Edition:
    dossier: Dossier
    case: Case
    """With its quoted figures filled in."""
    _findings: dict[str, Finding] = field(default_factory=dict)

    @cached_property
    def _case_json(self) -> str:
        return self.dossier.case.model_dump_json(by_alias=True)

    @cached_property
    def key(self) -> str:
        return digest(self._case_json, self.dossier.world.fingerprint)

    def finding(self, charge_id: str) -> Finding:
        if charge_id not in self._findings:
            self._findings[charge_id] = examine(self.dossier, self.case.charges[charge_id])
        return self._findings[charge_id]

    def store(self) -> StoredEdition:
        world = self.dossier.world

        def stored_world() -> StoredWorld:
            rows, defaults = StoredWorld.objects.only("key"), {"json": world.model_dump_json()}
            return rows.get_or_create(key=world.fingerprint, defaults=defaults)[0]

        defaults = {"case": self._case_json, "world": stored_world}
        return StoredEdition.objects.only("key").get_or_create(key=self.key, defaults=defaults)[0]


def open_edition(case: Case, world: World) -> Edition:
    dossier = Dossier(case, world, runner)
    return Edition(dossier, tell(dossier))


@lru_cache(maxsize=64)
def stored_edition(key: str) -> Edition:
    stored = StoredEdition.objects.get(key=key)
    return open_edition(Case.model_validate_json(stored.case), _stored_world(stored.world_id))


@lru_cache(maxsize=4)
def _stored_world(key: str) -> World:
    return World.model_validate_json(StoredWorld.objects.get(key=key).json)
