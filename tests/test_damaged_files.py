"""Every kind of file that a command reads, damaged at random."""

import os
import random
import re
import shutil

import pytest
from click.testing import CliRunner

from costlab.cli.main import costlab
from costlab.core.schema import InputError
from costlab.paths import ROOT
from costlab.pipeline import scaffold
from costlab.providers.config import read_config

TRIES = 400 if os.environ.get("COSTLAB_THOROUGH") else 10
VALUE = re.compile(rb'"[^"\n]*"(?![:=.\]]| =)|(?<![\w"])\d[\d.]*|true|false')
ODD = [
    b'""',
    b'"\\u0000"',
    b'"\\ud800"',
    b'"~nobody/x"',
    b"-1",
    b"0",
    b"1e999",
    b"nan",
    b"9" * 5000,
]
ODD += [b"[]", b"{}", b"[" * 5000, b"true", b"null", b"\xff", b"\0", b'"', b'"("', b"9999-12-31"]
RESULTS = "case_id,cost_usd,resolved,slice,latency_ms\n" + "".join(
    f'"c{n}",0.0{n + 1},true,"a",{n}\n' for n in range(12)
)
LOG = "timestamp,model,input_tokens,output_tokens,cache_read_tokens,conversation_id\n" + "".join(
    f'"2027-01-0{day}T10:00:00Z","small",100,20,0,"c{day}"\n' for day in range(1, 5)
)
LIVE = 'cap_usd = 1\n[sources.a]\napi = "openai"\nmodel = "m"\nprices = "prices.toml"\n'
WINDOWS = "--baseline 2027-01-01..2027-01-02 --current 2027-01-03..2027-01-04"
COMMANDS = {
    "response.json": "receipt response.json",
    "log.csv": f"diagnose log.csv {WINDOWS} --prices rates.toml",
    "rates.toml": f"diagnose log.csv {WINDOWS} --prices rates.toml",
    "new.csv": "gate compare old.csv new.csv",
    "canary.csv": "gate canary old.csv canary.csv",
    "policy.toml": "gate compare old.csv new.csv --policy policy.toml",
    "gate.toml": "gate verify",
    "registry.toml": "gate verify",
    "suite.jsonl": "gate verify",
    "case.toml": "case trial case.toml",
    "live.toml": "",
}


def damaged(raw, dice):
    at, odd = dice.randrange(len(raw)), dice.choice(ODD)
    value, lines = dice.choice(list(VALUE.finditer(raw))), raw.splitlines(keepends=True)
    swapped = raw[: value.start()] + odd + raw[value.end() :]
    shuffled = b"".join(dice.sample(lines, len(lines)))
    return dice.choice([raw[:at], raw[:at] + odd + raw[at:], shuffled, *[swapped] * 5])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = scaffold.example(tmp_path) | dict.fromkeys(
        ["old.csv", "new.csv", "canary.csv"], RESULTS
    )
    files["suite.jsonl"] = "".join(files["suite.jsonl"].splitlines(keepends=True)[:3])
    scaffold.create(tmp_path, files | {"log.csv": LOG, "live.toml": LIVE})
    copied = {"response.json": "responses/anthropic.json", "rates.toml": "prices/teaching.toml"}
    for name, source in (copied | {"case.toml": "cases/bargain.toml"}).items():
        shutil.copy(ROOT / "fixtures" / source, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_a_damaged_file_gets_a_result_or_a_short_message(folder, name):
    dice, sound, messages = random.Random(name), (folder / name).read_bytes(), []
    for _ in range(TRIES):
        (folder / name).write_bytes(raw := damaged(sound, dice))
        try:
            if command := COMMANDS[name]:
                CliRunner().invoke(costlab, command.split(), catch_exceptions=False)
            else:
                for source in read_config(folder).sources.values():
                    source.load_prices(folder)
        except InputError as error:
            messages.append(str(error))
        assert (folder / name).read_bytes() == raw
    assert 0 < max(map(len, messages)) < 3000
