"""Upstream's plan for each layer, and its score."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from opsviz import kernels, tiling
from opsviz.networks import POOLING
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem
from opsviz.tiling.splits import ceil_div


@dataclass(frozen=True, eq=False)
class Rival:
    plan: Plan[PoolLayout]
    traffic: kernels.Traffic

    @property
    def problem(self) -> PoolProblem:
        return self.plan.layout.problem

    @property
    def bytes_moved(self) -> np.ndarray:
        """For each core of the chip, idle or not."""
        idle = self.plan.chip.vector_cores - self.plan.block_dim
        return np.pad(self.traffic.bytes_read + self.traffic.bytes_written, (0, idle))

    @property
    def score(self) -> int:
        return int(self.bytes_moved.max())

    @property
    def ideal(self) -> int:
        """No plan scores less: every value moves once, and every core moves as much."""
        return ceil_div(self.traffic.least_bytes, self.plan.chip.vector_cores)


@cache
def rival(layer: str) -> Rival:
    """Upstream on one of the layers in `POOLING`."""
    plan = tiling.avg_pool_grad(**POOLING[layer])
    return Rival(plan, kernels.traffic(plan))
