"""A gate for ShopBot, in the same files as anyone's."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.schema import read_text
from costlab.pipeline import scaffold
from costlab.pipeline.project import POLICY, SETTINGS, SUITE
from shopbot.engine import rubric
from shopbot.engine.release import Release
from shopbot.engine.runs import history_of
from shopbot.engine.suite import Suite
from shopbot.engine.world import Policy, World

RELEASE = "app/shop/release.toml"
PRICES = "prices/teaching.toml"


def write_gate(
    folder: Path,
    fixtures: Path,
    world: World,
    suite: Suite,
    policy: Policy,
    releases: tuple[Release, Release],
) -> None:
    """The first release is approved, and the second is the candidate."""
    baseline, candidate = (tomlkit.dumps(release.model_dump(mode="json")) for release in releases)
    shop = [path for path in (fixtures / "shop").rglob("[!.]*") if path.is_file()]
    files = {f"app/{p.relative_to(fixtures)}": read_text(p) for p in (*shop, fixtures / PRICES)}
    settings: Any = tomlkit.parse(read_text(scaffold.GATE_FILES / "shopbot.toml"))
    settings["application"]["command"][0] = sys.executable
    settings["run"]["cache"] = "cold" if suite.gap_minutes is None else "warm"
    settings["policy_kind"] = "teaching" if isinstance(policy, TeachingPolicy) else "production"
    files |= {
        RELEASE: baseline,
        SETTINGS: settings.as_string(),
        POLICY: tomlkit.dumps(policy.model_dump(mode="json", exclude_none=True)),
        SUITE: scaffold.as_lines(_cases(world, suite)),
        "prices.toml": read_text(fixtures / PRICES),
    }
    scaffold.create(folder, files)
    (folder / RELEASE).write_text(candidate, "utf-8")


def _cases(world: World, suite: Suite) -> Iterator[dict[str, Any]]:
    for question in suite.questions:
        facts, promises, secrets = rubric.expected(world.shop, question)
        message = {
            "customer": question.customer,
            "question": question.text,
            "history": [exchange.model_dump() for exchange in history_of(world, question)],
            "carrier": question.carrier,
            "order": question.order or "",
        }
        checks = {"contains": facts, "critical": [*promises, *secrets]}
        yield {"id": question.id, "slice": question.slice, "input": message, **checks}
