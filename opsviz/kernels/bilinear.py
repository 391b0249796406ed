"""UpsampleBilinear2dGrad on the cores: dx = A_hᵀ @ (dy @ A_w), as two passes of matrix products.

A, of shape (dy's pixels, dx's pixels), holds the forward's weights, so it is zero outside a band.
Each pass cuts its result into strips of 16 pixels, and a strip multiplies only its reach: the
pixels of dy that give it any gradient. Each cell has one owner, but the height reads what other
cores wrote, so all finish the width first. A plane is one channel of one image. A pass reads the
tensor `source`, writes `target`, and runs on the cube, the chip's unit for matrix products.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.kernels.model import Job
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box


def width_kernel(plan: Plan[CubeBilinear], source: str, target: str, core: int) -> Iterator[Job]:
    """A tile is a strip of columns, for some rows of the planes stacked one below another."""
    width = plan.layout.width
    for strip, stacked_rows in width.jobs(core):
        reach = range(*width.reaches(strip.start // STRIP))
        for planes, rows in unstacked(stacked_rows, plan.layout.height.axis.outputs):
            yield Job(
                copy_in={source: (planes, rows, reach)},
                compute=partial(multiply, width, reach, strip, plan.args["dtype"]),
                copy_out={target: (planes, rows, strip)},
            )


def height_kernel(plan: Plan[CubeBilinear], source: str, target: str, core: int) -> Iterator[Job]:
    """A tile is a strip of rows, for some planes."""
    height, columns = plan.layout.height, range(plan.layout.width.axis.inputs)
    for strip, planes in height.jobs(core):
        reach = range(*height.reaches(strip.start // STRIP))
        yield Job(
            copy_in={source: (planes, reach, columns)},
            compute=partial(multiply, height, reach, strip, plan.args["dtype"]),
            copy_out={target: (planes, strip, columns)},
        )


def multiply(side: Pass, reach: range, strip: range, dtype: str, **read: np.ndarray) -> np.ndarray:
    """Build A[reach, strip] and apply it. The weights 1 − f and f are both 1 − the distance."""
    [values] = read.values()
    samples = np.minimum(side.axis.position(reach).astype(float), side.axis.inputs - 1)
    weights = np.maximum(0, 1 - abs(samples[:, None] - np.array(strip)))
    # The cube sums in float32, but what it takes and gives has the tensors' dtype.
    weights = weights.astype(dtype).astype(np.float32)
    return (values @ weights if side.name == "width" else weights.T @ values).astype(dtype)


def unstacked(rows: range, height: int) -> Iterator[Box]:
    """A run of stacked rows as (planes, rows): part of a plane, whole planes, part of a plane."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count
