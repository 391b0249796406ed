"""Lessons 08 and 10: what a rule for dealing work gives, beside a simpler rule."""

from collections.abc import Mapping, Sequence

from opsviz import draw, tiling
from opsviz.chip import CHIPS, SIMT_THREADS, Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE

WIDTH, HEIGHT = 660, 210
ROUNDS = 3


def two_curves(
    point: str,
    xs: range,
    curves: Mapping[str, Sequence[float]],
    across: tuple[str, range],
    up: tuple[str, range],
) -> Picture:
    """The first curve is solid and the second dashed. Each axis is a label and its ticks."""
    (x_label, x_ticks), (y_label, y_ticks) = across, up

    def at(x: float, y: float) -> tuple[float, float]:
        return x / x_ticks[-1] * WIDTH, HEIGHT - y / y_ticks[-1] * HEIGHT

    figure = Figure(WIDTH, HEIGHT)
    figure.line((0, 0), (0, HEIGHT), (WIDTH, HEIGHT))
    for x in x_ticks:
        figure.text((at(x, 0)[0], HEIGHT + 12), f"{x:,}", "middle", SMALL_SIZE, muted=True)
    for y in y_ticks:
        figure.text((-7, at(0, y)[1]), f"{y:,}", "end", SMALL_SIZE, muted=True)
    figure.text((WIDTH / 2, HEIGHT + 30), x_label, "middle", SMALL_SIZE, muted=True)
    figure.text((figure.left - 11, HEIGHT / 2), y_label, "middle", SMALL_SIZE, upright=True)
    for second, (name, ys) in enumerate(curves.items()):
        colour, key = palette.INK if second else palette.WEIGHT, HEIGHT - 36 + 20 * second
        for points in (map(at, xs, ys), [(WIDTH - 170, key), (WIDTH - 144, key)]):
            figure.line(*points, colour=colour, weight=1.5 if second else 2.5, dashed=bool(second))
        figure.text((WIDTH - 136, key), name)
    return Picture(draw.column(draw.headline(point), figure), point)


def stairs(cores: int) -> Picture:
    chip, a_round = Chip(cores, 0, CHIPS["ascend950"].ub_bytes), cores * SIMT_THREADS
    counts = range(128, ROUNDS * a_round + 1, 128)
    layouts = [tiling.upsample_nearest2d_grad((1, n, 1, 1), 2, chip=chip).layout for n in counts]
    return two_curves(
        f"On {cores} cores, the load climbs one stair for each round",
        counts,
        {
            "load of core 0": [layout.items.loads().max() for layout in layouts],
            "the tiler's share": [layout.share for layout in layouts],
        },
        ("items in all", range(0, counts.stop, a_round // 2)),
        ("items for one core", range(0, ROUNDS * SIMT_THREADS + 1, SIMT_THREADS)),
    )
