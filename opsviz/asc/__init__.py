"""A model of Ascend's cores, in the spelling of Huawei's pyasc. `__all__` is the subset.

Change `from opsviz import asc` to `import asc`, and pyasc turns the same text into Ascend C.

To read: `calls/` has one file for each family of calls, `core/` is the chip and its rules,
`language/` is what pyasc accepts, and `pictures/` draws a trace. `kernel.py` joins them.
"""

# ruff: noqa: F401
from types import ModuleType

from opsviz.asc import adv, lib, runtime
from opsviz.asc.calls.chips import (
    DEFAULT_C0_SIZE,
    ONE_BLK_SIZE,
    TOTAL_L0C_SIZE,
    TOTAL_L1_SIZE,
    ascend_is_aic,
    ascend_is_aiv,
    property,
)
from opsviz.asc.calls.choosing import CMPMODE, SelMode, compare, compare_scalar, select
from opsviz.asc.calls.copies import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyParams,
    data_copy,
    data_copy_pad,
)
from opsviz.asc.calls.debugging import dump_tensor, printf
from opsviz.asc.calls.elementwise import (
    abs,
    add,
    adds,
    axpy,
    cast,
    copy,
    div,
    duplicate,
    exp,
    leaky_relu,
    ln,
    max,
    maxs,
    min,
    mins,
    mul,
    muls,
    reciprocal,
    relu,
    rsqrt,
    sqrt,
    sub,
)
from opsviz.asc.calls.flags import pipe_barrier, set_flag, wait_flag
from opsviz.asc.calls.forms import (
    BinaryRepeatParams,
    BrcbRepeatParams,
    CopyRepeatParams,
    UnaryRepeatParams,
)
from opsviz.asc.calls.matmul import CubeFormat
from opsviz.asc.calls.moves import brcb, gather, transpose
from opsviz.asc.calls.queues import TBuf, TPipe, TQue
from opsviz.asc.calls.reductions import (
    ReduceOrder,
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    reduce_max,
    reduce_min,
    reduce_sum,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from opsviz.asc.calls.rounding import RoundMode
from opsviz.asc.calls.sync import (
    CacheLine,
    DcciDst,
    data_cache_clean_and_invalid,
    get_block_idx,
    get_block_num,
    init_soc_state,
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    sync_all,
)
from opsviz.asc.calls.tensors import GlobalAddress, GlobalTensor, LocalTensor
from opsviz.asc.core.names import HardEvent, PipeID, TPosition
from opsviz.asc.kernel import jit
from opsviz.asc.language import scope as _scope
from opsviz.asc.language.dtypes import (
    DataType,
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
from opsviz.asc.language.loops import run_time_range as range
from opsviz.asc.language.loops import static_range
from opsviz.asc.language.scalars import ceildiv, number
from opsviz.asc.language.values import ConstExpr

__all__ = [
    name
    for name, value in list(globals().items())
    if not (name.startswith("_") or value is ModuleType or isinstance(value, ModuleType))
] + ["adv"]


def __getattr__(name: str) -> None:
    raise AttributeError(_scope.not_modelled(f"asc.{name}", __all__))
