"""UpsampleNearest2dGrad: threads read their own boxes, and not the rest of the hull."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz.arguments import INT64_MAX, SIZES
from opsviz.kernels.model import Job
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Cut, numbers

MAX_TURNS_COUNTED = 2**16


def by_job(plan: Plan[SimtNearest], job: Job, read: int, written: int) -> tuple[int, int]:
    _, items = job.copy_out["dx"]
    cells = _cells_before(plan.layout, items.stop) - _cells_before(plan.layout, items.start)
    return cells * written // len(items), written


def by_stage(plan: Plan[SimtNearest], loads: np.ndarray) -> Iterator[tuple[Any, Any]]:
    layout, items = plan.layout, plan.layout.items
    turns, total = Cut(items.items, items.threads), _cells_before(layout, items.items)
    if turns.count <= MAX_TURNS_COUNTED and total <= INT64_MAX:
        starts = turns.before(numbers(items.rounds * items.count + 1))
        cells = np.diff(_cells_before(layout, starts)).reshape(items.rounds, items.count).sum(0)
    else:  # too many turns to look at: the total is exact, and is spread as the loads are
        cells = np.diff(total * loads.cumsum() // loads.sum(), prepend=0)
    size = SIZES[plan.args["dtype"]]
    yield size * layout.images * cells.astype(object), size * loads


def _cells_before(layout: SimtNearest, item: Any) -> Any:
    """The cells of one image of dy that lie in the boxes of all earlier items."""
    rows, columns = layout.rows, layout.columns
    line, w = divmod(item, columns.inputs)
    c, h = divmod(line, rows.inputs)
    top, bottom = rows.ceiling_edges(h), rows.ceiling_edges(h + 1)
    height, width = rows.ceiling_edges(rows.inputs), columns.ceiling_edges(columns.inputs)
    # Whole rows of boxes above the item, and then the boxes to its left.
    in_plane = top * width + (bottom - top) * columns.ceiling_edges(w)
    return c * int(height * width) + (in_plane if in_plane.ndim else int(in_plane))
