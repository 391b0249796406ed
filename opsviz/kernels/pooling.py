"""AvgPoolGrad on the cores. Each cell of dx has one owner, so no core waits for another.

Tensors are seen as (images, height, width, channels); in NCHW each channel counts as an image. A
box is a range along each axis.

A kernel yields one core's jobs, as `layout` deals them. `compute` gets each box copied in, by name.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.kernels.model import Job, enclosing_box
from opsviz.ops.pooling import divided, spread
from opsviz.tiling.pooling.layout import PoolProblem, SimtPool, TiledPool
from opsviz.tiling.splits import Box


def tiled_kernel(layout: TiledPool, core: int) -> Iterator[Job]:
    """A tile is a box of dx. The core copies in the windows that touch it, and adds them up."""
    for box in map(layout.tiles.box, layout.shares.piece(core)):
        yield Job(
            copy_in={"dy": dy_box(layout.problem, box)},
            compute=partial(scatter_tile, layout.problem, box),
            copy_out={"dx": box},
        )


def dy_box(problem: PoolProblem, dx_box: Box) -> Box:
    """The windows that touch a box of dx. Those that cross its edge are the halo."""
    images, rows, columns, channels = dx_box
    return images, problem.rows.touching(rows), problem.columns.touching(columns), channels


def scatter_tile(problem: PoolProblem, dx_box: Box, dy: np.ndarray) -> np.ndarray:
    """Divide each window's dy, and add that part to those of its cells that lie in the box."""
    (_, rows, columns, _), (_, down, across, _) = dx_box, dy_box(problem, dx_box)
    parts = divided(dy, 1, problem.rows.divisors(down), problem.columns.divisors(across))
    return spread(problem.rows, spread(problem.columns, parts, 2, columns), 1, rows)


def threaded_kernel(layout: SimtPool, core: int) -> Iterator[Job]:
    """The other way (SIMT): a core runs many threads in step, and each takes a cell of flat dx."""
    for cells in layout.cells.turns(core):
        box = dy_box(layout.problem, enclosing_box(cells, layout.problem.shape))
        yield Job(
            copy_in={"dy": box},
            compute=partial(gather_cells, layout.problem, cells, box),
            copy_out={"dx": (cells,)},
        )


def gather_cells(problem: PoolProblem, cells: range, box: Box, dy: np.ndarray) -> np.ndarray:
    """All threads move together through the windows that hold their cells, and add the parts."""
    parts = divided(dy, 1, problem.rows.divisors(box[1]), problem.columns.divisors(box[2]))
    first, height, width = windows_of_threads(problem, cells)
    image, top, left, channel = first - [[side.start] for side in box]  # places in the box
    dx = np.zeros(len(cells), np.float32)
    for down, across in np.ndindex(height.max(), width.max()):
        busy = (down < height) & (across < width)
        dx[busy] += parts[image[busy], top[busy] + down, left[busy] + across, channel[busy]]
    return dx


def windows_of_threads(problem: PoolProblem, cells: range) -> tuple[np.ndarray, ...]:
    """For each cell: its first window's place in dy, and how many it has down and across."""
    image, h, w, channel = np.unravel_index(np.arange(cells.start, cells.stop), problem.shape)
    top, left = problem.rows.first(h), problem.columns.first(w)
    height, width = problem.rows.end(h) - top, problem.columns.end(w) - left
    return np.array([image, top, left, channel]), height, width
