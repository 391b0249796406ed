"""What the notebook's own cells draw and look up."""

from collections.abc import Mapping

from opsviz import draw
from opsviz.tiling.pooling.layout import TEMPLATE_PRIORITY
from opsviz.words import say

__all__ = ["TEMPLATE_PRIORITY", "sizes_picture"]


def sizes_picture(sides: Mapping[int, int]) -> draw.Picture:
    """The side of x -> the side of y."""
    point = say("Two sides of x give each side of y")
    rows = [
        draw.grid(list(sides), title=say("side of x"), colour=draw.palette.X, ticks=False),
        draw.grid(list(sides.values()), title=say("side of y"), colour=draw.palette.Y, ticks=False),
    ]
    return draw.Picture(draw.column(draw.headline(point), *rows), point)
