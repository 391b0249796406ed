"""UpsampleNearest2dGrad on the cores: each thread adds up one box of dy in every image."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import DTYPES
from opsviz.kernels.closures import Program, Stage
from opsviz.kernels.magic_division import MagicDivisor
from opsviz.kernels.model import Boxes, Task, Tensors, enclosing_box, planned_input
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div


def program(plan: Plan[SimtNearest]) -> Program:
    layout, dtype = plan.layout, plan.args["dtype"]
    images, items = range(layout.images), layout.items

    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for turn in items.turns(core):
            channels, rows, columns = enclosing_box(turn, layout.dx_shape[1:])
            copies = _copies(layout.rows, rows), _copies(layout.columns, columns)
            yield {"dy": (images, channels, *copies)}, {"dx": (images, turn)}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        _, channels, rows, columns = task.reads["dy"]
        _, turn = task.writes["dx"]
        c, h, w = pixel_of(layout, np.arange(turn.start, turn.stop))
        top, bottom = layout.rows.ceiling_edges([h, h + 1]) - rows.start
        left, right = layout.columns.ceiling_edges([w, w + 1]) - columns.start
        # List every thread's box row by row and left to right, the order in which it adds.
        thread, y = _unrolled(top, bottom)
        line, x = _unrolled(left[thread], right[thread])
        thread = thread[line]
        values = reads["dy"][:, c[thread] - channels.start, y[line], x]
        targets = np.arange(layout.images)[:, None] * len(turn) + thread
        sums = np.zeros(task.elements, np.float32)
        np.add.at(sums, targets.ravel(), values.ravel())
        writes["dx"][...] = sums.reshape(layout.images, len(turn))

    def load(dy: ArrayLike) -> Tensors:
        return {"dy": planned_input("dy", dy, layout.dy_shape, dtype)}

    def result(memory: Tensors) -> np.ndarray:
        return memory["dx"].reshape(layout.dx_shape).astype(DTYPES[dtype])

    views = {"dy": layout.dy_shape, "dx": (layout.images, items.items)}
    stage = Stage("dx", "dx", boxes, lambda: layout.images * items.loads(), compute)
    return Program(views, (stage,), ceil_div(items.items, items.threads), load, result)


def pixel_of(layout: SimtNearest, items: ArrayLike) -> np.ndarray:
    """The (channel, row, column) of each item, by two magic divisions as a thread does it."""
    _, _, height, width = layout.dx_shape
    channel = MagicDivisor(height * width, layout.index_bits).divide(items)
    rest = np.asarray(items) - np.int64(channel) * height * width
    row = np.int64(MagicDivisor(width, layout.index_bits).divide(rest))
    return np.array([channel, row, rest - row * width], np.int64)


def _copies(axis: NearestAxis, pixels: range) -> range:
    return range(*axis.ceiling_edges([pixels.start, pixels.stop]))


def _unrolled(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Runs laid end to end: for each member, its run's number and its own position."""
    lengths = stops - starts
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) + (stops - np.cumsum(lengths))[run]
