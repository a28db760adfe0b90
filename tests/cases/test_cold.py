import json
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cases import cold
from cases.catalogue import read_case
from cases.checker import check
from cases.dossier import Dossier
from cases.library import Dice, assemble, load_library
from cases.writing import as_toml
from costlab.core.glossary import load_glossary
from costlab.core.schema import InputError
from costlab.paths import ROOT
from shopbot.engine.release import LAYERS
from tests.support import costlab

FIXTURES = ROOT / "fixtures"
GLOSSARY = load_glossary(FIXTURES)


@pytest.fixture(scope="module")
def sample(dossier):
    return {
        code: cold.generate(code, FIXTURES, dossier.world, GLOSSARY, dossier.runner)
        for code in cold.sample_codes(15)
    }


def test_generated_cases_are_fair_and_fit_their_level(sample, dossier):
    for code, case in sample.items():
        assert check(Dossier(case, dossier.world, dossier.runner), GLOSSARY).problems == []
        lost = [s for s in case.suspects.values() if s.exhibits[0].record == "lost"]
        level = cold.LEVELS[code[0]]
        assert (len(case.culprits), len(lost)) == (level.faults, level.gap)
    guilty = [layer for case in sample.values() for layer in case.culprits]
    assert min(map(guilty.count, LAYERS)) >= 2


def test_the_charges_on_offer_give_no_culprit_away(sample):
    assert len({frozenset(case.charges) for case in sample.values()}) == 1


def test_a_code_gives_the_same_case_in_another_process(sample):
    printed = costlab("case", "cold", "h 000-002", "--json", PYTHONHASHSEED="7").stdout
    assert json.loads(printed) == json.loads(sample["H000002"].model_dump_json(by_alias=True))


def test_a_case_that_fails_the_checker_is_never_served(dossier, monkeypatch):
    monkeypatch.setattr(cold, "problems", lambda *_: iter(["unfair"]))
    with pytest.raises(InputError, match="no fair case"):
        cold.generate("E000000", FIXTURES, dossier.world, GLOSSARY, dossier.runner)


def test_a_case_survives_being_written_and_read(sample, dossiers, world, tmp_path):
    for case in (*sample.values(), *(dossier.case for dossier in dossiers.values())):
        (tmp_path / "case.toml").write_text(as_toml(case, world))
        assert read_case(FIXTURES, tmp_path / "case.toml") == case


def test_lost_records_never_hide_a_fault_that_shows_nowhere_else():
    library = load_library(FIXTURES)
    hidden = [fault for fault in library.faults if not fault.in_picture]
    for seed, fault in enumerate(hidden * 5):
        case = assemble(FIXTURES, library, "x", [fault], Dice(str(seed)), gap=True)
        assert case.suspects[fault.layer].exhibits[0].record != "lost"


def test_each_day_has_its_own_code():
    days = [date(2027, 1, 1) + timedelta(n) for n in range(800)]
    assert len({cold.read_code(cold.daily_code(day)) for day in days}) == 800


@given(st.text(max_size=12) | st.from_regex(r"[emhEMH] ?\d{3}-?\d{3}", fullmatch=True))
def test_any_text_gives_a_code_that_reads_back_or_a_message(typed):
    try:
        code = cold.read_code(typed)
    except InputError:
        return
    assert cold.case_id(code).isascii()
    assert cold.read_code(cold.case_id(code)) == code
