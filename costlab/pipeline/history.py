"""Every run of one candidate, so that none is repeated, forgotten or paid for twice."""

import fcntl
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Literal

from pydantic import AwareDatetime

from costlab.core.gate.record import Conversation
from costlab.core.schema import Frozen, InputError, place_of
from costlab.pipeline.signing import Signer, unseal

Kind = Literal["began", "conversation", "paused", "finished"]


class Entry(Frozen):
    format: Literal[1] = 1
    place: str
    """Its file and line, so that it cannot be moved, and no line before it removed."""
    kind: Kind
    look: int
    key: str
    at: AwareDatetime
    conversation: Conversation | None = None
    faults: tuple[str, ...] = ()


class History:
    def __init__(
        self, file: IO[bytes], name: str, signer: Signer, trusted: Collection[str]
    ) -> None:
        self._file, self._name, self._signer = file, name, signer
        file.seek(0)
        # A run that was killed can leave half a line.
        *lines, half = file.read().split(b"\n")
        file.truncate(file.tell() - len(half))
        with place_of(f"The history {file.name} cannot be used"):
            self.entries = [unseal(Entry, line, trusted) for line in lines]
            if any(entry.place != f"{name}:{n}" for n, entry in enumerate(self.entries)):
                raise InputError("a line is missing or out of place.")

    def add(
        self,
        kind: Kind,
        look: int,
        key: str,
        conversation: Conversation | None = None,
        faults: tuple[str, ...] = (),
    ) -> None:
        place, now = f"{self._name}:{len(self.entries)}", datetime.now(UTC)
        entry = Entry(
            place=place,
            kind=kind,
            look=look,
            key=key,
            at=now,
            conversation=conversation,
            faults=faults,
        )
        self._file.write(self._signer.seal(entry) + b"\n")
        self.entries.append(entry)

    def looks(self, kind: Kind) -> list[int]:
        return [entry.look for entry in self.entries if entry.kind == kind]

    def conversations(self, last_look: int) -> list[Conversation]:
        return [e.conversation for e in self.entries if e.conversation and e.look <= last_look]

    def interruptions(self, last_look: int) -> int:
        """Ask when no run is under way."""
        kinds = [entry.kind for entry in self.entries if entry.look <= last_look]
        return kinds.count("began") - kinds.count("paused") - kinds.count("finished")


@contextmanager
def opened(folder: Path, name: str, signer: Signer, trusted: Collection[str]) -> Iterator[History]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / f"{name}.jsonl").open("a+b", buffering=0)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("This candidate is being evaluated now. Wait for that run.") from None
        yield History(file, name, signer, trusted)
