"""Lesson 01: where pooling windows go."""

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.ops.pooling import collect
from opsviz.ops.windows import PADDINGS, Windows
from opsviz.tiling.splits import ceil_div
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

SAMPLE = np.array([3, 6, 9, 3, 12, 6, 15, 9, 3, 6, 12, 9])
PIXEL = 23


def window_bars(windows: Windows, cell: float, name: str = "window", lane: int = 13) -> Figure:
    """One bar a window, to stand under a row of cells. Overlapping ones take separate lanes."""
    lanes = min(windows.count, ceil_div(windows.size, windows.stride))
    figure = Figure(0, lanes * lane)
    for window in range(windows.count):
        y, real = window % lanes * lane, windows.cells(window)
        whole = (windows.start(window) * cell + 3, y, windows.size * cell - 6, lane - 4)
        figure.rect((real.start * cell + 3, y, len(real) * cell - 6, lane - 4), palette.Y, 0.75)
        figure.rect(whole, stroke=palette.Y, weight=1)
        figure.spot((name, window), whole)
    return figure


def padding_mask(windows: Windows) -> np.ndarray:
    return np.pad(np.zeros(windows.length, bool), windows.pads, constant_values=True)


def _dropped(windows: Windows) -> list[int]:
    return [cell for cell in range(windows.length) if not windows.touching(range(cell, cell + 1))]


def windows_picture(length: int, size: int, stride: int, padding: str) -> Picture:
    windows, x = Windows(length, size, stride, padding), SAMPLE[:length]
    (before, after), dropped = windows.pads, _dropped(windows)
    y = collect(windows, x, 0) / windows.divisors()
    padded = np.pad(x, windows.pads)
    top = draw.grid(padded, "x", hatched=padding_mask(windows), first=(0, -before), cell=42)
    for cell in dropped:
        top.frame(0, cell + before, palette.BAD, dashed=True)
    bottom = draw.grid(y, "y", colour=palette.Y, cell=42, shade=y / x.max())
    bars = window_bars(windows, top.cell_width)

    figure = Figure()
    figure.place(top)
    figure.place(bars, before * top.cell_width, top.bottom + 8)
    bars_middle, y_top = top.bottom + 8 + bars.height / 2, figure.bottom + 28
    figure.place(bottom, before * top.cell_width, y_top)
    labels = {"x": top.cell_height / 2, say("windows"): bars_middle, "y": y_top + 21}
    for label, height in labels.items():
        figure.text((-12, height), label, "end", bold=True)

    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {}
    for cell in range(-before, length + after):
        holders = windows.touching(range(cell, cell + 1))
        notes["x", cell] = (
            say("x[{cell}] lies in {windows}.", cell=cell, windows=counted(len(holders), "window"))
            if 0 <= cell < length
            else say("Padding: it adds nothing to the sum, and it is not counted.")
        )
    for window in range(windows.count):
        cells = windows.cells(window)
        links += [(("x", cell), (name, window)) for cell in cells for name in ("y", "window")]
        links.append((("y", window), ("window", window)))
        terms = " + ".join(str(x[cell]) for cell in cells)
        sentence = f"y[{window}] = ({terms}) / {len(cells)} = {draw.number(y.item(window))}"
        notes["y", window] = notes["window", window] = sentence

    point = say(
        "{padding}: {cells}, {windows}",
        padding=padding,
        cells=counted(length, "cell"),
        windows=counted(windows.count, "window"),
    )
    if before + after:
        point += say("; padding {before} before and {after} after", before=before, after=after)
    if dropped:
        point += say("; {cells} dropped (dashed)", cells=counted(len(dropped), "cell"))
    whole = draw.column(draw.headline(point), figure)
    return Picture(whole, point, links, notes, pinned=("y", windows.count - 1))


@register
def windows_1d() -> Explorer:
    return Explorer(
        windows_picture,
        {
            "length": controls.slider(say("length"), 8, 1, len(SAMPLE)),
            "size": controls.slider(say("window"), 3, 1, 5),
            "stride": controls.slider(say("stride"), 2, 1, 4),
            "padding": controls.choice(say("padding"), "VALID", PADDINGS[::-1]),
        },
        limits={"size": lambda length, padding: (1, 5 if padding == "SAME" else min(5, length))},
    )


def _axes(shape: tuple[int, ...], size: int, stride: int, padding: str) -> list[Windows]:
    return [Windows(side, size, stride, padding) for side in shape]


