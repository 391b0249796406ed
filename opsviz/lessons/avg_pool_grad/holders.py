"""Lesson 05: the windows that hold one cell."""

import numpy as np

from opsviz import draw
from opsviz.draw import Picture, palette
from opsviz.ops import Windows
from opsviz.words import say

CELL, LINE = 40, 22


def holders_picture(i: int, windows: Windows) -> Picture:
    before, holders = windows.pads[0], windows.touching(range(i, i + 1))
    places = np.arange(-before, windows.length + windows.pads[1])
    padding = (places < 0) | (places >= windows.length)
    figure = draw.grid(places, hatched=padding, shade=places == i, cell=(CELL, 30), ticks=False)
    figure.text((-10, 15), say("cell"), "end", bold=True)
    for j in range(windows.count):
        start, y = windows.start(j), 36 + j * LINE
        bar = ((start + before) * CELL + 2, y, windows.size * CELL - 4, LINE - 5)
        figure.rect(bar, palette.Y, 0.7 if j in holders else 0.12, palette.Y)
        miss = say("ends too early") if j < holders.start else say("starts too late")
        verdict = say(
            "starts at {start}: {reason}",
            start=start,
            reason=say("holds cell {i}", i=i) if j in holders else miss,
        )
        figure.text((-10, y + 8), say("window {j}", j=j), "end", muted=j not in holders)
        figure.text((len(places) * CELL + 10, y + 8), verdict, muted=j not in holders)
    column = ((i + before) * CELL, 0, CELL, 34 + windows.count * LINE)
    figure.rect(column, stroke=palette.INK, weight=2)
    point = say(
        "Cell {i} lies in the windows range({holders.start}, {holders.stop})", i=i, holders=holders
    )
    return Picture(draw.column(draw.headline(point), figure, gap=10), point)
