"""What a run leaves behind: steps, the bytes that they touched, and faults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opsviz.asc.names import DataType, HardEvent

Index = slice | np.ndarray


@dataclass(frozen=True, eq=False)
class Source:
    """A function's text. `first` is the number of its first line in its cell or file."""

    name: str
    first: int
    lines: tuple[str, ...]
    ours: bool = False  # It comes with opsviz, so the learner did not write it.

    def text(self, line: int) -> str:
        return self.lines[line - self.first].strip() if self.lines else ""

    def locate(self, line: int) -> str:
        """'line 7 of add, `asc.sync_all()`'."""
        return f"line {line} of {self.name}" + f", `{self.text(line)}`" * bool(self.lines)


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


class Span:
    """Rows of `length` bytes, one at each of `starts`."""

    __slots__ = ("length", "size", "start", "starts", "stop")

    def __init__(self, starts: range | np.ndarray, length: int) -> None:
        self.starts, self.length, self.size = starts, length, len(starts) * length
        if isinstance(starts, range):
            self.start, self.stop = starts[0], starts[-1] + length
        else:
            self.start, self.stop = int(starts.min()), int(starts.max()) + length

    @classmethod
    def rows(cls, start: int, length: int, count: int = 1, gap: int = 0) -> "Span":
        if count == 1 or gap == 0:
            return cls(range(start, start + 1), count * length)
        return cls(range(start, start + count * (length + gap), length + gap), length)

    def within(self, low: int, high: int) -> tuple[Index, Index]:
        """The bytes from `low` up to `high`: where they lie, and which of the span's they are."""
        if len(self.starts) == 1:
            start = max(self.start, low)
            stop = max(min(self.stop, high), start)
            return slice(start, stop), slice(start - self.start, stop - self.start)
        where = np.add.outer(np.asarray(self.starts), np.arange(self.length)).ravel()
        inside = (low <= where) & (where < high)
        return where[inside], inside


class Access(NamedTuple):
    """One operand of one step. Its tensor lies from byte `low` up to `high`."""

    memory: Array | Buffer
    mode: str  # "read", "write" or "add", which is an atomic write
    span: Span
    low: int
    high: int
    dtype: DataType

    def elements(self, start: int, stop: int) -> tuple[int, int]:
        """Bytes as elements, counted from the start of the array or the buffer."""
        base = self.memory.address if isinstance(self.memory, Buffer) else 0
        return (start - base) // self.dtype.sizeof(), -((base - stop) // self.dtype.sizeof())

    def intervals(self) -> list[tuple[int, int]]:
        """The bytes that it really touched, as (start, stop)."""
        rows = (
            (max(start, self.low), min(start + self.span.length, self.high))
            for start in self.span.starts
        )
        return [(start, stop) for start, stop in rows if start < stop]


@dataclass(slots=True, eq=False)
class Step:
    """One call on one core. `start` and `stop` place it on its pipe, counted in bytes of work."""

    core: int
    number: int
    call: str
    source: Source = field(repr=False)
    line: int
    pipe: str
    start: int
    stop: int
    caller: tuple[Source, int] | None = field(repr=False)  # in a helper: the kernel's own line
    accesses: list[Access] = field(default_factory=list, repr=False)

    @property
    def work(self) -> int:
        return self.stop - self.start

    @property
    def called_from(self) -> str:
        return f" (called from line {self.caller[1]})" if self.caller else ""

    @property
    def place(self) -> str:
        return f"line {self.line}{self.called_from}"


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
        place = self.step.source.locate(self.line) + self.step.called_from
        return f"{self.kind} on core {self.core}, {place}: {self.sentence}"


class KernelFault(ValueError):
    """Raised by `kernel[cores](...)` at the first fault."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(repr(fault))
        self.fault = fault


@dataclass
class Log:
    """All that one core did."""

    steps: list[Step] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    bytes_read: int = 0
    bytes_written: int = 0
