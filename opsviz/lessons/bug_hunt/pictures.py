"""Lesson 17: strips on cores, and a failing shape as it shrinks."""

from collections.abc import Sequence

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.words import say

STRIP_WIDTH, STRIP_HEIGHT = 96, 72


def show_strips(jobs: Sequence[Sequence[int]]) -> Picture:
    """`jobs[core]` lists that core's strips. Cores on one strip split its rows."""
    figure = Figure()
    strips = sorted({strip for job in jobs for strip in job})
    width = min(STRIP_WIDTH, draw.PAGE_WIDTH / max(len(strips), 1))
    for place, strip in enumerate(strips):
        cores = [core for core, job in enumerate(jobs) if strip in job]
        height, middle = STRIP_HEIGHT / len(cores), (place + 0.5) * width
        wide = width > 60
        label = say("strip {strip}", strip=strip) if wide else str(strip)
        figure.text((middle, -12), label, "middle", 12, muted=True)
        for row, core in enumerate(cores):
            box = (place * width + 2, row * height + 1, width - 4, height - 2)
            figure.rect(box, palette.core_colour(core), 0.5)
            if height >= 14:
                label = say("core {core}", core=core) if wide else str(core)
                figure.text((middle, (row + 0.5) * height), label, "middle")
    point = say("Whole strips first; groups of cores split the rows of the rest")
    return Picture(draw.column(draw.headline(point), figure, gap=10), point)


def show_shrinking(shapes: Sequence[Sequence[int]], dim: int) -> Picture:
    labels = ["×".join(map(str, shape)) for shape in shapes]
    point = say("All of these fail with dim {dim}; the last cannot shrink further", dim=dim)
    return Picture(draw.column(draw.headline(point), draw.chain(labels), gap=10), point)
