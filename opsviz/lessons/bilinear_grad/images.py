"""Lessons 07 and 09: the boat resized in two modes, and where its gradient goes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from opsviz import arguments, draw
from opsviz.draw import Figure, Picture, number, palette
from opsviz.draw.raster import raster
from opsviz.draw.sample import DECK, MAST, sample_image
from opsviz.lessons.bilinear_grad import explorers as bilinear
from opsviz.ops.bilinear import BilinearAxis
from opsviz.ops.nearest import NearestAxis
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import later, say

ONE_OF_THREE = (236, 236)
ONE_OF_FOUR = (176, 176)

_boat = cache(sample_image)


def _picture(point: str, images: list[Figure]) -> Picture:
    return Picture(draw.column(draw.headline(point), draw.row(*images, gap=22)), point)


def _values(dx: np.ndarray) -> str:
    found = [f"{value:g}" for value in sorted(set(dx.round(2).ravel().tolist()))]
    if len(found) > 3:
        return say("values from {first} to {last}", first=found[0], last=found[-1])
    return say("every value is {choices}", choices=arguments.either(found))


def _backward(matrices: dict[str, np.ndarray]) -> Picture:
    """dx for a dy of ones. Each mode is given as its matrix A for one axis."""
    outputs, inputs = next(iter(matrices.values())).shape
    dxs = {mode: np.outer(a.sum(0), a.sum(0)) for mode, a in matrices.items()}
    most = max(dx.max() for dx in dxs.values())
    ones = say("{outputs}×{outputs} ones", outputs=outputs)
    images = [raster([[0.6]], ONE_OF_THREE, title="dy", subtitle=ones, colour=palette.Y)]
    for mode, dx in dxs.items():
        unread = int((dx < 1e-9).sum())
        title, subtitle = (
            say("dx, {mode}", mode=mode),
            _values(dx) + say("; {unread:,} get none", unread=unread) * bool(unread),
        )
        tints = dx / most * 0.9
        images.append(raster(tints, ONE_OF_THREE, title=title, subtitle=subtitle, colour=palette.X))
    point = say(
        "A total gradient of {total:,} goes back to {pixels:,} pixels. Stronger blue is more",
        total=outputs**2,
        pixels=inputs**2,
    )
    return _picture(point, images)


def drift(axis: NearestAxis) -> float:
    """How far the average pixel moves to the right, in pixels of x."""
    return float((axis.inputs - 1) / 2 - axis.sources().mean())


def _with_guides(image: np.ndarray, title: str, subtitle: str) -> Figure:
    figure, side = raster(image, ONE_OF_THREE, title=title, subtitle=subtitle), ONE_OF_THREE[0]
    guides = f"M{MAST * side:.4g} 0v{side}M0 {DECK * side:.4g}h{side}"
    figure.path(guides, stroke=palette.FOCUS, weight=1.5, dashed=True)
    return figure


def nearest_picture(inputs: int, outputs: int, direction: str) -> Picture:
    axes = {
        mode: NearestAxis(inputs, outputs, exact=mode == "exact")
        for mode in (later("plain"), later("exact"))
    }
    if direction == "backward":
        return _backward({say(mode): axis.matrix() for mode, axis in axes.items()})
    x = _boat(inputs, inputs)
    images = [_with_guides(x, "x", say("dashed: the true mast and deck"))]
    for mode, axis in axes.items():
        moved = round(drift(axis), 2)
        way = say("right and down") if moved > 0 else say("left and up")
        subtitle = (
            say("moved {way}: {moved:g} pixels of x", way=way, moved=abs(moved))
            if moved
            else say("not moved")
        )
        images.append(
            _with_guides(
                x[axis.sources()][:, axis.sources()], say("y, {mode}", mode=say(mode)), subtitle
            )
        )
    point = (
        say(
            "y reads only {outputs:,} of the {inputs:,} pixels of x",
            outputs=outputs**2,
            inputs=inputs**2,
        )
        if outputs < inputs
        else say(
            "the {outputs:,} pixels of y are copies of the {inputs:,} in x",
            outputs=outputs**2,
            inputs=inputs**2,
        )
    )
    return _picture(
        say(
            "{inputs}×{inputs} to {outputs}×{outputs}: {point}",
            inputs=inputs,
            outputs=outputs,
            point=point,
        ),
        images,
    )


def bilinear_picture(inputs: int, outputs: int, direction: str) -> Picture:
    matrices = {
        mode: BilinearAxis(inputs, outputs, on, dtype="float64").matrix()
        for on, mode in bilinear.MODES.items()
    }
    if direction == "backward":
        return _backward(matrices)
    x = _boat(inputs, inputs)
    ys = [a @ x @ a.T for a in matrices.values()]
    gap = np.abs(ys[0] - ys[1])
    panels = [(x, "x", say("black is 0, white is 1"), "")]
    for y, (on, mode) in zip(ys, bilinear.MODES.items(), strict=True):
        panels.append((y, say("y, {mode}", mode=mode), f"align_corners={on}", ""))
    panels.append(
        (gap / max(gap.max(), 0.01), say("their difference"), say("stronger is more"), palette.Y)
    )
    images = [
        raster(values, ONE_OF_FOUR, title=title, subtitle=subtitle, colour=colour)
        for values, title, subtitle, colour in panels
    ]
    point = (
        say("the two modes differ by up to {gap}", gap=number(gap.max()))
        if gap.max() > 1e-9
        else say("the two modes agree")
    )
    return _picture(
        say(
            "{inputs}×{inputs} to {outputs}×{outputs}: {point}",
            inputs=inputs,
            outputs=outputs,
            point=point,
        ),
        images,
    )


def _explorer(view: Callable[[int, int, str], Picture], outputs: int) -> Explorer:
    return Explorer(
        view,
        {
            "inputs": controls.slider(say("side of x"), 16, 4, 64),
            "outputs": controls.slider(say("side of y"), outputs, 4, 64),
            "direction": controls.choice(
                say("direction"),
                "forward",
                {say("forward"): "forward", say("backward"): "backward"},
            ),
        },
    )


@register
def nearest_image() -> Explorer:
    return _explorer(nearest_picture, outputs=21)


@register
def bilinear_image() -> Explorer:
    return _explorer(bilinear_picture, outputs=64)
