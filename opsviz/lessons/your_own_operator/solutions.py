"""RMS norm whole: maths, tiler and kernel, with the helpers that the notebook defines."""

import numpy as np

from opsviz import asc
from opsviz.helpers import copy_in, copy_out, in_gm

EPS = 1e-5


def rms_norm(x: np.ndarray) -> np.ndarray:
    mean_square = (x * x).mean(axis=1, keepdims=True)
    return x / np.sqrt(mean_square + EPS)


def rms_tiler(rows: int, width: int, cores: int, ub_bytes: int) -> tuple[int, int, int]:
    share = -(-rows // cores)
    block_dim = -(-rows // share)
    blocks = min(-(-width // 8), ub_bytes // (3 * 32))
    return block_dim, share, 8 * blocks


@asc.jit
def sum_of(values: asc.LocalTensor, work: asc.LocalTensor, count: int) -> float:
    asc.reduce_sum(work, values, work, count)
    return work.get_value(0)  # type: ignore[return-value]


@asc.jit
def root_of(value: float, work: asc.LocalTensor) -> float:
    asc.duplicate(work, value, 1)
    asc.sqrt(work, work, 1)
    return work.get_value(0)  # type: ignore[return-value]


@asc.jit
def one_row(x: asc.GlobalAddress, y: asc.GlobalAddress, width: int) -> None:
    pipe, role = asc.TPipe(), asc.TPosition.VECCALC
    x_buf, squares_buf, work_buf = asc.TBuf(role), asc.TBuf(role), asc.TBuf(role)
    pipe.init_buffer(x_buf, 4 * 64)
    pipe.init_buffer(squares_buf, 4 * 64)
    pipe.init_buffer(work_buf, 4 * 64)
    x_ub, squares = x_buf.get(asc.float32), squares_buf.get(asc.float32)
    work = work_buf.get(asc.float32)
    copy_in(x_ub, in_gm(x), width)
    asc.mul(squares, x_ub, x_ub, width)
    total = sum_of(squares, work, width)
    scale = 1.0 / root_of(total / width + EPS, work)
    asc.muls(x_ub, x_ub, scale, width)
    copy_out(in_gm(y), x_ub, width)


@asc.jit
def rms_kernel(
    x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int, share: int, tile: int
) -> None:
    pipe, role = asc.TPipe(), asc.TPosition.VECCALC
    x_buf, squares_buf, work_buf = asc.TBuf(role), asc.TBuf(role), asc.TBuf(role)
    pipe.init_buffer(x_buf, 4 * tile)
    pipe.init_buffer(squares_buf, 4 * tile)
    pipe.init_buffer(work_buf, 4 * tile)
    x_ub, squares = x_buf.get(asc.float32), squares_buf.get(asc.float32)
    work = work_buf.get(asc.float32)
    first = asc.get_block_idx() * share
    stop = first + share if first + share < rows else rows
    for row in range(first, stop):
        x_gm, y_gm = in_gm(x + row * width), in_gm(y + row * width)
        total = asc.number(0, asc.float32)
        for at in range(0, width, tile):
            left = width - at
            count = tile if left > tile else left
            copy_in(x_ub, x_gm[at:], count)
            asc.mul(squares, x_ub, x_ub, count)
            total += sum_of(squares, work, count)
        scale = 1.0 / root_of(total / width + EPS, work)
        for at in range(0, width, tile):
            left = width - at
            count = tile if left > tile else left
            if width > tile:
                copy_in(x_ub, x_gm[at:], count)
            asc.muls(x_ub, x_ub, scale, count)
            copy_out(y_gm[at:], x_ub, count)
