"""The host: shapes and a chip in, a Plan out. It says what upstream does, faults included."""

from opsviz.dumps.reader import compare_dumps, read_dump
from opsviz.tiling.batch_norm.tiler import batch_norm_grad
from opsviz.tiling.bilinear.tiler import upsample_bilinear2d_grad
from opsviz.tiling.nearest.tiler import upsample_nearest2d_grad
from opsviz.tiling.plan import Defect, Plan
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.tiling.pooling.tiler import avg_pool_grad, infer_avg_pool_grad
from opsviz.tiling.scatter.tiler import scatter_mean, scatter_mean_div
