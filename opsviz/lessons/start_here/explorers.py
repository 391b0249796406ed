"""Lesson 00: one gradient, from the maths through the plan to the cores."""

from itertools import combinations

import numpy as np

from opsviz import draw, kernels, ops, tiling
from opsviz.chip import Chip
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Rect
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

DY = 4.0 * np.array([[1, 3, 2], [5, 9, 4], [7, 6, 8], [2, 4, 1]])
WINDOW, UB_BYTES = 2, 8192
CELL, TILE_GAP = 23, 8
PLAN_LEFT, CORES_LEFT, CARD_WIDTH = 224, 484, 296
DX_TOP, HEIGHT = 172, 364
STAGES = (
    (0, say("The maths"), say("what must be computed")),
    (PLAN_LEFT, say("The plan"), say("who will compute it")),
    (CORES_LEFT, say("The cores"), say("each runs the kernel on its own tiles")),
)
PLACES = ("dy", "dx", "tile", "core dy", "core dx")


def _values(values: np.ndarray, name: str, first_window: int = 0) -> Figure:
    """A piece of dy or dx, with one spot for each window."""
    colour, side = (palette.Y, 1) if name.endswith("dy") else (palette.X, WINDOW)
    shade = values * side**2 / DY.max()
    grid = draw.grid(values, colour=colour, shade=shade, cell=CELL, ticks=False)
    _add_spots(grid, values.shape, side, name, first_window)
    return grid


