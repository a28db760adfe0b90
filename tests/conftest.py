import json
import os
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import settings

from cases.catalogue import load_cases
from cases.dossier import Dossier
from costlab.cli.child import serving
from costlab.paths import ROOT
from shopbot.engine.agent import answer
from shopbot.engine.release import Change
from shopbot.engine.runs import Runner
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.world import load_world
from tests.provider import ENVIRONMENT, Provider
from tests.support import CASE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def world():
    return load_world(ROOT / "fixtures")


@pytest.fixture(scope="session")
def dossiers(world):
    runner = Runner()
    return {n: Dossier(case, world, runner) for n, case in load_cases(ROOT / "fixtures").items()}


@pytest.fixture(scope="session")
def dossier(dossiers):
    return dossiers[CASE]


@pytest.fixture(scope="session")
def release(world):
    """The healthy release, changed by keywords such as `model__tier="small"`."""

    def changed(**settings):
        return world.healthy.changed(
            Change(setting=name.replace("__", "."), value=value) for name, value in settings.items()
        )

    return changed


@pytest.fixture(scope="session")
def ask(world, release):
    def ask(question, customer="asha", history=(), **settings):
        return answer(
            world, release(**settings), SyntheticSource(world), customer, question, history
        )

    return ask


@pytest.fixture
def fixtures(tmp_path, monkeypatch):
    """A copy of the fixtures that is in use and may be edited."""
    copy = shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    monkeypatch.setenv("COSTLAB_FIXTURES_DIR", str(copy))
    return copy


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def live_server_and_folder(tmp_path_factory):
    """A server that has the loopback provider's key."""
    folder = tmp_path_factory.mktemp("live")
    with serving(folder, **ENVIRONMENT) as running:
        yield running, folder


@pytest.fixture
def provider(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "ANTHROPIC_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with Provider() as running:
        yield running


@pytest.fixture(scope="session")
def conformance():
    folder = os.environ.get("COSTLAB_CONFORMANCE_DIR")
    if not folder:
        pytest.skip("COSTLAB_CONFORMANCE_DIR is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def worked(conformance):
    rows = json.loads((conformance / "worked-numbers.json").read_text(), parse_float=Decimal)
    return {row["name"]: (row["inputs"], row["expected"]) for row in rows}
