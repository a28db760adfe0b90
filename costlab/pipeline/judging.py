"""Applies the policy to evidence that has been found sound."""

from collections.abc import Iterator
from dataclasses import replace

from costlab.core.gate.comparison import Comparison
from costlab.core.gate.decision import Check, Verdict, check_faults
from costlab.core.gate.evidence import Evidence
from costlab.core.gate.outcomes import Key, Outcomes, named
from costlab.core.gate.record import SIDES, Conversation, Evaluation
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.unknown import Unknown
from costlab.pipeline.project import REGISTRY, Project

RENEWAL = f"A fresh one needs the candidate's digest in renewals, in {REGISTRY}."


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
        unlabelled = {c.case_id for c in counted if c.resolved is None}
        results = (
            [c.as_result() for c in own if c.case_id not in unlabelled] for own in (old, new)
        )
        decision = policy.decide(*map(Evidence, results))
        left_out = [f"Some cases have no result: {len(unlabelled):,}."] * bool(unlabelled)
        whole = check_faults("results", "Every case has a result", left_out, Verdict.INCONCLUSIVE)
        decision = replace(decision, checks=(whole, *decision.checks))
    else:
        decision = policy.compare(baseline, candidate, project.looks)
        decision = replace(decision, may_release=evaluation.source == "live")
    caps = check_faults("caps", "The candidate keeps to the caps", _broken_caps(new), Verdict.BLOCK)
    checks = (*_before_the_policy(evaluation), *decision.checks, caps)
    return Comparison(baseline, candidate, replace(decision, checks=checks))


def can_be_extended(project: Project, found: Evaluation) -> bool:
    """More cases settle only an interval or a count."""
    if found.faults or found.paused or found.look >= project.looks:
        return False
    decision = judge(project, found.model_copy(update={"broken_contracts": {}}), 1).decision
    is_known = not any(isinstance(check.value, Unknown) for check in decision.unmet)
    return decision.verdict is Verdict.INCONCLUSIVE and is_known


def _before_the_policy(found: Evaluation) -> Iterator[Check]:
    broken = found.broken_contracts
    worst = min(broken.values(), key=list(Verdict).index, default=Verdict.BLOCK)
    told = [f"The candidate does not keep its contracts: {', '.join(broken)}."] * bool(broken)
    yield check_faults("contracts", "The candidate keeps its contracts", told, worst)
    paused = [f"The run paused, because {found.paused}."] * bool(found.paused)
    yield check_faults("finished", "The run got to its end", paused, Verdict.INCONCLUSIVE)


def _broken_caps(conversations: list[Conversation]) -> list[str]:
    by_cause: dict[str, list[Key]] = {}
    for each in conversations:
        if each.breaks_a_cap:
            by_cause.setdefault(next(iter(each.stops), "its answer was too long"), []).append(
                Key(each.case_id)
            )
    return [f"In {named(keys)}, {cause}." for cause, keys in by_cause.items()]
