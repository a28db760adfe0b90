"""Whether evidence is what it claims to be, and is about this release under this policy."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from costlab.core.gate.decision import Check, Verdict, check_faults
from costlab.core.gate.outcomes import Key, named
from costlab.core.gate.record import SIDES, Evaluation
from costlab.core.schema import InputError, place_of
from costlab.pipeline.judging import RENEWAL, can_be_extended
from costlab.pipeline.project import REGISTRY, SETTINGS, Project
from costlab.pipeline.signing import unseal

LARGEST_BYTES = 500_000_000
CLOCK_SLACK = timedelta(minutes=10)


def read_evidence(project: Project, path: Path) -> Evaluation:
    with place_of(f"{path.name} is not evidence"):
        if not path.is_file():
            raise InputError("there is no such file, so no run has finished.")
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"it is over the limit of {LARGEST_BYTES:,} bytes.")
        try:
            return unseal(Evaluation, path.read_bytes(), project.registry.keys)
        except OSError as error:
            raise InputError(f"{error.strerror}.") from error


def signature(*faults: str) -> Check:
    return check_faults("signature", "A trusted key signed the evidence", faults, Verdict.INVALID)


def expiry(project: Project, evaluation: Evaluation) -> datetime:
    return evaluation.began_at + timedelta(days=project.settings.valid_days)


def validate(project: Project, found: Evaluation, candidate: str, now: datetime) -> Iterator[Check]:
    def rule(name: str, title: str, *faults: str | bool) -> Check:
        return check_faults(name, title, [f for f in faults if isinstance(f, str)], Verdict.INVALID)

    yield signature()
    yield rule(
        "candidate",
        "It is about this candidate",
        found.candidate != candidate
        and f"The evidence is about {short(found.candidate)}, and not {short(candidate)}.",
    )
    yield rule(
        "baseline",
        "Its baseline is the approved one",
        not project.registry.baseline.endswith(found.baseline)
        and f"Its baseline, {short(found.baseline)}, is not the one in {REGISTRY}.",
    )
    edited = sorted({name for name, _ in found.files.items() ^ project.hashes.items()})
    yield rule(
        "files",
        "The policy and suite are unchanged",
        *(f"{name} has changed since the run." for name in edited),
    )
    yield rule(
        "source",
        "Its source is admitted",
        found.source not in project.settings.admit
        and f"The evidence is {found.source}, which {SETTINGS} does not admit.",
    )
    ends = expiry(project, found)
    yield rule(
        "validity",
        "It has not expired",
        now > ends and f"The evaluation expired on {ends:%Y-%m-%d}. {RENEWAL}",
        now + CLOCK_SLACK < found.began_at and "The evidence is dated in the future.",
    )
    yield rule("run", "The run kept to the rules", *found.faults)
    if not (edited or found.faults):
        lost = list(_off_schedule(project, found))
        yield rule("schedule", "Every scheduled case is there once", *lost)
        first = found.model_copy(update={"look": 1, "paused": ""})
        is_deserved = found.look == 1 or (
            found.look == 2 and (lost or can_be_extended(project, first))
        )
        yield rule(
            "reruns",
            "It is not a rerun",
            not is_deserved and "Only an INCONCLUSIVE first evaluation is extended, and only once.",
        )


def _off_schedule(project: Project, found: Evaluation) -> Iterator[str]:
    looks = range(1, min(found.look, project.looks) + 1)
    wanted = Counter((case.id, n) for look in looks for case, n in project.schedule(look))
    for side in SIDES:
        own = (c for c in found.conversations if c.side == side and c.repetition)
        held = Counter((c.case_id, c.repetition) for c in own)
        for fault, cases in (("lacks", wanted - held), ("has too many of", held - wanted)):
            if cases:
                yield f"The {side} {fault} {named([Key(case_id) for case_id, _ in cases])}."


def short(digest: str) -> str:
    return digest[: len("sha256:") + 12]
