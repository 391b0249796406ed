"""Reading and writing a tensor's bytes. Every operand of every step is checked here."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opsviz.asc.core.pipes import ending, unordered
from opsviz.asc.core.records import Access, Array, Buffer, QueueState, Step, Touch
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import JUNK, REPORTED, UNCLAIMED, Core, Halt
from opsviz.asc.language.dtypes import DataType
from opsviz.chip import BLOCK_BYTES
from opsviz.words import counted, say, spanned

MAX_OPERAND_BYTES = 2**24
ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}


@dataclass(eq=False)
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

    def access(self, mode: str, span: Span) -> Access:
        return Access(self.memory, mode, span, self.low, self.high, self.dtype)


class Data(NamedTuple):
    """Bytes on their way. `unwritten` marks, as UB does, any of them that hold no value."""

    bytes: np.ndarray
    unwritten: np.ndarray | None = None


def whole_blocks(size: int) -> int:
    return -(-size // BLOCK_BYTES) * BLOCK_BYTES


def claim(core: Core, *buffers: Buffer) -> None:
    """Set buffers aside in UB."""
    if core.launch.kind == "cube":
        raise ValueError(
            say("a cube core has no UB: leave out matmul_cube_only, for a mixed launch")
        )
    core.log.buffers += buffers
    core.claimed.update(buffers)
    name, start, stop = buffers[0].name, buffers[0].address, buffers[-1].address + buffers[-1].size
    core.reach(stop)
    unwritten = core.unwritten[start:stop]
    unwritten[unwritten == UNCLAIMED] = core.origin(
        say("They lie in the new buffer {name}.", name=name)
    )
    if stop > len(core.ub):
        core.fault(
            "ub_overflow",
            say(
                "With {name} the buffers need {stop:,} bytes, and UB has {room:,}.",
                name=name,
                stop=stop,
                room=len(core.ub),
            ),
        )


def read(core: Core, view: View, span: Span, align: int = BLOCK_BYTES) -> Data:
    inside, which = check(core, view, span, "read", align)
    if inside is span:
        return _fetch(core, view.memory, span)
    data = Data(np.full(span.size, JUNK, np.uint8), np.zeros(span.size, np.uint8))
    if inside:
        part = _fetch(core, view.memory, inside)
        data.bytes[which] = part.bytes
        if part.unwritten is not None:
            data.unwritten[which] = part.unwritten  # type: ignore[index]
    return data


def _fetch(core: Core, memory: Array | Buffer, span: Span) -> Data:
    if isinstance(memory, Array):
        core.log.bytes_read += span.size
        return Data(_get(memory.bytes, span))
    unwritten = _get(core.unwritten, span)
    return Data(_get(core.ub, span), unwritten if np.count_nonzero(unwritten) else None)


def write(
    core: Core, view: View, span: Span, data: Data, align: int = BLOCK_BYTES, mode: str = "write"
) -> None:
    memory = view.memory
    if core.atomic and core.step.pipe == "MTE3" and isinstance(memory, Array):
        mode = core.atomic.mode
    inside, which = check(core, view, span, mode, align)
    if not inside:
        return
    values, unwritten = data.bytes[which], data.unwritten
    if isinstance(memory, Buffer):
        _put(core.ub, inside, values)
        _put(core.unwritten, inside, 0 if unwritten is None else unwritten[which])
        return
    if not memory.bytes.flags.writeable:
        raise ValueError(say("{name} is a read-only array: pass {name}.copy()", name=memory.name))
    if unwritten is not None:
        require_written(core, unwritten[which], view.dtype, memory.name)
    if mode in ATOMICS:
        old, new = (part.view(view.dtype.numpy) for part in (_get(memory.bytes, inside), values))
        values = ATOMICS[mode](old, new).view(np.uint8)
    _put(memory.bytes, inside, values)
    core.log.bytes_written += inside.size


def _get(memory: np.ndarray, span: Span) -> np.ndarray:
    array, index = span.cells(memory)
    return array[index].ravel()


def _put(memory: np.ndarray, span: Span, values: np.ndarray | int) -> None:
    array, index = span.cells(memory)
    as_is = isinstance(index, slice) or isinstance(values, int)
    array[index] = values if as_is else np.reshape(values, (-1, span.length))


def peek(core: Core, view: View, most: int = 2**31) -> np.ma.MaskedArray:
    """A tensor's values, with unwritten ones masked. Looking is no step, and finds no fault."""
    size, in_gm = view.dtype.sizeof(), isinstance(view.memory, Array)
    memory = view.memory.bytes if isinstance(view.memory, Array) else core.ub
    count = max(min((min(view.high, len(memory)) - view.start) // size, most), 0)
    where = slice(view.start, view.start + count * size * (view.start >= view.low))
    empty = False if in_gm else core.unwritten[where].reshape(-1, size).any(axis=1)
    return np.ma.MaskedArray(memory[where].view(view.dtype.numpy).copy(), empty)


def note_held(core: Core) -> None:
    """Keep the first values of the last step's tensors, for a stepper."""
    views = dict.fromkeys(one for one in core.step.operands if isinstance(one, View))
    core.step.held = [(view.memory.name, peek(core, view, 17)) for view in views]


def listed(values: np.ma.MaskedArray, most: int = 32) -> str:
    texts = [
        "?" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
        for value in values[:most].tolist()
    ]
    return f"[{' '.join(texts + ['…'] * (len(values) > most))}]"


def require_written(core: Core, unwritten: np.ndarray, dtype: DataType, array: str = "") -> None:
    """Values are about to reach an array, or else the scalar unit."""
    if unwritten.max(initial=0) > REPORTED:
        origin, why = core.origins[int(unwritten.max())]
        empty = np.add.reduceat(unwritten > REPORTED, range(0, len(unwritten), dtype.sizeof())) > 0
        values = counted(int(empty.sum()), "value")
        if array:
            what = say(
                "The array {array} gets {values} from bytes left empty on {place}.",
                array=array,
                values=values,
                place=origin.place,
            )
        else:
            what = say(
                "The scalar unit gets {values} from bytes left empty on {place}.",
                values=values,
                place=origin.place,
            )
        core.fault("uninitialised", f"{what} {why}", other=origin, unwritten=empty)


def check(core: Core, view: View, span: Span, mode: str, align: int) -> tuple[Span | None, Any]:
    """Record an access and report its faults. Returns what is within bounds, as `Span.within`."""
    access = view.access(mode, span)
    touch = Touch(core.step, access)
    core.step.accesses.append(access)
    core.launch.bytes += len(span.starts) * max(span.length, 64)
    in_use = still_leased(core, view)
    inside: Span | None = span
    which: Any = ...
    if span.start < view.low or span.stop > view.high or span.length < 0:
        stop_or_go_on = core.fault if 0 <= span.size <= MAX_OPERAND_BYTES else core.halt
        stop_or_go_on("out_of_bounds", _overhang(access), access=access)
        inside, which = span.within(view.low, view.high)
    if isinstance(view.memory, Array):
        core.launch.touches.append(touch)
    elif min(span.stop, view.high) > len(core.ub):
        raise Halt  # Its buffer was reported as a ub_overflow.
    elif core.step.pipe == "S":
        # The compiler makes the scalar unit wait (Scalar读写数据.md).
        for rival in core.pipes.rivals(touch):
            core.wait("S", ending(rival.step))
    else:
        check_aligned(core, view, span, align)
        for rival in core.pipes.rivals(touch) if in_use and inside else ():
            core.launch.report(unordered(touch, rival))
    return inside, which


def check_aligned(core: Core, view: View, span: Span, align: int = BLOCK_BYTES) -> None:
    """通用说明和约束.md, table 2."""
    if view.start % align:
        into, name = counted(view.start % align, "byte"), view.memory.name
        sentence = (
            say(
                "This call starts {into} into a block of {name}, but in UB it must start where a "
                "block starts.",
                into=into,
                name=name,
            )
            if align == BLOCK_BYTES
            else say(
                "This call's result in {name} must start at a multiple of {align} bytes.",
                name=name,
                align=align,
            )
        )
        core.fault("unaligned", sentence, access=view.access("read", span), unit=align)


def still_leased(core: Core, view: View) -> bool:
    if view.lease is None or view.lease.freed is None:
        return True
    step, queue = view.lease.freed
    sentence = say(
        "This tensor went back to {name} on {place}, and is used after that.",
        name=queue.name,
        place=step.place,
    )
    core.fault("queue", sentence, other=step, queue=queue)
    return False


def _overhang(access: Access) -> str:
    span, size, name = access.span, access.dtype.sizeof(), access.memory.name
    if span.length < 0:
        return say(
            "The count is {count:,}, which runs backwards out of {name}.",
            count=span.length // size,
            name=name,
        )

    def elements(start: int, stop: int) -> str:
        return spanned("element", range(*access.elements(start, stop)))

    has = elements(access.low, access.high) if access.low < access.high else say("no elements")
    wanted = elements(span.start, span.stop)
    if access.mode == "read":
        return say(
            "This reads {wanted} of {name}, but the tensor has {has}.",
            wanted=wanted,
            name=name,
            has=has,
        )
    return say(
        "This writes {wanted} of {name}, but the tensor has {has}.",
        wanted=wanted,
        name=name,
        has=has,
    )
