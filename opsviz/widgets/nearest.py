"""Lesson 07: which outputs are copies of which input."""

from functools import cache
from itertools import pairwise

import numpy as np

from opsviz import arguments, draw, ops
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.raster import raster
from opsviz.draw.sample import sample_image
from opsviz.ops.nearest import NearestAxis
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register

MODES = {"plain": False, "exact": True}
RULER_WIDTH = 672
IMAGE_SIDE = 236
MAST_AND_DECK = (0.595, 0.7)


def _runs(axis: NearestAxis) -> list[range]:
    return [range(*run) for run in pairwise(axis.edges().tolist())]


def _ruler(axis: NearestAxis, mode: str) -> Figure:
    """y under x, at the same length. Each output looks straight up from its sample point."""
    runs, sources = _runs(axis), axis.sources().tolist()
    x_name, y_name, y_top = f"{mode} x", f"{mode} y", 64
    x = draw.grid(
        [f"x[{i}]" for i in range(axis.inputs)],
        x_name,
        cell=(RULER_WIDTH / axis.inputs, 30),
        shade=np.arange(axis.inputs) % 2 * 0.5 + 0.2,
        ticks=False,
    )
    y = draw.grid(
        [f"x[{i}]" for i in sources],
        y_name,
        colour=palette.Y,
        cell=(RULER_WIDTH / axis.outputs, 30),
        shade=np.array(sources) % 2 * 0.5 + 0.2,
        ticks=False,
    )
    for i, run in enumerate(runs):
        copies = ", ".join(f"y[{j}]" for j in run) or "no output"
        x.notes[x_name, i] = f"x[{i}] is copied by {copies}."
        if not run:
            x.frame(0, i, palette.BAD, dashed=True)
    figure = Figure()
    figure.place(x)
    figure.place(y, 0, y_top)
    for j, source in enumerate(sources):
        sample = j + axis.exact / 2
        across = sample * y.cell_width
        figure.arrow((across, y_top), (across, 30), colour=palette.INK)
        figure.circle((across, y_top), 3.5)
        figure.text((y.middle(0, j)[0], y_top + 41), str(j), "middle", SMALL_SIZE, muted=True)
        figure.links.append(((y_name, j), (x_name, source)))
        figure.notes[y_name, j] = (
            f"y[{j}] looks at {sample:g} × {axis.inputs}/{axis.outputs} = "
            f"{draw.number(sample * axis.inputs / axis.outputs)}, which lies in x[{source}]."
        )
    for label, down in (("x", 15), ("y", y_top + 15)):
        figure.text((-14, down), label, "end", bold=True)
    where = "centre" if axis.exact else "left edge"
    return draw.add_title(figure, f"{mode}: each output looks up from its {where}")


def rulers_picture(inputs: int, outputs: int) -> Picture:
    axes = {mode: NearestAxis(inputs, outputs, exact=exact) for mode, exact in MODES.items()}
    plain, exact = (" ".join(str(len(run)) for run in _runs(axis)) for axis in axes.values())
    point = f"{inputs} → {outputs}. Copies of each pixel: " + (
        f"{plain} in both modes" if plain == exact else f"plain {plain}; exact {exact}"
    )
    rulers = (_ruler(axis, mode) for mode, axis in axes.items())
    return Picture(draw.column(draw.headline(point), *rulers), point, pinned=("plain x", 0))


@register
def nearest_rulers() -> Explorer:
    return Explorer(
        rulers_picture,
        {
            "inputs": controls.slider("inputs", 3, 1, 12),
            "outputs": controls.slider("outputs", 7, 1, 12),
        },
    )


def drift(axis: NearestAxis) -> float:
    """How far the average pixel moves to the right, in pixels of x."""
    return float((axis.inputs - 1) / 2 - axis.sources().mean())


@cache
def _scene(side: int) -> np.ndarray:
    return sample_image(side, side)


def _framed(image: np.ndarray, title: str, subtitle: str) -> Figure:
    figure = raster(image, (IMAGE_SIDE, IMAGE_SIDE), title=title, subtitle=subtitle)
    mast, deck = (place * IMAGE_SIDE for place in MAST_AND_DECK)
    guides = f"M{mast:.4g} 0v{IMAGE_SIDE}M0 {deck:.4g}h{IMAGE_SIDE}"
    figure.path(guides, stroke=palette.FOCUS, weight=1.5, dashed=True)
    return figure


def _copies_map(inputs: int, outputs: int, mode: str) -> Figure:
    ones = np.ones((1, 1, outputs, outputs))
    dx = ops.upsample_nearest2d_grad(ones, (1, 1, inputs, inputs), exact=MODES[mode])[0, 0]
    values = arguments.either(f"{value:g}" for value in sorted(set(dx.ravel().tolist())))
    size, title = (IMAGE_SIDE, IMAGE_SIDE), f"dx, {mode}: {values}"
    return raster(dx / dx.max(), size, title=title, colour=palette.X)


