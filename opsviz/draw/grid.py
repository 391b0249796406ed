"""A tensor's values as a grid of cells."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz.draw.figure import SMALL_SIZE, TEXT_SIZE, Figure, Point, Rect, outline
from opsviz.draw.layout import PAGE_WIDTH, add_title
from opsviz.draw.palette import INK, PAPER, X
from opsviz.draw.text import number, text_width
from opsviz.words import say

MAX_SIDE = 96
MAX_SPOTS = 1024
SHADES = 10


class Grid(Figure):
    """Equal cells, with the origin at the corner of the first."""

    def __init__(self, rows: int, columns: int, cell_width: float, cell_height: float) -> None:
        super().__init__(columns * cell_width, rows * cell_height)
        self.rows, self.columns = rows, columns
        self.cell_width, self.cell_height = cell_width, cell_height

    def box(self, rows: range | int, columns: range | int, inset: float = 0) -> Rect:
        rows = rows if isinstance(rows, range) else range(rows, rows + 1)
        columns = columns if isinstance(columns, range) else range(columns, columns + 1)
        return (
            columns.start * self.cell_width + inset,
            rows.start * self.cell_height + inset,
            len(columns) * self.cell_width - 2 * inset,
            len(rows) * self.cell_height - 2 * inset,
        )

    def middle(self, row: int, column: int) -> Point:
        return (column + 0.5) * self.cell_width, (row + 0.5) * self.cell_height

    def frame(
        self, rows: range | int, columns: range | int, colour: str = INK, dashed: bool = False
    ) -> None:
        """Draw a border round some cells."""
        self.rect(self.box(rows, columns, 1), stroke=colour, weight=2.5, dashed=dashed)

    def add_ticks(
        self,
        rows: Sequence[object] | None,
        columns: Sequence[object] | None,
        axes: tuple[str, str] = ("", ""),
    ) -> None:
        """Label rows and columns (as many as there is room for), then name the two axes."""
        if columns is not None:
            widest = max(text_width(str(label), SMALL_SIZE) for label in columns)
            for place, label in _spaced(columns, self.cell_width, widest * 1.3 + 5):
                self.text((self.middle(0, place)[0], -9), label, "middle", SMALL_SIZE, muted=True)
        if rows is not None:
            for place, label in _spaced(rows, self.cell_height, SMALL_SIZE + 3):
                self.text((-6, self.middle(place, 0)[1]), label, "end", SMALL_SIZE, muted=True)
        _, _, width, height = self.box(range(self.rows), range(self.columns))
        self.text((width / 2, height + 11), axes[1], "middle", SMALL_SIZE, muted=True)
        at = (self.left - 11, height / 2)
        self.text(at, axes[0], "middle", SMALL_SIZE, muted=True, upright=len(axes[0]) > 1)


def _spaced(labels: Sequence[object], cell: float, room: float) -> Iterator[tuple[int, str]]:
    step = 1
    while step * cell < room:
        step *= 2
    for place in range(0, len(labels), step):
        yield place, str(labels[place]).replace("-", "−")


def grid(
    values: ArrayLike,
    name: str = "",
    *,
    title: str = "",
    subtitle: str = "",
    colour: str = X,
    shade: ArrayLike | None = None,
    hatched: ArrayLike | None = None,
    label: Callable[[Any], str] | None = number,
    cell: float | tuple[float, float] = 36,
    fit: tuple[float, float] = (PAGE_WIDTH - 40, 440),
    ticks: bool = True,
    first: tuple[int, int] = (0, 0),
    axes: tuple[str, str] = ("", ""),
) -> Grid:
    """A 1-D or 2-D array of numbers or of text.

    With a `name`, each cell is a spot: (name, i) or (name, row, column), counted from `first`.
    `shade` (0 to 1) defaults to each value's size. `hatched` cells are padding and show no value.
    Cells widen to hold their labels and shrink to `fit`; labels that then have no room are left
    out. Past MAX_SIDE cells a side, blocks of cells are averaged, and the subtitle says so.
    """
    given = np.asarray(values)
    if given.ndim not in (1, 2) or given.size == 0:
        raise ValueError(
            say("a grid needs a 1-D or 2-D array with cells, got shape {shape}", shape=given.shape)
        )
    table = np.atleast_2d(given)
    tints = np.broadcast_to(shades(table) if shade is None else shade, table.shape)
    padding = np.broadcast_to(False if hatched is None else hatched, table.shape)
    down, across = (-(-side // MAX_SIDE) for side in table.shape)
    row_numbers = range(first[0], first[0] + table.shape[0], down)
    column_numbers = range(first[1], first[1] + table.shape[1], across)
    if down * across > 1:
        tints, padding = _block_means(tints, down, across), padding[::down, ::across]
        merged = say("(one cell for every {down}×{across})", down=down, across=across)
        subtitle = f"{subtitle} {merged}".strip()
        name, label = "", None
    rows, columns = tints.shape

    texts: dict[tuple[int, int], str] = {}
    if label is not None and tints.size <= MAX_SPOTS:
        for (r, c), value in zip(np.ndindex(rows, columns), table.ravel().tolist(), strict=True):
            if not padding[r, c]:
                texts[r, c] = value if isinstance(value, str) else label(value)
    widest = max(map(text_width, texts.values()), default=0)
    figure = Grid(rows, columns, *_cell_size(cell, widest, fit[0] / columns, fit[1] / rows))
    _paint(figure, tints, padding, colour)
    size = TEXT_SIZE if widest + 6 <= figure.cell_width else SMALL_SIZE
    if widest * size / TEXT_SIZE + 2 <= figure.cell_width and figure.cell_height >= 15:
        figure.labels(((figure.middle(*at), text) for at, text in texts.items()), size)
    if name and tints.size <= MAX_SPOTS:
        for r, c in np.ndindex(rows, columns):
            index = (row_numbers[r], column_numbers[c])[-given.ndim :]
            figure.spots[name, *index] = figure.box(r, c)
    with_rows = ticks and given.ndim == 2
    figure.add_ticks(row_numbers if with_rows else None, column_numbers if ticks else None, axes)
    add_title(figure, title, subtitle)
    return figure


def shades(table: np.ndarray, *peers: np.ndarray) -> np.ndarray:
    """Each value's size from 0 to 1, on a scale shared with `peers`. NaN has no size."""
    if table.dtype.kind in "USO":
        return np.full(table.shape, 0.25)
    sizes = [np.abs(each.astype(float)) for each in (table, *peers) if each.dtype.kind not in "USO"]
    largest = max(each[np.isfinite(each)].max(initial=0) for each in sizes) or 1
    return np.nan_to_num(sizes[0] / largest, nan=0, posinf=1)


