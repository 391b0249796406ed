"""Flags between a core's pipes, the barrier between cores, and atomic writes."""

from typing import Any

from opsviz.arguments import either
from opsviz.asc.core import current, modelled, require
from opsviz.asc.names import FLOATS, DataType, HardEvent, PipeID, int8, int16, int32
from opsviz.asc.scalars import Scalar, whole

LAST_EVENT_ID = 7
ATOMIC_DTYPES = (*FLOATS, int8, int16, int32)


@modelled
def get_block_idx() -> Scalar:
    return Scalar(current().index, int32)


@modelled
def get_block_num() -> Scalar:
    return Scalar(current().launch.cores, int32)


@modelled
def set_flag(event: HardEvent, event_id: Any = 0) -> None:
    core, (sender, _) = current(), require("event", event, HardEvent).value
    core.begin("set_flag", sender)
    core.flags[event, whole("event_id", event_id, LAST_EVENT_ID)].append(core.pipes.clocks[sender])


@modelled
def wait_flag(event: HardEvent, event_id: Any = 0) -> None:
    core, (sender, receiver) = current(), require("event", event, HardEvent).value
    core.begin("wait_flag", receiver)
    raised = core.flags[event, whole("event_id", event_id, LAST_EVENT_ID)]
    if not raised:
        sentence = f"{receiver} waits for flag {event.name} {event_id}, which {sender} has not set."
        core.halt("deadlock", sentence, event=event)
    core.wait(receiver, raised.popleft())


@modelled
def pipe_barrier(pipe: PipeID) -> None:
    """A pipe's own steps are always in order here, so only PIPE_ALL changes anything."""
    core = current()
    core.begin("pipe_barrier")
    if require("pipe", pipe, PipeID) is PipeID.PIPE_ALL:
        core.drain()


@modelled
def sync_all(is_aiv_only: bool = True) -> None:
    core = current()
    core.begin("sync_all")
    asked, cores = core.launch.cores, core.launch.chip.vector_cores
    if asked > cores:
        core.halt(
            "deadlock",
            f"The launch asks for {asked:,} cores and the chip has {cores}, so those wait here "
            "for others that cannot start until they finish.",
            waiting=dict.fromkeys(range(cores), core.step),
        )
    core.drain()
    core.barrier()


@modelled
def set_atomic_add(dtype: DataType) -> None:
    """From now on, a copy from UB adds to global memory."""
    if dtype not in ATOMIC_DTYPES:
        raise ValueError(f"an atomic add needs {either(ATOMIC_DTYPES)}, got {dtype!r}")
    core = current()
    core.begin("set_atomic_add")
    core.atomic = dtype


@modelled
def set_atomic_none() -> None:
    core = current()
    core.begin("set_atomic_none")
    core.atomic = None
