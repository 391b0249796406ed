"""UpsampleBilinear2dGrad on the cores: dx = A_hᵀ @ (dy @ A_w), as two passes of matrix products.

    width pass    dy (planes, dy's rows, dy's columns) → intermediate (planes, dy's rows, columns)
    height pass   intermediate → dx (planes, rows, columns)

A plane is one channel of one image. A holds the forward's weights, and is zero outside a band. So a
pass cuts its `target` into strips of 16 pixels, and a strip multiplies only its reach: the pixels
of `source` that give it any gradient. Each cell has one owner, but the height pass reads what other
cores wrote, so all cores finish the width first. An axis has dx's `inputs` and dy's `outputs`.

A kernel yields one core's jobs, as the plan deals them. `compute` gets each box copied in, by name.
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
    """Build A[reach, strip] and apply it. A sample at p gives pixel i max(0, 1 − |p − i|)."""
    [values] = read.values()
    samples = np.minimum(side.axis.position(reach).astype(float), side.axis.inputs - 1)
    weights = np.maximum(0, 1 - abs(samples[:, None] - np.array(strip)))
    # The cube, the unit for matrix products, sums in float32 but takes and gives the dtype.
    weights = weights.astype(dtype).astype(np.float32)
    return (values @ weights if side.name == "width" else weights.T @ values).astype(dtype)


def unstacked(rows: range, height: int) -> Iterator[Box]:
    """As (planes, rows). At height 4, rows 2 to 12 are half a plane, two planes and one row."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count
