"""Kernels for the cube, each with the host code that launches it."""

import math

import numpy as np

from opsviz import asc, kernels
from opsviz.asc.lib import host
from opsviz.chip import SYSTEM_WORKSPACE_BYTES
from opsviz.helpers import copy_out, in_gm, wait
from opsviz.tiling.bilinear.layout import STRIP

HOST_TYPES = {"float16": host.DataType.DT_FLOAT16, "float32": host.DataType.DT_FLOAT}


def system():
    return np.zeros(SYSTEM_WORKSPACE_BYTES, np.uint8)


def new_tiler(m, n, k, cores=1, dtype="float32"):
    tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, HOST_TYPES[dtype])
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, HOST_TYPES[dtype])
    tiler.set_dim(cores)
    tiler.set_org_shape(m, n, k)
    tiler.set_shape(m, n, k)
    return tiler


def tiling_of(m, n, k, cores=1, dtype="float32", tile=(-1, -1), bias=False, n_first=False):
    tiler, tiling = new_tiler(m, n, k, cores, dtype), asc.adv.TCubeTiling()
    tiler.set_fix_split(*tile)
    tiler.enable_bias(bias)
    tiler.set_traverse(host.MatrixTraverse.FIRSTN if n_first else host.MatrixTraverse.FIRSTM)
    assert tiler.get_tiling(tiling) == 0
    return tiling


@asc.jit
def operand_at(address):
    """pyasc compiles `in_gm` for one dtype, and A and B may have another than C."""
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def smaller(a, b):
    return a if a < b else b


@asc.jit
def share_of(tiling):
    """This core's first row and column of C, and how many it has of each."""
    down = asc.ceildiv(tiling.m, tiling.single_core_m)
    top = asc.get_block_idx() % down * tiling.single_core_m
    left = asc.get_block_idx() // down * tiling.single_core_n
    # Not `smaller`: pyasc loses track of a helper that a kernel's first helper calls.
    rows, columns = tiling.m - top, tiling.n - left
    rows = rows if rows < tiling.single_core_m else tiling.single_core_m
    return top, left, rows, columns if columns < tiling.single_core_n else tiling.single_core_n


@asc.jit
def matmul(
    a, b, c, bias, tiling, workspace, turn_a: asc.ConstExpr[bool], turn_b: asc.ConstExpr[bool]
):
    pipe = asc.TPipe()
    cube = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype, turn_a),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype, turn_b),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, cube, tiling)
    if asc.get_block_idx() < tiling.used_core_num:
        top, left, rows, columns = share_of(tiling)
        cube.set_tensor_a(operand_at(a + top * (1 if turn_a else tiling.k_a)), turn_a)
        cube.set_tensor_b(operand_at(b + left * (tiling.k_b if turn_b else 1)), turn_b)
        if tiling.is_bias != 0:
            cube.set_bias(in_gm(bias + left))
        cube.set_tail(rows, columns)
        cube.iterate_all(in_gm(c + top * tiling.n + left))
        cube.end()


def run_matmul(
    a, b, bias=None, cores=1, turned=(False, False), cube_only=True, kernel=matmul, **how
):
    (m, k), n = a.shape, b.shape[1]
    tiling = tiling_of(m, n, k, cores, a.dtype.name, bias=bias is not None, **how)
    a, b = (one.T.copy() if turn else one for one, turn in zip((a, b), turned, strict=True))
    c, bias = np.full((m, n), np.nan, np.float32), np.zeros(1, np.float32) if bias is None else bias
    workspace = np.zeros(8, np.uint8) if cube_only else system()
    blocks = tiling.used_core_num if cube_only else math.ceil(tiling.used_core_num / 2)
    given = a, b, c, bias, tiling, workspace, *turned
    return c, kernels.trace(kernel, *given, cores=blocks, matmul_cube_only=cube_only)


@asc.jit
def matmul_leaky(a, b, c, bias, slope, tiling, workspace):
    """Each tile comes to UB for its activation. Its rows lie packed there, so 8 must divide n."""
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 4 * tiling.base_m * tiling.base_n)
    operand = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype)
    cube = asc.adv.Matmul(
        operand,
        operand,
        asc.adv.MatmulType(asc.TPosition.VECCALC, asc.CubeFormat.ND, asc.float32),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32),
    )
    asc.adv.register_matmul(pipe, workspace, cube, tiling)
    if asc.get_block_idx() < tiling.used_core_num:
        top, left, rows, columns = share_of(tiling)
        cube.set_tensor_a(operand_at(a + top * tiling.k_a))
        cube.set_tensor_b(operand_at(b + left))
        cube.set_bias(in_gm(bias + left))
        cube.set_tail(rows, columns)
        down = asc.ceildiv(rows, tiling.base_m)
        with cube.iterate() as count:
            row, column = count % down * tiling.base_m, count // down * tiling.base_n
            tall, wide = (
                smaller(tiling.base_m, rows - row),
                smaller(tiling.base_n, columns - column),
            )
            tile = queue.alloc_tensor(asc.float32)
            cube.get_tensor_c(tile, en_sequential_write=True)
            asc.leaky_relu(tile, tile, slope, tall * wide)
            queue.enque(tile)
            tile = queue.deque(asc.float32)
            box = asc.DataCopyExtParams(tall, 4 * wide, 0, 4 * (tiling.n - wide))
            asc.data_copy_pad(in_gm(c + (top + row) * tiling.n + left + column), tile, box)
            queue.free_tensor(tile)
        cube.end()