def _add_spots(figure: Figure, shape: tuple[int, ...], side: int, name: str, first: int) -> None:
    size = side * CELL
    for i, j in np.ndindex(shape[0] // side, shape[1] // side):
        figure.spot((name, first + i, j), (j * size, i * size, size, size))


def _ribbon(figure: Figure, start: Rect, end: Rect, colour: str, opacity: float) -> None:
    """A band from the right side of one rectangle to the left side of another."""
    (x0, y0, width, height0), (x1, y1, _, height1) = start, end
    x0 += width
    bend = (x0 + x1) / 2
    there = f"M{x0:g} {y0:g}C{bend:g} {y0:g} {bend:g} {y1:g} {x1:g} {y1:g}v{height1:g}"
    back = f"C{bend:g} {y1 + height1:g} {bend:g} {y0 + height0:g} {x0:g} {y0 + height0:g}z"
    figure.path(there + back, colour, opacity)


def _beside_arrow(figure: Figure, x: float, y: float, lines: str) -> None:
    for number, line in enumerate(lines.splitlines()):
        figure.text((x + 10, y + 15 * number), line, size=SMALL_SIZE, muted=True)


def _headings(step: int) -> Figure:
    figure = Figure(draw.PAGE_WIDTH, HEIGHT)
    for number, (left, title, subtitle) in enumerate(STAGES, 1):
        ahead = number > step
        figure.circle((left + 14, -38), 14, palette.NEUTRAL, 0 if ahead else 0.25, palette.NEUTRAL)
        figure.text((left + 14, -38), str(number), "middle", 15, bold=True, muted=ahead)
        figure.text((left + 37, -46), title, size=15, bold=True, muted=ahead)
        figure.text((left + 37, -28), subtitle, size=SMALL_SIZE, muted=True)
    return figure


def _maths(figure: Figure, dy: np.ndarray) -> None:
    height, width = (WINDOW * side for side in dy.shape)
    dx = ops.avg_pool_grad((height, width, 1), dy[..., None], WINDOW, WINDOW)[..., 0]
    middle, dy_left = width * CELL / 2, dy.shape[1] * CELL / 2
    figure.place(_values(dy, "dy"), dy_left, 0)
    figure.text((dy_left - 8, CELL / 2), "dy", "end", 14, bold=True)
    figure.arrow((middle, len(dy) * CELL + 8), (middle, DX_TOP - 8), colour=palette.INK)
    _beside_arrow(figure, middle, DX_TOP - 48, say("a quarter to each\ncell of its window"))
    figure.text((0, DX_TOP - 12), "dx", size=14, bold=True)
    figure.place(_values(dx, "dx"), 0, DX_TOP)


def _plan(figure: Figure, plan: Plan, tasks: list[kernels.Task]) -> list[Rect]:
    """The tiler and its tiles. Returns where each tile lies."""
    height, width, _ = plan.args["orig_input_shape"]
    tile, middle = plan.layout.tile, PLAN_LEFT + 3 * CELL
    figure.rect((PLAN_LEFT, 0, 6 * CELL, 104), palette.NEUTRAL, 0.12, palette.NEUTRAL, 1, radius=8)
    figure.text((middle, 18), say("tiler, on the host"), "middle", bold=True)
    cores = counted(plan.chip.vector_cores, "core")
    for line, words in enumerate(
        (
            say("dx is {height}×{width}", height=height, width=width),
            say("windows are 2×2"),
            say("chip has {cores}", cores=cores),
        )
    ):
        figure.text((middle, 44 + 19 * line), words, "middle")
    top, left = DX_TOP - TILE_GAP * (len(tasks) - 1) / 2, middle - width * CELL / 2
    figure.arrow((middle, 110), (middle, top - 8), colour=palette.INK)
    words = say(
        "{tiles} of up to\n{height}×{width} cells"
        if height % tile.height
        else "{tiles} of\n{height}×{width} cells",
        tiles=counted(len(tasks), "tile"),
        height=tile.height,
        width=width,
    )
    _beside_arrow(figure, middle, DX_TOP - 55, words)
    rects: list[Rect] = []
    for number, task in enumerate(tasks):
        rows, colour = task.writes["dx"][1], palette.core_colour(task.core)
        size = (width * CELL, len(rows) * CELL)
        rect = (left, top + rows.start * CELL + number * TILE_GAP, *size)
        _ribbon(figure, (0, DX_TOP + rows.start * CELL, *size), rect, colour, 0.16)
        piece = draw.grid(
            np.ones((len(rows), width)), colour=colour, label=None, cell=CELL, ticks=False
        )
        piece.text((-7, size[1] / 2), say("core {core}", core=task.core), "end", bold=True)
        _add_spots(piece, (len(rows), width), WINDOW, "tile", rows.start // WINDOW)
        figure.place(piece, *rect[:2])
        rects.append(rect)
    return rects


def _core_card(core: int, tasks: list[kernels.Task], dy: np.ndarray, dx: np.ndarray) -> Figure:
    card, colour = Figure(), palette.core_colour(core)
    height = 32 + sum(len(task.writes["dx"][1]) * CELL + TILE_GAP for task in tasks)
    if not tasks:
        card.rect((0, 0, CARD_WIDTH, height), stroke=palette.NEUTRAL, weight=1, dashed=True)
        card.hatch([(116, 0, CARD_WIDTH - 116, height)])
        card.text((12, 16), say("core {core} is idle", core=core), bold=True, muted=True)
        return card
    card.rect((0, 0, CARD_WIDTH, height), colour, 0.08, colour, radius=4)
    card.text((12, 16), say("core {core}", core=core), bold=True)
    work = say(
        "reads {read} of dy, writes {written} of dx",
        read=sum(len(task.reads["dy"][1]) for task in tasks) * dy.shape[1],
        written=sum(task.elements for task in tasks),
    )
    card.text((CARD_WIDTH - 12, 16), work, "end", SMALL_SIZE, muted=True)
    top, dx_left = 31, CARD_WIDTH - 12 - dx.shape[1] * CELL
    for task in tasks:
        windows, rows = task.reads["dy"][1], task.writes["dx"][1]
        middle = top + len(rows) * CELL / 2
        read = _values(dy[windows], "core dy", windows.start)
        card.place(read, 12, middle - len(windows) * CELL / 2)
        card.arrow((read.width + 17, middle), (dx_left - 5, middle), colour=palette.INK)
        card.place(_values(dx[rows], "core dx", windows.start), dx_left, top)
        top += len(rows) * CELL + TILE_GAP
    return card


def _cores(
    figure: Figure, plan: Plan, tasks: list[kernels.Task], tiles: list[Rect], dy: np.ndarray
) -> None:
    dx, top = kernels.run(plan, dy[..., None])[..., 0], 0.0
    for core in range(plan.chip.vector_cores):
        own = [(task, tile) for task, tile in zip(tasks, tiles, strict=True) if task.core == core]
        card = _core_card(core, [task for task, _ in own], dy, dx)
        for place, (_, tile) in enumerate(own):
            part = (card.height - 6) / len(own)
            mouth = (CORES_LEFT, top + 3 + place * part, 0, part)
            _ribbon(figure, tile, mouth, palette.core_colour(core), 0.32)
        figure.place(card, CORES_LEFT, top)
        top += card.height + 9


def journey_picture(cores: int, height: int, width: int, step: int) -> Picture:
    dy = DY[: height // WINDOW, : width // WINDOW]
    plan = tiling.avg_pool_grad((height, width, 1), WINDOW, WINDOW, chip=Chip(cores, 0, UB_BYTES))
    tasks = list(kernels.tasks(plan))
    figure = _headings(step)
    _maths(figure, dy)
    if step >= 2:
        tiles = _plan(figure, plan, tasks)
        if step >= 3:
            _cores(figure, plan, tasks, tiles, dy)

    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {}
    for i, j in np.ndindex(dy.shape):
        spots: list[Key] = [(place, i, j) for place in PLACES]
        links += combinations(spots, 2)
        note = say(
            "dy[{i}, {j}] = {dy:g} gives {quarter:g} to each of four cells.",
            i=i,
            j=j,
            dy=dy[i, j],
            quarter=dy[i, j] / WINDOW**2,
        )
        if step >= 2:
            note += say(
                " Core {owner} writes them.",
                owner=plan.layout.owner((0, i * WINDOW, j * WINDOW, 0)),
            )
        notes |= dict.fromkeys(spots, note)
    point = say(
        "One gradient: {values} of dy become {cells} cells of dx",
        values=counted(dy.size, "value"),
        cells=height * width,
    )
    if step >= 2:
        point += say(", in {tiles}", tiles=counted(len(tasks), "tile"))
    if step >= 3:
        point += say(
            ", on {block_dim} of {cores}", block_dim=plan.block_dim, cores=counted(cores, "core")
        )
    whole = draw.column(draw.headline(point), figure)
    return Picture(whole, point, links, notes, pinned=("dy", 1, 1))


@register
def journey() -> Explorer:
    return Explorer(
        journey_picture,
        {
            "cores": controls.slider(say("cores"), 4, 1, 4),
            "height": controls.slider(say("height"), 8, 4, 8, WINDOW),
            "width": controls.slider(say("width"), 6, 4, 6, WINDOW),
            "step": controls.slider(say("step"), 3, 1, 3),
        },
        # With more cores than rows of windows, the tiler would also cut columns: see lesson 06.
        limits={"cores": lambda height: (1, height // WINDOW)},
        play="step",
    )
