"""The release desk: papers that the player rules on, before the gate or the canary does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cases.dossier import Dossier
from cases.schema import Paper
from costlab.core.gate.canary import Action, Canary
from costlab.core.gate.classroom import ClassroomPolicy, run_of
from costlab.core.gate.decision import Check, Verdict
from costlab.core.gate.outcomes import Outcomes
from costlab.core.gate.production import Limits
from costlab.core.schema import InputError, digest
from shopbot.engine.release import Release
from shopbot.engine.runs import Plan

DEPLOY, REFUSE = "DEPLOY", "REFUSE"
CHOICES: dict[str, Sequence[str]] = {
    "gate": [*Verdict],
    "deploy": (DEPLOY, REFUSE),
    "canary": [*reversed(Action)],
}
LONG_CHAT_EVERY, EARLIER_EXCHANGES = 6, 8
FIRST_HOUR_CHATS = 36
SEGMENTS = ("short chats", "long chats")


@dataclass(frozen=True)
class Ruling:
    answer: str
    facts: dict[str, str]
    shown: Sequence[Check] = ()
    """What the player reads before ruling."""
    hidden: Sequence[Check] = ()
    """What comes out only afterwards."""


def rule_on(dossier: Dossier, paper: Paper) -> Ruling:
    release = dossier.fixed(dossier.case.variant(paper.variant))
    return {"gate": _gate, "deploy": _deploy, "canary": _canary}[paper.step](
        dossier, paper, release
    )


def _gate(dossier: Dossier, paper: Paper, release: Release) -> Ruling:
    trial = dossier.trial(release, paper.chats)
    facts = {
        "Chats compared": str(trial.candidate.cases),
        "Fewest that the policy takes": str(dossier.policy.minimum_cases),
        "Times this build was run": str(release.agent.gate_runs),
    }
    return Ruling(trial.decision.verdict, facts, _costs(trial.decision.checks))


def _deploy(dossier: Dossier, paper: Paper, release: Release) -> Ruling:
    built = release.changed(paper.also)
    tested, offered = (digest(each.model_dump_json())[:12] for each in (release, built))
    verdict = dossier.trial(release).decision.verdict
    facts = {
        "The gate said": verdict,
        "Digest in the evidence": tested,
        "Digest of this build": offered,
    }
    answer = DEPLOY if tested == offered and verdict is Verdict.PASS else REFUSE
    costs = _costs(dossier.trial(built).decision.checks)
    return Ruling(
        answer, facts, hidden=[replace(c, title=f"{c.title}, for this build") for c in costs]
    )


def _canary(dossier: Dossier, paper: Paper, release: Release) -> Ruling:
    policy = dossier.policy
    if not isinstance(policy, ClassroomPolicy):
        raise InputError("a canary needs a policy with intervals, such as classroom.")
    release = release.changed(paper.also)
    control, canary = (
        _traffic(dossier, each, roll, first_hour=paper.first_hour)
        for each, roll in ((dossier.healthy, -100), (release, 100))
    )
    limits = Limits(minimum_cases=30, cost_per_resolved=policy.cost_per_resolved)
    by_segment = policy.model_copy(update={"slices": dict.fromkeys(SEGMENTS, limits)})
    action, decision = Canary(control, canary, by_segment).decide()
    labelled = sum(run.resolved is not None for run in canary.runs)
    facts = {
        "The gate said": dossier.trial(release).decision.verdict,
        "Chats on the canary": str(canary.cases),
        "Of those, long ones": str(canary.in_slice(SEGMENTS[1]).cases),
        "Known to be resolved or not": f"{labelled} of {canary.cases}",
    }
    return Ruling(action, facts, _costs(decision.checks))


def _traffic(dossier: Dossier, release: Release, roll: int, *, first_hour: bool) -> Outcomes:
    """Real customers differ from the suite in one way: some of them stay and talk."""
    questions = tuple(
        q if n % LONG_CHAT_EVERY else q.model_copy(update={"earlier_exchanges": EARLIER_EXCHANGES})
        for n, q in enumerate(dossier.trial_questions[: FIRST_HOUR_CHATS if first_hour else None])
    )
    plan = replace(Plan.of(dossier.world, release, dossier.suite, questions), roll=roll)
    runs = (
        run_of(chat)._replace(slice=SEGMENTS[bool(question.earlier_exchanges)])
        for question, chat in zip(questions, dossier.runner.run(plan).results, strict=True)
    )
    # Whether a chat helped is learned hours later, when the customer does or does not come back.
    return Outcomes([run._replace(resolved=None) if first_hour else run for run in runs])


def _costs(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.name.endswith("cost_per_resolved")]
