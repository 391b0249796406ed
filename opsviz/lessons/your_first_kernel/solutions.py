"""Lesson 19's kernels."""

from opsviz import asc
from opsviz.helpers import copy_in, copy_out, in_gm, wait


@asc.jit
def add_ten(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    asc.data_copy(x_ub, x_gm, n)
    wait()
    asc.adds(x_ub, x_ub, 10.0, n)
    wait()
    asc.data_copy(y_gm, x_ub, n)


@asc.jit
def multiply(x: asc.GlobalAddress, w: asc.GlobalAddress, y: asc.GlobalAddress, n: int) -> None:
    x_gm, w_gm, y_gm = in_gm(x), in_gm(w), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    w_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 4 * n, n)
    asc.data_copy(x_ub, x_gm, n)
    asc.data_copy(w_ub, w_gm, n)
    wait()
    asc.mul(x_ub, x_ub, w_ub, n)
    wait()
    asc.data_copy(y_gm, x_ub, n)


@asc.jit
def in_tiles(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    for at in range(0, n, tile):
        asc.data_copy(x_ub, x_gm[at:], tile)
        wait()
        asc.muls(x_ub, x_ub, 2.0, tile)
        wait()
        asc.data_copy(y_gm[at:], x_ub, tile)
        wait()


@asc.jit
def with_tail(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    for at in range(0, n, tile):
        left = n - at
        count = tile if left > tile else left
        asc.data_copy(x_ub, x_gm[at:], count)
        wait()
        asc.data_copy(y_gm[at:], x_ub, count)
        wait()


@asc.jit
def any_length(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    for at in range(0, n, tile):
        left = n - at
        count = tile if left > tile else left
        size = asc.DataCopyExtParams(block_len=4 * count)
        asc.data_copy_pad(x_ub, x_gm[at:], size, asc.DataCopyPadExtParams(asc.float32))
        wait()
        asc.data_copy_pad(y_gm[at:], x_ub, size)
        wait()


@asc.jit
def sum_rows(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, width)
    asc.duplicate(total, 0.0, width)
    for row in range(rows):
        copy_in(x_ub, x_gm[row * width :], width)
        asc.add(total, total, x_ub, width)
    copy_out(y_gm, total, width)


@asc.jit
def differences(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    left = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    right = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 1024, n)
    copy_in(left, x_gm, n - 1)
    copy_in(right, x_gm[1:], n - 1)
    asc.sub(left, right, left, n - 1)
    copy_out(y_gm, left, n - 1)


@asc.jit
def dot(
    x: asc.GlobalAddress, w: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int
) -> None:
    x_gm, w_gm, y_gm = in_gm(x), in_gm(w), in_gm(y)
    pipe = asc.TPipe()
    x_buf, w_buf = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    total_buf = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_buf, 4 * tile)
    pipe.init_buffer(w_buf, 4 * tile)
    pipe.init_buffer(total_buf, 4 * tile)
    x_ub, w_ub, total = x_buf.get(asc.float32), w_buf.get(asc.float32), total_buf.get(asc.float32)
    asc.duplicate(total, 0.0, tile)
    for at in range(0, n, tile):
        left = n - at
        count = tile if left > tile else left
        copy_in(x_ub, x_gm[at:], count)
        copy_in(w_ub, w_gm[at:], count)
        asc.mul(x_ub, x_ub, w_ub, count)
        asc.add(total, total, x_ub, count)
    asc.reduce_sum(x_ub, total, w_ub, tile)
    copy_out(y_gm, x_ub, 1)
