"""Three kernels that a newcomer writes in the first month, each with its launch."""

import numpy as np

from opsviz import asc, kernels
from opsviz.helpers import copy_in, copy_out, in_gm, wait
from opsviz.tiling.splits import ceil_div


@asc.jit
def buffer(pipe: asc.TPipe, count: int):
    held = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(held, 4 * count)
    return held.get(asc.float32)


@asc.jit
def at_most(value: int, most: int):
    return value if value < most else most


@asc.jit
def rows_in(dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, width: int, gap: int):
    size = asc.DataCopyExtParams(rows, 4 * width, 4 * gap, 0)
    wait()
    asc.data_copy_pad(dst, src, size, asc.DataCopyPadExtParams(asc.float32))
    wait()


@asc.jit
def rows_out(dst: asc.GlobalTensor, src: asc.LocalTensor, rows: int, width: int, gap: int):
    wait()
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(rows, 4 * width, 0, 4 * gap))
    wait()


@asc.jit
def relu_grad_kernel(
    x: asc.GlobalAddress, dy: asc.GlobalAddress, dx: asc.GlobalAddress, n: int, tile: int
):
    pipe = asc.TPipe()
    x_ub, dy_ub = buffer(pipe, tile), buffer(pipe, tile)
    positive = buffer(pipe, tile // 32).reinterpret_cast(asc.uint8)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        count = at_most(n - at, tile)
        copy_in(x_ub, in_gm(x + at), count)
        copy_in(dy_ub, in_gm(dy + at), count)
        asc.compare_scalar(positive, x_ub, 0.0, asc.CMPMODE.GT, asc.ceildiv(count, 64) * 64)
        asc.select(dy_ub, positive, dy_ub, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, count)
        copy_out(in_gm(dx + at), dy_ub, count)


def relu_grad(x, dy, cores, tile=128):
    """dx and the trace. `compare` works on whole repeats, so 64 must divide `tile`."""
    dx = np.full_like(x, np.nan)
    return dx, kernels.trace(relu_grad_kernel, x, dy, dx, x.size, tile, cores=cores)


@asc.jit
def max_pool_kernel(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    width: int,
    channels: int,
    y_height: int,
    y_width: int,
    size: int,
    stride: int,
):
    pipe = asc.TPipe()
    x_ub, y_ub = buffer(pipe, 64 * width), buffer(pipe, 64 * y_width)
    for row in range(asc.get_block_idx(), y_height, asc.get_block_num()):
        for first in range(0, channels, 64):
            mask = at_most(channels - first, 64)
            blocks = asc.ceildiv(mask, 8)
            strides = asc.BinaryRepeatParams(1, 1, 1, blocks, blocks, stride * blocks)
            asc.duplicate(y_ub, -np.inf, mask, y_width, 1, blocks)
            for down in range(size):
                start = (row * stride + down) * width * channels + first
                rows_in(x_ub, in_gm(x + start), width, mask, channels - mask)
                for across in range(size):
                    asc.max(y_ub, y_ub, x_ub[8 * blocks * across :], mask, y_width, strides)
            start = row * y_width * channels + first
            rows_out(in_gm(y + start), y_ub, y_width, mask, channels - mask)


def max_pool(x, size, stride, cores):
    """y and the trace, for an HWC image with no padding. A row of y has at most 255 pixels."""
    _, width, channels = x.shape
    sides = [(side - size) // stride + 1 for side in x.shape[:2]]
    y = np.full((*sides, channels), np.nan, np.float32)
    given = width, channels, *sides, size, stride
    return y, kernels.trace(max_pool_kernel, x, y, *given, cores=cores)


@asc.jit
def softmax_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int, tile: int):
    pipe, blocks, lanes = asc.TPipe(), asc.ceildiv(width, 8), at_most(width, 64)
    x_ub, folded = buffer(pipe, tile * 8 * blocks), buffer(pipe, tile * 64)
    each, spread = buffer(pipe, tile), buffer(pipe, tile * 8)
    fold = asc.BinaryRepeatParams(1, 1, 1, 8, 8, blocks)
    by_row = asc.BinaryRepeatParams(1, 1, 0, blocks, blocks, 1)
    for first in range(asc.get_block_idx() * tile, rows, asc.get_block_num() * tile):
        count = at_most(rows - first, tile)
        rows_in(x_ub, in_gm(x + first * width), count, width, 0)

        asc.duplicate(folded, -np.inf, 64 * count)
        for at in range(0, width, 64):
            asc.max(folded, folded, x_ub[at:], at_most(width - at, 64), count, fold)
        asc.whole_reduce_max(each, folded, lanes, count, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
        asc.brcb(spread, each, asc.ceildiv(count, 8), asc.BrcbRepeatParams())
        for at in range(0, width, 64):
            asc.sub(x_ub[at:], x_ub[at:], spread, at_most(width - at, 64), count, by_row)
        asc.exp(x_ub, x_ub, count * 8 * blocks)

        asc.duplicate(folded, 0.0, 64 * count)
        for at in range(0, width, 64):
            asc.add(folded, folded, x_ub[at:], at_most(width - at, 64), count, fold)
        asc.whole_reduce_sum(each, folded, lanes, count, 1, 1, 8)
        asc.brcb(spread, each, asc.ceildiv(count, 8), asc.BrcbRepeatParams())
        for at in range(0, width, 64):
            asc.div(x_ub[at:], x_ub[at:], spread, at_most(width - at, 64), count, by_row)
        rows_out(in_gm(y + first * width), x_ub, count, width, 0)


def softmax(x, cores, tile=16):
    """y and the trace, `tile` rows at once. A row has at most 255 blocks, the longest stride."""
    y, tile = np.full_like(x, np.nan), ceil_div(tile, 8) * 8  # brcb takes eight rows at a time.
    return y, kernels.trace(softmax_kernel, x, y, *x.shape, tile, cores=cores)
