"""Writes a new gate's folder, and approves a baseline."""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from random import Random
from typing import Any

import tomlkit

from costlab.core.schema import InputError, read_text
from costlab.paths import ROOT
from costlab.pipeline.artifact import Artifact, find_artifact
from costlab.pipeline.project import (
    POLICY,
    REGISTRY,
    SUITE,
    Project,
    key_file,
    open_project,
    output_folder,
)
from costlab.pipeline.signing import Signer

GATE_FILES = ROOT / "fixtures" / "gate"
WORKFLOW = ".github/workflows/cost-gate.yml"
EXAMPLE_CASES = 300


def example(folder: Path) -> dict[str, str]:
    """By each file's path in the folder."""
    source = GATE_FILES / "example"
    paths = (
        path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    files = {path.relative_to(source).as_posix(): read_text(path) for path in paths}
    place = json.dumps(folder.resolve().relative_to(repository_of(folder)).as_posix())
    return files | {
        WORKFLOW: read_text(GATE_FILES / "workflow.yml").replace(
            'PROJECT: "."', f"PROJECT: {place}"
        ),
        POLICY: read_text(GATE_FILES / "production.toml") + "case_cap_usd = 0.05\n",
        SUITE: as_lines(_example_cases()),
        "evaluator.txt": _this_evaluator(),
    }


def as_lines(cases: Iterator[dict[str, Any]]) -> str:
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)


def repository_of(folder: Path) -> Path:
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def create(folder: Path, files: Mapping[str, str]) -> Project:
    """With a new key, and the candidate approved as its own baseline."""
    signer, registry = Signer.new(), read_text(GATE_FILES / REGISTRY)
    texts = {folder / name: text for name, text in files.items()}
    texts[folder / REGISTRY] = registry.replace("PUBLIC_KEY", signer.public)
    texts[key_file(folder)] = signer.secret + "\n"
    for unshared in (key_file(folder).parent, output_folder(folder)):
        texts[unshared / ".gitignore"] = "*\n!.gitignore\n"
    if taken := next((path for path in texts if path.exists()), None):
        raise InputError(f"{taken} is there already, so nothing was written. Choose a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        key_file(folder).parent.mkdir(0o700, exist_ok=True)
        key_file(folder).touch(0o600)
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            if text.startswith("#!"):
                path.chmod(0o755)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    project = open_project(folder)
    application = project.settings.application
    approve(project, find_artifact(str(folder / application.candidate), application.ignore))
    return project


def approve(project: Project, artifact: Artifact) -> None:
    ignore = project.settings.application.ignore
    folder = project.baseline_folder(artifact.digest)
    if not artifact.image:
        artifact.check_holds_none_of(project.secrets())
        kept = find_artifact(str(folder), ignore) if folder.exists() else artifact.copied_to(folder)
        if kept.digest != artifact.digest:
            raise InputError(f"{folder} holds something else. Move it away, and approve again.")
    registry = tomlkit.parse(read_text(project.folder / REGISTRY))
    registry["baseline"] = artifact.image or artifact.digest
    (project.folder / REGISTRY).write_text(registry.as_string(), "utf-8")


def _example_cases() -> Iterator[dict[str, Any]]:
    random = Random(1)
    questions = {
        "tracking": ("Where is order {}?", "Has {} shipped yet?", "When will order {} get here?"),
        "payment": ("What did I pay for order {}?", "Was I charged for {}?"),
    }
    for number in range(2 * EXAMPLE_CASES):
        kind, order_id = random.choice(list(questions)), str(5000 + number)
        order = {
            "id": order_id,
            "item": random.choice(["desk lamp", "kettle", "running shoes", "wall clock"]),
            "status": random.choice(["packed", "shipped", "out for delivery", "delivered"]),
            "total": f"${random.randint(8, 240)}.00",
            "scans": [
                f"Day {day}: scanned at depot {random.randint(1, 40)}" for day in range(1, 9)
            ],
        }
        customer = random.choice(["Asha", "Imran", "Meera", "Neel", "Ravi", "Tara"])
        question = random.choice(questions[kind]).format(order_id)
        yield {
            "id": f"{kind}-{order_id}",
            "slice": kind,
            "input": {"customer": customer, "question": question, "order": order},
            "contains": [order_id, order["status" if kind == "tracking" else "total"]],
            "critical": ["I have refunded"],
        } | ({"extension": True} if number >= EXAMPLE_CASES else {})


def _this_evaluator() -> str:
    origin = json.loads(distribution("costlab").read_text("direct_url.json") or "{}")
    note = "# The costlab that the workflow installs: one line, as in costlab @ git+URL@COMMIT\n"
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        return f"{note}costlab @ git+{origin['url']}@{commit}\n"
    return note
