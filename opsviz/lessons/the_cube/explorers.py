"""Lesson 26: what one tile of C reads, and what its shape costs."""

from opsviz import draw
from opsviz.asc.calls.cube_tiling import L0C_BYTES
from opsviz.draw import Figure, Picture, palette
from opsviz.lessons.the_cube.pictures import equation, matrix
from opsviz.tiling.splits import ceil_div
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import say

SIDE_OF_ALL, SCALE = 256, 0.8
SIDES = (16, 32, 64, 128, 256)


def values_read(rows: int, columns: int) -> int:
    """A is read once for each column of tiles, and B once for each row of them."""
    return SIDE_OF_ALL**2 * (ceil_div(SIDE_OF_ALL, rows) + ceil_div(SIDE_OF_ALL, columns))


def _lit(title: str, rows: int, columns: int, colour: str) -> Figure:
    figure = matrix(SIDE_OF_ALL, SIDE_OF_ALL, SCALE, colour, 0.06)
    figure.rect((0, 0, columns * SCALE, rows * SCALE), colour, 0.55, palette.INK, radius=0)
    size = say(
        "{rows}×{columns} = {area:,} values", rows=rows, columns=columns, area=rows * columns
    )
    return draw.add_title(figure, title, size)


def _rivals(rows: int, columns: int) -> Figure:
    """A bar for each tile of the same area."""
    figure, area, most = Figure(), rows * columns, values_read(SIDES[0], SIDES[0])
    shapes = [(side, area // side) for side in SIDES if area // side in SIDES]
    for place, shape in enumerate(shapes):
        y, length, own = 20 * place, 560 * values_read(*shape) / most, shape == (rows, columns)
        figure.text((-8, y + 8), f"{shape[0]}×{shape[1]}", "end", bold=own)
        figure.rect((0, y, length, 16), palette.FOCUS if own else palette.NEUTRAL, 0.6, radius=0)
        figure.text((length + 8, y + 8), f"{values_read(*shape):,}", bold=own)
    figure.cover(-70, 0, 0, 20 * len(SIDES))
    return draw.add_title(
        figure, say("Values read for all of C, with tiles of {area:,} sums", area=area)
    )


def tiles_picture(rows: int, columns: int) -> Picture:
    figure = equation(
        _lit(say("It reads from A"), rows, SIDE_OF_ALL, palette.Y),
        _lit(say("It reads from B"), SIDE_OF_ALL, columns, palette.WEIGHT),
        _lit(say("It sums in C"), rows, columns, palette.SCRATCH),
        SIDE_OF_ALL * SCALE / 2,
    )
    reuse = rows * columns / (rows + columns)
    point = say(
        "A tile of {rows}×{columns} makes {reuse:.1f} products for each value that it reads",
        rows=rows,
        columns=columns,
        reuse=reuse,
    )
    if 4 * rows * columns > L0C_BYTES:
        point = say(
            "A tile of {rows}×{columns} does not fit: the cube holds {room:,} sums",
            rows=rows,
            columns=columns,
            room=L0C_BYTES // 4,
        )
    return Picture(draw.column(draw.headline(point), figure, _rivals(rows, columns), gap=12), point)


@register
def cube_tiles() -> Explorer:
    return Explorer(
        tiles_picture,
        {
            "rows": controls.scale(say("tile rows"), 16, SIDES),
            "columns": controls.scale(say("tile columns"), 256, SIDES),
        },
    )
