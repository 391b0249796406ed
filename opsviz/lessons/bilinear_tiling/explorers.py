"""Lesson 10: the band of weights, and which core has which strip."""

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.raster import raster
from opsviz.ops.bilinear import BilinearAxis
from opsviz.tiling.bilinear.layout import STRIP, Pass
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, spanned

BAND_SIZE = (520, 300)
MAP_SIZE = (310, 200)
PANEL_WIDTH = 370
DOUBLED = {"both axes": (2, 2), "width": (1, 2), "height": (2, 1), "neither": (1, 1)}


def _enlarged(weights: np.ndarray, depth: int) -> Figure:
    """One strip's weights, enlarged. Rows past them, up to `depth`, are reserved and unused."""
    (used, columns), rows = weights.shape, max(len(weights), depth)
    figure = Grid(rows, STRIP, 8, min(8, BAND_SIZE[1] / rows))
    filled = figure.box(range(used), range(columns))
    figure.place(raster(weights, filled[2:], colour=palette.WEIGHT))
    if depth:
        beside = figure.box(range(used), range(columns, STRIP))
        figure.hatch([figure.box(range(used, rows), range(STRIP)), *[beside] * (columns < STRIP)])
        figure.rect(figure.box(range(rows), range(STRIP)), stroke=palette.INK, weight=1, radius=0)
    return figure


def band_picture(inputs: int, outputs: int, slot: bool, selected: Key | None) -> Picture:
    one = Pass("width", BilinearAxis(inputs, outputs), units=1, cores=1)
    a, strips = one.axis.matrix(), list(one.strips.pieces())
    windows = list(map(range, *one.reaches(range(len(strips)))))
    chosen = min(int(selected[1]) if selected else 1, len(strips) - 1)

    whole = Grid(outputs, inputs, BAND_SIZE[0] / inputs, BAND_SIZE[1] / outputs)
    whole.place(raster(a, BAND_SIZE, colour=palette.WEIGHT))
    for strip, (pixels, window) in enumerate(zip(strips, windows, strict=True)):
        rect = whole.box(window, pixels)
        whole.line((rect[0], 0), (rect[0], BAND_SIZE[1]), dashed=True)
        note = (
            f"is {spanned('column', pixels)} of M. It reads only {spanned('column', window)} of dy."
        )
        whole.spot(("strip", strip), rect, f"Strip {strip} {note}")
    whole.path(outline(map(whole.box, windows, strips)), stroke=palette.INK, weight=1.5)
    whole.add_ticks(range(outputs), range(inputs), ("column of dy", "column of M"))
    draw.add_title(whole, f"A_w: {outputs}×{inputs}", "each strip's window is framed")

    pixels, window = strips[chosen], windows[chosen]
    enlarged = _enlarged(
        a[window.start : window.stop, pixels.start : pixels.stop], one.depth * slot
    )
    size = f"{len(window)}×{len(pixels)}"
    subtitle = f"{size} in a slot of {one.depth}×{STRIP}" if slot else f"{size} weights"
    draw.add_title(enlarged, f"strip {chosen}, enlarged", subtitle)

    kept = sum(len(window) * len(pixels) for window, pixels in zip(windows, strips, strict=True))
    point = (
        f"With {counted(len(strips), 'strip')}, the products use {kept:,} of the matrix's "
        f"{a.size:,} entries ({kept / a.size:.0%})"
    )
    if slot:
        longest = counted(max(map(len, windows)), "column")
        point = f"The longest window is {longest} of dy; the tiler reserves K = {one.depth}"
    figure = draw.column(draw.headline(point), draw.row(whole, enlarged))
    return Picture(figure, point, pinned=("strip", chosen))


@register
def bilinear_band() -> Explorer:
    return Explorer(
        band_picture,
        {
            "inputs": controls.slider("dx width", 96, 16, 128, 8),
            "outputs": controls.slider("dy width", 192, 8, 256, 8),
            "slot": controls.switch("show the slot"),
        },
    )


def _reason(one: Pass, strip: int) -> str:
    """Who has one strip, and why."""
    core, units = one.owner(strip * STRIP), counted(one.units, one.unit)
    if strip < one.whole_each * one.cores:
        return f"Strip {strip} is whole: each core takes {one.whole_each} in order."
    offer = f"Strip {strip} is a leftover, and is offered {counted(one.cores_on_offer, 'core')}"
    if one.group.count == 1:
        return f"{offer}. Core {core} does its {units} alone."
    least = " (the least allowed)" * (one.group.size == one.least_units)
    return (
        f"{offer}. Cores {core} to {core + one.group.count - 1} divide its {units}, "
        f"up to {one.group.size:,} each{least}."
    )


