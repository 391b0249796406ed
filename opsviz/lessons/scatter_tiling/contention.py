"""What a given index does to a ScatterMean plan. The plan itself knows shapes only."""

from dataclasses import dataclass

import numpy as np

from opsviz.kernels import workload
from opsviz.kernels.scatter import target
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import ScatterLayout, SourceLines, group_axes


@dataclass(frozen=True)
class Contention:
    adder: np.ndarray
    """The core that adds each line of src, in the shape of index."""
    reads: np.ndarray
    """The indices that each core reads."""
    adds: np.ndarray
    """The lines that each core adds."""
    cores_meeting: np.ndarray
    """How many cores add to each line of the result. Two need atomics."""


def contention(plan: Plan[ScatterLayout], index: np.ndarray) -> Contention:
    layout = plan.layout
    groups = group_axes(plan.args["src_shape"], index.ndim, plan.args["dim"])
    lines, buckets = np.arange(index.size), index.ravel()
    if isinstance(layout, SourceLines):
        adder = layout.shares.owner(lines)
    else:
        adder = layout.owner(lines // layout.inputs, buckets)
    pairs = np.unique(target(groups, layout.buckets, lines, buckets) * layout.cores + adder)
    return Contention(
        adder.reshape(index.shape),
        workload(plan)["scatter"] // groups.tail,
        np.bincount(adder, minlength=layout.cores),
        np.bincount(pairs // layout.cores, minlength=groups.head * layout.buckets * groups.body),
    )
