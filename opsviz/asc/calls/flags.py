"""Flags and barriers between a core's pipes. The rules are those of SetFlag-WaitFlag(ISASI).md.

A flag is one bit: it is set once, and then waited for once. Queues use the same flags.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from opsviz.asc.core.names import HardEvent, PipeID
from opsviz.asc.core.records import Clock, Fault, Step
from opsviz.asc.core.state import Core, current
from opsviz.asc.language.scalars import whole
from opsviz.asc.language.values import modelled, require
from opsviz.words import say

EVENT_IDS, OWN_IDS = range(8), range(6)  # The last two are reserved (静态Tensor编程.md).


class Flag(NamedTuple):
    step: Step
    clock: Clock
    queue: str  # the queue that set it, if one did


def send(core: Core, event: HardEvent, event_id: int, queue: str = "") -> None:
    if earlier := core.flags.get((event, event_id)):
        _collide(core, event, event_id, earlier, queue)
    core.flags[event, event_id] = Flag(core.step, core.pipes.signal(event.pipes[0]), queue)


def receive(core: Core, event: HardEvent, event_id: int, queue: str = "") -> None:
    (sender, receiver), flag = event.pipes, core.flags.pop((event, event_id), None)
    if flag is None:
        sentence = say(
            "{receiver} waits for flag {name} {event_id}, which {sender} has not set.",
            receiver=receiver,
            name=event.name,
            event_id=event_id,
            sender=sender,
        )
        core.halt("deadlock", sentence, event=event)
    if flag.queue != queue:
        _collide(core, event, event_id, flag, queue)
    core.wait(receiver, flag.clock)


def _collide(core: Core, event: HardEvent, event_id: int, earlier: Flag, queue: str) -> None:
    flag, place = f"{event.name} {event_id}", earlier.step.place
    if user := queue or earlier.queue:
        sentence = say(
            "Flag {flag} is still set from {place}, and {user} uses that flag too, which can hang "
            "the core. Beside queues, take an id from pipe.alloc_event_id.",
            flag=flag,
            place=place,
            user=user,
        )
        core.halt("left_over", sentence, other=earlier.step, event=event)
    sentence = say(
        "Flag {flag} is still set from {place}, and setting it twice can hang the core. Wait for "
        "it first, or use another id.",
        flag=flag,
        place=place,
    )
    core.fault("left_over", sentence, other=earlier.step, event=event)


def _left_set(core: Core) -> Iterator[Fault]:
    """NPU架构版本2201.md."""
    for (event, event_id), flag in core.flags.items():
        if not flag.queue:
            sentence = say(
                "Flag {name} {event_id} is still set when the kernel ends, so the next kernel on "
                "this core would not wait for it. Add a wait_flag for each set_flag.",
                name=event.name,
                event_id=event_id,
            )
            yield Fault("left_over", sentence, flag.step, event=event)


def _begin(call: str, event: HardEvent, event_id: Any, side: int) -> tuple[Core, int]:
    core, event_id = current(), whole("event_id", event_id, EVENT_IDS[-1])
    core.begin(call, require("event", event, HardEvent).pipes[side], 0, event, event_id)
    if event_id not in OWN_IDS and not (core.allocator and core.allocator.gave(event, event_id)):
        raise ValueError(
            say(
                "event id {event_id} is reserved: use one from 0 to {last}",
                event_id=event_id,
                last=OWN_IDS[-1],
            )
        )
    return core, event_id


@modelled
def set_flag(event: HardEvent, event_id: Any = 0) -> None:
    core, event_id = _begin("set_flag", event, event_id, 0)
    core.left_overs[_left_set] = None
    send(core, event, event_id)


@modelled
def wait_flag(event: HardEvent, event_id: Any = 0) -> None:
    core, event_id = _begin("wait_flag", event, event_id, 1)
    receive(core, event, event_id)


@modelled
def pipe_barrier(pipe: PipeID) -> None:
    """That pipe finishes its earlier steps before it begins another (PipeBarrier(ISASI).md)."""
    core, name = current(), require("pipe", pipe, PipeID).value
    if pipe is PipeID.PIPE_S:
        raise ValueError(
            say("there is no barrier on PIPE_S, whose steps are in order: leave it out")
        )
    core.begin("pipe_barrier", "S" if pipe is PipeID.PIPE_ALL else name, 0, pipe)
    if pipe is PipeID.PIPE_ALL:
        core.drain()
    else:
        core.wait(name, core.pipes.signal(name))