def _pass_map(one: Pass, result: str) -> Figure:
    """The pass's result. Strips are columns in the width pass and rows in the height pass."""
    across = one.name == "width"
    jobs = [(pixels, units, core) for core in range(one.cores) for pixels, units in one.jobs(core)]
    figure = draw.box_map(
        (one.units, one.axis.inputs) if across else (one.axis.inputs, one.units),
        [
            (units, pixels, core) if across else (pixels, units, core)
            for pixels, units, core in jobs
        ],
        one.name,
        cell=MAP_SIZE,
        fit=MAP_SIZE,
        axes=("row, all planes stacked", "column") if across else ("row", "plane"),
        bars=f"{one.name} core",
    )
    for place, (pixels, units, core) in enumerate(jobs):
        figure.notes[one.name, place] = (
            f"Core {core}: {spanned('column' if across else 'row', pixels)}, "
            f"{spanned(one.unit, units)}.\n{_reason(one, pixels.start // STRIP)}"
        )
    dealt = (
        f"{counted(one.strips.count, 'strip')}: {one.whole_each} for each core, "
        f"{one.leftovers} left over"
    )
    copies = " (a copy)" * one.step_is_one
    return draw.add_title(figure, f"{one.name} pass: who writes {result}{copies}", dealt)


def _skipped(one: Pass) -> Figure:
    figure = Figure()
    figure.hatch([(0, 0, *MAP_SIZE)], step=14)
    figure.cover(0, -16)  # in place of tick labels, to keep the two titles level
    return draw.add_title(figure, f"{one.name} pass: skipped", f"the {one.name} has a step of 1")


def strips_picture(height: int, width: int, planes: int, cores: int, doubled: str) -> Picture:
    down, across = DOUBLED[doubled]
    plan = tiling.upsample_bilinear2d_grad(
        (1, planes, height, width),
        (height * down, width * across),
        chip=Chip(2 * cores, cores, CHIPS["ascend910b"].ub_bytes),
    )
    layout, figure, uses = plan.layout, Figure(), []
    for place, one in enumerate((layout.width, layout.height)):
        x = place * (PANEL_WIDTH + 30)
        if one not in layout.passes:
            figure.place(_skipped(one), x)
            continue
        loads = one.loads() * (1 if one is layout.width else width)
        bars = draw.load_bars(
            loads, cores, f"{one.name} core", size=(MAP_SIZE[0], 72), even_share=False
        )
        figure.place(_pass_map(one, "dx" if one is layout.passes[-1] else "M"), x)
        figure.place(bars, x, MAP_SIZE[1] + 30)
        uses.append(f"{loads.sum() / cores / loads.max():.0%} in the {one.name} pass")
    if len(layout.passes) == 2:
        x = MAP_SIZE[0] + 17
        figure.line((x, -56), (x, 62), colour=palette.INK, weight=2)
        figure.text((x, 90), "barrier", "middle", SMALL_SIZE, bold=True, upright=True)
        figure.line((x, 118), (x, figure.bottom), colour=palette.INK, weight=2)

    point = f"Use of {counted(cores, 'cube core')}: {', '.join(uses)}"
    parts = [draw.headline(point), figure]
    if plan.defects:
        remark = "The plan lists an upstream defect at this size. Lesson 17 makes a puzzle of it."
        parts.append(draw.paragraph(f"⚠ {remark}", bold=True))
    first = layout.passes[0]
    # Core 0's last job: its part of a leftover strip, if there is one.
    pinned = first.name, len(list(first.jobs(0))) - 1
    return Picture(draw.column(*parts, gap=12), point, pinned=pinned)


@register
def bilinear_strips() -> Explorer:
    return Explorer(
        strips_picture,
        {
            "height": controls.slider("dx height", 80, 8, 208, 8),
            "width": controls.slider("dx width", 96, 8, 208, 8),
            "planes": controls.slider("planes", 3, 1, 12),
            "cores": controls.slider("cube cores", 4, 1, 24),
            "doubled": controls.choice("doubled", "both axes", list(DOUBLED)),
        },
    )
