"""Lesson 05: where average pooling sends its gradient."""

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.ops.pooling import spread
from opsviz.ops.windows import PADDINGS, Windows
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

MIXED = np.array([6.0, 12, 3, 9, 18, 6, 15, 3, 12])
CELL = (50, 26)


def _part_bands(windows: Windows, parts: np.ndarray) -> Figure:
    """One line a window, with its part written on each real cell, as in a long addition."""
    bands = draw.Grid(windows.count, windows.length, *CELL)
    labels = []
    for window, part in enumerate(parts.tolist()):
        cells, start, text = windows.cells(window), windows.start(window), draw.fraction(part)
        whole = range(start, start + windows.size)
        bands.hatch(bands.box(window, cell, 2) for cell in whole if cell not in cells)
        bands.rect(bands.box(window, cells, 2), palette.Y, 0.3)
        bands.rect(bands.box(window, whole, 2), stroke=palette.Y, weight=1)
        labels += [(bands.middle(window, cell), text) for cell in cells]
        for cell in cells:
            note = say(
                "Window {window} gives {part} to dx[{cell}].", window=window, part=text, cell=cell
            )
            bands.spot(("part", window, cell), bands.box(window, cell, 2), note)
            bands.links += [(("part", window, cell), end) for end in (("dy", window), ("dx", cell))]
            bands.links.append((("dy", window), ("dx", cell)))
    bands.labels(labels)
    return draw.add_title(bands, say("each window's part, on each of its cells"))


def terms_picture(length: int, size: int, stride: int, padding: str, values: str) -> Picture:
    windows = Windows(length, size, stride, padding)
    dy = np.ones(windows.count) if values == "ones" else MIXED[: windows.count]
    divisors = windows.divisors()
    dx = spread(windows, dy / divisors, 0)
    bands = _part_bands(windows, dy / divisors)

    figure = Figure()
    figure.place(bands)
    left, bottom = bands.left - 128, windows.count * CELL[1]
    given = draw.grid(dy[:, None], title="dy", colour=palette.Y, cell=(40, CELL[1]), ticks=False)
    given.add_ticks(range(windows.count), None, (say("window"), ""))
    figure.place(given, left)
    figure.text((left + 50, -12), say("divisor"), size=14, bold=True)
    notes: dict[Key, str] = {}
    for window, divisor in enumerate(divisors.tolist()):
        top = window * CELL[1]
        figure.rect((left + 50, top + 2, 48, CELL[1] - 4), palette.WEIGHT, 0.25)
        figure.text((left + 74, top + CELL[1] / 2), f"÷ {divisor}", "middle")
        part = draw.fraction(dy[window] / divisor)
        note = say(
            "dy[{window}] = {dy:g} goes to {cells}: {part} each.",
            window=window,
            dy=dy[window],
            cells=counted(divisor, "cell"),
            part=part,
        )
        figure.spot(("dy", window), (left, top, 98, CELL[1]), note)

    sums = draw.grid(dx, "dx", label=draw.fraction, cell=(CELL[0], 34), ticks=False)
    figure.line((-24, bottom + 6), (length * CELL[0], bottom + 6), colour=palette.INK, weight=1.5)
    figure.place(sums, 0, bottom + 12)
    figure.text((-10, bottom + 29), say("dx: add each column"), "end", bold=True)
    numbers = draw.Grid(1, length, CELL[0], 0)
    numbers.add_ticks(None, range(length), ("", say("cell")))
    figure.place(numbers, 0, bottom + 66)
    for cell in range(length):
        holders = windows.touching(range(cell, cell + 1))
        names = " + ".join(f"dy[{window}]/{divisors[window]}" for window in holders)
        terms = " + ".join(f"{dy[window]:g}/{divisors[window]}" for window in holders)
        steps = dict.fromkeys([f"dx[{cell}]", names, terms, draw.fraction(dx[cell])])
        notes["dx", cell] = (
            " = ".join(steps)
            if holders
            else say("dx[{cell}] = 0: no window holds this cell.", cell=cell)
        )

    least, most = draw.fraction(dx.min()), draw.fraction(dx.max())
    extent = (
        say("dx is {most} everywhere", most=most)
        if least == most
        else say("dx runs from {least} to {most}", least=least, most=most)
    )
    point = say(
        "{extent}. It adds up to {total}, and so does dy",
        extent=extent,
        total=draw.number(dx.sum()),
    )
    whole = draw.column(draw.headline(point), figure)
    return Picture(whole, point, notes=notes, pinned=("dx", 1))


