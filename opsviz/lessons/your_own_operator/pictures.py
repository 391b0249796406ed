"""Lesson 24's pictures, and a faulty operator to sweep."""

import numpy as np

from opsviz import draw, kernels
from opsviz.draw import palette
from opsviz.exercises.slips import edited
from opsviz.lessons.your_own_operator import solutions
from opsviz.lessons.your_own_operator.trial import Parts, some_rows
from opsviz.words import say

LAST_TILE_ONLY = ("total += sum_of", "total = sum_of")


def faulty_operator() -> Parts:
    kernel = edited(solutions.rms_kernel, *LAST_TILE_ONLY)
    return Parts(solutions.rms_norm, solutions.rms_tiler, kernel)


def operator_picture() -> draw.Picture:
    x = np.array([[1.0, -1, 3, 5], [10, -10, 30, 50], [4, 0, 0, 0]])
    y = solutions.rms_norm(x)
    roots = np.sqrt((x * x).mean(axis=1, keepdims=True))
    grids = (
        draw.grid(x, title="x", cell=48, ticks=False),
        draw.grid(roots, title="RMS", colour=palette.WEIGHT, cell=48, ticks=False),
        draw.grid(y, title="y = x / RMS", colour=palette.Y, cell=48, ticks=False),
    )
    point = say("Each row is divided by its own RMS, so the first two become equal")
    return draw.Picture(draw.column(draw.headline(point), draw.row(*grids, gap=44)), point)


def reads_picture(tile: int, *widths: int) -> draw.Picture:
    """How often the course's kernel reads each cell of one row."""
    grids = []
    for width in widths:
        x = some_rows(1, width)
        trace = kernels.trace(solutions.rms_kernel, x, x.copy(), 1, width, 1, tile, cores=1)
        reads, moved = trace.reads("x"), trace.total_bytes
        title = say("a row of {width}: {moved} bytes in and out", width=width, moved=moved)
        grid = draw.grid(reads, title=title, shade=reads / 2, cell=32)
        grids.append(grid)
    point = say("How often each cell of x is read, with tiles of {tile}", tile=tile)
    return draw.Picture(draw.column(draw.headline(point), *grids), point)


def buffers_picture(tile: int, ub_bytes: int) -> draw.Picture:
    colours = {"x_ub": palette.X, "squares": palette.WEIGHT, "work": palette.SCRATCH}
    bar = draw.buffer_bar([(name, 4 * tile, colour) for name, colour in colours.items()], ub_bytes)
    return draw.Picture(
        bar,
        say(
            "Three buffers of {tile} elements in {ub_bytes} bytes of UB.",
            tile=tile,
            ub_bytes=ub_bytes,
        ),
    )
