"""UpsampleBilinear2dGrad: the cube reads from global memory, so a strip's weights go there too."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz.arguments import SIZES
from opsviz.chip import BLOCK_BYTES
from opsviz.kernels.model import Job
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div, numbers, round_up

MAX_STRIPS_COUNTED = 2**16
STRIPS_SAMPLED = 2**12


def by_job(plan: Plan[CubeBilinear], job: Job, read: int, written: int) -> tuple[int, int]:
    layout, [(target, (planes, rows, columns))] = plan.layout, job.copy_out.items()
    if target == "dx" and layout.height in layout.passes:
        one, strip, units, first_unit = layout.height, rows, len(planes), 0
    else:
        one, strip, units = layout.width, columns, len(planes) * len(rows)
        first_unit = planes.start * layout.height.axis.outputs + rows.start
    sizes = _sizes(plan, one, strip.start // STRIP)
    # Rows in several planes make several jobs, and only the first of them has the weights.
    sizes[2:] *= first_unit % one.group.size == 0
    return _moved(plan, one, sizes, units)


def by_stage(plan: Plan[CubeBilinear], loads: np.ndarray) -> Iterator[tuple[Any, Any]]:
    for one in plan.layout.passes:
        each, count = one.whole_each, one.strips.count
        # On an axis with too many strips to look at, a sample of them stands for the others.
        few = count * len(plan.layout.passes) <= MAX_STRIPS_COUNTED
        seen = numbers(0, each, 1 if few else ceil_div(count, STRIPS_SAMPLED))
        whole = _sizes(plan, one, numbers(one.cores_used)[:, None] * each + seen).sum(-1)
        yield _moved(plan, one, whole.astype(object) * each // max(1, len(seen)), one.units)
        strips, members = one.leftover_jobs()
        yield _moved(plan, one, _sizes(plan, one, strips), one.group.loads()[members])


def _sizes(plan: Plan, one: Pass, strips: Any) -> np.ndarray:
    """Pixels, outputs, weights, and weights as stored: each line padded to whole blocks."""
    length = np.minimum(STRIP, one.axis.inputs - strips * STRIP)
    first, end = one.reaches(strips)
    depth, block = np.maximum(end - first, 1), BLOCK_BYTES // SIZES[plan.args["dtype"]]
    lines, line = (depth, length) if one.name == "width" else (length, depth)
    return np.array([length, depth, length * depth, lines * round_up(line, block)])


def _moved(plan: Plan, one: Pass, sizes: np.ndarray, units: Any) -> tuple[Any, Any]:
    """The width takes one product for all its rows, and the height one for each plane."""
    (length, depth, weights, stored), units = sizes.astype(object), np.asarray(units, object)
    columns, size = plan.layout.width.axis.inputs, SIZES[plan.args["dtype"]]
    lines, products = (units, 1) if one.name == "width" else (units * columns, units)
    return size * (depth * lines + weights * products), size * (length * lines + stored)
