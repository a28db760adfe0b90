import re
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cases.catalogue import find_case
from cases.checker import blind_win_rate, check
from cases.dossier import Dossier
from costlab.core.glossary import load_glossary
from costlab.core.schema import InputError
from costlab.paths import ROOT
from tests.support import CASE, replace_in


@pytest.fixture
def check_edited(fixtures, dossier):
    def check_edited(old, new):
        replace_in(fixtures / f"cases/{CASE}.toml", old, new)
        edited = Dossier(find_case(fixtures, CASE), dossier.world, dossier.runner)
        return check(edited, load_glossary(fixtures))

    return check_edited


def test_case_1_is_fair(check_edited):
    report = check_edited("", "")
    assert report.problems == []
    assert report.blind_win_rate < Fraction(3, 100)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('value = "off"', 'value = "off"\nworks = true', "cache-off is meant to work"),
        ('value = "none"\nworks = true', 'value = "none"', "remove-greeting is meant as a decoy"),
        ('{ setting = "tools.profile_fields", value = "all" },', "", "leaves out tools"),
        ('fix = "both-fixes"', 'fix = "context-only"', "fix: context-only must"),
        ('"Welcome back"', '"Goodbye"', "does not meet its own purpose"),
        ("[[allowlist]]", "[[denylist]]", "no term 'denylist'"),
    ],
)
def test_a_planted_unfairness_is_found(check_edited, old, new, problem):
    assert problem in " ".join(check_edited(old, new).problems)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("number = 1", "number = ", "line"),
        ('signal = "input_rate"', 'signal = "vibes"', "suspects.model.signal"),
        ('setting = "model.pinned"', 'setting = "agent.retries"', "one of its own settings"),
        ('id = "pin-model"', 'id = "small-model"', "same id"),
        ("value = 70", 'value = "many"', "model.output_cap"),
        ('scene = ["tracking-1"', 'scene = ["nope"', "no question 'nope'"),
        ("{trial.rise.cost_per_resolved}", "{trial.rise}", "story.teaser: cannot quote"),
        ("statement = ", "statment = ", r"suspects.model.statment: .* did you mean statement\?"),
        ('note = "What each call to', '# "', "suspects.model.exhibits.1.note: this is missing"),
        (
            'value = "off"',
            'value = "of"',
            "suspects.context.charges.cache-off: context.cache_after",
        ),
    ],
)
def test_a_broken_case_file_names_the_fault(check_edited, old, new, message):
    with pytest.raises(InputError, match=message):
        check_edited(old, new)


def test_naming_suspects_alone_would_win_three_games_in_five():
    assert blind_win_rate([1, 1], decoys=3) == Fraction(3, 5)


@settings(max_examples=20)
@given(st.lists(st.integers(1, 2), min_size=1, max_size=2), st.integers(0, 4))
def test_the_blind_win_rate_equals_a_count_of_every_order_of_guesses(working, decoys):
    def wins(order):
        misses = [position for position, guess in enumerate(order) if guess is None]
        return set(order[: misses[2]] if misses[2:] else order) >= set(range(len(working)))

    charges = [culprit for culprit, n in enumerate(working) for _ in range(n)] + [None] * decoys
    games = [wins(order) for order in permutations(charges)]
    assert blind_win_rate(working, decoys) == Fraction(sum(games), len(games))


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("bargain", '"tracking-3", "policy-3"', '"order-5"', "traffic.lab: on these questions"),
        ("bargain", "limit = 1.1", "limit = 9", "guards: none fires"),
        ("bargain", '"cap-output",', '"cap-output", works = true,', "blind guessing wins"),
        ("night-shift", 'value = "5m"', 'value = "1h"', "there is no crime"),
        ("whole-manual", "value = 100", "value = 8", "which leaves out context"),
        ("endless-apology", 'call_cap", value = 5 }', 'call_cap", value = 9 }', "its own gate"),
    ],
)
def test_unfairness_planted_in_the_campaign_is_found(fixtures, dossier, name, old, new, problem):
    replace_in(fixtures / f"cases/{name}.toml", old, new)
    edited = Dossier(find_case(fixtures, name), dossier.world, dossier.runner)
    assert problem in " ".join(check(edited, load_glossary(fixtures)).problems)


def test_a_culprit_with_no_clue_is_unfair(dossiers):
    dossier = dossiers["night-shift"]
    context = dossier.case.suspects["context"]
    blank = context.model_copy(update={"exhibits": context.exhibits[1:2]})
    case = dossier.case.model_copy(update={"suspects": dossier.case.suspects | {"context": blank}})
    report = check(Dossier(case, dossier.world, dossier.runner), load_glossary(ROOT / "fixtures"))
    assert [problem.partition(":")[0] for problem in report.problems] == [
        "suspects.context.exhibits"
    ]


def test_no_story_states_a_figure_of_its_own():
    for path in ROOT.glob("fixtures/[cl]*/*.toml"):
        assert re.findall(r"\$\d|\d%|\d tokens|\d units", path.read_text()) == [], path


def test_the_game_knows_nothing_of_any_one_case(dossiers):
    special = {"greeting"}
    for case in (dossier.case for dossier in dossiers.values()):
        special |= {case.id, case.title, case.shipped.name, *case.variants[case.fix]}
    files = [*ROOT.glob("game/**/*.py"), *ROOT.glob("templates/**/*.html")]
    assert len(files) > 30
    for path in files:
        assert [word for word in special if word.lower() in path.read_text().lower()] == [], path
