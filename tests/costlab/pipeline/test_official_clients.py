"""Applications on the providers' own clients, unchanged, through the whole pipeline."""

import sys

import pytest

from costlab.paths import ROOT
from tests.gates import APPS, Gate, by_size, unmet
from tests.provider import Say

PROMPT = "Help the customer. " * 40
# Each conversation starts a client, which takes about a second, so there are few of them.
POLICY = (ROOT / "fixtures/policies/teaching.toml").read_text().replace("cases = 60", "cases = 2")


@pytest.mark.parametrize(("name", "streamed"), [("openai", False), ("anthropic", True)])
def test_retries_are_attempts_and_only_a_regression_is_blocked(tmp_path, provider, name, streamed):
    files = {"app/app.py": (APPS / f"with_{name}.py").read_text(), "app/prompt.txt": PROMPT}
    gate = Gate(
        tmp_path,
        provider,
        cases=2,
        files=files | {"policy.toml": POLICY},
        policy_kind="teaching",
        application__command=[sys.executable, "app.py"],
        run__cache="cold",
    )
    seen = set()

    def busy_at_first(received):
        is_new = received.raw not in seen
        seen.add(received.raw)
        return Say(status=429, headers={"retry-after-ms": "1"}) if is_new else by_size(received)

    provider.improvise = busy_at_first
    (tmp_path / "app/prompt.txt").write_text(PROMPT + "Be kind.")
    assert gate.judged()["verdict"] == "PASS"
    for conversation in gate.conversations():
        assert [(a.status, a.streamed) for a in conversation.attempts] == [
            (429, streamed),
            (200, streamed),
        ]
        assert conversation.attempts[1].usage.output == 20
    (tmp_path / "app/prompt.txt").write_text(PROMPT * 2)
    assert unmet(gate.judged()) == {"cost_per_resolved": "BLOCK"}
