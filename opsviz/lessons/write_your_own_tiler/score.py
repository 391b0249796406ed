"""The bytes that upstream's AvgPoolGrad plans move, counted as a `Schedule`'s are."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from opsviz import tiling
from opsviz.lessons.write_your_own_tiler.networks import POOLING
from opsviz.lessons.write_your_own_tiler.schedule import Schedule, read_schedule
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, SimtPool, TiledPool
from opsviz.tiling.splits import ceil_div

MAX_SIMT_CELLS = 2**25


@dataclass(frozen=True, eq=False)
class Rival:
    """Upstream's plan for one layer, and the bytes that each core of the chip moves."""

    plan: Plan[PoolLayout]
    bytes_moved: np.ndarray

    @property
    def problem(self) -> PoolProblem:
        return self.plan.layout.problem

    @property
    def score(self) -> int:
        return int(self.bytes_moved.max())

    @property
    def ideal(self) -> int:
        """No plan scores less: every value moves once, and the cores share that equally."""
        values = math.prod(self.problem.shape) + math.prod(self.problem.dy_shape)
        return self.problem.element_bytes * ceil_div(values, self.plan.chip.vector_cores)


@cache
def rival(layer: str) -> Rival:
    """Upstream on one of the layers in `POOLING`."""
    plan = tiling.avg_pool_grad(**POOLING[layer])
    return Rival(plan, upstream_bytes(plan))


def upstream_bytes(plan: Plan[PoolLayout], cache_hits: bool = True) -> np.ndarray:
    """The bytes that each core of the chip moves.

    SIMT threads read dy through a data cache, whose hits we cannot know. With `cache_hits` a core
    pays once for each value that it needs: the best case. Without, it pays for every read.
    """
    layout = plan.layout
    if isinstance(layout, TiledPool):
        return _as_schedule(plan, layout).bytes_moved
    values = layout.cells.loads() + _simt_reads(layout, cache_hits)
    return layout.problem.element_bytes * np.pad(values, (0, plan.chip.vector_cores - len(values)))


def _as_schedule(plan: Plan[PoolLayout], layout: TiledPool) -> Schedule:
    """Upstream numbers its tiles in another order, so ask it who owns the corner of each."""
    problem = layout.problem
    blank = read_schedule(problem, plan.chip, (layout.tile, []))
    corners = np.ix_(*(range(0, cut.items, cut.size) for cut in blank.tiles.cuts))
    owners = np.ravel(layout.owner(corners))  # type: ignore[arg-type]
    shares = [np.flatnonzero(owners == core) for core in range(plan.block_dim)]
    return read_schedule(problem, plan.chip, (layout.tile, shares))


def _simt_reads(layout: SimtPool, cache_hits: bool) -> np.ndarray:
    """The values of dy that each core reads.

    Images share no dy, and a core's cells in an image depend only on how far into that image its
    next turn begins. So each such shift is worked out once. And where turns take channels only in
    whole groups, one channel stands for its group.
    """
    problem, cores = layout.problem, layout.cells.count
    group = math.gcd(problem.channels, layout.cells.threads)
    threads, stride = layout.cells.threads // group, layout.cells.stride // group
    sides = (problem.rows.length, problem.columns.length, problem.channels // group)
    image = math.prod(sides)
    _within_limit(problem, cores * problem.images)
    turns, images = threads * np.arange(cores), image * np.arange(problem.images)
    shifts = turns[:, None] - images % stride  # As an index, a negative one wraps round.
    present = np.zeros(stride, bool)
    present[shifts] = True
    present[image : stride - threads + 1] = False  # Such turns miss the image.
    distinct = np.flatnonzero(present)
    _within_limit(problem, len(distinct) * image)

    turn_of_cell = np.arange(image + stride) % stride < threads
    mine = np.lib.stride_tricks.sliding_window_view(turn_of_cell, image)[stride - distinct]
    counter = np.min_scalar_type(problem.rows.size * problem.columns.size)
    planes = mine.T.astype(counter, order="C").reshape(*sides, -1)
    readers = problem.columns.collect(problem.rows.collect(planes, 0), 1)
    reads = np.zeros(stride, np.int64)
    reads[distinct] = (readers > 0 if cache_hits else readers).sum(axis=(0, 1, 2))
    return group * reads[shifts].sum(axis=1)


def _within_limit(problem: PoolProblem, cells: int) -> None:
    if cells > MAX_SIMT_CELLS:
        raise ValueError(
            f"counting a SIMT plan's reads for dx of {problem.shape} takes {cells:,} steps, and "
            f"the limit is {MAX_SIMT_CELLS:,}"
        )
