"""Lesson 22: the kernels, as the learner writes them.

pyasc needs no annotations here, and without them each kernel fits on a slide.
"""

# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN201
from opsviz import asc
from opsviz.helpers import copy_in, copy_out, in_gm
from opsviz.lessons.operators_as_kernels.helpers import (
    add_up,
    in_ub,
    int_at,
    job_at,
    larger,
    offsets_of_every,
    rows_in,
    rows_out,
    sample,
    smaller,
)
from opsviz.lessons.operators_as_kernels.pool_tiles import (
    box_of,
    read_table,
    tile_out,
    window,
    windows_in,
)


@asc.jit
def divide_lines(sums, counts, big, big_cores, width):
    line_ub, core = in_ub(0, width), asc.get_block_idx()
    first = core * (big - 1) + smaller(core, big_cores)
    mine = big if core < big_cores else big - 1
    for line in range(first, first + mine):
        count = in_gm(counts).get_value(line)
        if count > 0.0:
            copy_in(line_ub, in_gm(sums)[line * width :], width)
            asc.muls(line_ub, line_ub, 1.0 / count, width)
            copy_out(in_gm(sums)[line * width :], line_ub, width)


@asc.jit
def scatter_lines(x, index, sums, counts, big, big_cores, width, inputs, buckets):
    one_ub, line_ub, core = in_ub(0, 8), in_ub(8, width), asc.get_block_idx()
    asc.duplicate(one_ub, 1.0, 8)
    first = core * (big - 1) + smaller(core, big_cores)
    mine = big if core < big_cores else big - 1
    asc.set_atomic_add(asc.float32)
    for line in range(first, first + mine):
        target = line // inputs * buckets + int_at(index, line)
        copy_in(line_ub, in_gm(x)[line * width :], width)
        copy_out(in_gm(sums)[target * width :], line_ub, width)
        copy_out(in_gm(counts)[target:], one_ub, 1)
    asc.set_atomic_none()


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)
def norm_sums(dy, x, mean, rstd, workspace, dbias, dweight, rows, channels, share, chunk, pitch):
    mean_ub, rstd_ub = in_ub(0, pitch), in_ub(pitch, pitch)
    dbias_ub, dweight_ub = in_ub(2 * pitch, pitch), in_ub(3 * pitch, pitch)
    dy_ub, x_ub = in_ub(4 * pitch, chunk * pitch), in_ub((4 + chunk) * pitch, chunk * pitch)
    copy_in(mean_ub, in_gm(mean), channels)
    copy_in(rstd_ub, in_gm(rstd), channels)
    asc.duplicate(dbias_ub, 0.0, channels)
    asc.duplicate(dweight_ub, 0.0, channels)
    core, cores = asc.get_block_idx(), asc.get_block_num()
    stop = smaller((core + 1) * share, rows)
    for at in range(core * share, stop, chunk):
        count = smaller(chunk, stop - at)
        rows_in(dy_ub, in_gm(dy)[at * channels :], count, channels, channels, pitch)
        rows_in(x_ub, in_gm(x)[at * channels :], count, channels, channels, pitch)
        for row in range(0, count * pitch, pitch):
            asc.add(dbias_ub, dbias_ub, dy_ub[row:], channels)
            asc.sub(x_ub[row:], x_ub[row:], mean_ub, channels)
            asc.mul(x_ub[row:], x_ub[row:], dy_ub[row:], channels)
            asc.add(dweight_ub, dweight_ub, x_ub[row:], channels)
    asc.mul(dweight_ub, dweight_ub, rstd_ub, channels)
    dbias_table, dweight_table = in_gm(workspace), in_gm(workspace)[cores * channels :]
    copy_out(dbias_table[core * channels :], dbias_ub, channels)
    copy_out(dweight_table[core * channels :], dweight_ub, channels)
    asc.sync_all()
    if core == 0:
        add_up(in_gm(dbias), dbias_table, dy_ub, channels, pitch)
        add_up(in_gm(dweight), dweight_table, dy_ub, channels, pitch)


@asc.jit
def pool_grad(dy, dx, table, tiles, share, pitch, dx_size, dy_size):
    dx_ub, dy_ub = in_ub(0, dx_size), in_ub(dx_size, dy_size)
    axes, core = read_table(table, dx_size + dy_size), asc.get_block_idx()
    for tile in range(core * share, smaller((core + 1) * share, tiles)):
        top, bottom, left, right = box_of(axes, tile)
        jh_first, jh_end, jw_first, jw_end = windows_in(dy_ub, dy, axes, tile)
        asc.duplicate(dx_ub, 0.0, dx_size)
        for jh in range(jh_first, jh_end):
            for jw in range(jw_first, jw_end):
                pixel = dy_ub[((jh - jh_first) * (jw_end - jw_first) + jw - jw_first) * pitch :]
                up, down, near, far = window(axes, jh, jw)
                divisor = (down - up) * (far - near)
                part = 1.0 / asc.number(divisor, asc.float32)  # as a float
                for h in range(larger(up, top), smaller(down, bottom)):
                    for w in range(larger(near, left), smaller(far, right)):
                        at = ((h - top) * (right - left) + w - left) * pitch
                        asc.axpy(dx_ub[at:], pixel, part, pitch)
        tile_out(dx, dx_ub, axes, tile)


@asc.jit
def nearest_grad(dy, dx, images, items, width, down, across, tile):
    sum_ub, picked_ub, dy_ub = in_ub(0, tile), in_ub(tile, tile), in_ub(3 * tile, across * tile)
    offsets = offsets_of_every(across, smaller(width, tile), 2 * tile)
    for start in range(asc.get_block_idx() * tile, items, asc.get_block_num() * tile):
        stop = smaller(start + tile, items)
        for row in range(start // width, asc.ceildiv(stop, width)):
            first = larger(start, row * width)
            count = smaller(stop, (row + 1) * width) - first
            for image in range(images):
                corner = ((image * items + row * width) * down + first % width) * across
                asc.duplicate(sum_ub, 0.0, count)
                for j in range(down):
                    copy_in(dy_ub, in_gm(dy)[corner + j * width * across :], count * across)
                    for column in range(across):
                        asc.gather(picked_ub, dy_ub, offsets, 4 * column, count)
                        asc.add(sum_ub, sum_ub, picked_ub, count)
                copy_out(in_gm(dx)[image * items + first :], sum_ub, count)


@asc.jit
def bilinear_rows(dy, dx, jobs, height, outputs, width, step, strip, pitch):
    dy_ub, dx_ub, core = in_ub(0, pitch), in_ub(pitch, strip * pitch), asc.get_block_idx()
    for job in range(2 * core, 2 * core + 2):
        first_row, stop_row, first_plane, stop_plane = job_at(jobs, job)
        for top in range(first_row, stop_row, strip):
            bottom = smaller(top + strip, height)
            for plane in range(first_plane, stop_plane):
                asc.duplicate(dx_ub, 0.0, strip * pitch)
                for j in range(outputs):
                    i, fraction = sample(j, step, height)
                    if i + 1 >= top and i < bottom:
                        copy_in(dy_ub, in_gm(dy)[(plane * outputs + j) * width :], width)
                        if i >= top:
                            asc.axpy(dx_ub[(i - top) * pitch :], dy_ub, 1.0 - fraction, width)
                        if i + 1 < bottom:
                            asc.axpy(dx_ub[(i + 1 - top) * pitch :], dy_ub, fraction, width)
                dst = in_gm(dx)[(plane * height + top) * width :]
                rows_out(dst, dx_ub, bottom - top, width, width, pitch)
