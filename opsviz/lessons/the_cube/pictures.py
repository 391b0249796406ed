"""Lesson 26's pictures: a product as three matrices, cut into the cube's blocks."""

import numpy as np

from opsviz import draw
from opsviz.asc.calls.cube_tiling import SIDE
from opsviz.asc.trace import Trace
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.raster import raster
from opsviz.ops import BilinearAxis
from opsviz.tiling.splits import round_up
from opsviz.words import say


def matrix(rows: int, columns: int, scale: float, colour: str, opacity: float = 0.3) -> Figure:
    """Its values tinted, its padding hatched, and a line around every 16×16."""
    tall, wide = (round_up(side, SIDE) * scale for side in (rows, columns))
    figure, down, across, side = Figure(wide, tall), rows * scale, columns * scale, SIDE * scale
    figure.rect((0, 0, across, down), colour, opacity, radius=0)
    padding = (across, 0, wide - across, tall), (0, down, across, tall - down)
    figure.hatch([rect for rect in padding if rect[2] and rect[3]], step=5)
    corners = ((x, y) for x in range(0, columns, SIDE) for y in range(0, rows, SIDE))
    squares = outline((x * scale, y * scale, side, side) for x, y in corners)
    figure.path(squares, stroke=palette.NEUTRAL, weight=0.8)
    return figure


def equation(a: Figure, b: Figure, c: Figure, middle: float) -> Figure:
    times, equals = Figure(), Figure()
    times.text((0, middle), "×", size=20)
    equals.text((0, middle), "=", size=20)
    return draw.row(a, times, b, equals, c, gap=16)


def strip_picture() -> Picture:
    weights, scale = BilinearAxis(96, 192).matrix()[31:65, 16:32], 5
    depth, band = len(weights), matrix(len(weights), SIDE, scale, palette.WEIGHT, 0)
    band.place(raster(weights, (SIDE * scale, depth * scale), colour=palette.WEIGHT))
    figure = equation(
        draw.add_title(
            matrix(32, depth, scale, palette.Y),
            "dy",
            say("32 rows of {depth} columns", depth=depth),
        ),
        draw.add_title(band, say("weights"), f"{depth}×{SIDE}"),
        draw.add_title(matrix(32, SIDE, scale, palette.SCRATCH), say("narrower rows"), "32×16"),
        SIDE * scale,
    )
    idle = 1 - np.count_nonzero(weights) / (round_up(depth, SIDE) * SIDE)
    point = say(
        "Halving a width on the cube: {idle:.0%} of the products are with zero or padding",
        idle=idle,
    )
    key = draw.legend(
        {say("a weight that is not zero"): palette.WEIGHT, say("padding to 16"): draw.HATCH}
    )
    return Picture(draw.column(draw.headline(point), figure, key, gap=12), point)


def blocks_picture(side: int) -> Picture:
    colours = {"A": palette.Y, "B": palette.WEIGHT, "C": palette.SCRATCH}
    a, b, c = (
        draw.add_title(matrix(side, side, 4, colour), f"{name}: {side}×{side}")
        for name, colour in colours.items()
    )
    padded = round_up(side, SIDE)
    count, padding = padded // SIDE, 1 - (side / padded) ** 3
    point = say(
        "{count} × {count} × {count} = {blocks} blocks, and {padding:.0%} is padding",
        count=count,
        blocks=count**3,
        padding=padding,
    )
    return Picture(draw.column(draw.headline(point), equation(a, b, c, 2 * padded), gap=12), point)


def _box_in(
    name: str, shape: tuple[int, int], box: tuple[int, ...], words: tuple[str, ...], colour: str
) -> Figure:
    """An array, and the columns of it that a product uses. `words` name its sizes."""
    (tall, wide), (left, across), (pitch, offset, columns, rows) = shape, box, words
    figure = Figure()
    figure.rect((0, 0, wide, tall), stroke=palette.NEUTRAL, weight=1, radius=0)
    figure.rect((left, 0, across, tall), colour, 0.4, palette.INK, radius=0)
    figure.text((left + across / 2, 16), columns, "middle", SMALL_SIZE, mono=True)
    figure.text((-10, tall / 2), rows, "middle", SMALL_SIZE, mono=True, upright=True)
    if left:
        figure.arrow((0, 30), (left, 30))
        figure.text((left / 2, 16), offset, "middle", SMALL_SIZE, mono=True)
    figure.arrow((0, tall + 10), (wide, tall + 10))
    figure.text((wide / 2, tall + 24), pitch, "middle", SMALL_SIZE, mono=True)
    return draw.add_title(figure, name)


def boxes_picture() -> Picture:
    figure = equation(
        _box_in(
            say("A, in dy"), (110, 260), (90, 96), ("dy_width", "first", "depth", "rows"), palette.Y
        ),
        _box_in(
            say("B, in slot"), (96, 72), (0, 56), ("STRIP", "", "pixels", "depth"), palette.WEIGHT
        ),
        _box_in(
            say("C, in m"),
            (110, 170),
            (64, 56),
            ("width", "start", "pixels", "rows"),
            palette.SCRATCH,
        ),
        52,
    )
    point = say("Each matrix is a box in a wider array. The arrow under an array is its pitch")
    return Picture(draw.column(draw.headline(point), figure, gap=12), point)


def owners_picture(trace: Trace, place: int) -> Picture:
    """Which core wrote each value of an argument. Its planes stand side by side."""
    name, array = list(trace.arrays.items())[place]
    rows, columns = array.shape[-2:]
    scale, figure = min(12, 200 / rows, 480 / columns), Figure()
    for core in range(trace.cores):
        for number, plane in enumerate(trace.writes(name, core).reshape(-1, rows, columns) > 0):
            left = number * (columns * scale + 16)
            edges = np.argwhere(np.diff(plane, prepend=False, append=False)).reshape(-1, 4) * scale
            runs = [(left + x, y, stop - x, scale) for y, x, _, stop in edges]
            figure.path(outline(runs), palette.core_colour(core), 0.5)
            figure.rect((left, 0, columns * scale, rows * scale), stroke=palette.NEUTRAL, radius=0)
            for x, y, *_ in runs[:1]:
                figure.text((x + 5, y + 10), say("core {core}", core=core), size=SMALL_SIZE)
    point = say(
        "Who wrote {name}, in {rows} rows of {columns}", name=name, rows=rows, columns=columns
    )
    return Picture(draw.add_title(figure, point), point)
