"""One vector core while it runs, and what the cores of a launch have in common."""

import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from opsviz.asc.core.pipes import Pipes
from opsviz.asc.core.records import (
    LANE,
    Buffer,
    Clock,
    Fault,
    KernelFault,
    Log,
    Step,
    TooLong,
    Touch,
)
from opsviz.asc.language.dtypes import DataType
from opsviz.asc.language.function import SOURCE
from opsviz.asc.language.source import Source
from opsviz.chip import Chip, family_of
from opsviz.words import say

MAX_STEPS = 500_000
MAX_BYTES = 2**32
MAX_PRINTS = 50
JUNK = 0xFF  # as a float it is NaN, and as an integer −1
REPORTED, UNCLAIMED = 1, 2  # two marks of unwritten bytes; the first has had its fault


class Atomic(NamedTuple):
    mode: str
    dtype: DataType
    step: Step


class Halt(BaseException):
    """Ends a core that cannot go on."""


@dataclass
class Launch:
    chip: Chip
    cores: int
    raises: bool
    options: dict[str, Any]
    kind: str  # "vector", "cube", or "mixed": there a block is a cube core and two vector cores
    after_step: Callable[["Core"], None] | None = None
    functions: dict[Any, Any] = field(default_factory=dict)
    specialised: dict[str, Any] = field(default_factory=dict)
    faults: dict[tuple, Fault] = field(default_factory=dict)
    touches: list[Touch] = field(default_factory=list)  # of global memory, since the last barrier
    steps: int = 0
    bytes: int = 0
    prints: int = 0

    @cached_property
    def family(self) -> str | None:
        return family_of(self.chip)

    def report(self, fault: Fault) -> None:
        if self.raises:
            raise KernelFault(fault)
        first = self.faults.setdefault((fault.kind, fault.step.source, fault.line), fault)
        first.repeats += first is not fault

    def print(self, *values: Any, **options: Any) -> None:
        self.prints += 1
        if self.prints <= MAX_PRINTS:
            print(*values, **options)
        elif self.prints == MAX_PRINTS + 1:
            print(
                say("Only a launch's first {max_prints} prints are shown.", max_prints=MAX_PRINTS)
            )

    def count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooLong(
                say(
                    "the kernel passes the model's limit of {max_steps:,} steps (calls and turns "
                    "of loops, on all cores together): use larger tiles or smaller arrays",
                    max_steps=MAX_STEPS,
                )
            )
        if self.bytes > MAX_BYTES:
            raise TooLong(
                say(
                    "the kernel passes the model's limit of {max_bytes:,} bytes (the operands of "
                    "all calls, with at least 64 for a row): use smaller arrays",
                    max_bytes=MAX_BYTES,
                )
            )


class Core:
    def __init__(self, launch: Launch, index: int, log: Log) -> None:
        self.launch, self.index, self.log = launch, index, log
        self.step: Step
        self.ub = np.empty(0, np.uint8)  # only as far as the buffers reach
        # For each byte of UB: 0 once it holds a value, and until then a key of `origins`.
        self.unwritten = np.empty(0, np.uint8)
        self.origins: dict[int, tuple[Step, str]] = {}
        self.origin_keys: dict[tuple, int] = {}
        self.unwritten_bits: dict[tuple[int, int], int] = {}  # (address, mark) -> which of its bits
        self.pipes = Pipes()
        self.flags: dict[tuple, Any] = {}  # (event, id) -> a flag that is set
        self.atomic: Atomic | None = None
        self.has_matmul = False
        self.claimed: set[Buffer] = set()
        self.allocator: Any = None  # its TPipe, and False once that is destroyed
        self.calling: dict[Any, tuple[Source, int]] = {}  # each running helper, and its caller
        # Each is asked, when the kernel ends, for what it leaves behind.
        self.left_overs: dict[Callable[[Core], Iterator[Fault]], None] = {}

    def reach(self, size: int) -> None:
        """Make UB at least this long, if the chip has that much."""
        if size > len(self.ub):
            more = min(max(size, 4 * len(self.ub)), self.launch.chip.ub_bytes) - len(self.ub)
            self.ub = np.concatenate([self.ub, np.full(more, JUNK, np.uint8)])
            self.unwritten = np.concatenate([self.unwritten, np.full(more, UNCLAIMED, np.uint8)])

    def begin(self, call: str, pipe: str = "S", work: int = 0, *operands: Any) -> None:
        """Start a step at the learner's current line, which is never inside a helper of ours."""
        self.launch.count(1)
        if self.launch.after_step and self.log.steps:
            self.launch.after_step(self)
        (source, line), caller, number = learners_line(), None, len(self.log.steps)
        if self.calling:
            lines = [*self.calling.values(), (source, line)]
            *callers, (source, line) = [one for one in lines if not one[0].ours] or lines
            caller = callers[0] if callers else None
        after = self.pipes.clocks[pipe]
        self.step = Step(
            self.index, number, call, source, line, pipe, work, after, operands, caller, []
        )
        self.log.steps.append(self.step)
        if work:
            self.pipes.newest[LANE[pipe]] = number

    def wait(self, pipe: str, clock: Clock) -> None:
        """This step holds a pipe back until all that `clock` names is over."""
        self.pipes.wait(pipe, clock)
        self.step.after = self.pipes.clocks[pipe]

    def drain(self) -> None:
        """This step holds every pipe back until all of them are idle."""
        self.wait("S", tuple(self.pipes.newest))

    def fault(self, kind: str, sentence: str, **details: Any) -> None:
        self.launch.report(Fault(kind, sentence, self.step, **details))

    def halt(self, kind: str, sentence: str, **details: Any) -> NoReturn:
        self.fault(kind, sentence, **details)
        raise Halt

    def origin(self, why: str) -> int:
        """A mark for bytes that this step leaves without a value. Marks must fit in a byte."""
        fresh = min(UNCLAIMED + 1 + len(self.origin_keys), 255)
        key = self.origin_keys.setdefault((self.step.source, self.step.line, why), fresh)
        self.origins.setdefault(key, (self.step, why))
        return key


running: ContextVar[Core] = ContextVar("running")


def current() -> Core:
    try:
        return running.get()
    except LookupError:
        raise ValueError(
            say(
                "this works only inside a running kernel: mark the function with @asc.jit, and "
                "launch it as kernel[cores](...)"
            )
        ) from None


def learners_frame() -> FrameType:
    frame = sys._getframe(2)
    while SOURCE not in frame.f_globals and frame.f_back:
        frame = frame.f_back
    return frame


def learners_line() -> tuple[Source, int]:
    frame = learners_frame()
    return frame.f_globals[SOURCE], frame.f_lineno
