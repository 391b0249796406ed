"""AvgPoolGrad's tiler (Ascend 950): check the call, try the tiled template, fall back to SIMT."""

import math

from numpy.typing import DTypeLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.chip import SIMT_THREADS, SYSTEM_WORKSPACE_BYTES, Chip, read_chip
from opsviz.ops.pooling import DATA_FORMATS, height_and_width, height_axis, pooled_shape
from opsviz.ops.windows import PADDINGS, Windows
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.defects import defects_of
from opsviz.tiling.pooling.layout import (
    PoolLayout,
    SimtPool,
    TiledPool,
    fields_of,
    key_of,
    template_of,
)
from opsviz.tiling.pooling.problem import PoolProblem, Tile
from opsviz.tiling.pooling.search import search
from opsviz.tiling.splits import equal_shares, grid_stride
from opsviz.words import counted

FLOAT32_LANES = 64


def avg_pool_grad(
    orig_input_shape: Numbers,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
    dtype: DTypeLike = "float32",
    grad_shape: Numbers | None = None,
    *,
    chip: Chip | str = "ascend950",
) -> Plan[PoolLayout]:
    """Plan dx of shape `orig_input_shape`. `grad_shape`, that of dy, defaults to the right one."""
    padding = arguments.exactly("padding", padding, PADDINGS)
    shape = _not_empty("orig_input_shape", orig_input_shape)
    dtype = arguments.dtype_name("dtype", dtype)
    data_format = arguments.exactly("data_format", data_format, DATA_FORMATS)
    axis = height_axis(len(shape), data_format)
    size, stride = (
        height_and_width("ksize", ksize, axis),
        height_and_width("strides", strides, axis),
    )
    rows, columns = (Windows(shape[axis + i], size[i], stride[i], padding) for i in (0, 1))
    dy_shape = pooled_shape(shape, axis, rows, columns)
    args = {
        "orig_input_shape": shape,
        "ksize": arguments.wholes("ksize", ksize),
        "strides": arguments.wholes("strides", strides),
        "padding": padding,
        "data_format": data_format,
        "dtype": dtype,
        "grad_shape": _checked_grad_shape(grad_shape, dy_shape, axis, rows, columns),
    }
    chip = read_chip(chip, "vector_cores")

    images, channels = math.prod(shape[:axis]), math.prod(shape[axis + 2 :])
    element_bytes = arguments.DTYPES[dtype].itemsize
    problem = PoolProblem(images, rows, columns, channels, data_format, element_bytes)
    layout, why = _choose(problem, chip)
    return Plan(
        op="avg_pool_grad",
        args=args,
        chip=chip,
        template=template_of(layout),
        key=key_of(layout),
        block_dim=(layout.shares if isinstance(layout, TiledPool) else layout.cells).count,
        workspace_bytes=SYSTEM_WORKSPACE_BYTES,
        layout=layout,
        fields=fields_of(layout),
        why=tuple(why),
        defects=tuple(defects_of(args, dy_shape, layout)),
    )


def _not_empty(name: str, values: Numbers) -> Shape:
    shape = arguments.shape(name, values, ranks=(3, 4), least=0)
    if 0 in shape:
        raise ValueError(
            f"{name} {list(shape)} is empty; every size must be at least 1 "
            "(upstream refuses, plans 0 cores, divides by zero or never returns)"
        )
    return shape


def _checked_grad_shape(
    grad_shape: Numbers | None, dy_shape: Shape, axis: int, rows: Windows, columns: Windows
) -> Shape:
    window = f"ksize {rows.size}×{columns.size}"
    image = f"the {rows.length}×{columns.length} image"
    if 0 in dy_shape:
        raise ValueError(f"{window} does not fit in {image} with VALID padding, so dy is empty")
    shape = dy_shape if grad_shape is None else _not_empty("grad_shape", grad_shape)
    if shape[axis : axis + 2] != (rows.count, columns.count):
        raise ValueError(
            f"grad_shape {list(shape)} must have height and width {rows.count}×{columns.count}, "
            f"which {window} with strides {rows.stride}×{columns.stride} gives on {image}"
        )
    return shape


def _choose(problem: PoolProblem, chip: Chip) -> tuple[PoolLayout, list[str]]:
    tiled = problem.data_format.lower()
    planes = " In NCHW each channel counts as an image." if tiled == "nchw" else ""
    why = [f"dx is seen as {problem.shape} (images × height × width × channels).{planes}"]
    objection = _objection_to_problem(problem, chip)
    trials = () if objection else search(problem, chip)
    why += [trial.sentence for trial in trials]
    if not objection and tiled == "nchw":
        objection = _objection_to_nchw_tile(problem, trials[-1].tile)

    if objection:
        cells = grid_stride(math.prod(problem.shape), chip.vector_cores, SIMT_THREADS)
        why.append(f"The {tiled} template steps aside: {objection}.")
        why.append(
            f"The simt template gives each of {counted(cells.items, 'cell')} to a thread, "
            f"{SIMT_THREADS} threads a core: {cells.count} of "
            f"{counted(chip.vector_cores, 'core')}, {counted(cells.rounds, 'round')}."
        )
        return SimtPool(problem, cells, trials), why

    chosen = trials[-1]
    shares = equal_shares(chosen.tiles, chip.vector_cores)
    range_check = not problem.clean or chosen.rung == 5
    why.append(
        f"Dealing {counted(chosen.tiles, 'tile')}, {shares.size:,} to a core, uses {shares.count} "
        f"of {counted(chip.vector_cores, 'core')}; the last takes {shares.tail:,}."
    )
    why.append(
        "The range check is on: a window may reach outside its tile."
        if range_check
        else "The range check is off: no window leaves its tile."
    )
    return TiledPool(problem, chosen.tile, shares, range_check, trials), why


def _objection_to_problem(problem: PoolProblem, chip: Chip) -> str:
    down, across = problem.phases
    if down >= problem.rows.count and across >= problem.columns.count:
        return "an image has no two windows that share no cell, so one vector step takes only one"
    if problem.data_format == "NHWC":
        smallest = Tile(1, 1, 1, min(problem.channels, problem.register))
        fits = problem.fits(smallest, chip)
    else:
        smallest = Tile(1, 1, min(problem.columns.length, problem.register), 1)
        fits = problem.ub_bytes(smallest) <= chip.ub_bytes
    if fits:
        return ""
    need = problem.ub_bytes(smallest)
    if need <= chip.ub_bytes:
        return f"even a tile of {smallest} reads more of dy than 16-bit indices can reach"
    return f"even a tile of {smallest} needs {need:,} bytes, and UB has {chip.ub_bytes:,}"


def _objection_to_nchw_tile(problem: PoolProblem, tile: Tile) -> str:
    """A vector step takes one window per lane, and those windows must share no cell."""
    (down, across), (height, width) = problem.phases, problem.windows_of(tile)
    per_column = max(1, min(height, problem.rows.count) // down)
    per_row = max(1, min(width, problem.columns.count) // across)
    if problem.overlaps and per_row <= FLOAT32_LANES // 2:
        return f"windows overlap, and a row of the tile fills {per_row} of {FLOAT32_LANES} lanes"
    if (lanes := per_row * per_column * tile.images) <= FLOAT32_LANES // 4:
        return f"the whole tile fills only {lanes} of {FLOAT32_LANES} lanes"
    if across * problem.element_bytes % 128 == 0 or across * problem.columns.stride % 32 == 0:
        return "lanes would lie a multiple of 128 bytes apart, and so meet in one bank of UB"
    return ""
