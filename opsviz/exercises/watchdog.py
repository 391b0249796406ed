"""Stops code that never ends. A browser has no threads and Windows no alarms, so it traces."""

import dis
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

PATIENCE_SECONDS = 3.0
# Computing time is what counts, so that a busy machine fails nobody. This catches code that sleeps.
WAITING_FACTOR = 10
_JUMP_ON_THE_SPOT = bytes([dis.opmap["JUMP_BACKWARD"], 1])  # as in `while True: pass`


class Endless(BaseException):
    """Not an `Exception`, so that `except Exception` in the stopped code lets it through."""


class _Rearm:
    """Python stops tracing when a tracer raises. If the error is swallowed, this restarts it."""

    def __init__(self, watch: "_Watch") -> None:
        self.watch = watch

    def __del__(self) -> None:
        if self.watch.on:
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_code is not in_time.__code__:
                frame.f_trace, frame = self.watch.line, frame.f_back
            sys.settrace(self.watch.call)


class _Watch:
    def __init__(self) -> None:
        self.on, self.due = True, time.monotonic() + PATIENCE_SECONDS
        self.cpu_deadline = time.process_time() + PATIENCE_SECONDS
        self.deadline = time.monotonic() + PATIENCE_SECONDS * WAITING_FACTOR

    def call(self, frame: FrameType, event: str, _: Any) -> Any:
        """Lines are followed in all code but NumPy's and our own, whose loops end."""
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(("numpy", "opsviz")) and not module.startswith("opsviz.lessons"):
            return None
        frame.f_trace = self.line
        frame.f_trace_opcodes = _JUMP_ON_THE_SPOT in frame.f_code.co_code
        return self.line

    def line(self, frame: FrameType, event: str, _: Any) -> Any:
        if (now := time.monotonic()) > self.due and self.on and event in ("line", "opcode"):
            if time.process_time() > self.cpu_deadline or now > self.deadline:
                raise Endless(_Rearm(self))
            self.due = now + 0.01
        return self.line


def in_time(work: Callable[[], Any]) -> Any:
    """The result of `work()`. Raises `Endless` inside it once it has used up its time."""
    watch, before = _Watch(), sys.gettrace()
    sys.settrace(watch.call)
    try:
        return work()
    finally:
        watch.on = False
        sys.settrace(before)
