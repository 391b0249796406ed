"""A chip as a kernel sees it: one memory that all cores share, and a small one in each."""

from opsviz.draw.cores import core_tag
from opsviz.draw.figure import SMALL_SIZE, Figure
from opsviz.draw.layout import PAGE_WIDTH
from opsviz.draw.palette import INK, NEUTRAL, SCRATCH, core_colour
from opsviz.draw.picture import Picture
from opsviz.draw.text import text_width
from opsviz.words import say

SHOWN = 4
PITCH, CARD, TOP = 186, 170, 104


def chip_picture(cores: int, ub_bytes: int) -> Picture:
    """The first cores and the last one, each joined to global memory."""
    shown = list(range(cores)) if cores <= SHOWN else [*range(SHOWN - 1), cores - 1]
    figure = Figure()
    figure.rect((0, 0, PAGE_WIDTH, 52), NEUTRAL, 0.16, NEUTRAL, 1, radius=8)
    figure.text((PAGE_WIDTH / 2, 17), say("Global memory (GM)"), "middle", 14, bold=True)
    figure.text((PAGE_WIDTH / 2, 36), say("holds whole tensors; shared by all cores"), "middle")
    for place, core in enumerate(shown):
        left = place * PITCH if place == core else PAGE_WIDTH - CARD
        if place != core:
            figure.text((left - 26, TOP + 66), "· · ·", "middle", 16, bold=True)
        figure.place(_core(core, ub_bytes), left, TOP)
    alt = say(
        "{cores} cores share global memory; each computes in its own {ub_bytes:,} bytes of UB.",
        cores=cores,
        ub_bytes=ub_bytes,
    )
    return Picture(figure, alt)


def _core(core: int, ub_bytes: int) -> Figure:
    figure = Figure()
    figure.rect((0, 0, CARD, 132), core_colour(core), 0.1, core_colour(core), radius=8)
    for x, ends, label in ((18, (-50, 10), say("copy in")), (102, (10, -50), say("copy out"))):
        figure.arrow((x, ends[0]), (x, ends[1]), colour=INK)
        figure.text((x + 8, -24), label, size=SMALL_SIZE, muted=True)
    for y, colour, label in (
        (12, NEUTRAL, say("UB: {ub_bytes:,} bytes", ub_bytes=ub_bytes)),
        (68, SCRATCH, say("compute")),
    ):
        figure.rect((10, y, CARD - 20, 32), colour, 0.25, radius=5)
        figure.text((CARD / 2, y + 16), label, "middle")
    figure.arrow((CARD / 2 - 14, 46), (CARD / 2 - 14, 66))
    figure.arrow((CARD / 2 + 14, 66), (CARD / 2 + 14, 46))
    core_tag(
        figure, ((CARD - text_width(say("core {core}", core=core), SMALL_SIZE)) / 2 - 6, 116), core
    )
    return figure
