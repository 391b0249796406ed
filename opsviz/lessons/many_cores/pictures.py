"""Lesson 20's opening picture, from the traces of two of its kernels."""

import numpy as np

from opsviz import kernels
from opsviz.draw import Picture, column, headline
from opsviz.lessons.many_cores.solutions import atomic_sum, in_shares
from opsviz.words import say

ROWS, WIDTH, CORES = 6, 13, 3


def two_kernels() -> Picture:
    x = np.ones((ROWS, WIDTH), np.float32)
    doubled = kernels.trace(in_shares, x, np.empty_like(x), ROWS, WIDTH, cores=CORES)
    summed = kernels.trace(atomic_sum, x, np.zeros(WIDTH, np.float32), ROWS, WIDTH, cores=CORES)
    panels = (
        column(
            headline(say("Doubling a table on three cores: each cell of y has one writer")),
            doubled.show_cells().figure,
        ),
        column(
            headline(say("Adding up its rows: all three write each cell")),
            summed.show_cells().figure,
        ),
    )
    alt = say(
        "Three cores double a table with one writer a cell, but all write the sum of its rows."
    )
    return Picture(column(*panels, gap=20), alt)
