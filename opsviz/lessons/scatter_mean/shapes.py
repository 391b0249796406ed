"""Lesson 14: where an index comes from, and how it lines up with a tensor's axes."""

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.draw.figure import outline
from opsviz.ops.scatter_arguments import resized
from opsviz.tiling.scatter.layout import group_axes
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

METRES, PIXELS = 12, 27
# What the scanner sees: two walls, two sides of a car, and a person close by.
SURFACES = np.array(
    [
        [(1.2, 1.6), (10.6, 0.8)],
        [(10.6, 0.8), (11.2, 10.8)],
        [(4.6, 4.7), (8.4, 5.6)],
        [(4.6, 4.7), (4.2, 7.0)],
        [(2.2, 9.2), (2.7, 9.6)],
    ]
)
SHAPE = (2, 5, 3, 4)
GROUPS = (say("head"), say("length"), say("body"), say("trailing"))


def street(points: int) -> np.ndarray:
    """Rows of (across, down), in metres. A longer scan begins with the points of a shorter one."""
    surface, along, *noise = np.random.default_rng(3).random((points, 4)).T
    starts, ends = SURFACES[(surface * len(SURFACES)).astype(int)].transpose(1, 0, 2)
    return starts + along[:, None] * (ends - starts) + 0.6 * (np.transpose(noise) - 0.5)


def _dots(figure: Figure, points: np.ndarray, radius: float, colour: str) -> None:
    ring = f"m{-radius} 0a{radius} {radius} 0 1 0 0-.01z"
    data = "".join(f"M{x:.1f} {y:.1f}{ring}" for x, y in (points * PIXELS).tolist())
    figure.path(data, colour, 0.85, palette.INK if radius > 3 else "none", 0.8)


def _ground(counts: np.ndarray, size: int, name: str, title: str, subtitle: str) -> Grid:
    side = METRES // size
    figure = Grid(side, side, size * PIXELS, size * PIXELS)
    boxes = {int(voxel): figure.box(*divmod(int(voxel), side)) for voxel in np.flatnonzero(counts)}
    figure.path(outline(boxes.values()), palette.WEIGHT, 0.14)
    lines = (
        f"M0 {at}h{figure.width}M{at} 0v{figure.width}"
        for at in np.arange(side + 1) * size * PIXELS
    )
    figure.path("".join(lines), stroke=palette.NEUTRAL, weight=0.5)
    for voxel, box in boxes.items():
        figure.spot((name, voxel), box)
    for metres in range(0, METRES + 1, max(size, 2)):
        figure.text((metres * PIXELS, METRES * PIXELS + 14), str(metres), "middle", 12, muted=True)
        figure.text((-7, metres * PIXELS), str(metres), "end", 12, muted=True)
    figure.text(
        (METRES * PIXELS / 2, figure.bottom + 9), say("across (m)"), "middle", 12, muted=True
    )
    figure.add_ticks(None, None, (say("down (m)"), ""))
    draw.add_title(figure, title, subtitle)
    return figure


