"""Lesson 08: the tiler's share, beside the load that the kernel gives a core."""

from opsviz import tiling
from opsviz.chip import CHIPS, SIMT_THREADS, Chip
from opsviz.draw import Picture
from opsviz.draw.charts import two_curves
from opsviz.words import say

ROUNDS = 3


def stairs(cores: int) -> Picture:
    chip, a_round = Chip(cores, 0, CHIPS["ascend950"].ub_bytes), cores * SIMT_THREADS
    counts = range(128, ROUNDS * a_round + 1, 128)
    layouts = [tiling.upsample_nearest2d_grad((1, n, 1, 1), 2, chip=chip).layout for n in counts]
    return two_curves(
        say("On {cores} cores, the load climbs one stair for each round", cores=cores),
        counts,
        {
            say("load of core 0"): [layout.items.loads().max() for layout in layouts],
            say("the tiler's share"): [layout.share for layout in layouts],
        },
        (say("items in all"), range(0, counts.stop, a_round // 2)),
        (say("items for one core"), range(0, ROUNDS * SIMT_THREADS + 1, SIMT_THREADS)),
    )
