from hypothesis import given
from hypothesis import strategies as st

from game.rooms import codes
from game.rooms.sizes import LARGEST_TALK
from game.rooms.talk.deck import EXTRAS, Kind, Pace, Slide, following, with_detour
from game.rooms.talk.plot import Ballot, Subject

slides = st.builds(Slide, st.sampled_from(Kind), st.sampled_from("ab"), st.integers(0, 2))
decks = st.lists(slides, min_size=1, max_size=12)
places = decks.flatmap(lambda deck: st.tuples(st.just(deck), st.integers(0, len(deck) - 1)))


@given(places, st.sampled_from(Pace), st.booleans())
def test_next_goes_forward_and_skips_only_extras(place, pace, skip):
    deck, cursor = place
    ahead = following(deck, cursor, pace, skip_section=skip)
    skipped = deck[cursor + 1 : ahead]
    assert ahead is None or ahead > cursor
    assert all(slide.kind in EXTRAS for slide in skipped)
    assert skip or pace is not Pace.FULL or skipped == []


@given(places, decks)
def test_a_detour_leads_back_and_leaves_the_plot_where_it_was(place, detour):
    deck, cursor = place
    longer = with_detour(deck, cursor, detour)
    assert (longer[cursor + len(detour) + 1], longer[-1]) == (deck[cursor], deck[-1])


@given(st.dictionaries(st.sampled_from("abcde"), st.integers(0, 3), min_size=2))
def test_only_an_outright_lead_wins_a_vote(tally):
    top, second = sorted(tally.values(), reverse=True)[:2]
    winner = Ballot(Subject.SUSPECT, tally=tally).winner
    assert winner == (max(tally, key=tally.get) if top > second else None)


@given(st.text(codes.LETTERS, min_size=6, max_size=6), st.sampled_from(["", " ", "-", "\xa0"]))
def test_a_code_is_read_in_any_case_and_spacing(code, gap):
    assert codes.read_code(f" {code[:3].lower()}{gap}{code[3:]}\n") == code


@given(st.text(max_size=60))
def test_any_text_gives_a_code_or_nothing(typed):
    code = codes.read_code(typed)
    assert code is None or (len(code) in (6, 8) and set(code) <= set(codes.LETTERS))


def test_no_alias_repeats_in_the_largest_room():
    assert len({codes.alias("key", seat) for seat in range(LARGEST_TALK)}) == LARGEST_TALK
