import pytest

from costlab.site.prepared import prepared
from shopbot.models import Visitor


def test_a_prepared_query_follows_its_arguments_and_the_data(db):
    find = prepared(lambda token: Visitor.objects.filter(token=token))
    first, second = Visitor.objects.create(), Visitor.objects.create()
    assert [find(token) for token in (first.token, second.token, "' or 1")] == [
        [first],
        [second],
        [],
    ]
    assert find(first.token)[0].created_at == first.created_at
    second.delete()
    assert find(second.token) == []


def test_a_query_with_other_parameters_is_not_prepared(db):
    find = prepared(lambda token: Visitor.objects.filter(token=token, pk=1))
    with pytest.raises(TypeError, match="cannot be prepared"):
        find("x")
