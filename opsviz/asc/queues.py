"""A queue lends out buffers of UB, and sets the flags that make that safe.

A buffer goes round: alloc_tensor, enque, deque, free_tensor. At `enque` it takes along the clock
of the pipe that filled it, and `deque` makes the reading pipe wait for that. `free_tensor` and
`alloc_tensor` do the same in the other direction.
"""

import collections
from typing import Any, NoReturn

from opsviz.asc.core import JUNK, Core, current, learners_frame, modelled, require
from opsviz.asc.memory import Lease, View, still_leased, whole_blocks
from opsviz.asc.names import DataType, TPosition
from opsviz.asc.pipes import Clock
from opsviz.asc.records import Buffer, QueueState
from opsviz.asc.scalars import Scalar, whole
from opsviz.asc.tensors import LocalTensor, claim
from opsviz.words import counted

MAX_BUFFERS = 64
MAX_LIVE_TENSORS = 8


class TQue:
    @modelled
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 0) -> None:
        """`depth` is how many tensors may wait in it. `init_buffer` says how many exist."""
        if isinstance(depth, Scalar):
            raise ValueError("depth must be a constant: annotate it as asc.ConstExpr[int]")
        if whole("depth", depth) < 1:
            raise ValueError("write TQue(pos, depth) with a depth of 1 or more: 0 is not modelled")
        self.pos, self.depth, self.name = require("pos", pos, TPosition), depth, "this queue"
        self.producer, self.consumer = pos.value
        self.buffers: list[Buffer] = []
        self.free: collections.deque[tuple[int, Clock]] = collections.deque()
        self.queued: collections.deque[tuple[Lease, Clock]] = collections.deque()

    @modelled
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        core = self._begin("alloc_tensor", self.producer)
        if not self.free:
            held = counted(len(self.buffers), "buffer")
            sentence = f"{self.name} has {held} and none is free: give one back with free_tensor."
            self._halt(core, sentence)
        if core.live[self.pos] == MAX_LIVE_TENSORS:
            sentence = f"At most {MAX_LIVE_TENSORS} tensors of {self.pos.name} may be live at once."
            core.fault("queue", sentence, queue=self._state())
        core.live[self.pos] += 1
        place, clock = self.free.popleft()
        core.wait(self.producer, clock)
        _, address, size = self.buffers[place]
        core.ub[address : address + size] = JUNK
        core.unwritten[address : address + size] = core.origin(
            f"a tensor of {self.name}, allocated"
        )
        return self._tensor(Lease(place), dtype)

    @modelled
    def enque(self, tensor: LocalTensor) -> None:
        core = self._begin("enque", self.producer)
        lease = self._lease(core, tensor)
        if len(self.queued) >= self.depth:
            sentence = f"{self.name} is full at its depth of {self.depth}: deque before you enque."
            core.fault("queue", sentence, queue=self._state())
        self.queued.append((lease, core.pipes.clocks[self.producer]))

    @modelled
    def deque(self, dtype: DataType) -> LocalTensor:
        core = self._begin("deque", self.consumer)
        if not self.queued:
            self._halt(core, f"{self.name} is empty: nothing was put in with enque.")
        lease, clock = self.queued.popleft()
        core.wait(self.consumer, clock)
        return self._tensor(lease, dtype)

    @modelled
    def free_tensor(self, tensor: LocalTensor) -> None:
        core = self._begin("free_tensor", self.consumer)
        lease = self._lease(core, tensor)
        if lease.freed is None:
            core.live[self.pos] -= 1
            self.free.append((lease.place, core.pipes.clocks[self.consumer]))
            lease.freed = core.step, self._state()

    def _begin(self, call: str, pipe: str) -> Core:
        core = current()
        core.begin(call, pipe)
        if not self.buffers:
            self.name = _name_of(self)
            self._halt(core, f"{self.name} has no buffers: give it some with pipe.init_buffer.")
        return core

    def _tensor(self, lease: Lease, dtype: DataType) -> LocalTensor:
        return _tensor(self.buffers[lease.place], dtype, lease)

    def _lease(self, core: Core, tensor: LocalTensor) -> Lease:
        view = require("tensor", tensor, LocalTensor).view
        if view.lease is None or view.memory not in self.buffers:
            self._halt(core, f"This tensor belongs to {view.memory.name}, not to {self.name}.")
        still_leased(core, view)
        return view.lease

    def _state(self) -> QueueState:
        states = {lease.place: "queued" for lease, _ in self.queued}
        states |= {place: "free" for place, _ in self.free}
        return QueueState(
            self.name, tuple(states.get(i, "in use") for i in range(len(self.buffers)))
        )

    def _halt(self, core: Core, sentence: str) -> NoReturn:
        core.halt("queue", sentence, queue=self._state())