def _block_means(values: np.ndarray, down: int, across: int) -> np.ndarray:
    for axis, step in enumerate((down, across)):
        starts = np.arange(0, values.shape[axis], step)
        lengths = np.diff(starts, append=values.shape[axis])
        values = np.add.reduceat(values, starts, axis, float) / np.expand_dims(lengths, 1 - axis)
    return values


def _cell_size(
    cell: float | tuple[float, float], widest: float, most_width: float, most_height: float
) -> tuple[float, float]:
    width, height = cell if isinstance(cell, tuple) else (cell, cell)
    scale = min(1, most_width / width, most_height / height)
    # A wider cell is worth it only if the labels then fit.
    if widest * SMALL_SIZE / TEXT_SIZE + 2 <= most_width and most_height >= 15:
        return min(max(width * scale, widest + 8), most_width), max(height * scale, 15)
    return width * scale, height * scale


def runs(table: np.ndarray) -> Iterator[tuple[range, range, Any]]:
    """Cover a 2-D array with boxes of equal values: (rows, columns, value)."""
    growing: dict[tuple[int, int, Any], int] = {}
    lines: list[list[Any]] = [*table.tolist(), []]
    for r, line in enumerate(lines):
        found, start = {}, 0
        for value, cells in groupby(line):
            run = (start, start + len(list(cells)), value)
            found[run], start = growing.pop(run, r), run[1]
        for (start, stop, value), top in growing.items():
            yield range(top, r), range(start, stop), value
        growing = found


def _paint(figure: Grid, tints: np.ndarray, padding: np.ndarray, colour: str) -> None:
    levels = np.where(padding, -1, np.rint(np.clip(tints, 0, 1) * SHADES)).astype(int)
    boxes = defaultdict(list)
    for rows, columns, level in runs(levels):
        boxes[level].append(figure.box(rows, columns))
    figure.hatch(boxes.pop(-1, []))
    for level, rects in boxes.items():
        figure.path(outline(rects), colour, 0.1 + 0.48 * level / SHADES)
    add_seams(figure)


def add_seams(figure: Grid) -> None:
    """Part the cells with lines in the colour of the page, if they are big enough to tell apart."""
    _, _, width, height = figure.box(range(figure.rows), range(figure.columns))
    lines = []
    if figure.cell_height >= 5:
        lines += [f"M0 {r * figure.cell_height:.5g}h{width:.5g}" for r in range(figure.rows + 1)]
    if figure.cell_width >= 5:
        lines += [f"M{c * figure.cell_width:.5g} 0v{height:.5g}" for c in range(figure.columns + 1)]
    weight = min(2, max(0.6, min(figure.cell_width, figure.cell_height) / 12))
    figure.path("".join(lines), stroke=PAPER, weight=weight)
