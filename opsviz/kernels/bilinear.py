"""UpsampleBilinear2dGrad on the cores: dx = A_hᵀ @ (dy @ A_w), as two passes of matrix products.

A holds the weights with which each output blends its two neighbours, so it is zero outside a
band. Each pass cuts its result into strips of 16 pixels, and a strip multiplies only its reach:
the run of outputs that give it any gradient. Each cell of a result has one owner, and all cores
finish the width before any begins the height. A plane is one channel of one image.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from opsviz.kernels.model import Job, Program, Stage, Tensor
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


def multiply(one: Pass, reach: range, strip: range, dtype: str, **read: np.ndarray) -> np.ndarray:
    """Build A[reach, strip] and apply it. A weight falls from 1 to 0 with the pixel's distance."""
    samples = np.minimum(one.axis.position(reach).astype(float), one.axis.inputs - 1)
    weights = np.maximum(0, 1 - abs(samples[:, None] - np.array(strip)))
    # The cube, which multiplies matrices, sums in float32 but holds operands in the dtype.
    weights, [values] = weights.astype(dtype).astype(np.float32), read.values()
    return (values @ weights if one.name == "width" else weights.T @ values).astype(dtype)


def unstacked(rows: range, height: int) -> Iterator[Box]:
    """A run of stacked rows as (planes, rows): part of a plane, whole planes, part of a plane."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count


def program(plan: Plan[CubeBilinear]) -> Program:
    layout, dtype, dx = plan.layout, plan.args["dtype"], plan.args["input_size"]
    dy, between = (*dx[:2], *plan.args["output_size"]), layout.intermediate_shape
    # Where a pass is skipped, the other takes dy or dx to have the intermediate's shape.
    dy_view = (layout.planes, *dy[2:]) if layout.width in layout.passes else between
    dx_view = (layout.planes, *dx[2:]) if layout.height in layout.passes else between
    tensors = {"dy": Tensor(dy, dtype, "input", dy_view)}
    if len(layout.passes) == 2:
        tensors["intermediate"] = Tensor(between, dtype, "workspace")
    tensors["dx"] = Tensor(dx, dtype, "output", dx_view)
    stages = []
    for one, (source, target) in zip(layout.passes, pairwise(tensors), strict=True):
        kernel, line = (width_kernel, 1) if one is layout.width else (height_kernel, between[2])
        jobs = partial(kernel, plan, source, target)
        stages.append(Stage(one.name, jobs, one.loads() * line, counted=target))
    return Program(tensors, stages)
