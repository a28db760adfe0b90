from decimal import Decimal
from itertools import pairwise

import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.receipt import Tally
from costlab.core.unknown import Unknown
from costlab.core.usage import Category
from shopbot import pictures

charges = st.tuples(*[st.integers(1, 9999).map(Decimal)] * 4).map(
    lambda amounts: dict(zip(Category, amounts, strict=True))
)


@given(charges, charges)
def test_receipts_are_to_scale_and_their_labels_never_collide(healthy, shipped):
    body = pictures.body(healthy, [shipped])
    longest = max(body.healthy.charge, body.subject.charge)
    for strip in (body.healthy, body.subject):
        assert strip.length == pytest.approx(
            float(strip.charge / longest) * pictures.LONGEST, abs=0.05
        )
        labels = [band.label_at for band in strip.bands if band.label_at]
        assert all(b - a > 39.9 for a, b in pairwise(labels))
        assert all(label < strip.length for label in labels)
        assert len(labels) == min(4, strip.length // 40)


def test_each_fix_tears_off_what_it_saved():
    stages = [dict.fromkeys(Category, Decimal(n)) for n in (10, 7, 6)]
    body = pictures.body(stages[-1], stages)
    assert [(piece.charge, piece.length) for piece in body.torn] == [(-4, 34), (-12, 102)]


def test_an_unknown_charge_is_a_hole_and_never_an_empty_bar(ask):
    call = ask("hello").calls[0]
    charge = call.charge | {Category.OUTPUT: Unknown(reason="cut off")}
    last = pictures.bands(charge, Decimal(1), 100)[-1]
    assert (last.pattern, last.size) == ("unknown", 12)
    tally = Tally([call.model_copy(update={"charge": charge})])
    assert '"hole">unknown</span> <span class="bounds">at least $' in render_to_string(
        "shopbot/lines.html", {"tally": tally}
    )
