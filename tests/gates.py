"""A small gate around a quick application, with a provider on loopback."""

import json
import sys
from functools import reduce

import tomlkit
from click.testing import CliRunner

from costlab.cli.main import costlab as launcher
from costlab.core.gate.record import Evaluation
from costlab.paths import ROOT
from costlab.pipeline import scaffold
from costlab.pipeline.signing import Signer
from tests.provider import ENVIRONMENT, PRICES, Say
from tests.support import costlab

APPS = ROOT / "tests/apps"
POLICY = """version = "test-1"
seed = 1
resamples = 999
minimum_cases = 12
cost_per_resolved = { percent_more = 10 }
cost_review_above = { percent_more = 8 }
resolution_floor_percent = 50
resolution_drop = { points_less = 40 }
"""


def by_size(received):
    """A provider whose bill follows the request's length."""
    return Say(usage=(len(received.raw) // 4, 0, 0, 20))


class Gate:
    def __init__(self, folder, provider=None, cases=12, extra=0, files=None, **settings):
        """Settings are keywords such as `run__calls=3`."""
        self.folder, self.evidence = folder, folder / "out/evidence.json"
        models = {"m": {"data_classes": ["customer"]}, "dear": {"data_classes": ["public"]}}
        upstream = {"prices": "prices.toml", "minimum_prefix": 64, "models": models}
        own = {"format": 1, "data_class": "customer", "run": {"budget_usd": 5}}
        own["application"] = {"command": [sys.executable, "-S", "app.py"]}
        own["static"] = {"cases": ["c00"], "prefixes": 0}
        if provider:
            provider.improvise = by_size
            upstream |= {"url": provider.url, "key_variable": "TEST_KEY"}
            own["source"] = "live"
        own["providers"] = {"openai": upstream, "anthropic": dict(upstream)}
        for name, value in settings.items():
            *tables, key = name.split("__")
            reduce(lambda table, name: table.setdefault(name, {}), tables, own)[key] = value
        suite = (
            {"id": f"c{n:02}", "input": f"Where is parcel {n:02}?", "contains": "parcel"}
            | {"critical": "free money", "extension": n >= cases}
            for n in range(cases + extra)
        )
        usual = {
            "gate.toml": tomlkit.dumps(own),
            "policy.toml": POLICY,
            "suite.jsonl": scaffold.as_lines(suite),
            "prices.toml": PRICES + PRICES.partition("\n")[2].replace("models.m", "models.dear"),
            "app/app.py": (APPS / "plain.py").read_text(),
            "app/manners.json": "{}",
        }
        scaffold.create(folder, usual | (files or {}))

    def behave(self, **manners):
        (self.folder / "app/manners.json").write_text(json.dumps(manners))
        return self

    def step(self, name, *arguments, **variables):
        return costlab("gate", name, str(self.folder), *arguments, **ENVIRONMENT, **variables)

    def run(self, *arguments):
        done = self.step("run", "--json", *arguments)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def decide(self, *arguments, step="decide"):
        """In this process, which is quicker."""
        words = ["gate", step, str(self.folder), "--json", *arguments]
        done = CliRunner().invoke(launcher, words, catch_exceptions=False)
        return json.loads(done.stdout) | {"exit": done.exit_code}

    def verify(self, *arguments):
        return self.decide(*arguments, step="verify")

    def judged(self, **manners):
        self.behave(**manners).run()
        return self.decide()

    @property
    def evaluation(self):
        return Evaluation.model_validate(json.loads(self.evidence.read_text())["signed"])

    def conversations(self, side="candidate"):
        return [c for c in self.evaluation.conversations if c.side == side and c.repetition]

    def sign(self, signer=None, **changes):
        """As an evaluator with a fault would."""
        signer = signer or Signer.find(self.folder / "private/signing.key")
        self.evidence.write_bytes(signer.seal(self.evaluation.model_copy(update=changes)))


def unmet(report):
    return {name: c["status"] for name, c in report["checks"].items() if c["status"] != "PASS"}
