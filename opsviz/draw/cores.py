"""Who does what: core maps and load bars. Both offer ("core", number) spots to link through."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from opsviz.draw.figure import SMALL_SIZE, Figure, Rect, outline
from opsviz.draw.grid import MAX_SIDE, MAX_SPOTS, Grid, add_seams, runs
from opsviz.draw.layout import PAGE_WIDTH, add_title
from opsviz.draw.palette import INK, NEUTRAL, PAPER, core_colour
from opsviz.draw.text import text_width
from opsviz.words import later, say

NOBODY = -1
MAX_BARS = 128
BOX_OPACITY = 0.5


def box_map(
    shape: tuple[int, int],
    boxes: Iterable[tuple[range, range, int]],
    name: str = "",
    *,
    title: str = "",
    subtitle: str = "",
    cell: float | tuple[float, float] = 36,
    fit: tuple[float, float] = (PAGE_WIDTH - 60, 320),
    axes: tuple[str, str] = ("", ""),
    ticks: bool = True,
    bars: str = "core",
) -> Grid:
    """Boxes (rows, columns, core) of a 2-D view of any size. A core of NOBODY is hatched.

    Each axis is scaled on its own to `fit`. With a `name`, box i is the spot (name, i), linked to
    its core in the load bars named `bars`.
    """
    rows, columns = shape
    width, height = cell if isinstance(cell, tuple) else (cell, cell)
    figure = Grid(rows, columns, min(width, fit[0] / columns), min(height, fit[1] / rows))
    placed = [(figure.box(down, across), int(core)) for down, across, core in boxes]
    by_colour: dict[str, list[Rect]] = defaultdict(list)
    for rect, core in placed:
        if core != NOBODY:
            by_colour[core_colour(core)].append(rect)
    figure.hatch(rect for rect, core in placed if core == NOBODY)
    for colour, rects in by_colour.items():
        figure.path(outline(rects), colour, BOX_OPACITY)
    if min(figure.cell_width, figure.cell_height) >= 9:
        add_seams(figure)
    roomy = [(rect, core) for rect, core in placed if min(rect[2:]) >= 4]
    figure.path(outline(rect for rect, _ in roomy), stroke=INK, weight=0.8)
    _number_boxes(figure, placed)
    if name and len(placed) <= MAX_SPOTS:
        for place, (rect, core) in enumerate(placed):
            figure.spot((name, place), rect)
            figure.links.append(((name, place), (bars, core)))
    down = range(rows) if ticks and rows > 1 else None
    across = range(columns) if ticks else None
    figure.add_ticks(down, across, axes)
    add_title(figure, title, subtitle)
    return figure


def _number_boxes(figure: Grid, boxes: list[tuple[Rect, int]]) -> None:
    """Number each box that has room. Where none of a core's has, number the patch they form."""
    by_core: dict[int, list[Rect]] = defaultdict(list)
    for rect, core in boxes:
        by_core[core].append(rect)
    by_core.pop(NOBODY, None)
    labels = []
    backings: dict[str, list[Rect]] = defaultdict(list)
    for core, rects in by_core.items():
        needed = text_width(str(core), SMALL_SIZE) + 2
        roomy = [rect for rect in rects if rect[2] >= needed and rect[3] >= 13]
        for x, y, width, height in roomy or _patch(rects, needed + 8, 20):
            across, down = min(needed + 4, width), min(16, height)
            middle = (
                x + _off_the_seams(width, figure.cell_width, needed),
                y + _off_the_seams(height, figure.cell_height, 13),
            )
            labels.append((middle, str(core)))
            backings[core_colour(core)].append(
                (middle[0] - across / 2 + 0.5, middle[1] - down / 2 + 0.5, across - 1, down - 1)
            )
    # Painted over again, so that no line runs through a number.
    figure.path(outline(rect for rects in backings.values() for rect in rects), PAPER, 1)
    for colour, rects in backings.items():
        figure.path(outline(rects), colour, BOX_OPACITY)
    figure.labels(labels, SMALL_SIZE)


