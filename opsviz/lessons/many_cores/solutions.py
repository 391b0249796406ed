"""Lesson 20's kernels, and the helpers that its notebook adds."""

from opsviz import asc
from opsviz.helpers import copy_in, copy_out, in_gm


@asc.jit
def my_row(x: asc.GlobalAddress, y: asc.GlobalAddress, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    at = asc.get_block_idx() * width
    copy_in(x_ub, x_gm[at:], width)
    asc.muls(x_ub, x_ub, 2.0, width)
    copy_out(y_gm[at:], x_ub, width)


@asc.jit
def in_shares(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    core, cores = asc.get_block_idx(), asc.get_block_num()
    share = asc.ceildiv(rows, cores)
    first = core * share
    stop = first + share if first + share < rows else rows
    for row in range(first, stop):
        copy_in(x_ub, x_gm[row * width :], width)
        asc.muls(x_ub, x_ub, 2.0, width)
        copy_out(y_gm[row * width :], x_ub, width)


@asc.jit
def row_change(x: asc.GlobalAddress, y: asc.GlobalAddress, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    core = asc.get_block_idx()
    copy_in(x_ub, x_gm[core * width :], width)
    change = x_ub.get_value(width - 1) - x_ub.get_value(0)
    x_ub.set_value(0, change)
    copy_out(y_gm[core:], x_ub, 1)


@asc.jit
def add_rows(
    total: asc.LocalTensor, src: asc.GlobalTensor, width: int, first: int, stop: int, jump: int
) -> None:
    row_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    asc.duplicate(total, 0.0, width)
    for row in range(first, stop, jump):
        copy_in(row_ub, src[row * width :], width)
        asc.add(total, total, row_ub, width)


@asc.jit
def atomic_sum(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, width)
    core, cores = asc.get_block_idx(), asc.get_block_num()
    if core < rows:
        add_rows(total, x_gm, width, core, rows, cores)
        asc.set_atomic_add(asc.float32)
        copy_out(y_gm, total, width)
        asc.set_atomic_none()


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
def workspace_sum(
    x: asc.GlobalAddress, y: asc.GlobalAddress, workspace: asc.GlobalAddress, rows: int, width: int
) -> None:
    x_gm, y_gm, sums_gm = in_gm(x), in_gm(y), in_gm(workspace)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, width)
    core, cores = asc.get_block_idx(), asc.get_block_num()
    add_rows(total, x_gm, width, core, rows, cores)
    copy_out(sums_gm[core * width :], total, width)
    asc.sync_all()
    if core == 0:
        add_rows(total, sums_gm, width, 0, cores, 1)
        copy_out(y_gm, total, width)


@asc.jit
def divide_rows(
    dst: asc.GlobalTensor, src: asc.GlobalTensor, total: asc.LocalTensor, rows: int, width: int
) -> None:
    row_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, width)
    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        copy_in(row_ub, src[row * width :], width)
        asc.div(row_ub, row_ub, total, width)
        copy_out(dst[row * width :], row_ub, width)


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
def normalise(
    x: asc.GlobalAddress, y: asc.GlobalAddress, workspace: asc.GlobalAddress, rows: int, width: int
) -> None:
    x_gm, y_gm, sums_gm = in_gm(x), in_gm(y), in_gm(workspace)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, width)
    core, cores = asc.get_block_idx(), asc.get_block_num()
    add_rows(total, x_gm, width, core, rows, cores)
    copy_out(sums_gm[core * width :], total, width)
    asc.sync_all()
    add_rows(total, sums_gm, width, 0, cores, 1)
    divide_rows(y_gm, x_gm, total, rows, width)


@asc.jit
def owner_sum(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    share = asc.ceildiv(width, asc.get_block_num())
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, share)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, share)
    first = asc.get_block_idx() * share
    left = width - first
    if left > 0:
        count = share if left > share else left
        asc.duplicate(total, 0.0, count)
        for row in range(rows):
            copy_in(x_ub, x_gm[row * width + first :], count)
            asc.add(total, total, x_ub, count)
        copy_out(y_gm[first:], total, count)


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
def running_sum(
    x: asc.GlobalAddress, y: asc.GlobalAddress, workspace: asc.GlobalAddress, rows: int, width: int
) -> None:
    x_gm, y_gm, sums_gm = in_gm(x), in_gm(y), in_gm(workspace)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 2048, width)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 1024, width)
    core, share = asc.get_block_idx(), asc.ceildiv(rows, asc.get_block_num())
    first = core * share
    stop = first + share if first + share < rows else rows
    add_rows(total, x_gm, width, first, stop, 1)
    copy_out(sums_gm[core * width :], total, width)
    asc.sync_all()
    add_rows(total, sums_gm, width, 0, core, 1)
    for row in range(first, stop):
        copy_in(x_ub, x_gm[row * width :], width)
        asc.add(total, total, x_ub, width)
        copy_out(y_gm[row * width :], total, width)
