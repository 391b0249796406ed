"""Copies: MTE2 brings bytes into UB, and MTE3 takes them out."""

from typing import Any

import numpy as np

from opsviz.asc.core import JUNK, Core, current, modelled, require
from opsviz.asc.memory import Data, View, read, whole_blocks, write
from opsviz.asc.names import DataType
from opsviz.asc.records import Access, Span
from opsviz.asc.scalars import number, whole
from opsviz.asc.syntax import warn
from opsviz.asc.tensors import GlobalTensor, LocalTensor, Tensor
from opsviz.chip import BLOCK_BYTES

MAX_ROWS = 4095
MAX_ROW_BYTES = 2**21 - 1
PIPE_FROM_TO = {
    (GlobalTensor, LocalTensor): "MTE2",
    (LocalTensor, LocalTensor): "V",
    (LocalTensor, GlobalTensor): "MTE3",
}


class DataCopyExtParams:
    """`block_count` rows of `block_len` bytes.

    A stride is the gap between two rows: bytes in global memory, but 32-byte blocks in UB.
    """

    @modelled
    def __init__(
        self,
        block_count: Any = 1,
        block_len: Any = 0,
        src_stride: Any = 0,
        dst_stride: Any = 0,
        rsv: Any = 0,
    ) -> None:
        self.rows, self.length = block_count, block_len
        self.src_gap, self.dst_gap = src_stride, dst_stride


class DataCopyPadExtParams:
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
        self.filling = np.array([number(padding_value, dtype).value], dtype.numpy).view(np.uint8)
        if size == 8 and self.filling.any():
            raise ValueError(f"padding_value must be 0 for {dtype}")


@modelled
def data_copy(dst: Tensor, src: Tensor, count: Any) -> None:
    """Copy `count` elements. The chip moves whole blocks, and silently drops the rest."""
    core, pipe = current(), _pipe(dst, src)
    wanted = whole("count", count) * src.dtype.sizeof()
    size = wanted if wanted < 0 else wanted - wanted % BLOCK_BYTES
    core.begin("data_copy", pipe, max(size, 0))
    _warn_of_branches(core, dst=dst, src=src, count=count)
    if size != wanted:
        sentence = (
            f"{count} elements are {wanted:,} bytes, but data_copy moves whole blocks of "
            f"{BLOCK_BYTES} and drops the last {wanted - size}: use data_copy_pad."
        )
        _unaligned(core, (dst if pipe == "MTE2" else src).view, wanted, sentence)
        if pipe != "MTE3":  # One fault is enough: do not report the dropped bytes again.
            blocks = Span.rows(dst.view.start, size + BLOCK_BYTES)
            core.unwritten[blocks.within(dst.view.low, dst.view.high)[0]] = 0
    if size:
        data = read(core, src.view, Span.rows(src.view.start, size))
        write(core, dst.view, Span.rows(dst.view.start, size), data)


@modelled
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyExtParams,
    pad_params: DataCopyPadExtParams | None = None,
) -> None:
    """Copy rows of any length. In UB, each row starts on a block and takes whole blocks."""
    core, pipe = current(), _pipe(dst, src)
    params = require("data_copy_params", data_copy_params, DataCopyExtParams)
    if pipe == "V":
        raise ValueError("data_copy_pad from UB to UB is not modelled: use data_copy")
    if (pad_params is None) == (pipe == "MTE2"):
        raise ValueError(
            "a copy into UB needs pad_params, such as asc.DataCopyPadExtParams(dtype), "
            "and a copy out of UB takes none"
        )
    rows = whole("block_count", params.rows, MAX_ROWS)
    length = whole("block_len", params.length)
    if length > 0:
        whole("block_len", length, MAX_ROW_BYTES)
    src_gap = whole("src_stride", params.src_gap, 2**32 - 1)
    dst_gap = whole("dst_stride", params.dst_gap, 2**32 - 1)
    core.begin("data_copy_pad", pipe, max(rows * length, 0))
    _warn_of_branches(core, dst=dst, src=src, data_copy_params=params)
    if rows == 0 or length == 0:
        return
    if length < 0:
        read(core, src.view, Span.rows(src.view.start, length))
    if length % src.dtype.sizeof():
        sentence = f"block_len counts bytes, and {length} bytes are not whole {src.dtype} elements."
        _unaligned(core, (dst if pipe == "MTE2" else src).view, length, sentence)
        length = max(length - length % src.dtype.sizeof(), src.dtype.sizeof())
    if pipe == "MTE3":
        gap = whole_blocks(length) - length + src_gap * BLOCK_BYTES
        data = read(core, src.view, Span.rows(src.view.start, length, rows, gap))
        write(core, dst.view, Span.rows(dst.view.start, length, rows, dst_gap), data)
        return
    pad = require("pad_params", pad_params, DataCopyPadExtParams)
    if pad.dtype != src.dtype:
        raise ValueError(f"pad_params is for {pad.dtype}, but the tensors hold {src.dtype}")
    data = read(core, src.view, Span.rows(src.view.start, length, rows, src_gap))
    padded = _padded(core, data.bytes.reshape(rows, length), pad)
    span = Span.rows(dst.view.start, len(padded.bytes) // rows, rows, dst_gap * BLOCK_BYTES)
    write(core, dst.view, span, padded)


def _padded(core: Core, rows: np.ndarray, pad: DataCopyPadExtParams) -> Data:
    count, length = rows.shape
    shape = count, whole_blocks(pad.left + length + pad.right)
    if shape == rows.shape:
        return Data(rows.ravel())
    padded = np.tile(pad.filling, (count, shape[1] // len(pad.filling)))
    unwritten = np.zeros(shape, np.uint8)
    if not pad.fills:
        padded[:], unwritten[:] = JUNK, core.origin("the padding of the copy")
    inside = np.s_[:, pad.left : pad.left + length]
    padded[inside], unwritten[inside] = rows, 0
    return Data(padded.ravel(), unwritten.ravel())


def _pipe(dst: Tensor, src: Tensor) -> str:
    pipe = PIPE_FROM_TO.get((type(src), type(dst)))
    if pipe is None:
        raise ValueError(
            "a copy goes between a LocalTensor and a GlobalTensor or another LocalTensor, "
            f"got {type(src).__name__} to {type(dst).__name__}"
        )
    if dst.dtype != src.dtype:
        raise ValueError(f"a copy cannot turn {src.dtype} into {dst.dtype}: use asc.cast in UB")
    atomic = current().atomic
    if pipe == "MTE3" and atomic not in (None, dst.dtype):
        raise ValueError(f"set_atomic_add was given {atomic}, but this copy moves {dst.dtype}")
    return pipe


def _warn_of_branches(core: Core, **operands: Any) -> None:
    step = core.step
    for name, operand in operands.items():
        if step.pipe == "MTE3" and hasattr(operand, "branched"):
            advice = (
                f"pyasc 1.1.1 can crash, or copy the wrong bytes, when the {name} of a copy out of "
                "UB comes straight from an if or a loop. Work both numbers out first and then "
                "choose, as in left = n - at; count = tile if left > tile else left. "
                "Make slices and params after that"
            )
            warn(step.source, step.line, advice, core.launch.warned)


def _unaligned(core: Core, view: View, size: int, sentence: str) -> None:
    span = Span.rows(view.start, size)
    access = Access(view.memory, "read", span, view.low, view.high, view.dtype)
    core.fault("unaligned", sentence, access=access)
