"""Lesson 21's pictures. The timelines are traces of its own kernels."""

import numpy as np

from opsviz import asc, kernels
from opsviz.asc.pictures import show_timelines
from opsviz.draw import Figure, Picture, column
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.palette import NEUTRAL, SCRATCH, X
from opsviz.helpers import copy_in, copy_out, in_gm
from opsviz.lessons.three_pipes.solutions import double_buffered, vector_add
from opsviz.words import say

BOX, PITCH, HEIGHT = 112, 212, 52


@asc.jit
def _in_turn(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    for at in range(0, n, tile):
        copy_in(x_ub, x_gm[at:], tile)
        asc.muls(x_ub, x_ub, 2.0, tile)
        copy_out(y_gm[at:], x_ub, tile)


def before_and_after() -> Picture:
    x = np.ones(192, np.float32)
    waiting = kernels.trace(_in_turn, x, np.empty_like(x), len(x), 32, cores=1)
    overlapping = kernels.trace(double_buffered, x, np.empty_like(x), len(x), 512, cores=1)
    return show_timelines(
        {
            say("Six tiles, as in lesson 19"): waiting,
            say("The same, by the end of this lesson"): overlapping,
        },
        in_bytes=True,
    )


def a_buffers_circle() -> Picture:
    states = (
        (say("free"), say("nobody's"), NEUTRAL),
        (say("in use"), say("MTE2 fills it"), SCRATCH),
        (say("queued"), say("full"), X),
        (say("in use"), say("V reads it"), SCRATCH),
    )
    figure, middle = Figure(), HEIGHT / 2
    for place, (state, who, colour) in enumerate(states):
        figure.rect((place * PITCH, 0, BOX, HEIGHT), colour, 0.35, radius=8)
        figure.text((place * PITCH + BOX / 2, middle - 9), state, "middle", bold=True)
        figure.text((place * PITCH + BOX / 2, middle + 10), who, "middle", SMALL_SIZE)
    calls = (
        ("alloc_tensor", say("MTE2 waits")),
        ("enque", say("MTE2: it is full")),
        ("deque", say("V waits")),
    )
    for place, (call, flag) in enumerate(calls):
        start, stop = place * PITCH + BOX, (place + 1) * PITCH
        figure.arrow((start + 4, middle), (stop - 4, middle))
        figure.text(((start + stop) / 2, middle - 13), call, "middle", SMALL_SIZE, mono=True)
        figure.text(((start + stop) / 2, middle + 15), flag, "middle", SMALL_SIZE, muted=True)
    first, last, low = BOX / 2, 3 * PITCH + BOX / 2, HEIGHT + 36
    figure.arrow((last, HEIGHT + 4), (last, low), (first, low), (first, HEIGHT + 4))
    figure.text(((first + last) / 2, low - 13), "free_tensor", "middle", SMALL_SIZE, mono=True)
    figure.text(
        ((first + last) / 2, low + 15), say("V: it is free again"), "middle", SMALL_SIZE, muted=True
    )
    return Picture(figure, say("A buffer goes round: alloc_tensor, enque, deque and free_tensor."))


def traced_add() -> Picture:
    """The last puzzle's kernel in the middle of its run, above the cells that each core wrote."""
    x = np.ones((8, 32), np.float32)
    trace = kernels.trace(vector_add, x, x.copy(), np.empty_like(x), 250, 16, cores=3)
    adds = [step.number for step in trace.steps() if step.call == "add"]
    figure = column(trace.show_timeline(0, adds[3]).figure, trace.show_cells("y").figure, gap=8)
    return Picture(
        figure, say("A vector add: one core's three pipes, its source, and who wrote y.")
    )
