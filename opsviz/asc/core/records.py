"""What a run leaves behind: steps, the bytes that they touched, and faults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opsviz.asc.core.names import HardEvent
from opsviz.asc.core.spans import Span
from opsviz.asc.language.dtypes import DataType
from opsviz.asc.language.source import Refused, Source
from opsviz.chip import BLOCK_BYTES
from opsviz.words import say

PIPES = ("MTE2", "V", "MTE3", "CUBE")
LANE = {pipe: lane for lane, pipe in enumerate(PIPES)}
Clock = tuple[int, ...]  # for each of PIPES, the last of its steps that is surely over


@dataclass(frozen=True, eq=False)
class Array:
    """An argument of the kernel, in global memory. Two arrays may share addresses."""

    name: str
    shape: tuple[int, ...]
    dtype: DataType
    address: int
    bytes: np.ndarray = field(repr=False)

    @property
    def size(self) -> int:
        return len(self.bytes)


class Buffer(NamedTuple):
    """A piece of UB."""

    name: str
    address: int
    size: int


class Access(NamedTuple):
    """One operand of one step. Its tensor lies from byte `low` up to `high`."""

    memory: Array | Buffer
    # "read", "write", an atomic "add", "max" or "min", the cache's "clean", or the "library" of
    # the cube. Two cores may share bytes only in the same mode, and not if that is "write".
    mode: str
    span: Span
    low: int
    high: int
    dtype: DataType

    def elements(self, start: int, stop: int) -> tuple[int, int]:
        """Bytes as elements, counted from the start of the array or the buffer."""
        base = self.memory.address if isinstance(self.memory, Buffer) else 0
        return (start - base) // self.dtype.sizeof(), -((base - stop) // self.dtype.sizeof())

    def touched(self) -> Span | None:
        """The part that lies within bounds."""
        span = self.span
        if self.low <= span.start < span.stop <= self.high:
            return span
        return span.within(self.low, self.high)[0] if span.length > 0 else None


@dataclass(slots=True, eq=False)
class Step:
    """One call on one core. `start` and `stop` place it on its pipe, counted in bytes of work."""

    core: int
    number: int
    call: str
    source: Source = field(repr=False)
    line: int
    pipe: str
    work: int
    after: Clock = field(repr=False)
    operands: tuple = field(repr=False)  # its tensors and numbers, in the order of Ascend C
    caller: tuple[Source, int] | None = field(repr=False)  # in a helper: the kernel's own line
    accesses: list[Access] = field(repr=False)
    cycles: float = 0  # of computing, by Huawei's tables
    held: Sequence[tuple[str, np.ma.MaskedArray]] = field(default=(), repr=False)  # when stepping
    start: int = 0
    stop: int = 0

    def follows(self, other: "Step") -> bool:
        """Whether an earlier step of the same core is surely over when this one begins."""
        return other.pipe == "S" or other.number <= self.after[LANE[other.pipe]]

    @property
    def place(self) -> str:
        if self.caller:
            return say(
                "line {line} of {name} (called from line {caller})",
                line=self.line,
                name=self.source.name,
                caller=self.caller[1],
            )
        return say("line {line}", line=self.line)


class Touch(NamedTuple):
    step: Step
    access: Access


class QueueState(NamedTuple):
    name: str
    buffers: tuple[str, ...]  # each is "free", "in use" or "queued"


@dataclass(eq=False)
class Fault:
    """What went wrong at `step`. The other fields are what its picture needs."""

    kind: str
    sentence: str
    step: Step
    access: Access | None = None
    other: Step | None = None
    other_access: Access | None = None
    unit: int = BLOCK_BYTES  # what an unaligned access should be made of
    queue: QueueState | None = None
    unwritten: np.ndarray | None = None  # for each element that the step moved
    event: HardEvent | None = None
    waiting: Mapping[int, Step] = field(default_factory=dict)
    repeats: int = 1

    @property
    def core(self) -> int:
        return self.step.core

    @property
    def line(self) -> int:
        return self.step.line

    @property
    def text(self) -> str:
        return self.step.source.text(self.line)

    def __repr__(self) -> str:
        return say(
            "{kind} on core {core}, {place}, `{text}`: {sentence}",
            kind=self.kind,
            core=self.core,
            place=self.step.place,
            text=self.text,
            sentence=self.sentence,
        )


def fault_between(kind: str, sentence: str, one: Touch, other: Touch) -> Fault:
    return Fault(kind, sentence, one.step, one.access, other.step, other.access)


class KernelFault(Refused):
    """Raised by `kernel[cores](...)` at the first fault."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(repr(fault))
        self.fault = fault


class TooLong(Refused):
    """Raised when a launch passes one of the model's limits."""


@dataclass
class Log:
    """All that one core did."""

    steps: list[Step] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    bytes_read: int = 0
    bytes_written: int = 0
    barriers: list[int] = field(default_factory=list)  # the steps at which it met the others
    cube_blocks: int = 0
    cube_products: int = 0
