"""AvgPoolGrad on the cores. Each cell of dx has one owner, so no core waits for another.

Tensors are seen as (images, height, width, channels). The tiled kernel scatters each window's dy
into a box of dx. The SIMT kernel gives each cell of dx to a thread, which gathers its windows.
"""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import DTYPES, Shape
from opsviz.kernels.model import (
    Boxes,
    Counts,
    Program,
    Stage,
    Tensor,
    Tensors,
    enclosing_box,
    planned_input,
)
from opsviz.ops.pooling import divided
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, SimtPool, TiledPool
from opsviz.tiling.pooling.reads import thread_reads, tile_reads
from opsviz.tiling.splits import Box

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


class ScatterIntoTiles(Stage):
    """A tile is a box of dx."""

    name = counted = "dx"

    def __init__(self, layout: TiledPool) -> None:
        self.layout, self.problem = layout, layout.problem

    def tiles(self, core: int) -> Iterable[Box]:
        return map(self.layout.box, self.layout.shares.piece(core))

    def copy_in(self, tile: Box) -> Boxes:
        return {"dy": dy_box(self.problem, tile)}

    def compute(self, tile: Box, dy: np.ndarray) -> Tensors:
        return {"dx": scatter_tile(self.problem, tile, dy)}

    def copy_out(self, tile: Box) -> Boxes:
        return {"dx": tile}

    def loads(self) -> np.ndarray:
        return self.layout.tiles.loads(self.layout.shares)

    def traffic(self) -> tuple[Counts, Counts]:
        return {"dy": tile_reads(self.layout)}, {"dx": self.loads()}


class GatherByThreads(Stage):
    """A tile is one round of a core's threads: a run of flat positions in dx, one a thread."""

    name = counted = "dx"

    def __init__(self, layout: SimtPool) -> None:
        self.layout, self.problem = layout, layout.problem

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.cells.turns(core)

    def copy_in(self, tile: range) -> Boxes:
        """Threads read straight from GM, somewhere in this box."""
        return {"dy": dy_box(self.problem, enclosing_box(tile, self.problem.shape))}

    def compute(self, tile: range, dy: np.ndarray) -> Tensors:
        parts = parts_of(self.problem, enclosing_box(tile, self.problem.shape), dy)
        corner = np.array([[side.start] for side in self.copy_in(tile)["dy"]])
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
        rows, columns = self.problem.rows, self.problem.columns
        image, h, w, channel = np.unravel_index(
            np.arange(tile.start, tile.stop), self.problem.shape
        )
        top, left = rows.first(h), columns.first(w)
        return np.array([image, top, left, channel]), rows.end(h) - top, columns.end(w) - left

    def moved(self, tile: range) -> tuple[Counts, Counts]:
        """Every read of every thread counts. How many a cache would serve is not known."""
        _, height, width = self.windows_of_threads(tile)
        return {"dy": sum((height * width).tolist())}, {"dx": len(tile)}

    def loads(self) -> np.ndarray:
        return self.layout.cells.loads()

    def traffic(self) -> tuple[Counts, Counts]:
        return {"dy": thread_reads(self.layout)}, {"dx": self.loads()}


class AvgPoolGrad(Program):
    def __init__(self, plan: Plan[PoolLayout]) -> None:
        layout, problem = plan.layout, plan.layout.problem
        self.plan = plan
        dx_view: Shape
        if isinstance(layout, TiledPool):
            self.stages, dx_view = [ScatterIntoTiles(layout)], tuple(problem.shape)
        else:
            self.stages, dx_view = [GatherByThreads(layout)], (layout.cells.items,)
        self.tensors = {
            "dy": Tensor(problem.dy_shape, problem.element_bytes, "input"),
            "dx": Tensor(dx_view, problem.element_bytes, "output"),
        }

    @property
    def steps(self) -> int:
        """Large windows make a task long, so the terms that it adds count too."""
        problem = self.plan.layout.problem
        windows_a_cell = math.prod(map(min, problem.phases, problem.dy_shape[1:3]))
        return super().steps + math.prod(problem.shape) * windows_a_cell // TERMS_A_STEP

    def load(self, dy: ArrayLike) -> Tensors:
        problem, args = self.plan.layout.problem, self.plan.args
        values = planned_input("dy", dy, args["grad_shape"], args["dtype"])
        # A dy that is too large is a defect: the kernel reads only its beginning.
        return {"dy": values.ravel()[: math.prod(problem.dy_shape)]}

    def result(self, memory: Tensors) -> np.ndarray:
        args = self.plan.args
        return memory["dx"].reshape(args["orig_input_shape"]).astype(DTYPES[args["dtype"]])