def voxels_picture(points: int, size: int, include_self: bool) -> Picture:
    x, side = street(points), METRES // size
    columns, rows = (x // size).astype(int).T
    index = rows * side + columns
    counts = np.bincount(index, minlength=side * side)
    used = np.flatnonzero(counts)
    means = ops.scatter_mean(x, index)[used]
    y = means * (counts[used] / (counts[used] + include_self))[:, None]

    left = _ground(
        counts,
        size,
        "points",
        say("x: {points} points", points=points),
        say("tinted voxels hold points"),
    )
    key = (
        say("each line starts at the true mean")
        if include_self
        else say("one for each tinted voxel")
    )
    right = _ground(counts, size, "mean", f"y: {counted(len(used), 'mean')}", key)
    _dots(left, x, 2.2, palette.X)
    point = say(
        "{points} points fill {used} of {voxels} voxels; the fullest holds {most}",
        points=points,
        used=len(used),
        voxels=side * side,
        most=counts.max(),
    )
    if include_self:
        moves = (np.hstack([means, y]) * PIXELS).tolist()
        trails = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*move) for move in moves)
        right.path(trails, stroke=palette.BAD, weight=1.2)
        _dots(right, means, 2, palette.BAD)
        strays = (y // size != means // size).any(axis=1).sum()
        point = say(
            "Counting the zero pulls {strays} of {count} means out of their own voxel",
            strays=strays,
            count=len(used),
        )
    _dots(right, y, 4.5, palette.Y)
    figure = draw.column(draw.headline(point), draw.row(left, right, gap=20))
    for voxel, (across, down) in zip(used.tolist(), y.tolist(), strict=True):
        figure.links.append((("points", voxel), ("mean", voxel)))
        figure.notes["points", voxel] = figure.notes["mean", voxel] = say(
            "Voxel {voxel} holds {points}; y[{voxel}] = ({across:.1f}, {down:.1f}).",
            voxel=voxel,
            points=counted(counts.item(voxel), "point"),
            across=across,
            down=down,
        )
    pinned: Key = ("points", int(counts.argmax()))
    return Picture(figure, point, pinned=pinned)


@register
def points_in_voxels() -> Explorer:
    return Explorer(
        voxels_picture,
        {
            "points": controls.slider(say("points"), 120, 20, 300, 20),
            "size": controls.scale(say("voxel (m)"), 2, (1, 2, 3, 4, 6)),
            "include_self": controls.switch(say("count a starting 0")),
        },
    )


def axes_picture(rank: int, dim: int, buckets: int) -> Picture:
    groups, y = group_axes(SHAPE, rank, dim), resized(SHAPE, dim, buckets)
    tensors = {
        "x": (SHAPE, palette.X),
        "index": (SHAPE[:rank], palette.WEIGHT),
        "counts": (y[:rank], palette.WEIGHT),
        "y": (y, palette.Y),
    }
    width, pitch = 110, 38
    figure = Figure(len(SHAPE) * width)
    for place, (name, (shape, colour)) in enumerate(tensors.items()):
        top = place * pitch
        figure.text((-12, top + 16), f"{name}.shape", "end", bold=True)
        for axis, size in enumerate(shape):
            figure.rect((axis * width + 3, top, width - 6, 32), colour, 0.35)
            figure.text(((axis + 0.5) * width, top + 16), str(size), "middle", 15)
    bottom = len(tensors) * pitch
    figure.rect((dim * width, -3, width, bottom), stroke=palette.INK, weight=2)
    for axis in range(len(SHAPE)):
        label = say("axis {axis}", axis=axis) + " = dim" * (axis == dim)
        figure.text(((axis + 0.5) * width, -15), label, "middle", 12, muted=True)
    edges = (0, dim, dim + 1, rank, len(SHAPE))
    for name, size, first, stop in zip(GROUPS, groups, edges, edges[1:], strict=False):
        if first < stop:
            left, right = first * width + 6, stop * width - 6
            corners = (
                (left, bottom + 4),
                (left, bottom + 11),
                (right, bottom + 11),
                (right, bottom + 4),
            )
            figure.line(*corners, colour=palette.INK, weight=1.5)
            figure.text(((left + right) / 2, bottom + 26), f"{name} {size}", "middle", bold=True)
    point = ", ".join(
        f"{name} {size}" for name, size in zip(GROUPS, groups, strict=True)
    ).capitalize()
    meaning = say(
        "{problems} (head × body). In each, {lines} of {values} go into {buckets}.",
        problems=counted(groups.head * groups.body, "separate problem"),
        lines=counted(groups.length, "line"),
        values=counted(groups.tail, "value"),
        buckets=counted(buckets, "bucket"),
    )
    return Picture(draw.column(draw.headline(point), figure, draw.paragraph(meaning)), point)


@register
def head_body_tail() -> Explorer:
    return Explorer(
        axes_picture,
        {
            "rank": controls.slider(say("index axes"), 3, 1, len(SHAPE)),
            "dim": controls.slider("dim", 1, 0, 2),
            "buckets": controls.slider(say("buckets"), 7, 1, 9),
        },
        limits={"dim": lambda rank: (0, rank - 1)},
    )
