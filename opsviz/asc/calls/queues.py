"""A queue lends out buffers of UB, and sets the flags that make that safe.

A buffer goes round: alloc_tensor, enque, deque, free_tensor. `enque` sets a flag from the pipe that
filled it, and `deque` makes the reading pipe wait for that flag. `free_tensor` and `alloc_tensor`
do the same in the other direction. The TPipe hands out the flags' ids.
"""

import collections
from collections.abc import Iterator
from typing import Any, NoReturn

from opsviz.asc.calls.flags import EVENT_IDS, receive, send
from opsviz.asc.calls.tensors import LocalTensor, in_ub
from opsviz.asc.core.memory import Lease, View, claim, still_leased, whole_blocks
from opsviz.asc.core.names import HardEvent, TPosition
from opsviz.asc.core.records import Buffer, Fault, QueueState, Step
from opsviz.asc.core.state import JUNK, Core, current, learners_frame
from opsviz.asc.language.dtypes import DataType, int32
from opsviz.asc.language.scalars import Scalar, whole
from opsviz.asc.language.values import Resource, modelled, require
from opsviz.words import counted, say

MAX_BUFFERS = 64  # InitBuffer.md
MAX_BUFFERS_A_POSITION = len(EVENT_IDS)  # TQue简介.md: each holds an event id.


class TQue(Resource):
    @modelled
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 0) -> None:
        """`depth` is how many tensors may wait in it. `init_buffer` says how many exist."""
        if isinstance(depth, Scalar):
            raise ValueError(say("depth must be a constant: annotate it as asc.ConstExpr[int]"))
        if whole("depth", depth) < 1:
            raise ValueError(
                say("write TQue(pos, depth) with a depth of 1 or more: 0 is not modelled")
            )
        if in_ub(pos) is TPosition.VECCALC:  # TQue简介.md
            raise ValueError(say("a TQue lies at VECIN or VECOUT: for VECCALC, use an asc.TBuf"))
        self.pos, self.depth, self.name = pos, depth, "TQue"
        self.filled, self.emptied = (
            HardEvent["_".join(way)] for way in (pos.pipes, pos.pipes[::-1])
        )
        self.buffers: list[Buffer] = []
        self.free: dict[int, int | None] = {}  # a buffer's place -> the id of its flag, if any
        self.queued: collections.deque[tuple[Lease, int, Step]] = collections.deque()
        self.next = 0

    def kind(self) -> str:
        return f"TQue[{self.pos.name}, {self.depth}]"

    @modelled
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        core = self._begin("alloc_tensor", 0)
        if not self.free:
            held = counted(len(self.buffers), "buffer")
            sentence = say(
                "{name} has {held} and none is free: give one back with free_tensor.",
                name=self.name,
                held=held,
            )
            self._halt(core, sentence)
        while self.next not in self.free:
            self.next = (self.next + 1) % len(self.buffers)
        place, self.next = self.next, (self.next + 1) % len(self.buffers)
        if (event_id := self.free.pop(place)) is not None:
            self._receive(core, self.emptied, event_id)
        _, address, size = self.buffers[place]
        core.ub[address : address + size] = JUNK
        why = say("They lie in a fresh tensor of {name}.", name=self.name)
        core.unwritten[address : address + size] = core.origin(why)
        return _tensor(self.buffers[place], dtype, Lease(place))

    @modelled
    def enque(self, tensor: LocalTensor) -> None:
        core = self._begin("enque", 0)
        lease = self._lease(core, tensor)
        if len(self.queued) >= self.depth:
            sentence = say(
                "{name} is full at its depth of {depth}: deque before you enque.",
                name=self.name,
                depth=self.depth,
            )
            core.fault("queue", sentence, queue=self._state())
        self.queued.append((lease, self._send(core, self.filled), core.step))

    @modelled
    def deque(self, dtype: DataType) -> LocalTensor:
        core = self._begin("deque", 1)
        if not self.queued:
            self._halt(core, say("{name} is empty: nothing was put in with enque.", name=self.name))
        lease, event_id, _ = self.queued.popleft()
        self._receive(core, self.filled, event_id)
        return _tensor(self.buffers[lease.place], dtype, lease)

    @modelled
    def free_tensor(self, tensor: LocalTensor) -> None:
        core = self._begin("free_tensor", 1)
        lease = self._lease(core, tensor)
        if lease.freed is None:
            self.free[lease.place] = self._send(core, self.emptied)
            lease.freed = core.step, self._state()

    def left_over(self, core: Core) -> Iterator[Fault]:
        """Its flag is still set (NPU架构版本2201.md)."""
        for _, _, step in self.queued:
            sentence = say(
                "This tensor is still in {name} when the kernel ends, so its flag stays set for "
                "the next kernel. Give each enque its deque.",
                name=self.name,
            )
            yield Fault("left_over", sentence, step, queue=self._state())

    def _begin(self, call: str, side: int) -> Core:
        core = current()
        core.begin(call, self.pos.pipes[side])
        if core.allocator is False:
            raise ValueError(
                say("{name} has no buffers since its TPipe was destroyed", name=self.name)
            )
        if not self.buffers:
            self.name = _name_of(self)
            self._halt(
                core,
                say("{name} has no buffers: give it some with pipe.init_buffer.", name=self.name),
            )
        return core

    def _send(self, core: Core, event: HardEvent) -> int:
        event_id = core.allocator.take(event)
        send(core, event, event_id, self.name)
        return event_id

    def _receive(self, core: Core, event: HardEvent, event_id: int) -> None:
        receive(core, event, event_id, self.name)
        core.allocator.taken.discard((event, event_id))

    def _lease(self, core: Core, tensor: LocalTensor) -> Lease:
        view = require("tensor", tensor, LocalTensor).view
        core.step.operands = (view,)
        if view.lease is None or view.memory not in self.buffers:
            self._halt(
                core,
                say(
                    "This tensor belongs to {owner}, not to {queue}.",
                    owner=view.memory.name,
                    queue=self.name,
                ),
            )
        for lease, _, step in self.queued:
            if lease is view.lease:
                sentence = say(
                    "This tensor is in {name} since {place}: deque it first.",
                    name=self.name,
                    place=step.place,
                )
                core.halt("queue", sentence, other=step, queue=self._state())
        still_leased(core, view)
        return view.lease

    def _state(self) -> QueueState:
        states = ["in use"] * len(self.buffers)
        for lease, *_ in self.queued:
            states[lease.place] = "queued"
        for place in self.free:
            states[place] = "free"
        return QueueState(self.name, tuple(states))

    def _halt(self, core: Core, sentence: str) -> NoReturn:
        core.halt("queue", sentence, queue=self._state())


