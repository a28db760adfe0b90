from hypothesis import given
from hypothesis import strategies as st

from cases.lab import Outcome
from game import rules
from game.rules import Attempt, Progress, Stage
from shopbot.engine.release import LAYERS

CHARGES = [
    Attempt(f"{layer}-{outcome}", layer, outcome, layer) for layer in LAYERS for outcome in Outcome
]
games = st.lists(st.sampled_from(CHARGES), max_size=20)
culprit_lists = st.lists(st.sampled_from(LAYERS), min_size=1, unique=True)


def after(attempts):
    return Progress(briefed=True, reproduced=True, attempts=tuple(attempts))


@given(games)
def test_lives_go_only_to_distinct_misses(attempts):
    misses = {a.charge for a in attempts if a.outcome is not Outcome.CONFIRMED}
    progress = after(attempts)
    assert progress.lives == max(3 - len(misses), 0) == after(attempts * 2).lives
    assert progress.free_play == (len(misses) >= 3)
    assert sum(map(progress.cost_a_life, misses)) == 3 - progress.lives


@given(games, culprit_lists, st.booleans())
def test_closing_needs_every_culprit_and_the_fix_and_ignores_lives(attempts, culprits, succeeds):
    caught = {a.suspect for a in attempts if a.outcome is Outcome.CONFIRMED}
    expected = succeeds and caught >= set(culprits)
    assert rules.closes(after(attempts), culprits, fix_succeeds=succeeds) == expected


@given(st.booleans(), st.booleans(), games, st.integers(0, 2))
def test_no_stage_opens_before_the_one_ahead_of_it(briefed, reproduced, attempts, trials):
    progress = Progress(briefed, reproduced, tuple(attempts), trials)
    earned = [True, briefed, reproduced, attempts, trials]
    assert [progress.may_enter(stage) for stage in Stage] == [all(earned[:n]) for n in Stage]


def test_hints_go_where_what_why_and_never_run_on_to_a_second_culprit():
    taken = []
    while hint := rules.next_hint(["tools", "model"], taken):
        taken.append(hint)
    assert taken == ["tools.where", "tools.what", "tools.why"]
