import pytest

from costlab.providers.config import Endpoint
from costlab.providers.live import LiveSource, Provider
from shopbot.engine.agent import answer
from tests.provider import PRICES


class Notebook:
    """A ledger with no cap."""

    def __init__(self):
        self.reserved, self.settled = [], []

    def reserve(self, model, worst):
        self.reserved.append(worst)
        return len(self.reserved)

    def settle(self, entry, settlement):
        self.settled.append(settlement)


@pytest.fixture
def ledger():
    return Notebook()


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr("costlab.providers.live.sleep", slept.append)
    return slept


@pytest.fixture
def connect(provider, tmp_path):
    (tmp_path / "prices.toml").write_text(PRICES)
    return lambda api, **more: Provider(
        "test", Endpoint(**provider.settings(api, **more)), tmp_path
    )


@pytest.fixture
def ask_live(provider, connect, ledger, pauses, world, release):
    def ask(api, *script, endpoint=None, history=(), **settings):
        provider.script += script
        source = LiveSource(connect(api, **endpoint or {}), ledger)
        return answer(world, release(**settings), source, "asha", "Where is my order?", history)

    return ask
