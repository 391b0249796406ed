"""Lesson 01: what pooling keeps of an image."""

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Picture, palette
from opsviz.words import say

SIDE = 16


def shrinking_picture() -> Picture:
    """A noisy ring, pooled twice."""
    rows, columns = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    ring = abs(np.hypot(rows, columns) - 6.2) < 1.5
    x = 0.6 * ring + np.random.default_rng(1).uniform(0, 0.4, ring.shape)
    above, below = say("mean of\neach 2×2").splitlines()
    figures = []
    for pools, cell in enumerate((15, 20, 28)):
        side = len(x)
        image = draw.grid(
            x,
            title=say("{side}×{side}: {size} values", side=side, size=x.size),
            colour=palette.Y if pools else palette.X,
            shade=x,
            label=None,
            cell=cell,
            ticks=False,
        )
        figures += [draw.arrow(above, below), image]
        x = ops.avg_pool(x[..., None], 2, 2)[..., 0]
    point = say("Each pooling leaves a quarter of the values. The noise fades, and the ring stays.")
    images = draw.row(*figures[1:], gap=12, align="centre")
    return Picture(draw.column(draw.headline(point), images), point)
