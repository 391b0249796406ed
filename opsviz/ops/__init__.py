"""The maths: arrays in, arrays out. Each gradient is the exact adjoint of its forward."""

from opsviz.ops.batch_norm import batch_norm_grad
from opsviz.ops.bilinear import BilinearAxis, upsample_bilinear2d, upsample_bilinear2d_grad
from opsviz.ops.nearest import NearestAxis, upsample_nearest2d, upsample_nearest2d_grad
from opsviz.ops.pooling import avg_pool, avg_pool_grad
from opsviz.ops.scatter import scatter_mean, scatter_mean_grad
from opsviz.ops.windows import Windows
