"""Lesson 11's still pictures: the puzzle, and the routes from x to y."""

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.words import say

X = np.array([1.0, 3, 4, 5, 7])


def zero_sums_picture() -> Picture:
    dy = np.array([[4, 1, 1, 7, 2], [9, 3, 8, 5, 5], [1, 1, 1, 1, 1]])
    dx = np.array([ops.batch_norm_grad(one[:, None], X[:, None], 3, eps=0)[0][:, 0] for one in dy])
    tables = []
    for title, values, colour in (("dy", dy, palette.Y), ("dx", dx.round(9), palette.X)):
        table = draw.grid(values, colour=colour, cell=(52, 34), ticks=False)
        for test, line in enumerate(values):
            total = say("sum {total}", total=draw.number(line.sum().round(6)))
            table.text((5 * 52 + 10, (test + 0.5) * 34), total, bold=title == "dx")
            if title == "dy":
                table.text(
                    (-8, (test + 0.5) * 34), say("test {test}", test=test + 1), "end", muted=True
                )
        tables.append(draw.add_title(table, title))
    point = say("Three tests on one channel of five values: whatever dy is, dx sums to zero")
    return Picture(draw.column(draw.headline(point), draw.row(*tables, gap=40), gap=12), point)


def routes_picture() -> Picture:
    """The forward pass as a graph. An arrow names the step that goes back along it."""
    nodes = {
        "x": (0, 0, palette.X),
        "mean": (85, 70, palette.WEIGHT),
        "centred": (170, 0, palette.X),
        "var": (255, 70, palette.WEIGHT),
        "rstd": (405, 70, palette.WEIGHT),
        "x_hat": (490, 0, palette.X),
        "y": (660, 0, palette.Y),
    }
    steps = [
        [("x_hat", "y")],
        [("centred", "x_hat"), ("rstd", "x_hat")],
        [("var", "rstd")],
        [("centred", "var")],
        [("x", "centred"), ("x", "mean"), ("mean", "centred")],
    ]
    figure = Figure()
    for name, (x, y, colour) in nodes.items():
        figure.rect((x - 36, y - 14, 72, 28), colour, 0.35, radius=14 if y else 3)
        figure.text((x, y), name, "middle", mono=True)
    for step, arrows in enumerate(steps, 1):
        for source, target in arrows:
            (x0, y0, _), (x1, y1, _) = nodes[source], nodes[target]
            down = (y1 > y0) - (y1 < y0)
            dx, dy = (18, 17 * down) if down else (39, 0)
            figure.arrow((x0 + dx, y0 + dy), (x1 - dx, y1 - dy))
            if "mean" not in (source, target):
                label = ((x0 + x1) / 2 + 28 * down, (y0 + y1) / 2 - (6 if down else 10))
                figure.text(label, say("step {step}", step=step), "middle", SMALL_SIZE)
    figure.text((85, 30), say("step 5"), "middle", SMALL_SIZE)  # for both arrows of the mean
    point = say("x and centred are each used twice, so the gradient comes back to them twice.")
    key = say("A box in the top line holds five values. A rounded box holds one number.")
    return Picture(draw.column(figure, draw.paragraph(f"{key}\n{point}", muted=True)), point)