def _off_the_seams(side: float, cell: float, needed: float) -> float:
    """The middle of a box's side, or of its middle cell if a cell has room for the number."""
    return side / 2 if cell < needed else ((round(side / cell) - 1) // 2 + 0.5) * cell


def _patch(rects: list[Rect], least_width: float, least_height: float) -> list[Rect]:
    """The rectangle round some boxes, if it is large enough and they nearly fill it."""
    left, top = min(x for x, _, _, _ in rects), min(y for _, y, _, _ in rects)
    width = max(x + w for x, _, w, _ in rects) - left
    height = max(y + h for _, y, _, h in rects) - top
    filled = sum(w * h for _, _, w, h in rects) >= 0.75 * width * height
    return [(left, top, width, height)] * (
        filled and width >= least_width and height >= least_height
    )


def owner_boxes(owners: ArrayLike) -> list[tuple[range, range, int]]:
    """The boxes of a 1-D or 2-D array of core numbers, for `box_map`.

    Past MAX_SIDE cells a side, each block of cells goes to the owner of its first.
    """
    table = np.atleast_2d(owners)
    down, across = (-(-side // MAX_SIDE) for side in table.shape)
    height, width = table.shape
    return [
        (cells_of(rows, down, height), cells_of(columns, across, width), core)
        for rows, columns, core in runs(table[::down, ::across])
    ]


def cells_of(pieces: range, side: int, length: int) -> range:
    """The cells in some pieces of an axis of `length`, which is cut every `side` cells."""
    return range(pieces.start * side, min(pieces.stop * side, length))


def load_bars(
    loads: ArrayLike,
    cores: int = 0,
    name: str = "core",
    *,
    unit: str = later("elements"),
    title: str = "",
    subtitle: str = "",
    size: tuple[float, float] = (PAGE_WIDTH - 150, 96),
    top: float = 0,
    mean_load: bool = True,
    zero: str = later("idle"),
    reference: tuple[str, float] | None = None,
) -> Figure:
    """One bar for each of `cores`, idle ones hatched. Pass one `top` to charts that are compared.

    Past MAX_BARS cores, a bar shows the busiest of several. A `reference` (label, amount) is a
    dashed line across the bars, in place of the mean load.
    """
    unit, zero, amounts = say(unit), say(zero), np.asarray(loads).tolist()
    amounts += [0] * (cores - len(amounts))
    group = -(-len(amounts) // MAX_BARS)
    bars = {core: max(amounts[core : core + group]) for core in range(0, len(amounts), group)}
    height = size[1]
    figure = Grid(1, len(bars), min(64, size[0] / len(bars)), height)
    pitch, width, busiest = figure.cell_width, figure.width, max(amounts)
    scale = (height - 16) / (max(top, busiest, reference[1] if reference else 0) or 1)
    gap = min(6, pitch / 6)
    by_colour: dict[str, list[Rect]] = defaultdict(list)
    idle = []
    for place, (core, amount) in enumerate(bars.items()):
        x, tall = place * pitch + gap / 2, max(1, amount * scale)
        if amount:
            by_colour[core_colour(core)].append((x, height - tall, pitch - gap, tall))
        else:
            idle.append((x, height - 9, pitch - gap, 9))
        who = (
            say("Core {core}", core=core)
            if group == 1
            else say("Busiest of cores {core} to {last}", core=core, last=core + group - 1)
        )
        note = f"{who}: {amount:,} {unit}." if amount else f"{who}: {zero}."
        figure.spot((name, core), figure.box(0, place), note)
    for colour, rects in by_colour.items():
        figure.path(outline(rects), colour, 0.75)
    figure.hatch(idle, step=4)
    figure.line((0, height), (width, height))

    texts = [f"{amount:,}" if amount else zero for amount in bars.values()]
    if max(text_width(text, SMALL_SIZE) for text in texts) + 3 <= pitch:
        tops = (height - (amount * scale if amount else 9) - 8 for amount in bars.values())
        at = (((place + 0.5) * pitch, y) for place, y in enumerate(tops))
        figure.labels(zip(at, texts, strict=True), SMALL_SIZE)
    else:
        y = height - busiest * scale
        figure.line((-4, y), (0, y), (0, height))
        figure.text((-7, min(y, height - 14)), f"{busiest:,}", "end", SMALL_SIZE)
        figure.text((-7, height), "0", "end", SMALL_SIZE, muted=True)
        if mean_load and not reference:
            reference = say("mean load"), sum(amounts) / len(amounts)
    if reference:
        y = height - reference[1] * scale
        figure.line((0, y), (width + 4, y), colour=INK, dashed=True)
        figure.text((width + 7, y), reference[0], size=SMALL_SIZE, muted=True)
    figure.text(
        (figure.left - 11, height / 2), unit, "middle", SMALL_SIZE, muted=True, upright=True
    )
    numbers = Grid(1, len(bars), pitch, 0)
    numbers.add_ticks(None, list(bars))
    numbers.text((width / 2, 6), say("core"), "middle", SMALL_SIZE, muted=True)
    figure.place(numbers, 0, height + 19)
    return add_title(figure, title, subtitle)


def core_tag(figure: Figure, at: tuple[float, float], core: int) -> None:
    """Write 'core 3' in that core's colour, starting at `at`."""
    text = say("no core") if core == NOBODY else say("core {core}", core=core)
    x, y = at
    colour = NEUTRAL if core == NOBODY else core_colour(core)
    figure.rect((x, y - 9, text_width(text, SMALL_SIZE) + 12, 18), colour, 0.5, radius=9)
    figure.text((x + 6, y), text, size=SMALL_SIZE)
