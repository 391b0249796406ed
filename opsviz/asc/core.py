"""One vector core while it runs, and what the cores of a launch have in common."""

import functools
import inspect
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NoReturn, ParamSpec, TypeVar

import numpy as np

from opsviz.asc.names import DataType, HardEvent, TPosition
from opsviz.asc.pipes import PIPES, Clock, Pipes
from opsviz.asc.records import Access, Buffer, Fault, KernelFault, Log, Source, Step
from opsviz.chip import Chip

MAX_STEPS = 500_000
JUNK = 0xFF  # as a float it is NaN, and as an integer −1
SOURCE = "__source__"  # the global that marks a frame as the learner's
UNCLAIMED = 1

P = ParamSpec("P")
T = TypeVar("T")


class Halt(BaseException):
    """Ends a core that cannot go on."""


@dataclass
class Launch:
    chip: Chip
    cores: int
    raises: bool
    functions: dict[Any, Callable[..., Any]]
    specialised: dict[str, Any] = field(default_factory=dict)
    faults: dict[tuple, Fault] = field(default_factory=dict)
    global_accesses: list[tuple[Step, Access]] = field(default_factory=list)
    warned: dict[Any, Any] = field(default_factory=dict)
    steps: int = 0
    over: bool = False

    def report(self, fault: Fault) -> None:
        if self.raises:
            raise KernelFault(fault)
        first = self.faults.setdefault((fault.kind, fault.step.source, fault.line), fault)
        first.repeats += first is not fault

    def count_step(self) -> None:
        if self.over:
            raise Halt
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise ValueError(
                f"the kernel was stopped at the limit of {MAX_STEPS:,} steps (calls and turns of "
                "loops, on all cores together). Does a loop never end? If not, use larger tiles"
            )


class Core:
    def __init__(self, launch: Launch, index: int, log: Log, barrier: Callable[[], None]) -> None:
        self.launch, self.index, self.log, self.barrier = launch, index, log, barrier
        self.ub = np.empty(0, np.uint8)  # only as far as the buffers reach
        # For each byte of UB: 0 once it holds a value, and until then a key of `origins`.
        self.unwritten = np.empty(0, np.uint8)
        self.origins: dict[int, tuple[Step, str]] = {}
        self.origin_keys: dict[tuple, int] = {}
        self.pipes = Pipes()
        self.flags: defaultdict[tuple[HardEvent, int], deque[Clock]] = defaultdict(deque)
        self.live: Counter[TPosition] = Counter()
        self.atomic: DataType | None = None
        self.claimed: set[Buffer] = set()
        self.has_pipe = False
        self.calling: dict[Any, tuple[Source, int]] = {}  # each running helper, and its caller

    @property
    def step(self) -> Step:
        return self.log.steps[-1]

    def reach(self, size: int) -> None:
        """Make UB at least this long, if the chip has that much."""
        if (more := min(size, self.launch.chip.ub_bytes) - len(self.ub)) > 0:
            self.ub = np.concatenate([self.ub, np.full(more, JUNK, np.uint8)])
            self.unwritten = np.concatenate([self.unwritten, np.full(more, UNCLAIMED, np.uint8)])
            self.pipes.reach(len(self.ub))

    def begin(self, call: str, pipe: str = "S", work: int = 0) -> None:
        """Start a step at the learner's current line, which is never inside a helper of ours."""
        self.launch.count_step()
        (source, line), caller, number = learners_line(), None, len(self.log.steps)
        if self.calling:
            lines = [*self.calling.values(), (source, line)]
            *callers, (source, line) = [one for one in lines if not one[0].ours] or lines
            caller = callers[0] if callers else None
        start = self.pipes.issue(pipe, number, work)
        self.log.steps.append(
            Step(self.index, number, call, source, line, pipe, start, start + work, caller)
        )

    def wait(self, pipe: str, clock: Clock) -> None:
        """This step holds its pipe back until all that `clock` names is over."""
        self.pipes.wait(pipe, clock)
        self.step.start = self.step.stop = self.pipes.clocks[pipe].work

    def drain(self) -> None:
        """This step holds every pipe back until all of them are idle."""
        for pipe in PIPES:
            self.wait("S", self.pipes.clocks[pipe])

    def fault(self, kind: str, sentence: str, **details: Any) -> None:
        self.launch.report(Fault(kind, sentence, self.step, **details))

    def halt(self, kind: str, sentence: str, **details: Any) -> NoReturn:
        self.fault(kind, sentence, **details)
        raise Halt

    def origin(self, what: str) -> int:
        """A mark for bytes that this step leaves without a value. Marks must fit in a byte."""
        fresh = min(UNCLAIMED + 1 + len(self.origin_keys), 255)
        key = self.origin_keys.setdefault((self.step.source, self.step.line, what), fresh)
        self.origins.setdefault(key, (self.step, what))
        return key


running: ContextVar[Core] = ContextVar("running")


def current() -> Core:
    try:
        return running.get()
    except LookupError:
        raise ValueError(
            "this works only inside a running kernel: mark the function with @asc.jit, "
            "and launch it as kernel[cores](...)"
        ) from None


def learners_frame() -> FrameType:
    frame = sys._getframe(2)
    while SOURCE not in frame.f_globals and frame.f_back:
        frame = frame.f_back
    return frame


def learners_line() -> tuple[Source, int]:
    frame = learners_frame()
    return frame.f_globals[SOURCE], frame.f_lineno


def modelled(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a call of pyasc. Its other forms are refused with the form that is modelled."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except TypeError:
            signature = inspect.signature(function)
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                name = function.__qualname__.removesuffix(".__init__")
                form = ", ".join(name for name in signature.parameters if name != "self")
                raise ValueError(
                    f"this form of {name} is not modelled ({error}): write {name}({form})"
                ) from None
            raise

    return call


def require(name: str, value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be an asc.{kind.__name__}, got {type(value).__name__}")
    return value