def _image_panel(x: np.ndarray, size: int, stride: int, padding: str, step: int) -> Figure:
    rows, columns = _axes(x.shape, size, stride, padding)
    y = ops.avg_pool(x[..., None], size, stride, padding)[..., 0]
    top, left = rows.pads[0], columns.pads[0]
    x_name, y_name = f"{padding} x", f"{padding} y"
    image = draw.grid(
        np.pad(x, (rows.pads, columns.pads)),
        x_name,
        hatched=padding_mask(rows)[:, None] | padding_mask(columns),
        first=(-top, -left),
        cell=PIXEL,
    )
    # SAME's windows set the pace. VALID has fewer, and rests where it has none.
    same_rows, same_columns = _axes(x.shape, size, stride, "SAME")
    i, j = divmod(step, same_columns.count)
    done = np.array([[(r, c) <= (i, j) for c in range(columns.count)] for r in range(rows.count)])
    pooled = draw.grid(
        np.where(done, np.vectorize(draw.number)(y.round(1)), ""),
        y_name,
        title=say("y is {height}×{width}", height=rows.count, width=columns.count),
        colour=palette.Y,
        shade=done * y / x.max(),
        cell=(36, PIXEL),
    )
    now = say("There is no window ({i}, {j}).", i=i, j=j)
    for r, c in np.ndindex(y.shape):
        down, across = rows.cells(r), columns.cells(c)
        total = x[down.start : down.stop, across.start : across.stop].sum()
        worked = f"y[{r}, {c}] = {total} / {len(down) * len(across)} = {draw.number(y.item(r, c))}"
        pooled.links += [((y_name, r, c), (x_name, h, w)) for h in down for w in across]
        pooled.notes[y_name, r, c] = f"{padding}: {worked}"
        if (r, c) == (i, j):
            image.frame(range(i * stride, i * stride + size), range(j * stride, j * stride + size))
            pooled.frame(i, j)
            now = worked
    panel = Figure(340)
    # The real rows are level in both panels, so that one can see SAME's windows move up.
    panel.place(image, 0, (same_rows.pads[0] - top) * PIXEL)
    panel.text((0, -30), f"{padding}: x", size=14, bold=True)
    panel.place(pooled, 0, (x.shape[0] + sum(same_rows.pads)) * PIXEL + 50)
    return draw.column(panel, draw.paragraph(now, 340), gap=12, align="origin")


def _summary(shape: tuple[int, ...], size: int, stride: int, padding: str) -> str:
    rows, columns = _axes(shape, size, stride, padding)
    divisors = np.outer(rows.divisors(), columns.divisors())
    least, most = int(divisors.min()), int(divisors.max())
    spread = (
        say("divisor {most}", most=most)
        if least == most
        else say("divisors from {least} to {most}", least=least, most=most)
    )
    return say(
        "{padding} has {windows} with {divisors}",
        padding=padding,
        windows=counted(divisors.size, "window"),
        divisors=spread,
    )


def images_picture(height: int, width: int, size: int, stride: int, step: int) -> Picture:
    x = np.fromfunction(lambda h, w: (3 * h + 2 * w + h * w) % 9 + 1, (height, width), dtype=int)
    paddings = ("VALID", "SAME")
    panels = [_image_panel(x, size, stride, padding, step) for padding in paddings]
    point = say("; ").join(_summary(x.shape, size, stride, padding) for padding in paddings)
    prompt = say(
        "Point at a cell of y to see its window, or at a cell of x to see the windows that hold it."
    )
    return Picture(draw.column(draw.headline(point), draw.row(*panels)), point, prompt=prompt)


@register
def windows_2d() -> Explorer:
    def steps(height: int, width: int, size: int, stride: int) -> tuple[int, int]:
        rows, columns = _axes((height, width), size, stride, "SAME")
        return 0, rows.count * columns.count - 1

    return Explorer(
        images_picture,
        {
            "height": controls.slider(say("height"), 5, 2, 5),
            "width": controls.slider(say("width"), 6, 2, 8),
            "size": controls.slider(say("window"), 3, 1, 4),
            "stride": controls.slider(say("stride"), 2, 1, 3),
            "step": controls.slider(say("position"), 0, 0, 8),
        },
        limits={"size": lambda height, width: (1, min(4, height, width)), "step": steps},
        play="step",
    )
