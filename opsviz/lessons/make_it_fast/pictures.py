"""Lesson 27's pictures: the ladder, and the constants of the estimate."""

import math

from opsviz import draw
from opsviz.asc.core import estimate
from opsviz.asc.pictures.parts import ticks
from opsviz.asc.pictures.timeline import microseconds
from opsviz.draw import Figure, Picture
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.palette import NEUTRAL, WEIGHT
from opsviz.lessons.make_it_fast.ladder import ELEMENTS, MEASURED, estimated
from opsviz.words import counted, say

DECADE, PITCH, BAR = 125, 40, 15


def ladder_picture() -> Picture:
    figure = Figure()
    for place, (rung, measured) in enumerate(MEASURED.items()):
        top = place * PITCH
        figure.text((-10, top + BAR), say(rung), "end")
        for y, time, colour in (
            (top, measured, NEUTRAL),
            (top + BAR + 1, estimated().get(rung), WEIGHT),
        ):
            if time is None:
                figure.text((0, y + BAR / 2), say("not in our model"), size=SMALL_SIZE, muted=True)
                continue
            length = DECADE * math.log10(time / 100)
            figure.rect((0, y, length, BAR), colour, 0.6, radius=0)
            figure.text((length + 6, y + BAR / 2), microseconds(time), size=SMALL_SIZE)
    marks = [(DECADE * power, f"{100 * 10**power:,}") for power in range(5)]
    ticks(
        figure,
        marks,
        4.3 * DECADE,
        len(MEASURED) * PITCH,
        say("µs: each mark is ten times the last"),
    )
    key = draw.legend(
        {
            say("Huawei's measurement, on an Atlas A2"): NEUTRAL,
            say("our estimate: we ran nothing on an NPU"): WEIGHT,
        }
    )
    point = say("One add, made faster in six steps: from 1.24 seconds to 185 µs")
    body = draw.column(key, figure, gap=12, align="origin")
    return Picture(draw.column(draw.headline(point), body, gap=8), point)


def bytes_alone() -> str:
    time, whole = 6 * ELEMENTS / estimate.SHARED_BYTES_A_MICROSECOND, MEASURED["larger tiles"]
    return say(
        "An estimated {time:.0f} µs, which is {ratio:.0%} of the time with one buffer.",
        time=time,
        ratio=time / whole,
    )


def constants() -> Picture:
    fitted = say("chosen to fit Huawei's measurements")
    rows = [
        (
            say("starting a core"),
            f"{estimate.LAUNCH_MICROSECONDS_A_CORE:.2f} µs",
            say("Huawei's 20 µs for all cores, shared equally"),
        ),
        (say("any call"), f"{estimate.CALL_MICROSECONDS} µs", fitted),
        (
            say("V: 256 bytes of an add"),
            say("1 cycle, of {cycles:,} in a µs", cycles=estimate.CYCLES_A_MICROSECOND),
            say("Huawei's tables; other calls take more"),
        ),
        (
            say("one pipe's copies"),
            say("{rate:,} bytes a µs", rate=estimate.CORE_BYTES_A_MICROSECOND),
            fitted,
        ),
        (
            say("all cores' copies together"),
            say("{rate:,} bytes a µs", rate=estimate.SHARED_BYTES_A_MICROSECOND),
            fitted,
        ),
        (say("a copy's smallest piece"), counted(estimate.LEAST_ROW_BYTES, "byte"), fitted),
        (say("the delay after a copy"), f"{estimate.COPY_DELAY_MICROSECONDS} µs", fitted),
    ]
    point = say("The seven constants of our estimate, for the 910B family")
    table = draw.table((say("What"), say("Its cost or rate"), say("Where it comes from")), rows)
    return Picture(draw.column(draw.headline(point), table, gap=8), point)
