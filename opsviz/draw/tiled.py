"""A tensor (images, height, width, channels) cut into tiles, and a table of rival scores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opsviz.draw.cores import box_map, cells_of
from opsviz.draw.figure import SMALL_SIZE, Figure
from opsviz.draw.grid import Grid, runs
from opsviz.draw.layout import column, row
from opsviz.draw.palette import BAD, GOOD, INK, NEUTRAL
from opsviz.draw.panels import ROW_HEIGHT, table
from opsviz.words import noun, say, spanned

AXES = noun("image"), noun("row"), noun("column"), noun("channel")
MAX_IMAGES = 16
MAX_OUTLINED = 400
PLANE = 128
PAR = 90


def tiled_views(
    shape: Sequence[int],
    tile: Sequence[int],
    owner: Callable[[Any], Any],
    wrong: Sequence[range] | None = None,
) -> Figure:
    """Who owns what: one image from the front and from the side, and one cell of the first images.

    `owner` takes a cell whose coordinates are arrays. The views pass through the first cell, or
    through the box `wrong`, which is framed.
    """
    through = [side.start for side in wrong] if wrong else [0] * 4

    def view(down: int | None, across: int, length: int, size: tuple[float, float]) -> Grid:
        height, step = (1, 1) if down is None else (shape[down], tile[down])
        tops, lefts = np.arange(0, height, step), np.arange(0, length, tile[across])
        cell: list[Any] = list(through)
        cell[across] = lefts
        if down is not None:
            cell[down] = tops[:, None]
        owners = np.broadcast_to(owner(tuple(cell)), (len(tops), len(lefts)))
        # Cells that are not in tiles, or tiles too small to tell apart, merge by core.
        thinnest = min(size[0] * tile[across] / length, size[1] * step / height)
        merged = owners.size > MAX_OUTLINED or thinnest < 4 or max(tile) == 1
        label = say(AXES[across]) + say(" (tiles merged)") * (merged and max(tile) > 1)
        boxes = [
            (cells_of(rows, step, height), cells_of(columns, tile[across], length), core)
            for rows, columns, core in (runs(owners) if merged else _singly(owners))
        ]
        fixed = [
            spanned(AXES[axis], range(through[axis], through[axis] + 1))
            for axis in range(4)
            if axis not in (down, across) and shape[axis] > 1
        ]
        images = say(
            "images 0 to {last}, at row {row}, column {column}",
            last=length - 1,
            row=through[1],
            column=through[2],
        )
        figure = box_map(
            (height, length),
            boxes,
            cell=(size[0] / length, size[1] / height),
            axes=(say(AXES[down]), label) if down else ("", images),
            ticks=False,
        )
        if down:
            figure.text((0, -9), ", ".join(fixed), size=SMALL_SIZE, muted=True)
        if wrong and wrong[across].stop <= length:
            figure.frame(0 if down is None else wrong[down], wrong[across], BAD)
        return figure

    planes = [view(1, 2, shape[2], (PLANE, PLANE))]
    if shape[3] > 1:
        planes.append(view(1, 3, shape[3], (PLANE + 28, PLANE)))
    views = [row(*planes, gap=14)]
    if shape[0] > 1:
        views.append(view(None, 0, min(shape[0], MAX_IMAGES), (2 * PLANE + 60, 18)))
    return column(*views, gap=8, align="origin")


def _singly(owners: np.ndarray) -> list[tuple[range, range, Any]]:
    return [(range(r, r + 1), range(c, c + 1), core) for (r, c), core in np.ndenumerate(owners)]


def score_table(header: Sequence[str], rows: Sequence[tuple[str, int, int, int]]) -> Figure:
    """Rows (name, ideal, rival's score, own score), each with a bar of own over rival's."""
    figure = table(header, rows)
    left = figure.width + 6
    figure.text((left, ROW_HEIGHT / 2), f"{header[3]} ÷ {header[2]}", bold=True)
    for place, (_, _, theirs, own) in enumerate(rows, 1):
        y, ratio = place * ROW_HEIGHT, own / theirs
        verdict, colour = (say("tie"), NEUTRAL)
        if own != theirs:
            verdict, colour = (say("win"), GOOD) if own < theirs else (say("loss"), BAD)
        figure.rect((left, y + 5, PAR * min(ratio, 1.25), ROW_HEIGHT - 10), colour, 0.6, radius=1)
        figure.text((left + 1.25 * PAR + 6, y + ROW_HEIGHT / 2), f"{ratio:.2f} {verdict}")
    ends = [(left + PAR, y) for y in (ROW_HEIGHT, (len(rows) + 1) * ROW_HEIGHT)]
    figure.line(*ends, colour=INK, dashed=True)
    return figure
