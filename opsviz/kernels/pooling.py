"""AvgPoolGrad on the cores. Each cell of dx has one owner, so no core waits for another.

Tensors are seen as (images, height, width, channels). The tiled kernel scatters each window's dy
into a box of dx. The threaded (SIMT) kernel gives each cell to a thread, which gathers its windows.
"""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from opsviz.kernels.model import Boxes, Moved, Program, Stage, Tensor, Tensors
from opsviz.ops.pooling import divided
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, SimtPool, TiledPool
from opsviz.tiling.pooling.reads import thread_reads, tile_reads
from opsviz.tiling.splits import Box, enclosing_box

TERMS_A_STEP = 2**11


def dy_box(problem: PoolProblem, dx_box: Box) -> Box:
    """The windows that touch a box of dx. Those that cross its edge are the halo."""
    images, rows, columns, channels = dx_box
    return images, problem.rows.touching(rows), problem.columns.touching(columns), channels


def parts_of(problem: PoolProblem, dx_box: Box, dy: np.ndarray) -> np.ndarray:
    """What each window in the `dy_box` gives to each of its cells."""
    _, down, across, _ = dy_box(problem, dx_box)
    return divided(dy, 1, problem.rows.divisors(down), problem.columns.divisors(across))


def scatter_tile(problem: PoolProblem, dx_box: Box, dy: np.ndarray) -> np.ndarray:
    """Add each window's part to those of its cells that lie in the box."""
    _, rows, columns, _ = dx_box
    parts = parts_of(problem, dx_box, dy)
    return problem.rows.spread(problem.columns.spread(parts, 2, columns), 1, rows)


class ScatterIntoTiles(Stage[TiledPool]):
    """A tile is a box of dx."""

    def tiles(self, core: int) -> Iterable[Box]:
        return map(self.layout.tiles.box, self.layout.shares.piece(core))

    def copy_in(self, tile: Box) -> Boxes:
        return {"dy": dy_box(self.layout.problem, tile)}

    def compute(self, tile: Box, dy: np.ndarray) -> Tensors:
        return {"dx": scatter_tile(self.layout.problem, tile, dy)}

    def copy_out(self, tile: Box) -> Boxes:
        return {"dx": tile}

    def loads(self) -> np.ndarray:
        return self.layout.tiles.loads(self.layout.shares)

    def traffic(self) -> Moved:
        return {"dy": tile_reads(self.layout)}, {"dx": self.loads()}


class GatherByThreads(Stage[SimtPool]):
    """A tile is one round of a core's threads: a run of flat positions in dx, one a thread."""

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.cells.turns(core)

    def copy_in(self, tile: range) -> Boxes:
        """Threads read straight from global memory, somewhere in this box."""
        return {"dy": dy_box(self.layout.problem, enclosing_box(tile, self.layout.problem.shape))}

    def compute(self, tile: range, dy: np.ndarray) -> Tensors:
        problem = self.layout.problem
        hull = enclosing_box(tile, problem.shape)
        parts = parts_of(problem, hull, dy)
        corner = np.array([[side.start] for side in dy_box(problem, hull)])
        first, height, width = self.windows_of_threads(tile)
        image, top, left, channel = first - corner
        dx = np.zeros(len(tile), np.float32)
        for down, across in product(range(height.max()), range(width.max())):
            busy = (down < height) & (across < width)
            dx[busy] += parts[image[busy], top[busy] + down, left[busy] + across, channel[busy]]
        return {"dx": dx}

    def copy_out(self, tile: range) -> Boxes:
        return {"dx": (tile,)}

    def windows_of_threads(self, tile: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each thread: its first window's place in dy, and its windows down and across."""
        problem = self.layout.problem
        rows, columns = problem.rows, problem.columns
        image, h, w, channel = np.unravel_index(np.arange(tile.start, tile.stop), problem.shape)
        top, left = rows.first(h), columns.first(w)
        return np.array([image, top, left, channel]), rows.end(h) - top, columns.end(w) - left

    def moved(self, tile: range) -> Moved:
        """Every read of every thread counts. How many a cache would serve is not known."""
        _, height, width = self.windows_of_threads(tile)
        return {"dy": sum((height * width).tolist())}, {"dx": len(tile)}

    def loads(self) -> np.ndarray:
        return self.layout.cells.loads()

    def traffic(self) -> Moved:
        return {"dy": thread_reads(self.layout)}, {"dx": self.loads()}


class AvgPoolGrad(Program):
    def __init__(self, plan: Plan[PoolLayout]) -> None:
        self.plan, layout, args = plan, plan.layout, plan.args
        dx_view: tuple[int, ...]
        if isinstance(layout, TiledPool):
            self.stages, dx_view = [ScatterIntoTiles(layout)], layout.problem.shape
        else:
            self.stages, dx_view = [GatherByThreads(layout)], (layout.cells.items,)
        self.tensors = {
            "dy": Tensor(args["grad_shape"], args["dtype"], "input", layout.problem.dy_shape),
            "dx": Tensor(args["orig_input_shape"], args["dtype"], "output", dx_view),
        }

    @property
    def steps(self) -> int:
        """Large windows make a task long, so the terms that it adds count too."""
        problem = self.plan.layout.problem
        windows_a_cell = math.prod(map(min, problem.phases, problem.dy_shape[1:3]))
        return super().steps + math.prod(problem.shape) * windows_a_cell // TERMS_A_STEP
