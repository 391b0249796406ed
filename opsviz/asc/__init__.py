"""A model of Ascend's vector cores, in the spelling of Huawei's pyasc. `__all__` is the subset.

Change `from opsviz import asc` to `import asc`, and pyasc turns the same text into Ascend C.

To read: tensors.py, copies.py and vector.py are the calls. queues.py, pipes.py and races.py say
what is in order and what is not. memory.py checks each operand, and launch.py runs the cores.
"""

from opsviz.asc.copies import DataCopyExtParams, DataCopyPadExtParams, data_copy, data_copy_pad
from opsviz.asc.kernel import jit
from opsviz.asc.names import (
    DataType,
    HardEvent,
    PipeID,
    RoundMode,
    TPosition,
    float16,
    float32,
    float_,
    half,
    int8,
    int16,
    int32,
    int64,
    int_,
    uint8,
    uint16,
    uint32,
    uint64,
)
from opsviz.asc.queues import TBuf, TPipe, TQue
from opsviz.asc.scalars import ceildiv, number, static_range
from opsviz.asc.scalars import run_time_range as range
from opsviz.asc.scope import ConstExpr, not_modelled
from opsviz.asc.sync import (
    get_block_idx,
    get_block_num,
    pipe_barrier,
    set_atomic_add,
    set_atomic_none,
    set_flag,
    sync_all,
    wait_flag,
)
from opsviz.asc.tensors import GlobalAddress, GlobalTensor, LocalTensor
from opsviz.asc.vector import (
    add,
    adds,
    axpy,
    cast,
    div,
    duplicate,
    exp,
    gather,
    mul,
    muls,
    reduce_max,
    reduce_sum,
    sqrt,
    sub,
)

__all__ = [
    "ConstExpr",
    "DataCopyExtParams",
    "DataCopyPadExtParams",
    "DataType",
    "GlobalAddress",
    "GlobalTensor",
    "HardEvent",
    "LocalTensor",
    "PipeID",
    "RoundMode",
    "TBuf",
    "TPipe",
    "TPosition",
    "TQue",
    "add",
    "adds",
    "axpy",
    "cast",
    "ceildiv",
    "data_copy",
    "data_copy_pad",
    "div",
    "duplicate",
    "exp",
    "float16",
    "float32",
    "float_",
    "gather",
    "get_block_idx",
    "get_block_num",
    "half",
    "int16",
    "int32",
    "int64",
    "int8",
    "int_",
    "jit",
    "mul",
    "muls",
    "number",
    "pipe_barrier",
    "range",
    "reduce_max",
    "reduce_sum",
    "set_atomic_add",
    "set_atomic_none",
    "set_flag",
    "sqrt",
    "static_range",
    "sub",
    "sync_all",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "wait_flag",
]


def __getattr__(name: str) -> None:
    raise AttributeError(not_modelled(f"asc.{name}"))
