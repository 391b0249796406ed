"""The one-line way to look at small tensors in a notebook."""

import numpy as np
from numpy.typing import ArrayLike

from opsviz.draw import palette
from opsviz.draw.figure import Figure
from opsviz.draw.grid import grid, shades
from opsviz.draw.layout import PAGE_WIDTH, column, paragraph, row
from opsviz.draw.picture import Picture
from opsviz.draw.text import fraction, number
from opsviz.words import say

_COLOURS = {
    **dict.fromkeys(["x", "dx", "src", "dsrc"], palette.X),
    **dict.fromkeys(["y", "dy", "out", "sums", "mean"], palette.Y),
}
_GAP = 32


def show(caption: str, /, *, fractions: bool = False, **tensors: ArrayLike) -> Picture:
    """`show("what to notice", dy=dy, dx=dx)`: grids side by side, under their names.

    Axes of length 1 are dropped. The first word of a name picks its colour, so `dx_wrong` is
    titled "dx wrong" and drawn in the shades of dx.
    """
    lines: list[list[Figure]] = [[]]
    arrays = {name: _at_most_2d(values) for name, values in tensors.items()}
    for name, array in arrays.items():
        family = [other for key, other in arrays.items() if _family(key) == _family(name)]
        figure = grid(
            array,
            shade=shades(array, *family),
            title=say(name.replace("_", " ")),
            colour=_COLOURS.get(_family(name), palette.WEIGHT),
            label=fraction if fractions else number,
        )
        if lines[-1] and sum(other.width + _GAP for other in lines[-1]) + figure.width > PAGE_WIDTH:
            lines.append([])
        lines[-1].append(figure)
    grids = [row(*line, gap=_GAP) for line in lines if line]
    return Picture(column(*grids, paragraph(caption, muted=True), gap=14), caption)


def _at_most_2d(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    return np.atleast_1d(array if array.ndim == 2 else array.squeeze())


def _family(name: str) -> str:
    return name.split("_")[0]