class TBuf(Resource):
    """One buffer with no queue, so nothing orders the pipes that touch it."""

    @modelled
    def __init__(self, pos: TPosition) -> None:
        self.pos = in_ub(pos)
        self.buffers: list[Buffer] = []

    def kind(self) -> str:
        return f"TBuf[{self.pos.name}]"

    @modelled
    def get(self, dtype: DataType, len: Any = None) -> LocalTensor:
        """The whole buffer, or its first `len` elements."""
        if not self.buffers:
            raise ValueError(
                say(
                    "{name} has no memory: give it some with pipe.init_buffer",
                    name=_name_of(self),
                )
            )
        view = _tensor(self.buffers[0], dtype).view
        if isinstance(len, Scalar) or len:
            len = whole("len", len, view.memory.size // dtype.sizeof())  # TBuf/Get.md
            view = view._replace(high=whole_blocks(view.moved(len).start))
        return LocalTensor.of(view)


class TPipe(Resource):
    """Hands out UB from address 0 upwards, and the ids of flags."""

    @modelled
    def __init__(self) -> None:
        core = current()
        if core.allocator is not None:
            raise ValueError(say("a kernel has one TPipe: make it once, and pass it to helpers"))
        core.allocator, core.atomic, self.used = self, None, 0
        self.owners: list[TQue | TBuf] = []
        self.taken: set[tuple[HardEvent, int]] = set()
        self.offered: set[tuple[HardEvent, int]] = set()

    @modelled
    def init_buffer(
        self, que: Any = None, num: Any = None, len: Any = None, *, buf: TBuf | None = None
    ) -> None:
        """(que, num, len): `num` buffers of `len` bytes. (buf, num): one of `num` bytes."""
        core, owner = self._core(), que or buf
        if isinstance(owner, TBuf) and num is not None and len is None:
            count, size = 1, whole("num", num, 2**32 - 1)
        elif isinstance(owner, TQue) and num is not None and len is not None:
            count, size = whole("num", num, 255), whole("len", len, 2**32 - 1)
        else:
            raise ValueError(
                say(
                    "write init_buffer(que, num, len) for a TQue, with len in bytes, or "
                    "init_buffer(buf, num) for a TBuf, with num in bytes"
                )
            )
        if count == 0:
            raise ValueError(say("num must be at least 1"))
        core.begin("init_buffer", "S", 0, count, size)
        name, size = _name_of(owner), whole_blocks(size)
        owner.buffers = [Buffer(name, self.used + place * size, size) for place in range(count)]
        self.used += count * size
        self.owners.append(owner)
        claim(core, *owner.buffers)
        if (total := self._count(self.owners)) > MAX_BUFFERS:
            sentence = say(
                "This makes {total} buffers, and a core has at most {max_buffers}.",
                total=total,
                max_buffers=MAX_BUFFERS,
            )
            core.fault("ub_overflow", sentence)
        if isinstance(owner, TQue):
            self._start(core, owner, name)

    @modelled
    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        """An id that is free now. It stays free, so set the flag and wait for it at once."""
        event_id = self.free_id(require("event", event, HardEvent))
        self.offered.add((event, event_id))
        return Scalar(event_id, int32)

    @modelled
    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        """An id that no queue will use until it is released."""
        event_id = self.fetch_event_id(event)
        self.take(event)
        return event_id

    @modelled
    def release_event_id(self, id: Any, event: HardEvent = HardEvent.V_S) -> None:
        if (event, whole("id", id)) not in self.taken & self.offered:
            raise ValueError(
                say("alloc_event_id did not give {id} for {event}", id=id, event=event)
            )
        self.taken.remove((event, whole("id", id)))

    @modelled
    def destroy(self) -> None:
        """Wait for every pipe, and end the use of this TPipe and its queues."""
        core = self._core()
        core.begin("destroy")
        core.drain()
        core.allocator = False

    def _core(self) -> Core:
        if (core := current()).allocator is not self:
            raise ValueError(say("this TPipe was destroyed, and pyasc cannot make a second one"))
        return core

    def free_id(self, event: HardEvent) -> int:
        for event_id in EVENT_IDS:
            if (event, event_id) not in self.taken:
                return event_id
        raise ValueError(
            say(
                "all {count} ids of {name} are taken: release some",
                count=len(EVENT_IDS),
                name=event.name,
            )
        )

    def take(self, event: HardEvent) -> int:
        event_id = self.free_id(event)
        self.taken.add((event, event_id))
        return event_id

    def gave(self, event: HardEvent, event_id: int) -> bool:
        return (event, event_id) in self.offered

    def _start(self, core: Core, queue: TQue, name: str) -> None:
        queue.name, queue.free = name, dict.fromkeys(range(len(queue.buffers)))
        core.left_overs[queue.left_over] = None
        alike = [one for one in self.owners if isinstance(one, TQue) and one.pos is queue.pos]
        if (total := self._count(alike)) > MAX_BUFFERS_A_POSITION:
            sentence = say(
                "This gives the queues of {name} {total} buffers, and a position has flags for "
                "{most}. Use fewer, or let two tensors share a buffer.",
                name=queue.pos.name,
                total=total,
                most=MAX_BUFFERS_A_POSITION,
            )
            core.halt("queue", sentence, queue=QueueState(queue.pos.name, ("free",) * total))

    @staticmethod
    def _count(owners: list[Any]) -> int:
        return sum(len(owner.buffers) for owner in owners)


def need_pipe(core: Core) -> None:
    """For a call that sets flags of its own (静态Tensor编程.md, table 2)."""
    if not core.allocator:
        sentence = say(
            "{call} takes event ids from the TPipe, and this kernel has none, so the core would "
            "crash. Make one with asc.TPipe(), and take the buffers from it.",
            call=core.step.call,
        )
        core.fault("no_pipe", sentence)


def _tensor(buffer: Buffer, dtype: DataType, lease: Lease | None = None) -> LocalTensor:
    start, stop = buffer.address, buffer.address + buffer.size
    return LocalTensor.of(
        View(buffer, require("dtype", dtype, DataType), start, start, stop, lease)
    )


def _name_of(owner: TQue | TBuf) -> str:
    """What the learner calls it."""
    variables = learners_frame().f_locals.items()
    return next((name for name, value in variables if value is owner), type(owner).__name__)
