"""Lesson 09: where bilinear resizing samples, and its gradient as two matrix products."""

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Grid, Key, Picture, number, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.ops.bilinear import BilinearAxis
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

SAMPLE = np.array([0, 12, 4, 8, 16, 0, 8, 4])
RULER = 30
ROW = 19
MODES = {False: say("edges meet"), True: say("corners aligned")}


def _weight(value: float) -> str:
    """Zeros are left blank, which lets the band show."""
    return number(round(value, 2)) if value > 1e-9 else ""


def _used(weights: np.ndarray) -> list[int]:
    return [place for place, weight in enumerate(weights.tolist()) if weight > 1e-9]


def _weighted_sum(weights: np.ndarray, values: np.ndarray) -> str:
    """The sum written out. It ends in ≈ if the rounded numbers shown do not give the total."""
    shown = [(_weight(weights[i]), number(round(values[i], 9))) for i in _used(weights)]
    if not shown:
        return say("0, because no output reads it")
    total = number(round(weights @ values, 9))
    exact = abs(sum(float(w) * float(v) for w, v in shown) - float(total)) < 1e-9
    return f"{' + '.join(map(' × '.join, shown))} {'=' if exact else '≈'} {total}"


def _rulers(axis: BilinearAxis, pitch: float) -> Figure:
    """y laid over x. A line runs from the centre of each output to where it samples."""
    x, step = SAMPLE[: axis.inputs], float(axis.step) or 1
    y, first = axis.matrix() @ x, 0.5 - step / 2 if axis.align_corners else 0
    figure, x_top = Figure(), RULER + 34
    cells = draw.grid(x, "x", cell=(pitch, RULER), ticks=False)
    figure.place(cells, 0, x_top)
    outputs = draw.grid(
        y.round(1), "y", colour=palette.Y, cell=(pitch * step, RULER), ticks=False, shade=y / 16
    )
    figure.place(outputs, first * pitch, 0)
    for j, position in enumerate(axis.coordinates().tolist()):
        centre, sample = (first + (j + 0.5) * step) * pitch, (position + 0.5) * pitch
        figure.line((centre, RULER), (sample, x_top), colour=palette.Y, weight=1.5)
        figure.circle((sample, x_top), 4, palette.Y)
    figure.text((figure.left - 10, RULER / 2), "y", "end", bold=True)
    figure.text((-10, x_top + RULER / 2), "x", "end", bold=True)
    return figure


def weights_picture(inputs: int, outputs: int, align_corners: bool) -> Picture:
    axis, x = BilinearAxis(inputs, outputs, align_corners, dtype="float64"), SAMPLE[:inputs]
    a, positions = axis.matrix(), axis.coordinates().tolist()
    pitch = min(520 / inputs, 620 / (outputs * float(axis.step) or 1))
    matrix = draw.grid(a, colour=palette.WEIGHT, shade=a, label=_weight, cell=(pitch, 24))
    matrix.text((-26, outputs * 12), "A", "end", bold=True)
    right, bottom = inputs * pitch, outputs * 24
    matrix.text((right + 12, -9), say("position"), size=SMALL_SIZE, muted=True)
    matrix.text((-10, bottom + 13), say("sum"), "end", SMALL_SIZE, muted=True)
    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {}
    for j, position in enumerate(positions):
        matrix.text((right + 12, j * 24 + 12), number(position))
        matrix.spot(("row", j), matrix.box(j, range(inputs)))
        links += [(("y", j), ("row", j))]
        links += [((name, j), ("x", i)) for name in ("y", "row") for i in _used(a[j])]
        beyond = say(", past the last centre") if position > inputs - 1 + 1e-9 else ""
        notes["y", j] = notes["row", j] = say(
            "y[{j}] samples at position {position}{beyond}: {weighted_sum}",
            j=j,
            position=number(position),
            beyond=beyond,
            weighted_sum=_weighted_sum(a[j], x),
        )
    for i, total in enumerate(a.sum(0).tolist()):
        matrix.text(((i + 0.5) * pitch, bottom + 13), _weight(total) or "0", "middle")
        notes["x", i] = say(
            "x[{i}] is read by {outputs}. Its column of A adds up to {total}.",
            i=i,
            outputs=counted(len(_used(a[:, i])), "output"),
            total=_weight(total) or 0,
        )
    point = say(
        "{pixels} to {outputs}, {mode}: the step is {step}",
        pixels=counted(inputs, "pixel"),
        outputs=outputs,
        mode=MODES[align_corners],
        step=draw.fraction(axis.step),
    )
    figure = draw.column(_rulers(axis, pitch), matrix, gap=10, align="origin")
    whole = draw.column(draw.headline(point), figure)
    return Picture(whole, point, links, notes, pinned=("y", min(2, outputs - 1)))