@register
def pool_grad_terms() -> Explorer:
    return Explorer(
        terms_picture,
        {
            "length": controls.slider(say("length"), 7, 4, 9),
            "size": controls.slider(say("window"), 3, 1, 4),
            "stride": controls.slider(say("stride"), 1, 1, 4),
            "padding": controls.choice(say("padding"), "SAME", PADDINGS),
            "values": controls.choice("dy", "ones", {say("ones"): "ones", say("mixed"): "mixed"}),
        },
    )


def _contrast(weights: np.ndarray) -> np.ndarray:
    """From palest to darkest over the values that occur, so that a small step shows."""
    rounded = weights.round(9)
    return (rounded - rounded.min()) / np.ptp(rounded) if np.ptp(rounded) else rounded * 0 + 0.5


def weights_picture(height: int, width: int, size: int, stride: int, padding: str) -> Picture:
    axes = (Windows(side, size, stride, padding) for side in (height, width))
    down, across = (spread(axis, 1 / axis.divisors(), 0) for axis in axes)
    weights, cell = np.outer(down, across), (48, 30)
    texts = {weight: draw.fraction(weight) for weight in {*down.tolist(), *across.tolist()}}
    numbers = {weight: draw.number(weight) for weight in set(weights.ravel().tolist())}

    image = draw.grid(weights, "dx", shade=_contrast(weights), label=numbers.__getitem__, cell=cell)
    figure = Figure()
    figure.place(image)
    for name, factors, x, y in (
        (later("row"), down[:, None], width * cell[0] + 12, 0),
        (later("column"), across[None, :], 0, height * cell[1] + 12),
    ):
        margin = draw.grid(
            factors,
            colour=palette.WEIGHT,
            shade=_contrast(factors),
            label=texts.__getitem__,
            cell=cell,
            ticks=False,
        )
        for place, (r, c) in enumerate(np.ndindex(factors.shape)):
            note = say(
                "Pooling one axis alone gives {name} {place} the weight {weight}.",
                name=say(name),
                place=place,
                weight=texts[factors[r, c]],
            )
            margin.spot((name, place), margin.box(r, c), note)
        figure.place(margin, x, y)
    figure.text((width * cell[0] + 12, -10), say("weight of the row"), size=12, muted=True)
    at = (width * cell[0] / 2, (height + 1) * cell[1] + 24)
    figure.text(at, say("weight of the column"), "middle", 12, muted=True)

    for r, c in np.ndindex(height, width):
        figure.links += [(("dx", r, c), ("row", r)), (("dx", r, c), ("column", c))]
        sign = "=" if weights[r, c].round(2) == weights[r, c].round(9) else "≈"
        product = f"{texts[down[r]]} × {texts[across[c]]} {sign} {numbers[weights[r, c]]}"
        figure.notes["dx", r, c] = f"dx[{r}, {c}] = {product}"
    least, most = numbers[weights.min()], numbers[weights.max()]
    extent = (
        say("every cell gets {most}", most=most)
        if least == most
        else say("cells get from {least} to {most}", least=least, most=most)
    )
    point = say("When dy is all ones, {extent}", extent=extent)
    return Picture(draw.column(draw.headline(point), figure), point, pinned=("dx", 0, 1))


@register
def pool_weight_map() -> Explorer:
    return Explorer(
        weights_picture,
        {
            "height": controls.slider(say("height"), 7, 5, 9),
            "width": controls.slider(say("width"), 8, 5, 12),
            "size": controls.slider(say("window"), 3, 1, 5),
            "stride": controls.slider(say("stride"), 1, 1, 4),
            "padding": controls.choice(say("padding"), "SAME", PADDINGS),
        },
    )