def run_leaky(a, b, bias, slope, cores, tile=(-1, -1)):
    (m, k), n = a.shape, b.shape[1]
    tiling = tiling_of(m, n, k, cores, a.dtype.name, tile, bias=True)
    c, blocks = np.full((m, n), np.nan, np.float32), math.ceil(tiling.used_core_num / 2)
    return c, kernels.trace(matmul_leaky, a, b, c, bias, slope, tiling, system(), cores=blocks)


@asc.jit
def position(j, step, half, inputs):
    at, last = (j.cast(asc.float32) + half) * step - half, (inputs - 1).cast(asc.float32)
    at = at if at > 0.0 else 0.0
    return at if at < last else last


@asc.jit
def send_weights(slot, work, start, stop, step, half, inputs, outputs):
    """Finds the strip's reach, and returns it. An empty one becomes a row of zeros."""
    first, end = asc.number(0, asc.int32), asc.number(0, asc.int32)
    for j in range(outputs):
        at = position(j, step, half, inputs)
        first += 1 if at < (start - 1).cast(asc.float32) else 0
        end += 1 if at < stop.cast(asc.float32) else 0
    depth = end - first if end > first else 1
    first = smaller(first, outputs - 1)
    wait()
    for i in range(STRIP):
        work.set_value(i, (start + i).cast(asc.float32))
    wait()
    weights, count = work[STRIP:], depth * STRIP
    for row in range(depth):
        asc.adds(weights[row * STRIP :], work, 0 - position(first + row, step, half, inputs), STRIP)
    asc.abs(weights, weights, count)
    asc.muls(weights, weights, -1.0, count)
    asc.adds(weights, weights, 1.0, count)
    asc.relu(weights, weights, count)
    copy_out(slot, weights, count)
    return first, depth


@asc.jit
def job_of(lists, side, job):
    """Each cube core has a cache line: two jobs of the width pass, and two of the height pass."""
    own = asc.GlobalTensor()
    own.set_global_buffer(lists + asc.get_block_idx() // 2 * 16 + side * 8 + job * 4)
    return own.get_value(0), own.get_value(1), own.get_value(2), own.get_value(3)


@asc.jit
def bilinear_grad(
    dy,
    dx,
    middle,
    slots,
    lists,
    height,
    width,
    dy_height,
    dy_width,
    step_h,
    step_w,
    half,
    room,
    tiling,
    workspace,
):
    """The host makes `middle` the same array as dy or dx if a pass is skipped."""
    pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32, True)
    cube = asc.adv.Matmul(matrix, matrix, matrix)
    asc.adv.register_matmul(pipe, workspace, cube, tiling)
    pipe.init_buffer(buffer, 4 * (room + STRIP))
    work, slot = buffer.get(asc.float32), in_gm(slots + asc.get_block_idx() // 2 * room)
    jobs = 2 if asc.get_block_idx() % 2 == 0 else 0
    for job in range(jobs):
        begin, end, top, bottom = job_of(lists, 0, job)
        for start in range(begin, end, STRIP):
            stop = smaller(start + STRIP, width)
            first, depth = send_weights(slot, work, start, stop, step_w, half, width, dy_width)
            cube.set_org_shape(bottom - top, STRIP, dy_width, depth, width)
            cube.set_single_shape(bottom - top, stop - start, depth)
            cube.set_tensor_a(in_gm(dy + top * dy_width + first))
            cube.set_tensor_b(slot)
            cube.iterate_all(in_gm(middle + top * width + start))
            cube.end()
    asc.sync_all()
    for job in range(jobs):
        begin, end, top, bottom = job_of(lists, 1, job)
        for start in range(begin, end, STRIP):
            stop = smaller(start + STRIP, height)
            first, depth = send_weights(slot, work, start, stop, step_h, half, height, dy_height)
            for plane in range(top, bottom):
                cube.set_org_shape(STRIP, width, depth, depth, width)
                cube.set_single_shape(stop - start, width, depth)
                cube.set_tensor_a(slot, True)
                cube.set_tensor_b(in_gm(middle + (plane * dy_height + first) * width))
                cube.iterate_all(in_gm(dx + (plane * height + start) * width))
                cube.end()


def lists_of(plan):
    """Upstream's lists, by core: its whole strips in all units, and its part of a leftover."""
    lists, layout = np.zeros((plan.block_dim, 2, 2, 4), np.int32), plan.layout
    for side, (one, unit) in enumerate([(layout.width, "Row"), (layout.height, "Batch")]):
        names = [
            f"{name}{end}List_{one.name[0]}"
            for name in ("slide", "tailSlide", f"tail{unit}")
            for end in ("Start", "End")
        ]
        for core in range(plan.block_dim):
            begin, end, *leftover = (plan.fields[name][core] for name in names)
            lists[core, side] = (begin, end, 0, one.units), leftover
    return lists


def run_bilinear(plan, dy, kernel=bilinear_grad):
    layout, fields = plan.layout, plan.fields
    dx, room = np.full(plan.args["input_size"], np.nan, np.float32), layout.slot_elements
    middle = np.full(layout.intermediate_shape, np.nan, np.float32)
    middle = {"width_then_height": middle, "width_only": dx}.get(plan.template, dy)
    arrays = dy, dx, middle, np.full(plan.block_dim * room, np.nan, np.float32), lists_of(plan)
    half = 0.0 if plan.args["align_corners"] else 0.5
    numbers = *dx.shape[2:], *dy.shape[2:], fields["scale_h"], fields["scale_w"], half, room
    tiling = tiling_of(max(layout.width.units, STRIP), max(dx.shape[3], STRIP), room // STRIP)
    return dx, kernels.trace(kernel, *arrays, *numbers, tiling, system(), cores=plan.block_dim)
