"""The maths: arrays in, arrays out. Each gradient is the exact adjoint of its forward."""

from opsviz.ops.avg_pool import avg_pool, avg_pool_grad
from opsviz.ops.windows import Windows

__all__ = [
    "Windows",
    "avg_pool",
    "avg_pool_grad",
]