@register
def bilinear_weights() -> Explorer:
    return Explorer(
        weights_picture,
        {
            "inputs": controls.slider(say("pixels of x"), 3, 2, len(SAMPLE)),
            "outputs": controls.slider(say("pixels of y"), 6, 1, 9),
            "align_corners": controls.switch("align_corners"),
        },
    )


def _operand(values: np.ndarray, name: str, colour: str) -> Grid:
    weights = colour == palette.WEIGHT
    return draw.grid(
        values,
        name,
        colour=colour,
        shade=values if weights else None,
        label=_weight if weights else number,
        cell=(44, ROW),
        ticks=False,
    )


def passes_picture(
    height: int, width: int, dy_height: int, dy_width: int, align_corners: bool
) -> Picture:
    a_h, a_w = (
        BilinearAxis(inputs, outputs, align_corners, dtype="float64").matrix()
        for inputs, outputs in ((height, dy_height), (width, dy_width))
    )
    dy = np.fromfunction(lambda p, q: (p + q + p * q * q) % 4 * 16, (dy_height, dy_width))
    middle = dy @ a_w
    dx = a_h.T @ middle

    # Each product stands where a row of its left factor meets a column of its right factor.
    low, high = dy_height * ROW + 32, -dy_width * ROW - 32
    figure = Figure()
    for values, name, title, colour, x, y in (
        (a_w, "A_w", "A_w", palette.WEIGHT, 0, high),
        (dy, "dy", "dy", palette.Y, -dy_width * 44 - 36, 0),
        (middle, "M", "M = dy @ A_w", palette.SCRATCH, 0, 0),
        (a_h.T, "A_h", "A_hᵀ", palette.WEIGHT, -dy_height * 44 - 36, low),
        (dx, "dx", "dx = A_hᵀ @ M", palette.X, 0, low),
    ):
        figure.place(draw.add_title(_operand(values, name, colour), title), x, y)
    right = max(width * 44, 110) + 20
    for y, name, axis, before, after in (
        (0, say("1. width pass"), say("row"), dy_width, width),
        (low, say("2. height pass"), say("column"), dy_height, height),
    ):
        figure.text((right, y + 8), name, bold=True)
        figure.text(
            (right, y + 26),
            say("each {axis}: {before} → {after}", axis=axis, before=before, after=after),
            muted=True,
        )

    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {}
    for w in range(width):
        columns = _used(a_w[:, w])
        for p in range(dy_height):
            links += [(("M", p, w), key) for q in columns for key in (("dy", p, q), ("A_w", q, w))]
            notes["M", p, w] = f"M[{p}, {w}] = {_weighted_sum(a_w[:, w], dy[p])}"
        for h in range(height):
            for p in _used(a_h[:, h]):
                sources = [("M", p, w), ("A_h", h, p), *(("dy", p, q) for q in columns)]
                links += [(("dx", h, w), key) for key in sources]
            links += [(("dx", h, w), ("A_w", q, w)) for q in columns]
            notes["dx", h, w] = f"dx[{h}, {w}] = {_weighted_sum(a_h[:, h], middle[:, w])}"
    for p, q in np.ndindex(dy.shape):
        reached = counted(len(_used(a_h[p])) * len(_used(a_w[q])), "pixel")
        notes["dy", p, q] = say(
            "dy[{p}, {q}] reaches {reached} of dx, through row {p} of M.", p=p, q=q, reached=reached
        )
    point = say(
        "dy is {dy_height}×{dy_width}, M is {dy_height}×{width}, dx is {height}×{width}; each "
        "adds up to {total}",
        dy_height=dy_height,
        dy_width=dy_width,
        width=width,
        height=height,
        total=number(dy.sum()),
    )
    whole = draw.column(draw.headline(point), figure)
    return Picture(whole, point, links, notes, pinned=("dx", 0, 1))


@register
def bilinear_passes() -> Explorer:
    return Explorer(
        passes_picture,
        {
            "height": controls.slider(say("dx height"), 2, 2, 4),
            "width": controls.slider(say("dx width"), 3, 2, 4),
            "dy_height": controls.slider(say("dy height"), 4, 2, 6),
            "dy_width": controls.slider(say("dy width"), 6, 2, 7),
            "align_corners": controls.switch("align_corners"),
        },
    )
