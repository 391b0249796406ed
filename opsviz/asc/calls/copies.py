"""Copies: MTE2 brings bytes into UB, and MTE3 takes them out."""

from typing import Any

import numpy as np

from opsviz.asc.calls.chips import check_chip_has
from opsviz.asc.calls.forms import BITS_16, blocks
from opsviz.asc.calls.tensors import GlobalTensor, LocalTensor, Tensor
from opsviz.asc.core.memory import Data, View, read, whole_blocks, write
from opsviz.asc.core.overlap import check_in_step
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import JUNK, REPORTED, Core, current
from opsviz.asc.language.crashes import STRAIGHT_FROM_A_BLOCK
from opsviz.asc.language.dtypes import DataType
from opsviz.asc.language.scalars import number, plain, whole
from opsviz.asc.language.values import Value, modelled, require
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.words import say

MAX_ROWS = 4095
MAX_ROW_BYTES = 2**21 - 1
PIPE_FROM_TO = {
    (GlobalTensor, LocalTensor): "MTE2",
    (LocalTensor, LocalTensor): "V",
    (LocalTensor, GlobalTensor): "MTE3",
}


class DataCopyExtParams(Value):
    """`block_count` rows of `block_len` bytes.

    A stride is the gap between two rows: bytes in global memory, but 32-byte blocks in UB.
    """

    @modelled
    def __init__(
        self,
        block_count: Any = 1,
        block_len: Any = None,
        src_stride: Any = 0,
        dst_stride: Any = 0,
        rsv: Any = 0,
    ) -> None:
        self.rows, self.length = plain(block_count), plain(block_len)
        self.src_gap, self.dst_gap = plain(src_stride), plain(dst_stride)


