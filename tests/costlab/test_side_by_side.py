from hypothesis import given
from hypothesis import strategies as st

from costlab.core.side_by_side import Entry, side_by_side

entries = st.lists(st.builds(Entry, st.sampled_from("abcd"), st.sampled_from("12")), max_size=8)


@given(entries, entries)
def test_each_side_keeps_all_its_entries_in_order(before, after):
    rows = side_by_side(before, after)
    assert [Entry(row.label, row.before) for row in rows if row.before] == before
    assert [Entry(row.label, row.after) for row in rows if row.after] == after
    assert any(row.changed for row in rows) == (before != after)
