from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.pricing import total
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import Unknown, increase, ratio
from costlab.core.usage import Usage
from tests.costlab.builders import prices, usage

TABLE = prices(input=3, cache_write="3.75", cache_write_1h=6, cache_read="0.3", output=15)
LOST = Unknown(reason="timeout")
counts = st.integers(0, 10**9)


def test_each_category_is_charged_once_at_its_own_rate():
    assert total(TABLE.charge("m", usage(10, 2000, 4000, 100))) == Decimal("0.01023")


def test_an_hour_long_write_has_its_own_rate():
    assert total(TABLE.charge("m", usage(write=1000, lifetime="1h"))) == Decimal("0.006")


def test_a_write_of_unknown_lifetime_is_unknown_between_the_two_rates():
    charge = total(TABLE.charge("m", usage(write=1000, lifetime=None)))
    assert isinstance(charge, Unknown)
    assert (charge.at_least, charge.at_most) == (Decimal("0.00375"), Decimal("0.006"))


def test_a_write_of_unknown_lifetime_is_known_where_there_is_only_one_rate():
    charge = prices(cache_write=2).charge("m", usage(write=1000, lifetime=None))
    assert total(charge) == Decimal("0.002")


def test_a_missing_counter_keeps_the_known_part_as_a_floor():
    charge = total(TABLE.charge("m", usage(fresh=1000, output=LOST)))
    assert charge == Unknown(reason="timeout", at_least=Decimal("0.003"))


@pytest.mark.parametrize(
    "charge",
    [
        TABLE.charge("unlisted", usage(1)),
        TABLE.charge("m", usage(1), batch=True),
        TABLE.charge("m", Usage.unknown("no usage")),
        prices(input=1).charge("m", usage(read=5)),
    ],
    ids=["no model", "no batch rate", "no usage", "no rate"],
)
def test_what_cannot_be_priced_is_never_free(charge):
    assert isinstance(total(charge), Unknown)


def test_a_missing_rate_does_not_matter_for_a_category_that_was_not_used():
    assert total(prices(input=1).charge("m", usage(1000))) == Decimal("0.001")


@pytest.mark.parametrize("bad", [{"cache_read": -1}, {"write_lifetimes": {"5m": 9}}])
def test_impossible_usage_is_refused(bad):
    with pytest.raises(ValueError, match=r"greater than|add up to more"):
        Usage.model_validate(usage(write=1).model_dump() | bad)


@given(st.lists(st.tuples(counts, counts, counts, counts), max_size=8))
def test_the_charge_of_a_sum_is_the_sum_of_the_charges(rows):
    usages = [usage(*row) for row in rows]
    together = total(TABLE.charge("m", Usage.total(usages)))
    assert together == sum(total(TABLE.charge("m", each)) for each in usages)


@given(st.lists(counts, max_size=8), st.integers(0, 8))
def test_one_unknown_anywhere_makes_a_sum_unknown(known, position):
    values = [*known[:position], LOST, *known[position:]]
    assert sum(values) == Unknown(reason="timeout", at_least=sum(known))


def test_an_unknown_survives_storage_and_refuses_to_be_a_truth_value():
    stored = usage(fresh=LOST + 7)
    assert Usage.model_validate_json(stored.model_dump_json()) == stored
    with pytest.raises(TypeError):
        bool(LOST)


def test_ratios_keep_unknown_and_undefined_apart():
    assert ratio(1, 0) is None
    assert ratio(LOST + 6, 3) == Unknown(reason="timeout", at_least=2)
    assert increase(5, LOST + 1) == LOST


@pytest.mark.parametrize(
    ("figure", "unit", "text", "in_json"),
    [
        (Fraction(1, 90), Unit.USD, "$0.011111", "0.011111111111"),
        (Decimal("1E-7"), Unit.USD, "$0.0000001", "0.0000001"),
        (Decimal(0), Unit.USD, "$0.000000", "0"),
        (Fraction(2, 3), Unit.SHARE, "66.7%", 2 / 3),
        (Fraction(1, 5000), Unit.SHARE, "0.02%", 0.0002),
        (Fraction(-1, 4), Unit.INCREASE, "\N{MINUS SIGN}25%", -0.25),
        (1616, Unit.TOKENS, "1,616 tokens", 1616),
        (LOST + Decimal("0.5"), Unit.USD, "unknown (at least $0.500000)", None),
        (None, Unit.USD, "undefined", None),
    ],
)
def test_figures_are_written_with_their_unit(figure, unit, text, in_json):
    assert (show(figure, unit), for_json(figure, unit)) == (text, in_json)
