"""Applies the policy to evidence that has been found sound."""

from dataclasses import replace

from costlab.core.gate.comparison import Comparison
from costlab.core.gate.decision import Verdict, check_faults
from costlab.core.gate.evidence import Evidence
from costlab.core.gate.outcomes import Key, Outcomes, named
from costlab.core.gate.record import SIDES, Conversation, Evaluation
from costlab.core.gate.teaching import TeachingPolicy
from costlab.pipeline.project import Project


def judge(project: Project, evaluation: Evaluation, look: int) -> Comparison:
    """As it stood after that look."""
    ids = {case.id for n in range(1, look + 1) for case, _ in project.schedule(n)}
    counted = [c for c in evaluation.conversations if c.repetition and c.case_id in ids]
    old, new = ([c for c in counted if c.side == side] for side in SIDES)
    repeated, policy = project.settings.run.repetitions > 1, project.policy
    baseline, candidate = (
        Outcomes([c.as_run(repeated=repeated) for c in own]) for own in (old, new)
    )
    if isinstance(policy, TeachingPolicy):
        decision = policy.decide(*(Evidence([c.as_result() for c in own]) for own in (old, new)))
    else:
        decision = policy.compare(baseline, candidate, project.looks)
        decision = replace(decision, may_release=evaluation.source == "live")
    caps = check_faults("caps", "The candidate keeps to the caps", _broken_caps(new), Verdict.BLOCK)
    return Comparison(baseline, candidate, replace(decision, checks=(*decision.checks, caps)))


def _broken_caps(conversations: list[Conversation]) -> list[str]:
    by_cause: dict[str, list[Key]] = {}
    for each in conversations:
        if each.breaks_a_cap:
            by_cause.setdefault(next(iter(each.stops), "its answer was too long"), []).append(
                Key(each.case_id)
            )
    return [f"In {named(keys)}, {cause}." for cause, keys in by_cause.items()]
