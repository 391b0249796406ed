"""Which kernel serves which plan."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from opsviz import arguments
from opsviz.kernels import batch_norm, bilinear, moved, nearest, pooling, scatter
from opsviz.kernels.model import Program
from opsviz.tiling.plan import Plan


class Operator(NamedTuple):
    program: Callable[[Plan], Program]
    moved: ModuleType


OPERATORS = {
    "avg_pool_grad": Operator(pooling.program, moved.pooling),
    "upsample_nearest2d_grad": Operator(nearest.program, moved.nearest),
    "upsample_bilinear2d_grad": Operator(bilinear.program, moved.bilinear),
    "batch_norm_grad": Operator(batch_norm.program, moved.batch_norm),
    "scatter_mean": Operator(scatter.summing_program, moved.scatter),
    "scatter_mean_div": Operator(scatter.dividing_program, moved.scatter),
}


def program(plan: Plan) -> Program:
    """A plan's kernel. Building it allocates no tensor, so it is quick for any size."""
    if not isinstance(plan, Plan):
        raise ValueError(f"plan must be a Plan from opsviz.tiling, got {arguments.brief(plan)}")
    return OPERATORS[plan.op].program(plan)
