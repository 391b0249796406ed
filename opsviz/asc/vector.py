"""The vector pipe, V. Each call works on the first `count` elements of tensors in UB."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from opsviz.arguments import either
from opsviz.asc.core import Core, current, modelled, require
from opsviz.asc.memory import MAX_OPERAND_BYTES, Data, View, check, read, write
from opsviz.asc.names import FLOATS, DataType, RoundMode, int16, int32, uint16, uint32
from opsviz.asc.records import Span
from opsviz.asc.rounding import check_cast, rounded
from opsviz.asc.scalars import number, whole
from opsviz.asc.tensors import LocalTensor
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES

ARITHMETIC = (*FLOATS, int16, int32)
MOVABLE = (*ARITHMETIC, uint16, uint32)
Local = LocalTensor


@modelled
def add(dst: Local, src0: Local, src1: Local, count: Any, is_set_mask: bool = True) -> None:
    _each("add", np.add, count, *_alike(ARITHMETIC, dst=dst, src0=src0, src1=src1))


@modelled
def sub(dst: Local, src0: Local, src1: Local, count: Any, is_set_mask: bool = True) -> None:
    _each("sub", np.subtract, count, *_alike(ARITHMETIC, dst=dst, src0=src0, src1=src1))


@modelled
def mul(dst: Local, src0: Local, src1: Local, count: Any, is_set_mask: bool = True) -> None:
    _each("mul", np.multiply, count, *_alike(ARITHMETIC, dst=dst, src0=src0, src1=src1))


@modelled
def div(dst: Local, src0: Local, src1: Local, count: Any, is_set_mask: bool = True) -> None:
    _each("div", np.divide, count, *_alike(FLOATS, dst=dst, src0=src0, src1=src1))


@modelled
def adds(dst: Local, src: Local, scalar: Any, count: Any, is_set_mask: bool = True) -> None:
    views = _alike(ARITHMETIC, dst=dst, src=src)
    _each("adds", lambda x: x + _scalar(scalar, src.dtype), count, *views)


@modelled
def muls(dst: Local, src: Local, scalar: Any, count: Any, is_set_mask: bool = True) -> None:
    views = _alike(ARITHMETIC, dst=dst, src=src)
    _each("muls", lambda x: x * _scalar(scalar, src.dtype), count, *views)


@modelled
def axpy(dst: Local, src: Local, scalar: Any, count: Any) -> None:
    """dst += scalar * src. A float32 `dst` may collect a float16 `src`."""
    (total,), (x,) = _alike(FLOATS, dst=dst), _alike(FLOATS, src=src)
    if total.dtype.sizeof() < x.dtype.sizeof():
        raise ValueError(f"axpy cannot add {x.dtype} into {total.dtype}: cast it first")
    factor = _scalar(scalar, x.dtype)
    _each("axpy", lambda y, x: y + factor * x.astype(y.dtype), count, total, total, x)


@modelled
def sqrt(dst: Local, src: Local, count: Any) -> None:
    _each("sqrt", np.sqrt, count, *_alike(FLOATS, dst=dst, src=src))


@modelled
def exp(dst: Local, src: Local, count: Any) -> None:
    _each("exp", np.exp, count, *_alike(FLOATS, dst=dst, src=src))


@modelled
def duplicate(dst: Local, scalar: Any, count: Any, is_set_mask: bool = True) -> None:
    (view,) = _alike(MOVABLE, dst=dst)
    _each("duplicate", lambda: _scalar(scalar, view.dtype), count, view)


@modelled
def cast(dst: Local, src: Local, round_mode: RoundMode, count: Any) -> None:
    to, start = require("dst", dst, Local).view, require("src", src, Local).view
    check_cast(start.dtype, to.dtype, require("round_mode", round_mode, RoundMode))
    _each("cast", lambda x: rounded(x, to.dtype.numpy, round_mode), count, to, start)


@modelled
def reduce_sum(dst: Local, src: Local, shared_tmp_buffer: Local, count: Any) -> None:
    """The sum goes to element 0 of `dst`."""
    views = _alike(FLOATS, dst=dst, src=src, shared_tmp_buffer=shared_tmp_buffer)
    _reduce("reduce_sum", _tree_sum, count, views, places=1)


@modelled
def reduce_max(
    dst: Local, src: Local, shared_tmp_buffer: Local, count: Any, cal_index: bool = False
) -> None:
    """The largest goes to element 0 of `dst`, and with `cal_index` the bits of its index to 1."""

    def largest(x: np.ndarray) -> np.ndarray:
        index = np.array([x.argmax()]).astype(f"u{x.itemsize}").view(x.dtype)
        return np.append(x.max(), index)[: 2 if cal_index else 1]

    views = _alike(FLOATS, dst=dst, src=src, shared_tmp_buffer=shared_tmp_buffer)
    _reduce("reduce_max", largest, count, views, places=2)


@modelled
def gather(dst: Local, src: Local, src_offset: Local, src_base: Any, count: Any) -> None:
    """dst[i] is the element that starts `src_base + src_offset[i]` bytes into `src`."""
    to, source = _alike(MOVABLE, dst=dst, src=src)
    if require("src_offset", src_offset, Local).dtype != uint32:
        raise ValueError(
            f"src_offset must hold uint32 byte offsets, got {src_offset.dtype}: "
            "for int32, pass src_offset.reinterpret_cast(asc.uint32)"
        )
    core, count = _begin("gather", count, to)
    if count == 0:
        return
    offsets, unknown = _load(core, src_offset.view, count)
    if unknown is not None:  # These fetch nothing, so let them repeat an offset that is known.
        offsets = np.where(unknown, offsets[unknown.argmin()] * (not unknown.all()), offsets)
    size, base = source.dtype.sizeof(), whole("src_base", src_base, 2**32 - 1)
    starts = base + offsets.astype(np.int64)
    span = Span(source.start + starts, size)
    values, unwritten = _elements(read(core, source, span), source.dtype)
    if np.any(starts % size) or base % size:
        sentence = f"gather's offsets count bytes, so each must be a multiple of {size}."
        core.fault("unaligned", sentence, access=core.step.accesses[-1])
    _store(core, to, values, [unknown, unwritten])


def _each(call: str, function: Callable[..., Any], count: Any, dst: View, *sources: View) -> None:
    """An element of the result is unwritten if that element of any source is."""
    core, count = _begin(call, count, dst)
    if count:
        loaded = [_load(core, source, count) for source in sources]
        result = function(*(values for values, _ in loaded))
        values = result if sources else np.full(count, result)
        _store(core, dst, values, [unwritten for _, unwritten in loaded])


def _reduce(
    call: str, function: Callable[..., Any], count: Any, views: list[View], places: int
) -> None:
    """A result takes `places` elements: a sum one, a maximum and its index two."""
    dst, src, work = views
    core, count = _begin(call, count, src)
    if count:
        values, unwritten = _load(core, src, count)
        partial_results = places * -(-values.nbytes // REGISTER_BYTES)
        check(core, work, work.first(partial_results), "write", BLOCK_BYTES)
        result = function(values)
        marks = None if unwritten is None else np.full(len(result), unwritten.max())
        _store(core, dst, result, [marks], align=places * dst.dtype.sizeof())


def _tree_sum(x: np.ndarray) -> np.ndarray:
    """Pairwise within each 256 bytes, and then those sums in order, all in the dtype of x."""
    width = REGISTER_BYTES // x.itemsize
    sums = np.pad(x, (0, -len(x) % width)).reshape(-1, width)
    while sums.shape[1] > 1:
        sums = sums[:, 0::2] + sums[:, 1::2]
    return np.cumsum(sums)[-1:]


def _begin(call: str, count: Any, view: View) -> tuple[Core, int]:
    core, count = current(), whole("count", count)
    core.begin(call, "V", max(count, 0) * view.dtype.sizeof())
    if not 0 <= count * view.dtype.sizeof() <= MAX_OPERAND_BYTES:
        check(core, view, view.first(count), "write", BLOCK_BYTES)
    return core, count


def _alike(dtypes: Collection[DataType], **tensors: Local) -> list[View]:
    views = [require(name, tensor, Local).view for name, tensor in tensors.items()]
    if any(view.dtype != views[0].dtype for view in views):
        got = ", ".join(f"{name} is {tensor.dtype}" for name, tensor in tensors.items())
        raise ValueError(f"the tensors must have one dtype, but {got}: use asc.cast")
    if views[0].dtype not in dtypes:
        raise ValueError(f"this call needs {either(dtypes)}, got {views[0].dtype}")
    return views


def _scalar(value: Any, dtype: DataType) -> np.generic:
    return dtype.numpy.type(number(value, dtype).value)


def _load(core: Core, view: View, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    return _elements(read(core, view, view.first(count)), view.dtype)


def _elements(data: Data, dtype: DataType) -> tuple[np.ndarray, np.ndarray | None]:
    values = data.bytes.view(dtype.numpy)
    if data.unwritten is None:
        return values, None
    return values, data.unwritten.reshape(len(values), -1).max(axis=1)


def _store(
    core: Core, view: View, values: np.ndarray, marks: list[Any], align: int = BLOCK_BYTES
) -> None:
    known = [mark for mark in marks if mark is not None]
    unwritten = np.max(known, axis=0).repeat(values.itemsize) if known else None
    write(core, view, view.first(len(values)), Data(values.view(np.uint8), unwritten), align)
