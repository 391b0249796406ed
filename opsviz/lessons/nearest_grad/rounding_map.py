"""Lesson 07: the sizes at which float32 sends a gradient to the wrong pixel."""

from functools import cache

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.lessons.nearest_grad.explorers import MODES
from opsviz.lessons.nearest_grad.slips import LARGEST, Slip, slips
from opsviz.ops.nearest import NearestAxis
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import say

CELL = 6
SIDE = LARGEST * CELL
PANEL_WIDTH = 310


def _cell(inputs: int, outputs: int, margin: int = 0) -> Rect:
    side = CELL + 2 * margin
    return (inputs - 1) * CELL - margin, SIDE - outputs * CELL - margin, side, side


def _mark(figure: Figure, cells: list[Rect], backward: bool) -> None:
    if backward:
        figure.path(outline(cells), palette.BAD, 1)
    else:
        figure.path(outline(cells), stroke=palette.INK, weight=1.2)


@cache
def _map(exact: bool) -> Figure:
    figure = Figure(SIDE, SIDE)
    figure.rect((0, 0, SIDE, SIDE), palette.NEUTRAL, 0.1, radius=0)
    figure.line((0, SIDE), (SIDE, 0), dashed=True)
    figure.text((10, SIDE - 130), say("enlarging"), size=SMALL_SIZE, muted=True)
    figure.text((70, SIDE - 14), say("shrinking"), size=SMALL_SIZE, muted=True)
    for size in (1, *range(8, LARGEST + 1, 8)):
        at = (size - 0.5) * CELL
        figure.text((at, SIDE + 11), str(size), "middle", SMALL_SIZE, muted=True)
        figure.text((-6, SIDE - at), str(size), "end", SMALL_SIZE, muted=True)
    figure.text((SIDE / 2, SIDE + 28), say("pixels of x"), "middle", SMALL_SIZE, muted=True)
    figure.text((-32, SIDE / 2), say("pixels of y"), "middle", SMALL_SIZE, muted=True, upright=True)
    for backward, left in ((True, 0), (False, 195)):
        pairs = [p for p, s in slips(exact).items() if (s.copied == s.unrounded) == backward]
        _mark(figure, [(left, -17, CELL, CELL), *(_cell(*pair) for pair in pairs)], backward)
        label = (
            say("the backward pass slips ({count})", count=len(pairs))
            if backward
            else say("the forward pass slips ({count})", count=len(pairs))
        )
        figure.text((left + 13, -14), label, size=SMALL_SIZE)
    for pair in slips(exact):
        figure.spot(("pair", *pair), _cell(*pair, margin=3))
    return figure


def _working(axis: NearestAxis, slip: Slip) -> Figure:
    """Both float32 calculations, at the boundary that the output's sample point lies on."""
    j, edge, half = slip.output, slip.unrounded, np.float32(axis.exact / 2)
    position, start = (np.float32(j) + half) * axis.step, np.float32(edge) * axis.factor - half
    forward = f"{j + half:g} × {axis.step:.9g} = {position:.9g}"
    backward = f"{edge} × {axis.factor:.9g}{' − 0.5' * axis.exact} = {start:.9g}"
    steps = [
        (
            say("Without rounding"),
            say("y[{j}] looks exactly at the start of x[{edge}].", j=j, edge=edge),
            palette.NEUTRAL,
        ),
        (
            say("Forward: y[{j}] copies x[{copied}]", j=j, copied=slip.copied),
            say("{forward}\nRound down: {copied}.", forward=forward, copied=slip.copied),
            palette.GOOD if slip.copied == edge else palette.BAD,
        ),
        (
            say("Backward: dy[{j}] goes to dx[{credited}]", j=j, credited=slip.credited),
            say(
                "{backward}\nRound up: the run of x[{edge}] starts at {start}.",
                backward=backward,
                edge=edge,
                start=axis.ceiling_edges(edge),
            ),
            palette.GOOD if slip.credited == edge else palette.BAD,
        ),
    ]
    verdicts = {palette.GOOD: "✓ ", palette.BAD: "✗ ", palette.NEUTRAL: ""}
    boxes = (draw.callout(verdicts[c] + title, text, c, PANEL_WIDTH) for title, text, c in steps)
    return draw.column(*boxes, gap=10)


def map_picture(inputs: int, outputs: int, exact: bool) -> Picture:
    figure = Figure()
    figure.place(_map(exact))
    x, y, _, _ = _cell(inputs, outputs)
    figure.circle((x + CELL / 2, y + CELL / 2), 8, "none", stroke=palette.INK)
    if slip := slips(exact).get((inputs, outputs)):
        panel = _working(NearestAxis(inputs, outputs, exact=exact), slip)
    else:
        agreed = say("Every gradient goes back to the pixel that was copied.")
        panel = draw.callout(say("✓ The two directions agree"), agreed, palette.GOOD, PANEL_WIDTH)
    figure.place(
        draw.add_title(
            panel, say("{inputs} → {outputs} (circled)", inputs=inputs, outputs=outputs)
        ),
        SIDE + 28,
        0,
    )
    figure.text((SIDE + 28, SIDE - 6), say("Click a mark to see its arithmetic."), muted=True)
    point = say(
        "In float32, {count} of {pairs:,} size pairs misplace a gradient",
        count=len(slips(exact)),
        pairs=LARGEST**2,
    )
    whole = draw.column(draw.headline(point), figure, gap=12)
    return Picture(whole, point, pinned=("pair", inputs, outputs) if slip else None)


@register
def nearest_rounding_map() -> Explorer:
    return Explorer(
        map_picture,
        {
            "inputs": controls.slider(say("pixels of x"), 28, 1, LARGEST),
            "outputs": controls.slider(say("pixels of y"), 4, 1, LARGEST),
            "exact": controls.choice(
                say("mode"), False, {say(mode): on for mode, on in MODES.items()}
            ),
        },
        picks={"pair": ("inputs", "outputs")},
    )
