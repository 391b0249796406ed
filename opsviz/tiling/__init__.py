"""The host: shapes and a chip in, a Plan out. It says what upstream does, faults included."""

from opsviz.tiling.avg_pool import avg_pool_grad
from opsviz.tiling.avg_pool_shape import infer_avg_pool_grad
from opsviz.tiling.plan import Defect, Plan

__all__ = [
    "Defect",
    "Plan",
    "avg_pool_grad",
    "infer_avg_pool_grad",
]
