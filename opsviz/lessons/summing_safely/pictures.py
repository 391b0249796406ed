"""Lesson 13's still pictures: a sum that stops, the gaps that stop it, and two orders to add in."""

from collections.abc import Sequence

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Point
from opsviz.lessons.summing_safely.rounding import TYPES, bfloat16, running_sums
from opsviz.words import say

NODE_HEIGHT = 26


def stall_picture() -> Picture:
    ones, width, height = 4000, 520, 190

    def at(added: float, total: float) -> Point:
        return added / ones * width, height - total / ones * height

    figure = Figure()
    figure.line(at(0, ones), at(0, 0), at(ones, 0))
    for tick in range(0, ones + 1, 1000):
        figure.text((at(tick, 0)[0], height + 12), f"{tick:,}", "middle", SMALL_SIZE, muted=True)
        figure.text((-6, at(0, tick)[1]), f"{tick:,}", "end", SMALL_SIZE, muted=True)
    figure.text((width / 2, height + 30), say("ones added"), "middle", SMALL_SIZE, muted=True)
    figure.text((-52, height / 2), say("total"), "middle", SMALL_SIZE, muted=True, upright=True)
    for dtype, colour in (
        ("float32", palette.X),
        ("float16", palette.Y),
        ("bfloat16", palette.BAD),
    ):
        totals = running_sums(np.ones(ones), TYPES[dtype]).astype(float)
        points = (at(added, totals[added - 1]) for added in range(32, ones + 1, 32))
        figure.line(at(0, 0), *points, colour=colour, weight=3)
        label = say(
            "{dtype} reaches {total:,.0f}"
            if totals[-1] == ones
            else "{dtype} stops at {total:,.0f}",
            dtype=dtype,
            total=totals[-1],
        )
        figure.text((width + 10, at(0, totals[-1])[1]), label)
    point = say("total += 1, four thousand times. In 16 bits the total stops growing.")
    return Picture(draw.column(draw.headline(point), figure, gap=16), point)


def gaps_picture() -> Picture:
    first, edge, last, pitch = 2042, 2048, 2056, 50
    figure = Figure()
    figure.line((-14, 0), ((last - first) * pitch + 14, 0))
    for value in range(first, last + 1):
        x, exists = (value - first) * pitch, int(np.float16(value)) == value
        if exists:
            figure.circle((x, 0), 5.5, palette.Y, stroke=palette.PAPER)
            figure.text((x, 18), str(value), "middle", SMALL_SIZE, bold=value == edge)
    x = (edge - first) * pitch
    figure.line((x + pitch, -20), (x + pitch, 6), colour=palette.BAD, weight=2)
    figure.arrow((x + pitch, -14), (x + 4, -14))
    figure.text((x + pitch / 2, -32), say("2048 + 1 is rounded back to 2048"), "middle")
    figure.text((x / 2, 40), say("the gap is 1"), "middle", muted=True)
    figure.text((x + (last - edge) * pitch / 2, 40), say("the gap is 2"), "middle", muted=True)
    point = say("Each dot is a float16 number. There is no 2049.")
    return Picture(draw.column(draw.headline(point), figure, gap=12), point)


def orders_picture(levels: Sequence[np.ndarray]) -> Picture:
    """The bfloat16 running sum of `levels[0]`, beside the tree whose levels these are."""
    values, pitch, drop = levels[0], 44, 50
    chain, tree = Figure(), Figure()
    totals = running_sums(values, bfloat16)
    for place, (value, total) in enumerate(zip(values, totals, strict=True)):
        x = (place + 0.5) * pitch
        top, low = (x, 0), (x, drop + place * 100 / (len(values) - 1))
        draw_sum(chain, ("value", place), top, 34, int(value), palette.Y, "")
        rounded = place > 0 and int(total) != int(totals[place - 1]) + int(value)
        colour = palette.BAD if rounded else palette.SCRATCH
        draw_sum(chain, ("total", place), low, 34, int(total), colour, "")
        draw_edge(chain, top, low, False)
        if place:
            chain.line((x - pitch + 17, low[1] - 10), (x - 17, low[1] - 4), weight=0.8)
    for depth, level in enumerate(levels):
        span = pitch * 2**depth
        for place, total in enumerate(level):
            x, y = (place + 0.5) * span, depth * drop
            colour = palette.SCRATCH if depth else palette.Y
            draw_sum(tree, ("sum", depth, place), (x, y), 34, int(total), colour, "")
            for side in (-span / 4, span / 4) if depth else ():
                draw_edge(tree, (x + side, y - drop), (x, y), False)
    draw.add_title(chain, say("Running sum: {total}", total=int(totals[-1])))
    draw.add_title(tree, say("Tree: {total}", total=int(levels[-1][0])))
    rounded_key = {
        say("value"): palette.Y,
        say("sum"): palette.SCRATCH,
        say("rounded"): palette.BAD,
    }
    whole = draw.column(draw.row(chain, tree, gap=50), draw.legend(rounded_key), gap=10)
    return Picture(whole, say("The same additions in two orders give two different totals."))


def draw_sum(
    figure: Figure, key: Key, at: Point, width: float, value: int | None, colour: str, note: str
) -> None:
    """A box with a value in it, or an empty outline for one that is not known yet."""
    box = (at[0] - width / 2, at[1] - NODE_HEIGHT / 2, width, NODE_HEIGHT)
    if value is None:
        figure.rect(box, stroke=palette.NEUTRAL, weight=1, radius=6, dashed=True)
    else:
        figure.rect(box, colour, 0.5, radius=6)
        figure.text(at, str(value), "middle")
    figure.spot(key, box, note)


def draw_edge(figure: Figure, upper: Point, lower: Point, now: bool) -> None:
    ends = (upper[0], upper[1] + NODE_HEIGHT / 2), (lower[0], lower[1] - NODE_HEIGHT / 2)
    figure.line(*ends, colour=palette.INK if now else palette.NEUTRAL, weight=2.5 if now else 0.8)