class DataCopyPadExtParams(Value):
    """Elements to put before and after each row. They hold `padding_value` only if `is_pad`."""

    @modelled
    def __init__(
        self,
        dtype: DataType,
        is_pad: Any = False,
        left_padding: Any = 0,
        right_padding: Any = 0,
        padding_value: Any = 0,
    ) -> None:
        self.dtype, size = dtype, require("dtype", dtype, DataType).sizeof()
        self.left = whole("left_padding", left_padding, BLOCK_BYTES // size) * size
        self.right = whole("right_padding", right_padding, BLOCK_BYTES // size) * size
        self.fills = bool(is_pad) and self.left + self.right > 0
        self.value = number(padding_value, dtype).value
        if size == 8 and self.value:
            raise ValueError(say("padding_value must be 0 for {dtype}", dtype=dtype))


class DataCopyParams(Value):
    """`block_count` rows of `block_len` blocks. A stride is the gap between two rows, in blocks."""

    @modelled
    def __init__(
        self, block_count: Any = 1, block_len: Any = None, src_stride: Any = 0, dst_stride: Any = 0
    ) -> None:
        self.rows, self.length = plain(block_count), plain(block_len)
        self.src_gap, self.dst_gap = plain(src_stride), plain(dst_stride)


@modelled
def data_copy(dst: Tensor, src: Tensor, count: Any = None, *, repeat_params: Any = None) -> None:
    """Copy `count` elements, or the rows of a DataCopyParams. The chip moves only whole blocks."""
    size = repeat_params if count is None else count
    core, pipe = current(), _pipe(dst, src, size)
    if isinstance(size, DataCopyParams):
        rows, *sizes = given = _rows(size, BITS_16, blocks, BITS_16)
        length, src_gap, dst_gap = (size * BLOCK_BYTES for size in sizes)
        core.begin("data_copy", pipe, rows * length, dst.view, src.view, *given)
    else:
        rows, src_gap, dst_gap, count = 1, 0, 0, whole("count", size)
        wanted = count * src.dtype.sizeof()
        length = wanted if wanted < 0 else wanted - wanted % BLOCK_BYTES
        core.begin("data_copy", pipe, max(length, 0), dst.view, src.view, count)
        if length != wanted:
            _dropped(core, dst.view, src.view, count)
    if rows and length:
        data = read(core, src.view, Span.rows(src.view.start, length, rows, src_gap))
        write(core, dst.view, Span.rows(dst.view.start, length, rows, dst_gap), data)
        if pipe == "V":
            source, to = core.step.accesses
            check_in_step(core, to, source, REGISTER_BYTES, REGISTER_BYTES)
            core.step.cycles = rows * -(-length // REGISTER_BYTES)


def _dropped(core: Core, dst: View, src: View, count: int) -> None:
    wanted = count * src.dtype.sizeof()
    sentence = say(
        "{count} elements are {wanted:,} bytes, but data_copy moves whole blocks of {block} "
        "and drops the last {rest}: use data_copy_pad.",
        count=count,
        wanted=wanted,
        block=BLOCK_BYTES,
        rest=wanted % BLOCK_BYTES,
    )
    _unaligned(core, dst if core.step.pipe == "MTE2" else src, wanted, sentence)
    if core.step.pipe != "MTE3":  # One fault is enough: do not report the dropped bytes again.
        stop = min(dst.start + whole_blocks(wanted), dst.high)
        core.unwritten[max(dst.start, dst.low) : stop] = REPORTED


def _rows(params: Any, longest: int, read_size: Any, widest: int) -> tuple[int, int, int, int]:
    """The params' four numbers, within their limits. A negative length is a fault, not an error."""
    if params.length is None:
        raise ValueError(
            say(
                "this copy would move nothing, as its params have no block_len. Their first "
                "number counts rows: write asc.{name}(block_len=...)",
                name=type(params).__name__,
            )
        )
    backwards = read_size is whole and whole("block_len", params.length) < 0
    return (
        whole("block_count", params.rows, MAX_ROWS),
        params.length if backwards else read_size("block_len", params.length, longest),
        read_size("src_stride", params.src_gap, widest),
        read_size("dst_stride", params.dst_gap, widest),
    )


@modelled
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyExtParams,
    pad_params: DataCopyPadExtParams | None = None,
) -> None:
    """Copy rows of any length. In UB, each row starts on a block and takes whole blocks."""
    core, pipe = current(), _pipe(dst, src, data_copy_params)
    check_chip_has("data_copy_pad", say("Use data_copy, which moves whole blocks."))
    params = require("data_copy_params", data_copy_params, DataCopyExtParams)
    if pipe == "V":
        raise ValueError(say("data_copy_pad from UB to UB is not modelled: use data_copy"))
    if (pad_params is None) == (pipe == "MTE2"):
        raise ValueError(
            say(
                "a copy into UB needs pad_params, such as asc.DataCopyPadExtParams(dtype), and a "
                "copy out of UB takes none"
            )
        )
    rows, length, src_gap, dst_gap = given = _rows(params, MAX_ROW_BYTES, whole, 2**32 - 1)
    core.begin("data_copy_pad", pipe, max(rows * length, 0), dst.view, src.view, *given)
    if rows == 0 or length == 0:
        return
    if length < 0:
        read(core, src.view, Span.rows(src.view.start, length))
    if length % src.dtype.sizeof():
        sentence = say(
            "block_len counts bytes, and {length} bytes are not whole {dtype} elements.",
            length=length,
            dtype=src.dtype,
        )
        _unaligned(core, (dst if pipe == "MTE2" else src).view, length, sentence)
        length = max(length - length % src.dtype.sizeof(), src.dtype.sizeof())
    if pipe == "MTE3":
        gap = whole_blocks(length) - length + src_gap * BLOCK_BYTES
        data = read(core, src.view, Span.rows(src.view.start, length, rows, gap))
        write(core, dst.view, Span.rows(dst.view.start, length, rows, dst_gap), data)
        return
    pad = require("pad_params", pad_params, DataCopyPadExtParams)
    if pad.dtype != src.dtype:
        raise ValueError(
            say(
                "pad_params is for {dtype}, but the tensors hold {src_dtype}",
                dtype=pad.dtype,
                src_dtype=src.dtype,
            )
        )
    data = read(core, src.view, Span.rows(src.view.start, length, rows, src_gap))
    padded = _padded(core, data.bytes.reshape(rows, length), pad)
    span = Span.rows(dst.view.start, len(padded.bytes) // rows, rows, dst_gap * BLOCK_BYTES)
    write(core, dst.view, span, padded)


def _padded(core: Core, rows: np.ndarray, pad: DataCopyPadExtParams) -> Data:
    count, length = rows.shape
    shape = count, whole_blocks(pad.left + length + pad.right)
    if shape == rows.shape:
        return Data(rows.ravel())
    elements = count, shape[1] // pad.dtype.sizeof()
    padded = np.full(elements, pad.value, pad.dtype.numpy).view(np.uint8)
    unwritten = np.zeros(shape, np.uint8)
    if not pad.fills:
        padded[:], unwritten[:] = JUNK, core.origin(say("They are the copy's padding."))
    inside = np.s_[:, pad.left : pad.left + length]
    padded[inside], unwritten[inside] = rows, 0
    return Data(padded.ravel(), unwritten.ravel())


def _pipe(dst: Tensor, src: Tensor, size: Any) -> str:
    pipe = PIPE_FROM_TO.get((type(src), type(dst)))
    if pipe is None:
        raise ValueError(
            say(
                "a copy goes between a LocalTensor and a GlobalTensor or another LocalTensor, got "
                "{source} to {target}",
                source=type(src).__name__,
                target=type(dst).__name__,
            )
        )
    if dst.dtype != src.dtype:
        raise ValueError(
            say(
                "a copy cannot turn {dtype} into {dst_dtype}: use asc.cast in UB",
                dtype=src.dtype,
                dst_dtype=dst.dtype,
            )
        )
    if pipe == "MTE3":
        if (atomic := current().atomic) and atomic.dtype != dst.dtype:
            raise ValueError(
                say(
                    "{call} was given {dtype}, but this copy moves {dst_dtype}",
                    call=atomic.step.call,
                    dtype=atomic.dtype,
                    dst_dtype=dst.dtype,
                )
            )
        if dst.branched or src.branched or getattr(size, "branched", False):
            raise ValueError(say(STRAIGHT_FROM_A_BLOCK))
    return pipe


def _unaligned(core: Core, view: View, size: int, sentence: str) -> None:
    core.fault("unaligned", sentence, access=view.access("read", Span.rows(view.start, size)))
