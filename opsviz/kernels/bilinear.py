"""UpsampleBilinear2dGrad on the cores: each task multiplies by one strip's band of weights."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import DTYPES, Shape
from opsviz.kernels.closures import Program, Stage
from opsviz.kernels.model import Boxes, Task, Tensors, planned_input
from opsviz.tiling.bilinear.layout import CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, Cut

WINDOWS_AT_ONCE = 1024


def program(plan: Plan[CubeBilinear]) -> Program:
    layout, args = plan.layout, plan.args
    planes, dy_height, width = middle = layout.intermediate_shape
    # A pass that runs alone finds dy or dx where the intermediate would be, and assumes its shape.
    names = ["dy", "intermediate", "dx"] if len(layout.passes) == 2 else ["dy", "dx"]
    views: dict[str, Shape] = {}
    stages = []
    for one, source, target in zip(layout.passes, names, names[1:], strict=False):
        if one.name == "width":
            views |= {source: (planes, dy_height, one.axis.outputs), target: middle}
        else:
            views |= {source: middle, target: (planes, one.axis.inputs, width)}
        stages.append(_stage(layout, one, source, target, DTYPES[args["dtype"]]))

    def load(dy: ArrayLike) -> Tensors:
        arguments.allocatable("input_size", args["input_size"])
        shape = args["input_size"][:2] + args["output_size"]
        return {"dy": _seen_as(planned_input("dy", dy, shape, args["dtype"]), views["dy"])}

    def result(memory: Tensors) -> np.ndarray:
        return _seen_as(memory["dx"], args["input_size"]).astype(DTYPES[args["dtype"]])

    steps = sum(one.strips.count + one.cores for one in layout.passes)
    return Program(views, tuple(stages), steps, load, result)


def band(one: Pass, outputs: range, pixels: range) -> np.ndarray:
    """The weights that a core builds for a strip's `pixels` and the `outputs` in its window."""
    return one.axis.weights(one.axis.position(np.arange(outputs.start, outputs.stop)), pixels)


def _stage(layout: CubeBilinear, one: Pass, source: str, target: str, dtype: np.dtype) -> Stage:
    _, dy_height, width = layout.intermediate_shape

    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for (pixels, units), window in zip(one.jobs(core), _windows(one, core), strict=True):
            if one.name == "width":
                for rows in _row_boxes(units, dy_height):
                    yield {source: (*rows, window)}, {target: (*rows, pixels)}
            else:
                yield (
                    {source: (units, window, range(width))},
                    {target: (units, pixels, range(width))},
                )

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        along = 2 if one.name == "width" else 1
        weights = band(one, task.reads[source][along], task.writes[target][along])
        # The cube unit sums in float32, but its operands and its result are in the dtype.
        weights = weights.astype(dtype).astype(np.float32)
        product = reads[source] @ weights if one.name == "width" else weights.T @ reads[source]
        writes[target][...] = product.astype(dtype)

    per_unit = 1 if one.name == "width" else width
    return Stage(one.name, target, boxes, lambda: one.loads() * per_unit, compute)


def _windows(one: Pass, core: int) -> Iterator[range]:
    """The outputs that touch each of a core's strips."""
    whole = one.whole_strips(core)
    for strips in Cut(len(whole), WINDOWS_AT_ONCE).pieces(whole.start):
        yield from map(range, *one.windows(strips))
    if leftover := one.leftover(core):
        yield range(*one.windows(leftover[0]))


def _row_boxes(rows: range, height: int) -> Iterator[Box]:
    """A run of stacked rows as (planes, rows): part of a plane, whole planes, part of a plane."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count


def _seen_as(tensor: np.ndarray, shape: Shape) -> np.ndarray:
    """The same memory under another shape. What lies past its end is NaN."""
    flat = tensor.ravel()[: math.prod(shape)]
    return np.pad(flat, (0, math.prod(shape) - flat.size), constant_values=np.nan).reshape(shape)
