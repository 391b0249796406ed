"""Which kernel serves which plan."""

from collections.abc import Callable

from opsviz import arguments
from opsviz.kernels import batch_norm, bilinear, nearest, pooling, scatter
from opsviz.kernels.model import Program
from opsviz.tiling.plan import Plan

PROGRAMS: dict[str, Callable[[Plan], Program]] = {
    "avg_pool_grad": pooling.AvgPoolGrad,
    "upsample_nearest2d_grad": nearest.NearestGrad,
    "upsample_bilinear2d_grad": bilinear.BilinearGrad,
    "batch_norm_grad": batch_norm.BatchNormGrad,
    "scatter_mean": scatter.ScatterMean,
    "scatter_mean_div": scatter.ScatterMeanDiv,
}


def program(plan: Plan) -> Program:
    if not isinstance(plan, Plan):
        raise ValueError(f"plan must be a Plan from opsviz.tiling, got {arguments.brief(plan)}")
    return PROGRAMS[plan.op](plan)
