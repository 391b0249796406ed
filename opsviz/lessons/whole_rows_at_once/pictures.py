"""Lesson 25's pictures."""

import numpy as np

from opsviz import asc, draw, kernels
from opsviz.asc.pictures import show_times
from opsviz.asc.trace import Trace
from opsviz.draw import Picture, palette
from opsviz.helpers import in_gm
from opsviz.lessons.whole_rows_at_once.explorers import blocks_picture
from opsviz.lessons.whole_rows_at_once.solutions import buffer, load, softmax, store
from opsviz.words import say


def sixteen_rows() -> Picture:
    return blocks_picture(width=20, mask=20, repeats=16, block_stride=1, repeat_stride=3)


def every_second_pixel() -> Picture:
    point = say("Repeat j takes pixel 2j. A pixel is 3 blocks, so the repeat stride is 6.")
    return blocks_picture(20, mask=20, repeats=7, block_stride=1, repeat_stride=6, point=point)


def reduce_and_spread() -> Picture:
    x = np.array(
        [
            [3, 1, 4, 1, 5, 2, 2, 6, 5, 3, 5, 4],
            [2, 7, 1, 8, 2, 8, 1, 8, 2, 9, 4, 5],
            [1, 4, 1, 4, 2, 1, 3, 0, 2, 2, 3, 1],
        ]
    )
    largest = x.max(axis=1, keepdims=True)
    rows = draw.grid(x, title="x_ub", subtitle=say("3 rows of 12"), cell=22, ticks=False)
    for row, column in enumerate(x.argmax(axis=1).tolist()):
        rows.frame(row, column)
    each, spread = (
        draw.grid(values, title=name, subtitle=note, colour=palette.SCRATCH, cell=22, ticks=False)
        for values, name, note in (
            (largest.T, "each", say("side by side")),
            (largest.repeat(8, axis=1), "spread", say("a block for each row")),
        )
    )
    point = say("A reduction gives each row one value, and brcb fills a block with it.")
    steps = rows, draw.arrow(say("reduce")), each, draw.arrow("brcb"), spread
    return Picture(draw.column(draw.headline(point), draw.row(*steps, gap=14)), point)


@asc.jit
def row_by_row(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe = asc.TPipe()
    x_ub, work = load(pipe, in_gm(x), rows, width), buffer(pipe)
    for row in range(rows):
        values = x_ub[row * 8 * asc.ceildiv(width, 8) :]
        asc.reduce_max(work, values, work, width)
        asc.adds(values, values, 0 - work.get_value(0), width)
        asc.exp(values, values, width)
        asc.reduce_sum(work, values, work, width)
        asc.muls(values, values, 1.0 / work.get_value(0), width)
    store(in_gm(y), x_ub, rows, width)


def softmax_traces(rows: int, width: int) -> dict[str, Trace]:
    x = np.ones((rows, width), np.float32)
    return {
        label: kernels.trace(kernel, x, np.empty_like(x), rows, width, cores=1)
        for label, kernel in ((say("row by row"), row_by_row), (say("whole rows"), softmax))
    }


def two_softmaxes(rows: int, width: int) -> Picture:
    return show_times(softmax_traces(rows, width))
