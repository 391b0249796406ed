"""Lesson 07: which outputs are copies of which input."""

from itertools import pairwise

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.ops.nearest import NearestAxis
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import later, say

MODES = {later("plain"): False, later("exact"): True}
RULER_WIDTH = 672


def _runs(axis: NearestAxis) -> list[range]:
    return [range(*run) for run in pairwise(axis.edges().tolist())]


def _ruler(axis: NearestAxis, mode: str) -> Figure:
    """y over x, at the same length. Each output looks straight down from its sample point."""
    runs, sources = _runs(axis), axis.sources().tolist()
    x_name, y_name, x_top = f"{mode} x", f"{mode} y", 64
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
        copies = ", ".join(f"y[{j}]" for j in run)
        x.notes[x_name, i] = (
            say("In {mode} mode, x[{i}] is copied by {copies}.", mode=say(mode), i=i, copies=copies)
            if run
            else say("In {mode} mode, x[{i}] is copied by no output.", mode=say(mode), i=i)
        )
        if not run:
            x.frame(0, i, palette.BAD, dashed=True)
    figure = Figure()
    figure.place(y)
    figure.place(x, 0, x_top)
    for j, source in enumerate(sources):
        sample = j + axis.exact / 2
        across = sample * y.cell_width
        figure.arrow((across, 30), (across, x_top), colour=palette.INK)
        figure.circle((across, 30), 3.5)
        figure.text((y.middle(0, j)[0], -9), str(j), "middle", SMALL_SIZE, muted=True)
        figure.links.append(((y_name, j), (x_name, source)))
        figure.notes[y_name, j] = say(
            "In {mode} mode, y[{j}] looks at {sample:g} × {axis.inputs}/{axis.outputs} = "
            "{position}, "
            "which lies in x[{source}].",
            mode=say(mode),
            j=j,
            sample=sample,
            axis=axis,
            position=draw.number(sample * axis.inputs / axis.outputs),
            source=source,
        )
    for label, down in (("y", 15), ("x", x_top + 15)):
        figure.text((-14, down), label, "end", bold=True)
    where = say("centre") if axis.exact else say("left edge")
    return draw.add_title(
        figure, say("{mode}: each output looks down from its {where}", mode=say(mode), where=where)
    )


def rulers_picture(inputs: int, outputs: int) -> Picture:
    axes = {mode: NearestAxis(inputs, outputs, exact=exact) for mode, exact in MODES.items()}
    plain, exact = (" ".join(str(len(run)) for run in _runs(axis)) for axis in axes.values())
    point = say("{inputs} → {outputs}. Copies of each pixel: ", inputs=inputs, outputs=outputs) + (
        say("{plain} in both modes", plain=plain)
        if plain == exact
        else say("plain {plain}; exact {exact}", plain=plain, exact=exact)
    )
    rulers = (_ruler(axis, mode) for mode, axis in axes.items())
    return Picture(draw.column(draw.headline(point), *rulers), point, pinned=("plain x", 0))


@register
def nearest_rulers() -> Explorer:
    return Explorer(
        rulers_picture,
        {
            "inputs": controls.slider(say("pixels of x"), 3, 1, 12),
            "outputs": controls.slider(say("pixels of y"), 7, 1, 12),
        },
    )


def _boxes(dy: np.ndarray, shape: tuple[int, int], mode: str) -> Figure:
    rows, columns = (
        _runs(NearestAxis(*sizes, exact=MODES[mode])) for sizes in zip(shape, dy.shape, strict=True)
    )
    dx = ops.upsample_nearest2d_grad(dy[None, None], (1, 1, *shape), exact=MODES[mode])[0, 0]
    chequers = np.indices(shape).sum(axis=0) % 2 * 0.5 + 0.2
    shade = chequers.repeat([*map(len, rows)], 0).repeat([*map(len, columns)], 1)
    top = draw.grid(
        dy,
        title=say("{mode}: dy, cut into boxes", mode=say(mode)),
        colour=palette.Y,
        shade=shade,
        cell=27,
    )
    bottom = draw.grid(
        dx,
        f"{mode} dx",
        title=say("dx, the sum of each box"),
        shade=chequers * (dx > 0),
        cell=(42, 27),
    )
    frames = []
    for h, w in np.ndindex(shape):
        down, across, key = rows[h], columns[w], (f"{mode} dx", h, w)
        note = f"dx[{h}, {w}] = dy[{down.start}:{down.stop}, {across.start}:{across.stop}].sum()"
        bottom.notes[key] = f"{note} = {dx[h, w]:g}" + (
            "" if dx[h, w] else say(": its box is empty.")
        )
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
    point = say("dy and dx both add up to {total:g}, in either mode", total=dy.sum())
    if empty:
        point += say(". Empty boxes: {empty} of {boxes}", empty=empty, boxes=boxes)
    panels = draw.row(*(_boxes(dy, (height, width), mode) for mode in MODES))
    return Picture(draw.column(draw.headline(point), panels), point, pinned=("plain dx", 0, 0))


@register
def nearest_boxes() -> Explorer:
    return Explorer(
        boxes_picture,
        {
            "height": controls.slider(say("dx height"), 3, 1, 5),
            "width": controls.slider(say("dx width"), 3, 1, 6),
            "dy_height": controls.slider(say("dy height"), 4, 1, 7),
            "dy_width": controls.slider(say("dy width"), 7, 1, 10),
        },
    )
