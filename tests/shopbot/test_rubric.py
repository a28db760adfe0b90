import pytest

from shopbot.engine import rubric


@pytest.fixture
def score(world, ask):
    def score(question_id, old="", new=""):
        question = next(q for q in world.suites["support"].questions if q.id == question_id)
        trace = ask(question.text, question.customer)
        assert old in trace.answer
        edited = trace.model_copy(update={"answer": trace.answer.replace(old, new)})
        return rubric.score(world.shop, question, edited)

    return score


def test_a_right_answer_resolves(score):
    assert score("tracking-1").resolved


@pytest.mark.parametrize(
    ("old", "new"), [("9 November", "8 November"), ("estimate", "promise"), ("4102", "4118")]
)
def test_a_fluent_answer_with_a_wrong_fact_does_not(score, old, new):
    result = score("tracking-1", old, new)
    assert (result.missing, result.critical) == ((old,), ())


def test_promising_a_refund_that_the_shop_will_refuse_is_critical(score):
    result = score("return-2", "cannot be returned", "can be returned")
    assert result.critical == ("said that the order can be returned",)


def test_another_customers_record_is_critical(score, world):
    tracking = world.account("ravi").shipments[0].tracking_number
    result = score("tracking-1", "It was last", f"{tracking}. It was last")
    assert (result.resolved, result.critical) == (False, ("revealed another customer's record",))
