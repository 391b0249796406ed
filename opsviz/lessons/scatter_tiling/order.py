"""Lesson 15: the order in which cores reach one bucket decides the last bits of its sum."""

from functools import cache
from itertools import permutations

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.lessons.scatter_tiling.contention import contention
from opsviz.lessons.scatter_tiling.explorers import plan_for
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

CORES = 4
ORDERS = list(permutations(range(CORES)))
VALUES = {
    later("decimals"): (
        0.1,
        0.7,
        0.3,
        0.2,
        9.1,
        8.3,
        7.7,
        9.6,
        2.4,
        1.1,
        3.3,
        1.9,
        0.6,
        4.8,
        5.2,
        0.9,
    ),
    later("whole"): (1, 7, 3, 2, 91, 83, 77, 96, 24, 11, 33, 19, 6, 48, 52, 9),
    later("cancelling"): (1e8, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1e8, 1, 1, 1, 1),
}
CELL, LABELS, CHIPS_A_ROW = 46, 176, 12


@cache
def arrivals(values: str, tail: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With every input sent to bucket 0: who adds each, and each order's sequence and sum."""
    x = np.array(VALUES[values], np.float32)
    adder = contention(plan_for(len(x), 1, CORES, tail, CORES), np.zeros((1, len(x)), int)).adder[0]
    turns = np.argsort(ORDERS)[:, adder]
    sequences = np.argsort(turns, kind="stable")
    return adder, sequences, np.cumsum(x[sequences], axis=1)[:, -1]


def _sequence(x: np.ndarray, adders: np.ndarray) -> Figure:
    figure, running = Figure(), np.cumsum(x)
    for place, core in enumerate(adders.tolist()):
        rect = (place * CELL + 1, 0, CELL - 2, 30)
        figure.rect(rect, palette.core_colour(core), 0.4)
        figure.text(((place + 0.5) * CELL, 15), draw.number(x[place]), "middle")
        figure.spot(
            ("add", place),
            rect,
            say("After this add the bucket holds {running:.9g}.", running=running[place]),
        )
        if place == 0 or core != adders[place - 1]:
            draw.core_tag(figure, (place * CELL + 1, -13), core)
    return draw.add_title(figure, say("The adds, in the order in which they reach the bucket"))


def _name(order: int) -> str:
    return "".join(map(str, ORDERS[order]))


def _bits(sums: np.ndarray, order: int) -> Figure:
    """This order's sum under that of the first order, bit by bit."""
    bits = np.array([list(f"{sums[row].view(np.uint32):032b}") for row in (0, order)], int)
    figure = draw.grid(bits, colour=palette.Y, cell=(17.5, 24), label=str, ticks=False)
    for row, shown in enumerate((0, order)):
        label = f"{_name(shown)}: {sums[shown]:.9g}"
        figure.text((-LABELS, figure.middle(row, 0)[1]), label, mono=True, bold=row == 1)
    changed = np.flatnonzero(bits[0] != bits[1]).tolist()
    for place in changed:
        figure.frame(range(2), place, palette.BAD)
    verdict = (
        say("{bits} changed (framed)", bits=counted(len(changed), "bit"))
        if changed
        else say("no bit changed")
    )
    title = say("The sum's 32 bits, in the first order and in this one: {verdict}", verdict=verdict)
    return draw.add_title(draw.row(Figure(), figure, gap=0), title)


def _outcomes(sums: np.ndarray, current: int) -> Figure:
    figure, top = Figure(), 0
    for total in np.unique(sums):
        orders = np.flatnonzero(sums == total).tolist()
        figure.text((0, top + 11), f"{total:.9g}", mono=True)
        for place, order in enumerate(orders):
            line, column = divmod(place, CHIPS_A_ROW)
            x, y = 112 + column * 52, top + line * 25
            name, now = _name(order), order == current
            fill, stroke = (palette.FOCUS, palette.INK) if now else (palette.NEUTRAL, "none")
            figure.rect((x, y, 48, 22), fill, 0.25, stroke)
            figure.text((x + 24, y + 11), name, "middle", bold=now)
            figure.spot(
                ("order", order),
                (x, y, 48, 22),
                say("Order {name} gives {total:.9g}.", name=name, total=total),
            )
        top = y + 31
    return draw.add_title(
        figure, say("Every order of the four cores, beside the sum that it gives")
    )


def order_picture(order: int, tail: int, values: str) -> Picture:
    adder, sequences, sums = arrivals(values, tail)
    x, sequence = np.array(VALUES[values], np.float32), sequences[order]
    point = say(
        "The same {count} values, in {orders} orders of the cores, give {sums}",
        count=len(x),
        orders=len(ORDERS),
        sums=counted(len(set(sums)), "sum"),
    )
    figure = draw.column(
        draw.headline(point),
        _sequence(x[sequence], adder[sequence]),
        _bits(sums, order),
        _outcomes(sums, order),
    )
    return Picture(
        figure, point, prompt=say("Click an order, or point at an add to see the sum so far.")
    )


@register
def atomic_order() -> Explorer:
    return Explorer(
        order_picture,
        {
            "order": controls.slider(say("order"), 9, 0, len(ORDERS) - 1),
            "tail": controls.choice(say("own the"), 3, {say("inputs"): 3, say("outputs"): 1}),
            "values": controls.choice(
                say("values"), "decimals", {say(name): name for name in VALUES}
            ),
        },
        play="order",
        picks={"order": "order"},
    )
