"""Lesson 25's kernels, and the three helpers that its notebook adds."""

from opsviz import asc
from opsviz.helpers import in_gm, wait


@asc.jit
def buffer(pipe: asc.TPipe) -> asc.LocalTensor:
    held = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(held, 4 * 64 * 64)
    return held.get(asc.float32)


@asc.jit
def load(pipe: asc.TPipe, x_gm: asc.GlobalTensor, rows: int, width: int) -> asc.LocalTensor:
    x_ub, size = buffer(pipe), asc.DataCopyExtParams(rows, 4 * width)
    asc.data_copy_pad(x_ub, x_gm, size, asc.DataCopyPadExtParams(asc.float32))
    wait()
    return x_ub


@asc.jit
def store(y_gm: asc.GlobalTensor, y_ub: asc.LocalTensor, rows: int, width: int) -> None:
    wait()
    asc.data_copy_pad(y_gm, y_ub, asc.DataCopyExtParams(rows, 4 * width))


@asc.jit
def relu_columns(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, columns: int) -> None:
    pipe = asc.TPipe()
    x_ub = load(pipe, in_gm(x), rows, 64)
    asc.relu(x_ub, x_ub, columns, rows, asc.UnaryRepeatParams(1, 1, 8, 8))
    store(in_gm(y), x_ub, rows, 64)


@asc.jit
def add_bias(
    x: asc.GlobalAddress, bias: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int
) -> None:
    pipe, blocks = asc.TPipe(), asc.ceildiv(width, 8)
    x_ub, bias_ub = load(pipe, in_gm(x), rows, width), load(pipe, in_gm(bias), 1, width)
    strides = asc.BinaryRepeatParams(1, 1, 1, blocks, blocks, 0)
    asc.add(x_ub, x_ub, bias_ub, width, rows, strides)
    store(in_gm(y), x_ub, rows, width)


@asc.jit
def row_max(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe, blocks = asc.TPipe(), asc.ceildiv(width, 8)
    x_ub, each = load(pipe, in_gm(x), rows, width), buffer(pipe)
    asc.whole_reduce_max(each, x_ub, width, rows, 1, 1, blocks, asc.ReduceOrder.ORDER_ONLY_VALUE)
    store(in_gm(y), each, 1, rows)


@asc.jit
def minus_max(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe, blocks = asc.TPipe(), asc.ceildiv(width, 8)
    x_ub, each, spread = load(pipe, in_gm(x), rows, width), buffer(pipe), buffer(pipe)
    asc.whole_reduce_max(each, x_ub, width, rows, 1, 1, blocks, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.brcb(spread, each, asc.ceildiv(rows, 8), asc.BrcbRepeatParams(1, 8))
    by_row = asc.BinaryRepeatParams(1, 1, 0, blocks, blocks, 1)
    asc.sub(x_ub, x_ub, spread, width, rows, by_row)
    store(in_gm(y), x_ub, rows, width)


@asc.jit
def softmax(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe, blocks = asc.TPipe(), asc.ceildiv(width, 8)
    x_ub, each, spread = load(pipe, in_gm(x), rows, width), buffer(pipe), buffer(pipe)
    by_row = asc.BinaryRepeatParams(1, 1, 0, blocks, blocks, 1)
    eights, packed = asc.ceildiv(rows, 8), asc.BrcbRepeatParams(1, 8)
    asc.whole_reduce_max(each, x_ub, width, rows, 1, 1, blocks, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.brcb(spread, each, eights, packed)
    asc.sub(x_ub, x_ub, spread, width, rows, by_row)
    asc.exp(x_ub, x_ub, width, rows, asc.UnaryRepeatParams(1, 1, blocks, blocks))
    asc.whole_reduce_sum(each, x_ub, width, rows, 1, 1, blocks)
    asc.brcb(spread, each, eights, packed)
    asc.div(x_ub, x_ub, spread, width, rows, by_row)
    store(in_gm(y), x_ub, rows, width)


@asc.jit
def avg_pool(
    x: asc.GlobalAddress, y: asc.GlobalAddress, windows: int, channels: int, size: int, stride: int
) -> None:
    pipe, blocks = asc.TPipe(), asc.ceildiv(channels, 8)
    x_ub = load(pipe, in_gm(x), (windows - 1) * stride + size, channels)
    y_ub, pitch = buffer(pipe), 8 * blocks
    asc.duplicate(y_ub, 0.0, windows * pitch)
    for k in range(size):
        strides = asc.BinaryRepeatParams(1, 1, 1, blocks, blocks, stride * blocks)
        asc.add(y_ub, y_ub, x_ub[k * pitch :], channels, windows, strides)
    asc.muls(y_ub, y_ub, 1.0 / asc.number(size, asc.float32), windows * pitch)
    store(in_gm(y), y_ub, windows, channels)
