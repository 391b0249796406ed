"""Lesson 10: how much groups gain."""

from opsviz import draw
from opsviz.draw import Picture
from opsviz.draw.charts import two_curves
from opsviz.ops import BilinearAxis
from opsviz.tiling.bilinear.layout import STRIP, Pass
from opsviz.tiling.splits import big_and_small, ceil_div
from opsviz.words import say

ROWS = 480


def whole_strips_only(strips: int, cores: int) -> Picture:
    loads = big_and_small(strips, cores).loads() * STRIP * ROWS
    bars = draw.load_bars(loads, title=say("Whole strips only"))
    return Picture(
        bars,
        say(
            "The busiest core has {most:,} elements, the idlest {least:,}.",
            most=loads.max(),
            least=loads.min(),
        ),
    )


def use_of_cores(cores: int) -> Picture:
    counts = range(1, 3 * cores + 1)
    passes = (Pass("width", BilinearAxis(n * STRIP, 1), ROWS, cores) for n in counts)
    return two_curves(
        say(
            "Groups help with up to {leftovers} leftovers on {cores} cores",
            leftovers=cores // 2,
            cores=cores,
        ),
        counts,
        {
            say("with groups"): [
                100 * one.loads().sum() / cores / one.loads().max() for one in passes
            ],
            say("whole strips only"): [100 * n / cores / ceil_div(n, cores) for n in counts],
        },
        (say("strips of {rows} rows", rows=ROWS), range(0, counts.stop, cores // 2)),
        (say("use of the cores (%)"), range(0, 101, 25)),
    )
