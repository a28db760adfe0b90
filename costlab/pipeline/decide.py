"""Gate 2, and the check at deployment, which decides again from the same evidence."""

from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from costlab.core.document import Section, Table
from costlab.core.gate.decision import Check, Decision, Verdict
from costlab.core.gate.record import SIDES, Evaluation
from costlab.core.gate.report import Report, printable
from costlab.core.schema import InputError
from costlab.core.units import Unit, for_json, show
from costlab.core.unknown import Unknown
from costlab.pipeline import validation
from costlab.pipeline.judging import RENEWAL, judge
from costlab.pipeline.project import REGISTRY, Project
from costlab.pipeline.settings import Waiver

TITLE = "Release gate"
REFUSED = "It authorises no release."
NEVER_EXCUSED = ("critical_failures", "contracts", "finished")
MOST_UNKNOWN_CAUSES = 3


def unreadable(policy_version: str, why: str) -> Report:
    return _invalid(Decision((validation.signature(why),), policy_version, may_release=False))


def _invalid(decision: Decision) -> Report:
    advice = "Put right what is named above, and then make the evidence with: costlab gate run"
    return Report(TITLE, decision, "INVALID: the evidence cannot be trusted", advice, REFUSED)


def decide(project: Project, evidence: Path, candidate: str, now: datetime) -> Report:
    try:
        found = validation.read_evidence(project, evidence)
    except InputError as error:
        return unreadable(project.policy.version, str(error))
    sound = Decision(
        tuple(validation.validate(project, found, candidate, now)), project.policy.version, False
    )
    if sound.verdict is Verdict.INVALID:
        return _invalid(sound)
    comparison = judge(project, found, found.look)
    # Half a run leaves nearly everything unknown, and one line can say why.
    is_moot = {Verdict.INCONCLUSIVE} if found.paused else set()
    checks = (
        c for c in comparison.decision.checks if c.status not in is_moot or c.unit is Unit.FAULTS
    )
    decision = replace(comparison.decision, checks=(*sound.checks, *checks))
    report, facts = comparison.report(), _facts(project, found)
    is_hollow = decision.verdict is Verdict.PASS and not decision.may_release
    return replace(
        report,
        title=TITLE,
        decision=decision,
        headline="PASS, but not admissible" if is_hollow else report.headline,
        next=_next(project, found, decision) or report.next,
        standing=_standing(project, found, decision),
        cautions=_cautions(found),
        details=[*report.details, _evidence_section(facts)],
        fields={**report.fields, "evidence": facts},
    )


def _standing(project: Project, found: Evaluation, decision: Decision) -> str:
    if found.source == "synthetic":
        return f"The evidence is synthetic: no model was called. {REFUSED}"
    if not decision.may_release:
        return f"The policy is for teaching. {REFUSED}"
    if not decision.release_admissible:
        return REFUSED
    ends = validation.expiry(project, found)
    return (
        f"It authorises {validation.short(found.candidate)} alone, until {ends:%Y-%m-%d %H:%M} UTC."
    )


def _next(project: Project, found: Evaluation, decision: Decision) -> str | None:
    if found.broken_contracts:
        return "See why, with: costlab gate static"
    if found.paused:
        return "Mend that, and `costlab gate run` goes on from where it stopped."
    if decision.release_admissible:
        return "Deploy this exact artifact to a canary, after: costlab gate verify"
    if decision.verdict is Verdict.PASS:
        return 'For evidence that can release, use source = "live" and the production policy.'
    if decision.verdict is Verdict.WARN:
        return f"Trim the change, or ask whoever owns the budget for an exception in {REGISTRY}."
    if decision.verdict is not Verdict.INCONCLUSIVE:
        return None
    if any(isinstance(check.value, Unknown) for check in decision.unmet):
        return (
            "More cases cannot settle an unknown, so mend its cause. This evaluation is "
            f"over. {RENEWAL}"
        )
    if found.look < project.looks:
        return "Run the one declared extension: costlab gate run --extend"
    return (
        "This suite cannot settle it. Add about as many new cases as it says above, in a "
        "reviewed change."
    )


