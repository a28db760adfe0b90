import json
import random
import re

import pytest

from cases.catalogue import read_case
from cases.checker import check
from cases.dossier import Dossier
from costlab.core.glossary import load_glossary
from costlab.core.schema import InputError
from costlab.paths import ROOT
from tests.support import costlab

FIXTURES = ROOT / "fixtures"


def test_a_new_case_is_commented_fair_and_never_overwritten(tmp_path):
    def case(*arguments):
        return costlab("case", *arguments, COSTLAB_DATA_DIR=str(tmp_path))

    guide = (ROOT / "docs/writing-cases.md").read_text()
    arguments = re.search(r"^costlab case (new [^#]+)", guide, re.MULTILINE)[1].split()
    assert case(*arguments).returncode == 0
    path = tmp_path / "cases/march-bill.toml"
    assert path.read_text().count("\n# ") > 30
    assert json.loads(case("check", "march-bill", "--json").stdout)["cases"][0]["fair"]
    path.write_text("mine")
    again = case(*arguments)
    assert (again.returncode, "exists" in again.stderr, path.read_text()) == (2, True, "mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["bargain"], "is taken"), (["???"], "letters"), (["x", "--fault", "gremlins"], "try-again")],
)
def test_a_bad_request_for_a_new_case_says_why(tmp_path, arguments, message):
    result = costlab("case", "new", *arguments, COSTLAB_DATA_DIR=str(tmp_path))
    assert (result.returncode, message in result.stderr) == (2, True)
    assert list(tmp_path.glob("cases/*")) == []


@pytest.mark.parametrize("seed", range(4))
def test_any_slip_in_a_case_file_gives_a_report_or_a_message(dossier, tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "slip.toml"
    lines = (FIXTURES / "cases/bargain.toml").read_text().splitlines()
    values = ["[]", '""', "0", "-1", "1e999", "nan", "true", "{}", '["x"]', "[[1]]", "2027-01-01"]
    refused = 0
    for _ in range(40):
        place = chance.choice([n for n, line in enumerate(lines) if " = " in line])
        key = lines[place].partition(" = ")[0]
        slip = chance.choice(["", f"x{lines[place]}", f"{key} = {chance.choice(values)}"])
        path.write_text("\n".join([*lines[:place], slip, *lines[place + 1 :]]))
        try:
            case = read_case(FIXTURES, path)
            check(Dossier(case, dossier.world, dossier.runner), load_glossary(FIXTURES))
        except InputError:
            refused += 1
    assert refused > 25


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#" * 1_000_001, "over the limit"),
        (b"a = " + b"[" * 5000, "big.toml: "),
        (b"a" + b".a" * 2000 + b" = 1", "big.toml: "),
        ("title = 'é'".encode("utf-16"), "not UTF-8"),
    ],
    ids=["size", "brackets", "dots", "encoding"],
)
def test_a_file_past_the_limits_is_refused(tmp_path, content, message):
    (tmp_path / "big.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_case(FIXTURES, tmp_path / "big.toml")


def test_a_file_saved_on_windows_is_the_same_case(dossiers, tmp_path):
    text = (FIXTURES / "cases/bargain.toml").read_text()
    (tmp_path / "A.TOML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_case(FIXTURES, tmp_path / "A.TOML") == dossiers["bargain"].case


def test_several_mistakes_are_told_at_once_and_each_once(tmp_path):
    text = (FIXTURES / "cases/bargain.toml").read_text()
    for old, new in {"teaser =": "teasre =", '"layout"': '"layuot"', 'harmed = "': '# "'}.items():
        text = text.replace(old, new)
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError) as refusal:
        read_case(FIXTURES, tmp_path / "a.toml")
    assert [line.split(": ")[1] for line in str(refusal.value).splitlines()] == [
        "harmed",
        "story.teasre",
        "suspects.context.exhibits.1.record",
    ]
