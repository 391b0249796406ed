"""Lesson 26's kernels."""

from opsviz import asc
from opsviz.helpers import copy_out, in_gm
from opsviz.lessons.the_cube.helpers import (
    STRIP,
    count_from,
    floats,
    job_at,
    my_jobs,
    new_cube,
    position,
    send_weights,
)


@asc.jit(matmul_cube_only=True)
def in_strips(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    m: int,
    n: int,
    k: int,
    tiles: asc.adv.TCubeTiling,
    system: asc.GlobalAddress,
) -> None:
    cube, start = new_cube(asc.TPipe(), system, tiles), asc.get_block_idx() * STRIP
    cube.set_single_shape(m, STRIP if n - start > STRIP else n - start, k)
    cube.set_tensor_a(in_gm(a))
    cube.set_tensor_b(in_gm(b + start))
    cube.iterate_all(in_gm(c + start))
    cube.end()


@asc.jit(matmul_cube_only=True)
def one_strip(
    dy: asc.GlobalAddress,
    slot: asc.GlobalAddress,
    m: asc.GlobalAddress,
    rows: int,
    width: int,
    dy_width: int,
    start: int,
    pixels: int,
    first: int,
    depth: int,
    tiles: asc.adv.TCubeTiling,
    system: asc.GlobalAddress,
) -> None:
    cube = new_cube(asc.TPipe(), system, tiles)
    cube.set_org_shape(rows, STRIP, dy_width, depth, width)
    cube.set_single_shape(rows, pixels, depth)
    cube.set_tensor_a(in_gm(dy + first))
    cube.set_tensor_b(in_gm(slot))
    cube.iterate_all(in_gm(m + start))
    cube.end()


@asc.jit
def strip_weights(
    slot: asc.GlobalAddress, start: int, first: int, depth: int, inputs: int, outputs: int
) -> None:
    pipe, count = asc.TPipe(), depth * STRIP
    i_ub, w_ub = floats(pipe, STRIP), floats(pipe, count)
    count_from(i_ub, start)
    for row in range(depth):
        p = position(first + row, inputs, outputs)
        asc.adds(w_ub[row * STRIP :], i_ub, 0 - p, STRIP)
    asc.abs(w_ub, w_ub, count)
    asc.muls(w_ub, w_ub, -1.0, count)
    asc.adds(w_ub, w_ub, 1.0, count)
    asc.relu(w_ub, w_ub, count)
    copy_out(in_gm(slot), w_ub, count)


@asc.jit
def width_pass(
    dy: asc.GlobalAddress,
    m: asc.GlobalAddress,
    slots: asc.GlobalAddress,
    jobs: asc.GlobalAddress,
    width: int,
    dy_width: int,
    room: int,
    tiles: asc.adv.TCubeTiling,
    system: asc.GlobalAddress,
) -> None:
    pipe = asc.TPipe()
    cube, work = new_cube(pipe, system, tiles), floats(pipe, room + STRIP)
    slot = in_gm(slots + asc.get_block_idx() // 2 * room)
    begin, end = my_jobs(jobs)
    for job in range(begin, end):
        start, pixels, top, rows, first, depth = job_at(jobs, job)
        send_weights(slot, work, start, first, depth, width, dy_width)
        cube.set_org_shape(rows, STRIP, dy_width, depth, width)
        cube.set_single_shape(rows, pixels, depth)
        cube.set_tensor_a(in_gm(dy + top * dy_width + first))
        cube.set_tensor_b(slot)
        cube.iterate_all(in_gm(m + top * width + start))
        cube.end()


@asc.jit
def bilinear_grad(
    dy: asc.GlobalAddress,
    m: asc.GlobalAddress,
    dx: asc.GlobalAddress,
    slots: asc.GlobalAddress,
    jobs: asc.GlobalAddress,
    height_jobs: asc.GlobalAddress,
    width: int,
    dy_width: int,
    height: int,
    dy_height: int,
    room: int,
    tiles: asc.adv.TCubeTiling,
    system: asc.GlobalAddress,
) -> None:
    pipe = asc.TPipe()
    cube, work = new_cube(pipe, system, tiles), floats(pipe, room + STRIP)
    slot = in_gm(slots + asc.get_block_idx() // 2 * room)
    begin, end = my_jobs(jobs)
    for job in range(begin, end):
        start, pixels, top, rows, first, depth = job_at(jobs, job)
        send_weights(slot, work, start, first, depth, width, dy_width)
        cube.set_org_shape(rows, STRIP, dy_width, depth, width)
        cube.set_single_shape(rows, pixels, depth)
        cube.set_tensor_a(in_gm(dy + top * dy_width + first))
        cube.set_tensor_b(slot)
        cube.iterate_all(in_gm(m + top * width + start))
        cube.end()
    asc.sync_all()
    begin, end = my_jobs(height_jobs)
    for job in range(begin, end):
        start, pixels, top, planes, first, depth = job_at(height_jobs, job)
        send_weights(slot, work, start, first, depth, height, dy_height)
        for plane in range(top, top + planes):
            cube.set_org_shape(STRIP, width, depth, depth, width)
            cube.set_single_shape(pixels, width, depth)
            cube.set_tensor_a(slot, True)
            cube.set_tensor_b(in_gm(m + (plane * dy_height + first) * width))
            cube.iterate_all(in_gm(dx + (plane * height + start) * width))
            cube.end()
