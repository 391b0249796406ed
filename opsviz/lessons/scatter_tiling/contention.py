"""What a given index does to a ScatterMean plan. The plan itself knows shapes only."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.kernels import workload
from opsviz.kernels.scatter import count_shape, planned_index
from opsviz.ops.scatter import fold
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import ScatterLayout, SourceLines


@dataclass(frozen=True)
class Traffic:
    adder: np.ndarray
    """The core that adds each line of src, in the shape of index."""
    reads: np.ndarray
    """The indices that each core reads."""
    adds: np.ndarray
    """The lines that each core adds."""
    cores_meeting: np.ndarray
    """How many cores add to each bucket, in the shape of the counts. Two need atomics."""


def traffic(plan: Plan[ScatterLayout], index: ArrayLike) -> Traffic:
    if not isinstance(plan, Plan) or plan.op != "scatter_mean":
        raise ValueError(f"plan must come from tiling.scatter_mean, got {arguments.brief(plan)}")
    if plan.defects:
        raise ValueError(f"plan must have no defect, but: {plan.defects[0].sentence}")
    layout, index = plan.layout, planned_index(plan, index)
    shape = arguments.allocatable("the counts", count_shape(plan))
    groups = fold(plan.args["src_shape"], index.ndim, plan.args["dim"])
    lines, buckets = np.arange(index.size), index.ravel()
    if isinstance(layout, SourceLines):
        adder = layout.owner(lines)
    else:
        adder = layout.owner(lines // layout.inputs, buckets)
    pairs = np.unique(groups.target(lines, buckets, layout.buckets) * layout.cores + adder)
    return Traffic(
        adder.reshape(index.shape),
        workload(plan)["scatter"] // groups.tail,
        np.bincount(adder, minlength=layout.cores),
        np.bincount(pairs // layout.cores, minlength=math.prod(shape)).reshape(shape),
    )
