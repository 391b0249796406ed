"""UpsampleNearest2dGrad on the cores: a gather, with one thread for each pixel of dx.

Forward, each pixel of x was copied to a box of y. So its gradient is the sum of that box of dy.
The kernel takes pixel i's box to run from edge i up to edge i + 1, where edge i is
⌈i × outputs / inputs⌉. An item is one (channel, row, column), and its thread sums that box in every
image, so dx is seen as (images, items). Each pixel has one owner, and no core waits for another.

A kernel yields one core's jobs, as `layout` deals them. `compute` gets each box copied in, by name.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.kernels.model import Job, enclosing_box
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.splits import Box


def kernel(layout: SimtNearest, core: int) -> Iterator[Job]:
    """A core's threads take an item each, turn by turn. The hull is a box round all their boxes."""
    images = range(layout.images)
    for items in layout.items.turns(core):
        channels, h, w = enclosing_box(items, layout.dx_shape[1:])
        rows = range(*layout.rows.ceiling_edges([h.start, h.stop]))
        columns = range(*layout.columns.ceiling_edges([w.start, w.stop]))
        hull = channels, rows, columns
        yield Job(
            copy_in={"dy": (images, *hull)},
            compute=partial(sum_boxes, layout, items, hull),
            copy_out={"dx": (images, items)},
        )


def sum_boxes(layout: SimtNearest, items: range, hull: Box, dy: np.ndarray) -> np.ndarray:
    """All threads move together through their boxes, row by row and left to right."""
    c, h, w = np.unravel_index(np.arange(items.start, items.stop), layout.dx_shape[1:])
    channel = c - hull[0].start
    top, bottom = layout.rows.ceiling_edges([h, h + 1]) - hull[1].start
    left, right = layout.columns.ceiling_edges([w, w + 1]) - hull[2].start
    dx = np.zeros((layout.images, len(items)), np.float32)
    for down, across in np.ndindex((bottom - top).max(), (right - left).max()):
        busy = (top + down < bottom) & (left + across < right)
        dx[:, busy] += dy[:, channel[busy], top[busy] + down, left[busy] + across]
    return dx
