"""Reading and writing a tensor's bytes. Every operand of every step is checked here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opsviz.asc.core import JUNK, Core, Halt
from opsviz.asc.names import DataType
from opsviz.asc.records import Access, Array, Buffer, Index, QueueState, Span, Step
from opsviz.chip import BLOCK_BYTES
from opsviz.words import counted, spanned

MAX_OPERAND_BYTES = 2**24


@dataclass
class Lease:
    """A queue's buffer, from `alloc_tensor` to `free_tensor`."""

    place: int
    freed: tuple[Step, QueueState] | None = None


class View(NamedTuple):
    """What a tensor is: byte `start` of a memory, inside bounds that slicing does not move."""

    memory: Array | Buffer
    dtype: DataType
    start: int
    low: int
    high: int
    lease: Lease | None = None

    def moved(self, elements: int) -> "View":
        start = self.start + elements * self.dtype.sizeof()
        return View(self.memory, self.dtype, start, self.low, self.high, self.lease)

    def first(self, elements: int) -> Span:
        return Span.rows(self.start, elements * self.dtype.sizeof())


class Data(NamedTuple):
    """Bytes on their way. `unwritten` marks, as UB does, any of them that hold no value."""

    bytes: np.ndarray
    unwritten: np.ndarray | None = None


def whole_blocks(size: int) -> int:
    return -(-size // BLOCK_BYTES) * BLOCK_BYTES


def read(core: Core, view: View, span: Span, align: int = BLOCK_BYTES) -> Data:
    where, which = check(core, view, span, "read", align)
    data = np.full(span.size, JUNK, np.uint8)
    if isinstance(view.memory, Array):
        data[which] = inside = view.memory.bytes[where]
        core.log.bytes_read += len(inside)
        return Data(data)
    data[which] = core.ub[where]
    if not np.count_nonzero(core.unwritten[where]):
        return Data(data)
    unwritten = np.zeros(span.size, np.uint8)
    unwritten[which] = core.unwritten[where]
    return Data(data, unwritten)


def write(core: Core, view: View, span: Span, data: Data, align: int = BLOCK_BYTES) -> None:
    memory = view.memory
    adds = isinstance(memory, Array) and core.atomic is not None and core.step.pipe == "MTE3"
    where, which = check(core, view, span, "add" if adds else "write", align)
    inside = data.bytes[which]
    if isinstance(memory, Buffer):
        core.ub[where] = inside
        core.unwritten[where] = 0 if data.unwritten is None else data.unwritten[which]
        return
    if not memory.bytes.flags.writeable:
        raise ValueError(f"{memory.name} is a read-only array: pass {memory.name}.copy()")
    if data.unwritten is not None:
        require_written(core, data.unwritten[which], view.dtype, f"The array {memory.name}")
    if adds:
        dtype = view.dtype.numpy
        inside = (memory.bytes[where].view(dtype) + inside.view(dtype)).view(np.uint8)
    memory.bytes[where] = inside
    core.log.bytes_written += len(inside)


def require_written(core: Core, unwritten: np.ndarray, dtype: DataType, reaches: str) -> None:
    if unwritten.any():
        origin, what = core.origins[int(unwritten.max())]
        empty = np.add.reduceat(unwritten > 0, range(0, len(unwritten), dtype.sizeof())) > 0
        sentence = (
            f"{reaches} gets {counted(int(empty.sum()), 'value')} from bytes that nothing wrote, "
            f"in {what} on {origin.place}."
        )
        core.fault("uninitialised", sentence, other=origin, unwritten=empty)


def check(core: Core, view: View, span: Span, mode: str, align: int) -> tuple[Index, Index]:
    """Record an access and report its faults. Returns the part that is within bounds."""
    access = Access(view.memory, mode, span, view.low, view.high, view.dtype)
    core.step.accesses.append(access)
    in_use = still_leased(core, view)
    if span.start < view.low or span.stop > view.high or span.length < 0:
        stop_or_go_on = core.fault if 0 <= span.size <= MAX_OPERAND_BYTES else core.halt
        stop_or_go_on("out_of_bounds", _overhang(access), access=access)
    where, which = span.within(view.low, view.high)
    if isinstance(view.memory, Array):
        core.launch.global_accesses.append((core.step, access))
        return where, which
    if min(span.stop, view.high) > len(core.ub):
        raise Halt  # Its buffer was reported as a ub_overflow.
    if core.step.pipe != "S":
        if view.start % align:
            unit = "block" if align == BLOCK_BYTES else f"group of {align} bytes"
            sentence = (
                f"This call starts {counted(view.start % align, 'byte')} into a {unit} of "
                f"{view.memory.name}, but in UB it must start where a {unit} starts."
            )
            core.fault("unaligned", sentence, access=access)
        if in_use:
            _check_order(core, access, where)
    return where, which


def still_leased(core: Core, view: View) -> bool:
    if view.lease is None or view.lease.freed is None:
        return True
    step, queue = view.lease.freed
    sentence = f"This tensor went back to {queue.name} on {step.place}, and is used after that."
    core.fault("queue", sentence, other=step, queue=queue)
    return False


def _check_order(core: Core, access: Access, where: Index) -> None:
    pipe = core.step.pipe
    overtaken = core.pipes.touch(pipe, where, access.mode == "write")
    for number in sorted(overtaken, reverse=True):  # The latest is the one that needs a flag.
        other = core.log.steps[number]
        if rival := next((rival for rival in other.accesses if _clash(access, rival)), None):
            doing = "writing" if rival.mode == "write" else "reading"
            sentence = (
                f"{pipe} {access.mode}s the buffer {access.memory.name} while "
                f"{other.pipe} may still be "
                f"{doing} it on {other.place}: nothing makes {pipe} wait for {other.pipe}."
            )
            core.fault("missing_sync", sentence, access=access, other=other, other_access=rival)


def _clash(one: Access, other: Access) -> bool:
    start = max(one.span.start, other.span.start)
    overlap = isinstance(other.memory, Buffer) and start < min(one.span.stop, other.span.stop)
    return overlap and "write" in (one.mode, other.mode)


def _overhang(access: Access) -> str:
    span, size, name = access.span, access.dtype.sizeof(), access.memory.name
    if span.length < 0:
        return f"The count is {span.length // size:,}, which runs backwards out of {name}."

    def elements(start: int, stop: int) -> str:
        return spanned("element", range(*access.elements(start, stop)))

    has = elements(access.low, access.high) if access.low < access.high else "no elements"
    verb = "reads" if access.mode == "read" else "writes"
    return f"This {verb} {elements(span.start, span.stop)} of {name}, but the tensor has {has}."
