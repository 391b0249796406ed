"""Lesson 03: one matrix read in two directions, and two cores that add to one cell."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.ops.pooling import collect
from opsviz.ops.windows import PADDINGS, Windows
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

X = np.array([6.0, 3, 9, 12, 3, 6, 15, 9, 3])
DY = np.array([3.0, 12, 6, 9, 18, 6, 3, 12, 9])
CELL = (48, 27)
GAP = 56

METHODS = (later("plain"), later("atomic"), later("one owner"))
TERMS = (1, 4)
STEPS = 6
ORDERS = [[int(step not in own) for step in range(STEPS)] for own in combinations(range(STEPS), 3)]
SLOT, LANE, BOX = 100, 82, 42


def _sum_note(name: str, weights: np.ndarray, values: np.ndarray) -> str:
    terms = [f"{draw.fraction(w)} × {v:g}" for w, v in zip(weights, values, strict=True) if w]
    if not terms:
        return say("{name} = 0: no window reads this cell, so its column is empty.", name=name)
    return f"{name} = {' + '.join(terms)} = {draw.number(weights @ values)}"


def _matrix_figure(matrix: np.ndarray, x: np.ndarray, dy: np.ndarray) -> Figure:
    """x enters at the top and y leaves on the right; dy enters on the left and dx leaves below."""
    texts = {weight: draw.fraction(weight) if weight else "" for weight in set(matrix.flat)}
    centre = draw.grid(
        matrix, colour=palette.WEIGHT, label=texts.__getitem__, cell=CELL, ticks=False
    )
    for j, i in np.argwhere(matrix).tolist():
        note = say("A[{j}, {i}] carries x[{i}] to y[{j}], and dy[{j}] to dx[{i}].", j=j, i=i)
        centre.spot(("A", j, i), centre.box(j, i), note)
    width, height = centre.width, centre.height
    figure = Figure()
    figure.place(centre)
    for name, values, top in (("x", x, -GAP - 22), ("dx", matrix.T @ dy, height + GAP - 12)):
        figure.place(draw.grid(values, name, cell=CELL, ticks=name == "x"), 0, top)
        figure.text((-10, top + CELL[1] / 2), name, "end", 15, bold=True)
    for name, values, left in (("dy", dy, -GAP - 66), ("y", matrix @ x, width + GAP + 18)):
        column = draw.grid(values[:, None], colour=palette.Y, cell=CELL, ticks=False)
        column.spots = {(name, j): column.box(j, 0) for j in range(len(values))}
        if name == "dy":
            column.add_ticks(range(len(values)), None)
        figure.place(column, left, 0)
        figure.text((left + CELL[0] / 2, -13), name, "middle", 15, bold=True)
    figure.text((0, -13), "A", size=15, bold=True)
    for top, words in ((-38, say("forward")), (height + 6, say("backward"))):
        figure.arrow((width / 2, top), (width / 2, top + 32), colour=palette.INK)
        figure.text((width / 2 + 10, top + 14), words, size=SMALL_SIZE, muted=True)
    for left, words in ((-67, say("backward")), (width + 7, say("forward"))):
        figure.arrow((left, height / 2 + 6), (left + 60, height / 2 + 6), colour=palette.INK)
        figure.text((left + 30, height / 2 - 7), words, "middle", SMALL_SIZE, muted=True)
    return figure


def matrix_picture(length: int, size: int, stride: int, padding: str) -> Picture:
    windows = Windows(length, size, stride, padding)
    matrix = collect(windows, np.eye(length), 0) / windows.divisors()[:, None]
    x, dy = X[:length], DY[: windows.count]
    entries = np.argwhere(matrix).tolist()
    links: list[tuple[Key, Key]] = []
    for j, i in entries:
        links += combinations([("x", i), ("A", j, i), ("y", j)], 2)
        links += combinations([("dy", j), ("A", j, i), ("dx", i)], 2)
    notes: dict[Key, str] = {}
    for j, row in enumerate(matrix):
        notes["y", j] = say("Row {j}: ", j=j) + _sum_note(f"y[{j}]", row, x)
        count, part = len(windows.cells(j)), draw.number(dy[j] * row.max())
        notes["dy", j] = say(
            "Row {j}: dy[{j}] gives {part} to one cell of dx."
            if count == 1
            else "Row {j}: dy[{j}] gives {part} to each of {count} cells of dx.",
            j=j,
            part=part,
            count=count,
        )
    for i, column in enumerate(matrix.T):
        notes["dx", i] = say("Column {i}: ", i=i) + _sum_note(f"dx[{i}]", column, dy)
        notes["x", i] = say(
            "Column {i}: x[{i}] is read by {windows}.",
            i=i,
            windows=counted(int(sum(column > 0)), "window"),
        )
    point = say(
        "The same weight carries x to y, and dy back to dx"
        if len(entries) == 1
        else "The same {count} weights carry x to y, and dy back to dx",
        count=len(entries),
    )
    whole = draw.column(draw.headline(point), _matrix_figure(matrix, x, dy))
    return Picture(whole, point, links, notes, pinned=("dx", 2))


@register
def matrix_both_ways() -> Explorer:
    return Explorer(
        matrix_picture,
        {
            "length": controls.slider(say("length"), 7, 4, len(X)),
            "size": controls.slider(say("window"), 3, 1, 4),
            "stride": controls.slider(say("stride"), 2, 1, 4),
            "padding": controls.choice(say("padding"), "VALID", PADDINGS[::-1]),
        },
    )


class Event(NamedTuple):
    """One step of one core, and the value of the contested cell after it."""

    core: int
    action: str
    held: str
    access: str
    cell: int


def race(method: str, order: list[int]) -> list[Event]:
    """Each core takes three steps. `order` says which core takes the next one."""
    cell, held, events = 0, [0, 0], []
    for step, core in enumerate(order):
        turn, access = order[:step].count(core), ""
        if method == "one owner" and core == 1:
            events.append(Event(core, say("other cells"), "", "", cell))
            continue
        if turn == 2:
            atomic = method == "atomic"
            cell = cell + held[core] if atomic else held[core]
            action, access = say("atomic add") if atomic else say("write dx[2]"), "write"
        elif method == "one owner":
            action, held[core] = say("add dy[{turn}] / 3", turn=turn), held[core] + TERMS[turn]
        elif method == "atomic" and turn == 0:
            action, held[core] = say("read dy[{core}]", core=core), 3 * TERMS[core]
        elif method == "atomic":
            action, held[core] = say("divide by 3"), TERMS[core]
        elif turn == 0:
            action, access, held[core] = say("read dx[2]"), "read", cell
        else:
            action, held[core] = say("add {term}", term=TERMS[core]), held[core] + TERMS[core]
        events.append(Event(core, action, say("holds {held}", held=held[core]), access, cell))
    return events


def _lanes(events: list[Event], shown: int) -> Figure:
    figure = Figure()
    for core in (0, 1):
        top = 2 * LANE * core
        figure.rect((0, top, STEPS * SLOT, BOX), palette.core_colour(core), 0.08, radius=6)
        draw.core_tag(figure, (-70, top + BOX / 2), core)
    figure.text((-70, LANE + 12), "dx[2]", size=14, bold=True)
    figure.text((-70, LANE + 30), say("in GM"), size=SMALL_SIZE, muted=True)
    figure.rect((0, LANE, STEPS * SLOT, BOX), palette.X, 0.08, radius=6)
    for step, event in enumerate(events):
        left, top = step * SLOT, 2 * LANE * event.core
        middle, colour = left + SLOT / 2, palette.core_colour(event.core)
        figure.text(
            (middle, -12), say("step {step}", step=step + 1), "middle", SMALL_SIZE, muted=True
        )
        if step >= shown:
            figure.rect(
                (left + 3, top, SLOT - 6, BOX), stroke=colour, weight=1, radius=6, dashed=True
            )
            continue
        figure.rect((left + 3, top, SLOT - 6, BOX), colour, 0.45 if event.held else 0.2, radius=6)
        figure.text((middle, top + (13 if event.held else BOX / 2)), event.action, "middle")
        figure.text((middle, top + 30), event.held, "middle", SMALL_SIZE, muted=True)
        written = event.access == "write"
        figure.rect((middle - 24, LANE + 3, 48, BOX - 6), palette.X, 0.5 if written else 0.15)
        figure.text((middle, LANE + BOX / 2), str(event.cell), "middle", 15, bold=written)
        if event.access:
            ends = (BOX + 3, LANE - 1) if event.core == 0 else (top - 3, LANE + BOX + 1)
            start, stop = ends if written else ends[::-1]
            figure.arrow((middle, start), (middle, stop), colour=colour, weight=2.5)
    if shown == STEPS:
        right = events[-1].cell == sum(TERMS)
        verdict = (
            say("✓ right") if right else say("✗ lost {lost}", lost=sum(TERMS) - events[-1].cell)
        )
        colour = palette.GOOD if right else palette.BAD
        figure.rect((STEPS * SLOT + 8, LANE + 3, 84, BOX - 6), colour, 0.25, colour, radius=18)
        figure.text((STEPS * SLOT + 50, LANE + BOX / 2), verdict, "middle", bold=True)
    figure.cover(STEPS * SLOT + 92, 0)
    return figure


def _outcomes(method: str, chosen: int, ended: bool) -> Figure:
    """Hidden until the last step, as one of them answers the lesson's prediction."""
    results = np.array([race(method, order)[-1].cell for order in ORDERS])
    right = results == sum(TERMS)
    figure = Figure()
    for number, result in enumerate(results.tolist()):
        rect, middle = (number * 30, 0, 28, 42), number * 30 + 14
        colour, sign = (palette.GOOD, "✓") if right[number] else (palette.BAD, "✗")
        if not ended:
            colour, sign, result = palette.NEUTRAL, "", "?"
        figure.rect(rect, colour, 0.3, palette.INK if number == chosen else "none", 2)
        figure.labels([((middle, 13), str(result)), ((middle, 30), sign)])
        figure.text((middle, 53), str(number), "middle", SMALL_SIZE, muted=True)
        cores = " ".join(map(str, ORDERS[number]))
        lead = (
            say("Shown above is order {number}", number=number)
            if number == chosen
            else say("Click for order {number}", number=number)
        )
        figure.spot(
            ("order", number),
            rect,
            say("{lead}, in which the cores take turns as {cores}.", lead=lead, cores=cores),
        )
    figure.text((-70, 21), say("result"), size=SMALL_SIZE, muted=True)
    figure.text((-70, 53), say("order"), size=SMALL_SIZE, muted=True)
    title = say(
        "{right} of the {count} possible orders are right", right=right.sum(), count=len(ORDERS)
    )
    return draw.add_title(
        figure, title if ended else say("The last step shows every order's result")
    )


def race_picture(method: str, order: int, step: int) -> Picture:
    events = race(method, ORDERS[order])
    point = say(
        "Order {order}: dx[2] should be {expected}; it ends as {cell}"
        if step == STEPS
        else "Order {order}: dx[2] should be {expected}; after step {step} it is {cell}",
        order=order,
        expected=f"{TERMS[0]} + {TERMS[1]} = {sum(TERMS)}",
        step=step,
        cell=events[step - 1].cell,
    )
    outcomes = _outcomes(method, order, ended=step == STEPS)
    body = draw.column(_lanes(events, step), outcomes, gap=22, align="origin")
    return Picture(draw.column(draw.headline(point), body), point, pinned=("order", order))


@register
def two_cores_racing() -> Explorer:
    return Explorer(
        race_picture,
        {
            "method": controls.choice(say("method"), "plain", {say(way): way for way in METHODS}),
            "order": controls.slider(say("order"), 5, 0, len(ORDERS) - 1),
            "step": controls.slider(say("step"), STEPS, 1, STEPS),
        },
        play="step",
        picks={"order": "order"},
        on_click=lambda: {"step": STEPS},
    )
