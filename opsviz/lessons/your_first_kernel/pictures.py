"""Lesson 19's opening picture."""

from opsviz.draw import Figure, Picture
from opsviz.draw.palette import NEUTRAL, SCRATCH, X, Y
from opsviz.words import say

CELL, LEFT, RIGHT, GM_TOP, UB_TOP = 32, 70, 470, 0, 150
VALUES = (3, 1, 4, 1, 5, 9, 2, 6)
WIDTH = CELL * len(VALUES)


def round_trip() -> Picture:
    figure = Figure()
    for top, memory, what in ((GM_TOP, "GM", say("large")), (UB_TOP, "UB", say("small"))):
        figure.rect((0, top, RIGHT + WIDTH + 24, 84), NEUTRAL, 0.1, radius=8)
        figure.text((14, top + 34), memory, size=16, bold=True)
        figure.text((14, top + 54), what, muted=True)
    _tensor(figure, LEFT, GM_TOP, "x", 1, X)
    _tensor(figure, LEFT, UB_TOP, say("a buffer"), 1, SCRATCH)
    _tensor(figure, RIGHT, UB_TOP, say("the same buffer"), 2, SCRATCH)
    _tensor(figure, RIGHT, GM_TOP, "y", 2, Y)
    down, up, level = LEFT + WIDTH / 2, RIGHT + WIDTH / 2, UB_TOP + 46
    figure.arrow((down, GM_TOP + 68), (down, UB_TOP + 24), colour=X, weight=2.5)
    figure.arrow((LEFT + WIDTH + 8, level), (RIGHT - 8, level), colour=SCRATCH, weight=2.5)
    figure.arrow((up, UB_TOP + 24), (up, GM_TOP + 68), colour=Y, weight=2.5)
    for x, y, step, call in (
        (down + 56, 107, say("1  copy in"), "data_copy"),
        ((down + up) / 2, level - 15, say("2  compute"), ""),
        ((down + up) / 2, level - 3, "", "muls"),
        (up + 56, 107, say("3  copy out"), "data_copy"),
    ):
        figure.text((x, y), step, "middle", bold=True)
        figure.text((x, y + 19), call, "middle", mono=True)
    return Picture(
        figure, say("A core copies x from GM into UB, doubles it, and copies it out to y.")
    )


def _tensor(figure: Figure, left: int, top: int, name: str, factor: int, colour: str) -> None:
    figure.text((left, top + 16), name)
    for place, value in enumerate(VALUES):
        x = left + place * CELL
        figure.rect((x + 1, top + 31, CELL - 2, CELL - 2), colour, 0.4)
        figure.text((x + CELL / 2, top + 46), str(factor * value), "middle")
