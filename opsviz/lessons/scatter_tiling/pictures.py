"""Lesson 15: what a plan keeps in UB."""

from opsviz import draw
from opsviz.draw import Picture, palette
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import ScatterLayout
from opsviz.tiling.scatter.tiler import RESERVED_BYTES
from opsviz.words import later, say

COLOURS = {
    later("indices"): palette.WEIGHT,
    later("values"): palette.X,
    later("sums"): palette.Y,
    later("counts"): palette.WEIGHT,
}


def show_buffers(plan: Plan[ScatterLayout], point: str) -> Picture:
    sizes = plan.layout.buffers
    buffers = [(say(name), size, COLOURS.get(name, palette.WEIGHT)) for name, size in sizes.items()]
    usable = plan.chip.ub_bytes - RESERVED_BYTES
    return Picture(draw.buffer_bar(buffers, usable, title=say("Usable UB")), point)
