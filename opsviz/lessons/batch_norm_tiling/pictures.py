"""Lesson 12's opening picture: one tensor, split along A and along R."""

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.tiling.splits import equal_shares
from opsviz.words import counted, say

ROWS, CHANNELS, CORES = 6, 3, 6
WIDTH, HEIGHT = 96, 28


def two_splits_picture() -> Picture:
    panels = [
        _split(
            1,
            say("Splitting A: whole channels"),
            say("Nobody waits, but some cores may have no work."),
        ),
        _split(
            0,
            say("Splitting R: rows of every channel"),
            say("The cores must meet to add the sums."),
        ),
    ]
    point = say("One tensor, six cores, two ways to cut it. A channel's sums run down its column.")
    return Picture(draw.column(draw.headline(point), draw.row(*panels, gap=50), gap=14), point)


def _split(axis: int, title: str, verdict: str) -> Figure:
    places = np.indices((ROWS, CHANNELS))[axis]
    shares = equal_shares((ROWS, CHANNELS)[axis], CORES)
    owners = places // shares.size
    figure = draw.Grid(ROWS, CHANNELS, WIDTH, HEIGHT)
    for rows, channels, core in draw.owner_boxes(owners):
        x, y, width, height = box = figure.box(rows, channels, inset=1.5)
        figure.rect(box, palette.core_colour(core), 0.5)
        figure.text((x + width / 2, y + height / 2), say("core {core}", core=core), "middle")
    names = [say("channel {channel}", channel=channel) for channel in range(CHANNELS)]
    figure.add_ticks(range(ROWS), names, (say("rows (R1)"), ""))
    foot = ROWS * HEIGHT
    for channel, column in enumerate(owners.T):
        middle, cores = (channel + 0.5) * WIDTH, np.unique(column).tolist()
        figure.arrow((middle, foot + 3), (middle, foot + 21))
        part = (WIDTH - 12) / len(cores)
        for place, core in enumerate(cores):
            box = (channel * WIDTH + 6 + place * part, foot + 25, part - 2, 20)
            figure.rect(box, palette.core_colour(core), 0.5)
        words = say("the whole sum") if len(cores) == 1 else counted(len(cores), "partial sum")
        figure.text((middle, foot + 57), words, "middle", SMALL_SIZE)
    figure.text((-6, foot + 35), "Σ dy", "end")
    figure.text(
        (0, foot + 84),
        say("{count} of {cores} cores work.", count=shares.count, cores=CORES),
        bold=True,
    )
    figure.text((0, foot + 102), verdict)
    return draw.add_title(figure, title)