def _cautions(found: Evaluation) -> list[str]:
    unknown = [
        cost for c in found.conversations if c.repetition and isinstance(cost := c.cost, Unknown)
    ]
    causes = list(dict.fromkeys(cost.reason for cost in unknown))[:MOST_UNKNOWN_CAUSES]
    told = [f"A cost is unknown because {cause}." for cause in causes]
    failures = {
        a.status
        for c in found.conversations
        if c.repetition
        for a in c.attempts
        if a.failed and a.spent
    }
    if errors := sorted(failures - {200}):
        told.append(
            f"The provider failed some calls, with {', '.join(map(str, errors))}. If it "
            "never charges for "
            "those, list them in unbilled_statuses, which starts a new evaluation."
        )
    if found.interruptions:
        most = show(found.unmetered, Unit.MONEY)
        told.append(
            f"Interruptions: {found.interruptions}. What they cut short may have cost up to {most}."
        )
    for side in SIDES:
        own = [c for c in found.conversations if c.side == side and c.repetition]
        if crashed := sum(c.ending == "crashed" for c in own):
            told.append(f"The {side} crashed in {crashed:,} of {len(own):,} conversations.")
        if silent := sum(c.ending == "answered" and not c.attempts for c in own):
            told.append(
                f"The {side} answered {silent:,} of {len(own):,} with no call, so they cost "
                "nothing. If it reached a model some other way, the verdict does not hold."
            )
    return told


def _facts(project: Project, found: Evaluation) -> dict[str, Any]:
    attempts = [call for c in found.conversations for call in c.attempts]
    uncounted = sum((c.spent for c in found.conversations if not c.repetition), Decimal(0))
    own = found.model_dump(mode="json", exclude={"conversations", "faults", "format", "unmetered"})
    return own | {
        "expires_at": validation.expiry(project, found).isoformat(),
        "looks": project.looks,
        "attempts": len(attempts),
        "failed_attempts": sum(call.failed for call in attempts),
        "spent_at_most_usd": for_json(found.spent, Unit.USD),
        "uncounted_usd": for_json(uncounted, Unit.USD),
    }


def _evidence_section(facts: dict[str, Any]) -> Section:
    spent, uncounted = (
        show(Decimal(facts[name]), Unit.MONEY) for name in ("spent_at_most_usd", "uncounted_usd")
    )
    rows = {
        "Candidate": validation.short(facts["candidate"]),
        "Baseline": validation.short(facts["baseline"]),
        "Source": f"{facts['source']}, with a {facts['cache']} cache",
        "Prices": printable(", ".join(facts["prices"])),
        "Look": f"{facts['look']} of at most {facts['looks']}",
        "Attempts": f"{facts['attempts']:,}, of which {facts['failed_attempts']:,} failed",
        "Budget used": f"at most {spent}, with {uncounted} for warm-ups and pauses",
        "Expires": facts["expires_at"][:10],
    }
    return Section("evidence", "The evidence", [Table(["", ""], list(rows.items()))])


def waivers_for(project: Project, decision: Decision, candidate: str, today: date) -> list[Waiver]:
    """One for each unmet check, or else none at all."""

    def covering(check: Check) -> Waiver | None:
        if check.status is Verdict.INVALID or check.name in NEVER_EXCUSED:
            return None
        own = (w for w in project.registry.exceptions if w.criterion == check.name)
        return next((w for w in own if w.scope.endswith(candidate) and w.expires >= today), None)

    found = [covering(check) for check in decision.unmet]
    return list(filter(None, found)) if decision.may_release and all(found) else []


def verify(project: Project, evidence: Path, candidate: str, now: datetime) -> Report:
    report = replace(decide(project, evidence, candidate, now), details=())
    waivers = waivers_for(project, report.decision, candidate, now.date())
    fields = {**report.fields, "exceptions": [w.model_dump(mode="json") for w in waivers]}
    if not waivers:
        advice = (
            "Deploy this exact artifact."
            if report.decision.release_admissible
            else "Do not deploy it."
        )
        return replace(report, next=advice, cautions=_unexcused(report.decision), fields=fields)
    return replace(
        report,
        headline=f"EXCEPTION: the verdict is {report.decision.verdict}, and the risk is accepted",
        next="Deploy it only where an exception is allowed, and watch the canary.",
        standing=" ".join(_accepted(waiver, candidate) for waiver in waivers),
        fields=fields,
    )


def _unexcused(decision: Decision) -> list[str]:
    names = [check.name for check in decision.unmet]
    if not (decision.may_release and names) or set(names) & set(NEVER_EXCUSED):
        return []
    return [
        "To deploy it anyway, each of these needs an exception for this digest that has "
        f"not expired: {', '.join(names)}."
    ]


def _accepted(waiver: Waiver, candidate: str) -> str:
    scope = f"for {validation.short(candidate)} until {waiver.expires}"
    told = f"{waiver.approver} accepts {waiver.criterion} {scope}. {waiver.reason}"
    return printable(told.strip(), 600)
