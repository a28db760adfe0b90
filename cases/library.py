"""The parts that cold cases are made from, and how a case is put together from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from cases import schema
from cases.catalogue import stock_charges
from cases.schema import Case, Exhibit, Guard, Slug
from costlab.core.schema import Frozen, digest, load, validate
from shopbot.engine.release import Change, Layer


class Fault(Frozen):
    id: Slug
    ways: tuple[tuple[Change, ...], ...] = Field(min_length=1)
    cure: Slug
    signal: str
    chat: str
    """A question in which it shows."""
    in_picture: bool = False
    """Whether it can be found without its suspect's own records."""
    finding: str
    lesson: str
    hints: dict[str, str]
    guard: dict[str, Any]

    @property
    def layer(self) -> Layer:
        return self.ways[0][0].layer


class Harmless(Frozen):
    title: str
    changes: tuple[Change, ...]
    purpose: schema.Purpose


class StockSuspect(Frozen):
    statements: tuple[str, ...]
    notes: tuple[str, ...]
    signal: str
    finding: str
    charges: tuple[Slug, ...]
    exhibits: tuple[Exhibit, ...]


class Library(Frozen):
    policy: str
    healthy: tuple[Change, ...]
    adjectives: tuple[str, ...]
    nouns: tuple[str, ...]
    openings: tuple[str, ...]
    lost_hint: str
    traffic: schema.Traffic
    story: schema.Story
    picture: schema.Picture
    lost: Exhibit
    debrief: schema.Debrief
    facilitation: schema.Facilitation
    quiet_guards: tuple[Guard, ...]
    suspects: dict[Layer, StockSuspect]
    harmless: tuple[Harmless, ...]
    faults: tuple[Fault, ...]


def load_library(fixtures: Path) -> Library:
    return load(Library, fixtures / "library/cold.toml")


@dataclass(frozen=True)
class Dice:
    """Draws by hashing, because `random` promises no sequence from one Python to the next."""

    seed: str

    def shuffled[Item](self, what: str, items: Sequence[Item]) -> list[Item]:
        places = sorted(range(len(items)), key=lambda n: digest(self.seed, what, str(n)))
        return [items[place] for place in places]

    def pick[Item](self, what: str, items: Sequence[Item]) -> Item:
        return self.shuffled(what, items)[0]


def assemble(
    fixtures: Path,
    library: Library,
    case_id: str,
    faults: Sequence[Fault],
    dice: Dice,
    *,
    gap: bool,
) -> Case:
    """The faults must be in different layers. With `gap`, one suspect's records are lost."""
    guilty = {fault.layer: fault for fault in faults}
    harmless = dice.pick("harmless", library.harmless)
    made = [change for fault in faults for change in dice.pick(fault.id, fault.ways)]
    findable = [n for n in library.suspects if n not in guilty or guilty[n].in_picture]
    # A gap over an innocent suspect costs the player nothing, so a guilty one is likelier.
    findable += 2 * [layer for layer in findable if layer in guilty]
    lost = dice.pick("gap", findable) if gap and findable else None
    chats = dict.fromkeys([*(fault.chat for fault in faults), *library.traffic.scene])
    notes = [dice.pick(layer, suspect.notes) for layer, suspect in library.suspects.items()]
    guards = [{"id": fault.id, "lesson": fault.lesson, **fault.guard} for fault in faults]
    story = library.story.model_dump() | {
        "brief": f"{dice.pick('opening', library.openings)}\n\n{library.story.brief}",
        "lesson": " ".join(fault.lesson for fault in faults),
    }
    case = {
        "format": 1,
        "id": case_id,
        "title": f"The {dice.pick('one', library.adjectives)} {dice.pick('two', library.nouns)}",
        "policy": library.policy,
        "harmed": "cost_per_resolved",
        "healthy": library.healthy,
        "traffic": library.traffic.model_dump() | {"scene": list(chats)[:2]},
        "picture": library.picture,
        "shipped": {
            "name": f"CR-{dice.pick('name', range(1200, 1400))}",
            "title": harmless.title,
            "notes": dice.shuffled("notes", notes),
            "changes": list({c.setting: c for c in (*harmless.changes, *made)}.values()),
            "purpose": harmless.purpose,
        },
        "story": story,
        "suspects": {
            layer: _suspect(fixtures, library, layer, guilty.get(layer), dice, lost=layer == lost)
            for layer in library.suspects
        },
        "variants": {"shipped": [], "fixed": [fault.cure for fault in faults]},
        "fix": "fixed",
        "guards": dice.shuffled("guards", [*guards, *library.quiet_guards]),
        "debrief": library.debrief,
        "facilitation": library.facilitation,
    }
    return validate(Case, case, "cold.toml")


def _suspect(
    fixtures: Path, library: Library, layer: Layer, fault: Fault | None, dice: Dice, *, lost: bool
) -> dict[str, Any]:
    stock, charges = library.suspects[layer], stock_charges(fixtures)
    listed = [charges[name] for name in dice.shuffled(f"{layer} charges", stock.charges)]
    suspect = {
        "statement": dice.pick(f"{layer} says", stock.statements),
        "signal": stock.signal,
        "finding": "The records are lost, so nobody can say." if lost else stock.finding,
        "alibi_unclear": lost and not fault,
        "exhibits": [library.lost] if lost else stock.exhibits,
        "charges": listed,
    }
    if fault is None:
        return suspect
    where = library.lost_hint if lost else f"Call on {layer.title()}, and compare every row."
    cure = {"works": True, "lesson": f"{fault.finding} {fault.lesson}"}
    return suspect | {
        "signal": fault.signal,
        "finding": fault.finding,
        "hints": {"where": where, **fault.hints},
        "charges": [c.model_copy(update=cure) if c.id == fault.cure else c for c in listed],
    }