class TBuf:
    """One buffer with no queue, so nothing orders the pipes that touch it."""

    @modelled
    def __init__(self, pos: TPosition) -> None:
        self.pos = require("pos", pos, TPosition)
        self.buffers: list[Buffer] = []

    @modelled
    def get(self, dtype: DataType, len: Any = None) -> LocalTensor:
        """The whole buffer, or its first `len` elements."""
        if not self.buffers:
            raise ValueError(f"{_name_of(self)} has no memory: give it some with pipe.init_buffer")
        view = _tensor(self.buffers[0], dtype).view
        if isinstance(len, Scalar) or len:
            stop = whole_blocks(view.moved(whole("len", len)).start)
            view = view._replace(high=min(stop, view.high))
        return LocalTensor.of(view)


class TPipe:
    """Hands out UB from address 0 upwards."""

    @modelled
    def __init__(self) -> None:
        core = current()
        if core.has_pipe:
            raise ValueError("a kernel has one TPipe: make it once, and pass it to helpers")
        core.has_pipe, self.used, self.count = True, 0, 0

    @modelled
    def init_buffer(
        self, que: Any = None, num: Any = None, len: Any = None, *, buf: TBuf | None = None
    ) -> None:
        """(que, num, len): `num` buffers of `len` bytes. (buf, num): one of `num` bytes."""
        core, owner = current(), que or buf
        core.begin("init_buffer")
        if isinstance(owner, TBuf) and num is not None and len is None:
            count, size = 1, whole("num", num, 2**32 - 1)
        elif isinstance(owner, TQue) and num is not None and len is not None:
            count, size = whole("num", num, 255), whole("len", len, 2**32 - 1)
        else:
            raise ValueError(
                "write init_buffer(que, num, len) for a TQue, with len in bytes, "
                "or init_buffer(buf, num) for a TBuf, with num in bytes"
            )
        if count == 0:
            raise ValueError("num must be at least 1")
        name, size = _name_of(owner), whole_blocks(size)
        owner.buffers = [Buffer(name, self.used + place * size, size) for place in range(count)]
        if isinstance(owner, TQue):
            owner.name = name
            owner.free = collections.deque((place, Clock()) for place in range(count))
        self.used, self.count = self.used + count * size, self.count + count
        claim(core, *owner.buffers)
        if self.count > MAX_BUFFERS:
            sentence = f"This makes {self.count} buffers, and a core has at most {MAX_BUFFERS}."
            core.fault("ub_overflow", sentence)


def _tensor(buffer: Buffer, dtype: DataType, lease: Lease | None = None) -> LocalTensor:
    start, stop = buffer.address, buffer.address + buffer.size
    return LocalTensor.of(
        View(buffer, require("dtype", dtype, DataType), start, start, stop, lease)
    )


def _name_of(owner: TQue | TBuf) -> str:
    """What the learner calls it."""
    variables = learners_frame().f_locals.items()
    return next((name for name, value in variables if value is owner), type(owner).__name__)
