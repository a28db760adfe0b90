import pytest

from cases.catalogue import find_case
from cases.dossier import Dossier
from cases.exhibits import scene_traces
from costlab.paths import fixtures_dir
from shopbot.engine.runs import Runner
from shopbot.engine.world import load_world
from shopbot.journey.lanes import FINISHED, WAITING, abreast
from shopbot.journey.steps import steps_of


def traces_of(case, chat):
    dossier = Dossier(find_case(fixtures_dir(), case), load_world(fixtures_dir()), Runner())
    return list(scene_traces(dossier, chat).values())


def test_after_a_failed_call_the_lanes_show_the_same_work_again():
    rows = [[step.title for step in row] for row in abreast(traces_of("bargain", 1))]
    assert [WAITING, "Call 1 fails"] in rows
    assert ["Call 3: the model writes the answer", "Call 4: the model writes the answer"] in rows
    assert all(before == after for before, after in rows if "reports back" in before + after)


@pytest.mark.parametrize("case", ["bargain", "endless-apology", "expensive-greeting"])
@pytest.mark.parametrize("chat", [0, 1])
def test_a_lane_keeps_every_step_and_its_meter_never_runs_back(case, chat):
    traces = traces_of(case, chat)
    for trace, lane in zip(traces, zip(*abreast(traces), strict=True), strict=True):
        assert [step for step in lane if step.title not in (WAITING, FINISHED)] == steps_of(trace)
        meter = [step.tally.total for step in lane]
        assert (meter, meter[-1]) == (sorted(meter), trace.total)


def test_a_steps_call_number_is_the_one_in_its_title():
    steps = [step for step in steps_of(traces_of("bargain", 1)[1]) if step.call]
    assert [step.call_number for step in steps] == [1, 1, 2, 2, 3, 3, 4, 4]
    assert all(step.title.startswith(f"Call {step.call_number}") for step in steps)