def image_picture(inputs: int, outputs: int, gradient: bool) -> Picture:
    x = _scene(inputs)
    images = [_framed(x, f"x, {inputs}×{inputs}", "dashed: the true mast and deck")]
    for mode, exact in MODES.items():
        axis = NearestAxis(inputs, outputs, exact=exact)
        moved = round(drift(axis), 2)
        way = "right and down" if moved > 0 else "left and up"
        subtitle = f"moved {abs(moved):g} input pixels {way}" if moved else "not moved"
        images.append(_framed(axis.forward(axis.forward(x, 0), 1), f"y, {mode}", subtitle))
    point = f"{inputs}×{inputs} to {outputs}×{outputs}: " + (
        f"y reads only {outputs**2:,} of the {inputs**2:,} pixels of x"
        if outputs < inputs
        else f"the {outputs**2:,} pixels of y are copies of the {inputs**2:,} in x"
    )
    rows = [draw.headline(point), draw.row(*images, gap=24)]
    if gradient:
        words = (
            "Send back a dy of ones, and dx counts the copies of each pixel. "
            "Stronger blue means more copies. An empty pixel was never read."
        )
        remark = Figure(IMAGE_SIDE)
        remark.place(draw.paragraph(words, IMAGE_SIDE - 20))
        rows.append(draw.row(remark, *(_copies_map(inputs, outputs, m) for m in MODES), gap=24))
    return Picture(draw.column(*rows, gap=12), point)


@register
def nearest_image() -> Explorer:
    return Explorer(
        image_picture,
        {
            "inputs": controls.slider("side of x", 16, 4, 64),
            "outputs": controls.slider("side of y", 21, 4, 64),
            "gradient": controls.switch("show dx"),
        },
    )


def _boxes(dy: np.ndarray, shape: tuple[int, int], mode: str) -> Figure:
    rows, columns = (
        _runs(NearestAxis(*sizes, exact=MODES[mode])) for sizes in zip(shape, dy.shape, strict=True)
    )
    dx = ops.upsample_nearest2d_grad(dy[None, None], (1, 1, *shape), exact=MODES[mode])[0, 0]
    chequers = np.indices(shape).sum(axis=0) % 2 * 0.5 + 0.2
    shade = chequers.repeat([*map(len, rows)], 0).repeat([*map(len, columns)], 1)
    top = draw.grid(dy, title=f"{mode}: dy, cut into boxes", colour=palette.Y, shade=shade, cell=28)
    bottom = draw.grid(
        dx, f"{mode} dx", title="dx, the sum of each box", shade=chequers * (dx > 0), cell=(42, 28)
    )
    frames = []
    for h, w in np.ndindex(shape):
        down, across, key = rows[h], columns[w], (f"{mode} dx", h, w)
        note = f"dx[{h}, {w}] = dy[{down.start}:{down.stop}, {across.start}:{across.stop}].sum()"
        bottom.notes[key] = f"{note} = {dx[h, w]:g}" + ("" if dx[h, w] else ": its box is empty.")
        if down and across:
            frames.append(top.box(down, across))
            top.spot((f"{mode} box", h, w), frames[-1], bottom.notes[key])
            top.links.append(((f"{mode} box", h, w), key))
    top.path(outline(frames), stroke=palette.INK, weight=1.5)
    panel = Figure(320)
    panel.place(draw.column(top, bottom, gap=12, align="origin"))
    return panel


def boxes_picture(height: int, width: int, dy_height: int, dy_width: int) -> Picture:
    dy = np.fromfunction(lambda h, w: (3 * h + w + w // 3) % 5 + 1, (dy_height, dy_width))
    boxes = height * width
    empty = boxes - min(height, dy_height) * min(width, dy_width)
    point = f"dy and dx both add up to {dy.sum():g}, in either mode"
    if empty:
        point += f". Empty boxes: {empty} of {boxes}"
    panels = draw.row(*(_boxes(dy, (height, width), mode) for mode in MODES))
    return Picture(draw.column(draw.headline(point), panels), point, pinned=("plain dx", 0, 0))


@register
def nearest_boxes() -> Explorer:
    return Explorer(
        boxes_picture,
        {
            "height": controls.slider("x height", 3, 1, 5),
            "width": controls.slider("x width", 3, 1, 6),
            "dy_height": controls.slider("y height", 4, 1, 7),
            "dy_width": controls.slider("y width", 7, 1, 10),
        },
    )
