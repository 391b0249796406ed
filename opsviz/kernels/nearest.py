"""UpsampleNearest2dGrad on the cores: a gather, with one thread for each pixel of dx.

Forward, each pixel of x was copied to a box of y. So its gradient is the sum of that box of dy.
An item is one (channel, row, column), and its thread sums that box once an image. Pixel i's
box runs from edge i up to edge i + 1, where edge i is ⌈i × outputs / inputs⌉.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import INT64_MAX
from opsviz.kernels.model import Boxes, Moved, Program, Stage, Tensor, Tensors
from opsviz.tiling.nearest.defects import refuse_unlisted_rounding
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Cut, enclosing_box

MAX_TURNS_COUNTED = 2**16


class SumBoxes(Stage[SimtNearest]):
    """A tile is one turn of a core: a run of items, one for each of its threads."""

    def tiles(self, core: int) -> Iterator[range]:
        return self.layout.items.turns(core)

    def copy_in(self, turn: range) -> Boxes:
        """Threads read global memory directly. This is the hull of their boxes."""
        channels, h, w = enclosing_box(turn, self.layout.dx_shape[1:])
        rows = range(*self.layout.rows.ceiling_edges([h.start, h.stop]))
        columns = range(*self.layout.columns.ceiling_edges([w.start, w.stop]))
        return {"dy": (range(self.layout.images), channels, rows, columns)}

    def compute(self, turn: range, dy: np.ndarray) -> Tensors:
        """All threads move together through their boxes, row by row and left to right."""
        c, h, w = np.unravel_index(np.arange(turn.start, turn.stop), self.layout.dx_shape[1:])
        top, bottom = self.layout.rows.ceiling_edges([h, h + 1])
        left, right = self.layout.columns.ceiling_edges([w, w + 1])
        _, channels, rows, columns = self.copy_in(turn)["dy"]
        dx = np.zeros((self.layout.images, len(turn)), np.float32)
        for down, across in np.ndindex((bottom - top).max(), (right - left).max()):
            row, column = top + down, left + across
            busy = (row < bottom) & (column < right)
            cell = c[busy] - channels.start, row[busy] - rows.start, column[busy] - columns.start
            dx[:, busy] += dy[(..., *cell)]
        return {"dx": dx}

    def copy_out(self, turn: range) -> Boxes:
        return {"dx": (range(self.layout.images), turn)}

    def moved(self, turn: range) -> Moved:
        """Threads read their own boxes, and not the rest of the hull."""
        before, after = (self._cells_before(item) for item in (turn.start, turn.stop))
        images = self.layout.images
        return {"dy": images * (after - before)}, {"dx": images * len(turn)}

    def loads(self) -> np.ndarray:
        return self.layout.images * self.layout.items.loads()

    def traffic(self) -> Moved:
        items = self.layout.items
        turns, total = Cut(items.items, items.threads), self._cells_before(items.items)
        if turns.count <= MAX_TURNS_COUNTED and total <= INT64_MAX:
            starts = np.minimum(np.arange(items.rounds * items.count + 1) * turns.size, turns.items)
            cells = np.diff(self._cells_before(starts)).reshape(items.rounds, items.count).sum(0)
        else:  # too many turns to look at: the total is exact, and is spread as the loads are
            cells = np.diff(total * items.loads().cumsum().astype(object) // items.items, prepend=0)
        return {"dy": self.layout.images * cells.astype(object)}, {"dx": self.loads()}

    def _cells_before(self, item: Any) -> Any:
        """The cells of one image of dy that lie in the boxes of all earlier items."""
        rows, columns = self.layout.rows, self.layout.columns
        line, w = divmod(item, columns.inputs)
        c, h = divmod(line, rows.inputs)
        top, bottom = rows.ceiling_edges(h), rows.ceiling_edges(h + 1)
        height, width = rows.ceiling_edges(rows.inputs), columns.ceiling_edges(columns.inputs)
        # Whole rows of boxes above the item, and then the boxes to its left.
        in_plane = top * width + (bottom - top) * columns.ceiling_edges(w)
        return c * int(height * width) + (in_plane if in_plane.ndim else int(in_plane))


class NearestGrad(Program):
    def __init__(self, plan: Plan[SimtNearest]) -> None:
        self.plan, layout, dtype = plan, plan.layout, plan.args["dtype"]
        self.stages = [SumBoxes(layout)]
        self.tensors = {
            "dy": Tensor(layout.dy_shape, dtype, "input"),
            "dx": Tensor(layout.dx_shape, dtype, "output", (layout.images, layout.items.items)),
        }

    def load(self, dy: ArrayLike) -> Tensors:
        # The plan only sampled a long axis for edges that rounding has moved.
        refuse_unlisted_rounding(self.plan)
        return self.load_dy(dy)

    @property
    def steps(self) -> int:
        """A task takes one step for each cell of its largest box."""
        axes = self.plan.layout.rows, self.plan.layout.columns
        return super().steps * math.prod(int(axis.ceiling_edges(1)) for axis in axes)
