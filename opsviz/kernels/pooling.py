"""AvgPoolGrad on the cores. Tiles scatter dy into their own box of dx; threads gather."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import DTYPES, Shape
from opsviz.kernels.closures import Program, Stage
from opsviz.kernels.model import Boxes, Task, Tensors, enclosing_box, planned_input
from opsviz.ops.pooling import divided
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, SimtPool, TiledPool
from opsviz.tiling.pooling.problem import PoolProblem
from opsviz.tiling.splits import Box, ceil_div

PASSES_PER_STEP = 8
ADDITIONS_PER_STEP = 2**15


def program(plan: Plan[PoolLayout]) -> Program:
    layout, args = plan.layout, plan.args
    problem = layout.problem
    down, across = map(min, problem.phases, problem.dy_shape[1:3])
    dx_view: Shape
    if isinstance(layout, TiledPool):
        stage, dx_view = _tiles(layout), tuple(problem.shape)
        passes = min(problem.rows.size, problem.rows.count)
        passes += min(problem.columns.size, problem.columns.count)
        steps = layout.tiles.count * ceil_div(passes, PASSES_PER_STEP)
        steps += math.prod(problem.shape) * (down + across) // ADDITIONS_PER_STEP
    else:
        stage, dx_view = _threads(layout), (layout.cells.items,)
        turns = ceil_div(layout.cells.items, layout.cells.threads)
        steps = turns * (2 + down * across // PASSES_PER_STEP)

    def load(dy: ArrayLike) -> Tensors:
        values = planned_input("dy", dy, args["grad_shape"], args["dtype"])
        return {"dy": values.ravel()[: math.prod(problem.dy_shape)]}

    def result(memory: Tensors) -> np.ndarray:
        return memory["dx"].reshape(args["orig_input_shape"]).astype(DTYPES[args["dtype"]])

    return Program({"dy": problem.dy_shape, "dx": dx_view}, (stage,), steps, load, result)


def dy_box(problem: PoolProblem, dx_box: Box) -> Box:
    """The part of dy that a box of dx needs."""
    images, rows, columns, channels = dx_box
    return images, problem.rows.touching(rows), problem.columns.touching(columns), channels


def scatter_tile(problem: PoolProblem, dx_box: Box, dy: np.ndarray) -> np.ndarray:
    """One box of dx, from the values in its `dy_box`."""
    _, down, across, _ = dy_box(problem, dx_box)
    shares = divided(dy, problem.rows.divisors(down), problem.columns.divisors(across))
    return problem.rows.spread(problem.columns.spread(shares, 2, dx_box[2]), 1, dx_box[1])


def _tiles(layout: TiledPool) -> Stage:
    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for box in map(layout.box, layout.shares.piece(core)):
            yield {"dy": dy_box(layout.problem, box)}, {"dx": box}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        writes["dx"][...] = scatter_tile(layout.problem, task.writes["dx"], reads["dy"])

    return Stage("dx", "dx", boxes, lambda: layout.tiles.loads(layout.shares), compute)


def _threads(layout: SimtPool) -> Stage:
    problem = layout.problem
    rows, columns = problem.rows, problem.columns

    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for cells in layout.cells.turns(core):
            yield {"dy": dy_box(problem, enclosing_box(cells, problem.shape))}, {"dx": (cells,)}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        (cells,), (images, down, across, channels) = task.writes["dx"], task.reads["dy"]
        b, h, w, c = np.unravel_index(np.arange(cells.start, cells.stop), problem.shape)
        top, left = rows.first(h), columns.first(w)
        height, width = rows.end(h) - top, columns.end(w) - left
        shares = divided(reads["dy"], rows.divisors(down), columns.divisors(across)).ravel()
        # Each thread's first window, as a flat position in `shares`.
        corner = (b - images.start) * len(down) + top - down.start
        corner = (corner * len(across) + left - across.start) * len(channels) + c - channels.start
        sums = np.zeros(len(cells), np.float32)
        for i, j in product(range(height.max()), range(width.max())):
            terms = shares.take(corner + (i * len(across) + j) * len(channels), mode="clip")
            sums += np.where((i < height) & (j < width), terms, 0)
        writes["dx"][...] = sums

    return Stage("dx", "dx", boxes, layout.cells.loads, compute)
