"""The cores together: who is who, the barrier, atomic writes and the scalar cache."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any

import numpy as np

from opsviz.arguments import either
from opsviz.asc.calls.chips import check_chip_has
from opsviz.asc.calls.queues import need_pipe
from opsviz.asc.calls.tensors import GlobalTensor, LocalTensor
from opsviz.asc.core.memory import ATOMICS, Data, write
from opsviz.asc.core.records import Array, Fault, Touch
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import JUNK, Atomic, Core, current
from opsviz.asc.language.dtypes import FLOATS, DataType, int8, int16, int32
from opsviz.asc.language.scalars import Scalar, whole
from opsviz.asc.language.values import modelled, named, require
from opsviz.asc.runtime.config import KernelType
from opsviz.chip import BLOCK_BYTES
from opsviz.words import say

ATOMIC_DTYPES = (*FLOATS, int8, int16, int32)
CacheLine = Enum("CacheLine", ["SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE"])
DcciDst = Enum("DcciDst", ["CACHELINE_ALL", "CACHELINE_OUT"])


@modelled
def get_block_idx() -> Scalar:
    return Scalar(current().index, int32)


@modelled
def get_block_num() -> Scalar:
    """In a mixed launch, `get_block_idx` counts the vector cores, which are twice as many."""
    launch = current().launch
    return Scalar(launch.cores // (2 if launch.kind == "mixed" else 1), int32)


@modelled
def sync_all(
    gm_workspace: GlobalTensor | None = None,
    ub_workspace: LocalTensor | None = None,
    used_cores: Any = 0,
    is_aiv_only: bool = True,
) -> Iterator[None]:
    """Wait for every core: in hardware, or with two workspaces in software (SyncAll.md)."""
    core = current()
    core.begin("sync_all")
    if is_aiv_only is not True:
        raise ValueError(
            say("pyasc fails on is_aiv_only=False, and a chip would hang: leave it out")
        )
    if core.launch.kind == "cube":
        raise ValueError(say("sync_all joins vector cores, and this launch has only cube cores"))
    core.drain()
    if gm_workspace is not None and ub_workspace is not None:
        _count_in_memory(core, gm_workspace, ub_workspace, whole("used_cores", used_cores))
    elif core.launch.options.get("kernel_type") is KernelType.AIV_ONLY:
        raise ValueError(say("sync_all() does not work in an AIV_ONLY kernel: make it MIX_AIV_1_0"))
    else:
        check_chip_has("sync_all()", say("Give it a gm_workspace and a ub_workspace."))
    asked, cores = core.launch.cores, core.launch.chip.vector_cores
    if asked > cores:
        core.halt(
            "deadlock",
            say(
                "The launch asks for {asked:,} cores and the chip has {cores}, so those wait here "
                "for others that cannot start until they finish.",
                asked=asked,
                cores=cores,
            ),
            waiting=dict.fromkeys(range(cores), core.step),
        )
    yield


def _count_in_memory(core: Core, gm: GlobalTensor, ub: LocalTensor, used: int) -> None:
    """Each core counts its barriers in a block of `gm`, and watches the others' through `ub`."""
    shared, own = (
        require("gm_workspace", gm, GlobalTensor).view,
        require("ub_workspace", ub, LocalTensor).view,
    )
    core.step.operands = shared, own, used
    need_pipe(core)
    size = core.launch.cores * BLOCK_BYTES
    if used not in (0, core.launch.cores):
        raise ValueError(say("a barrier of only some cores is not modelled: leave out used_cores"))
    if any(view.dtype != int32 or view.high - view.start < size for view in (shared, own)):
        raise ValueError(
            say(
                "each workspace of sync_all must hold {size:,} int32, 8 for each core",
                size=size // 4,
            )
        )
    assert isinstance(shared.memory, Array)
    count = shared.memory.bytes[shared.start + core.index * BLOCK_BYTES :][:BLOCK_BYTES].view(
        np.int32
    )
    passed = sum(
        step.operands[:1] == (shared,) for step in core.log.steps if step.call == "sync_all"
    )
    if count[0] != passed - 1:
        raise ValueError(
            say(
                "{name} must hold zeros at the launch, and serve only sync_all",
                name=shared.memory.name,
            )
        )
    count[0] = passed
    junk = np.full(size, core.origin(say("The barrier uses them as its workspace.")), np.uint8)
    write(core, own, Span.rows(own.start, size), Data(np.full(size, JUNK, np.uint8), junk))


def _atomic(mode: str) -> Callable[[DataType], None]:
    def call(dtype: DataType) -> None:
        """From now on, a copy from UB is combined with what global memory holds."""
        if dtype not in ATOMIC_DTYPES:
            raise ValueError(
                say(
                    "an atomic write needs {choices}, got {dtype!r}",
                    choices=either(ATOMIC_DTYPES),
                    dtype=dtype,
                )
            )
        check_chip_has(call.__name__, say("Let one core combine the others' results."))
        check_chip_has(f"{call.__name__}({dtype})", say("Use float32."))
        core = current()
        core.begin(call.__name__)
        core.atomic, core.left_overs[_still_atomic] = Atomic(mode, dtype, core.step), None

    return named(f"set_atomic_{mode}", call)


set_atomic_add, set_atomic_max, set_atomic_min = map(_atomic, ATOMICS)


def _still_atomic(core: Core) -> Iterator[Fault]:
    """SetAtomicAdd.md."""
    if core.atomic:
        sentence = say(
            "Atomic writes are still on when the kernel ends, so the next kernel's copies could "
            "be atomic too. Call asc.set_atomic_none() on every path."
        )
        yield Fault("left_over", sentence, core.atomic.step)


@modelled
def set_atomic_none() -> None:
    core = current()
    core.begin("set_atomic_none")
    core.atomic = None


@modelled
def init_soc_state() -> None:
    """Clear what an earlier kernel may have left on. A TPipe does this by itself."""
    core = current()
    core.begin("init_soc_state")
    core.atomic = None


@modelled
def data_cache_clean_and_invalid(
    entire_type: CacheLine, dst: GlobalTensor, dcci_dst: DcciDst | None = None
) -> None:
    """Write back and forget the cache line in which `dst` starts, or else every line."""
    core, view = current(), require("dst", dst, GlobalTensor).view
    if dcci_dst is not None:
        require("dcci_dst", dcci_dst, DcciDst)
        check_chip_has("dcci_dst", say("Leave it out."))
    core.begin("data_cache_clean_and_invalid", "S", 0, entire_type, view)
    entire = require("entire_type", entire_type, CacheLine) is CacheLine.ENTIRE_DATA_CACHE
    span = Span.rows(-view.memory.address, 2**62) if entire else view.first(1)
    core.launch.touches.append(Touch(core.step, view.access("clean", span)))
