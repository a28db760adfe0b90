"""Runs an application once: a case on standard input, and an answer on standard output."""

import asyncio
import ctypes
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from costlab.core.gate.record import Ending
from costlab.core.schema import InputError

LARGEST_ANSWER_BYTES = 1_000_000
KEPT_ERROR_BYTES = 2000
PR_SET_DUMPABLE = 4


@dataclass(frozen=True)
class Exit:
    ending: Ending
    answer: str
    errors: str
    """The end of its standard error."""
    milliseconds: int


def hide_own_memory() -> None:
    """Otherwise any process of the same user can read this one's keys from /proc."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)


class _Pipes(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.answer, self.errors = bytearray(), b""
        self.over, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-KEPT_ERROR_BYTES:]
        elif len(self.answer) <= LARGEST_ANSWER_BYTES:
            self.answer += data
        else:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run_once(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], case: bytes, seconds: float
) -> Exit:
    start = monotonic()
    try:
        process, pipes = await asyncio.get_running_loop().subprocess_exec(
            _Pipes, *command, cwd=folder, env=variables, start_new_session=True
        )
    except OSError as error:
        raise InputError(f"Cannot start {command[0]}: {error.strerror}.") from error
    try:
        stdin = process.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(case)
        stdin.write_eof()
        with suppress(TimeoutError):
            await asyncio.wait_for(pipes.over.wait(), seconds)
        status, waited = process.get_returncode(), monotonic() - start
    finally:
        # The whole group, because a child that stays behind holds the pipes open.
        # It is asked first, because a sandbox passes that on and cannot pass on a kill.
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), how)
            with suppress(TimeoutError):
                await asyncio.wait_for(pipes.closed.wait(), 2)
        process.close()
    ending: Ending = "timed_out" if status is None else "crashed" if status else "answered"
    ending = "too_long" if len(pipes.answer) > LARGEST_ANSWER_BYTES else ending
    answer, errors = (text.decode(errors="replace") for text in (pipes.answer, pipes.errors))
    return Exit(ending, answer, errors, round(waited * 1000))
