"""Lesson 10: the band of weights, and which core has which strip."""

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.draw.cores import BOX_OPACITY
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.draw.raster import raster
from opsviz.ops import BilinearAxis
from opsviz.tiling.bilinear.layout import STRIP, Pass
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say, spanned

BAND_SIZE = (520, 300)
MAP_HEIGHT = 190
MAP_WIDTHS = {"width": 375, "height": 240}
BARRIER_X = 425
LABEL_HEIGHT = 14
DOUBLED = {
    later("both axes"): (2, 2),
    later("width"): (1, 2),
    later("height"): (2, 1),
    later("neither"): (1, 1),
}


def _enlarged(weights: np.ndarray, depth: int) -> Figure:
    """One strip's weights, enlarged. Rows past them, up to `depth`, are reserved and unused."""
    (used, columns), rows = weights.shape, max(len(weights), depth, 1)
    figure = Grid(rows, STRIP, 8, min(8, BAND_SIZE[1] / rows))
    filled = figure.box(range(used), range(columns))
    if used:
        figure.place(raster(weights, filled[2:], colour=palette.WEIGHT))
    if depth:
        beside = figure.box(range(used), range(columns, STRIP))
        figure.hatch([figure.box(range(used, rows), range(STRIP)), *[beside] * (columns < STRIP)])
        figure.rect(figure.box(range(rows), range(STRIP)), stroke=palette.INK, weight=1, radius=0)
    return figure


def band_picture(inputs: int, outputs: int, slot: bool, selected: Key | None) -> Picture:
    one = Pass("width", BilinearAxis(inputs, outputs), units=1, cores=1)
    a, strips = one.axis.matrix(), list(one.strips.pieces())
    reaches = list(map(range, *one.reaches(range(len(strips)))))
    chosen = min(int(selected[1]) if selected else 1, len(strips) - 1)

    whole = Grid(outputs, inputs, BAND_SIZE[0] / inputs, BAND_SIZE[1] / outputs)
    whole.place(raster(a, BAND_SIZE, colour=palette.WEIGHT))
    for strip, (pixels, reach) in enumerate(zip(strips, reaches, strict=True)):
        rect = whole.box(reach, pixels)
        whole.line((rect[0], 0), (rect[0], BAND_SIZE[1]), dashed=True)
        what = say(
            "Strip {strip} is {columns} of M.", strip=strip, columns=spanned("column", pixels)
        )
        reads = (
            say("It reads only {columns} of dy.", columns=spanned("column", reach))
            if reach
            else say("It reads nothing.")
        )
        whole.spot(("strip", strip), rect, f"{what} {reads}")
    whole.path(outline(map(whole.box, reaches, strips)), stroke=palette.INK, weight=1.5)
    whole.add_ticks(range(outputs), range(inputs), (say("column of dy"), say("column of M")))
    draw.add_title(whole, f"A_w: {outputs}×{inputs}", say("each strip's reach is framed"))

    pixels, reach = strips[chosen], reaches[chosen]
    enlarged = _enlarged(a[reach.start : reach.stop, pixels.start : pixels.stop], one.depth * slot)
    size = f"{len(reach)}×{len(pixels)}"
    subtitle = (
        say("{size} in a slot of {depth}×{strip}", size=size, depth=one.depth, strip=STRIP)
        if slot
        else say("{size} weights", size=size)
    )
    draw.add_title(enlarged, say("strip {chosen}, enlarged", chosen=chosen), subtitle)

    kept = sum(len(reach) * len(pixels) for reach, pixels in zip(reaches, strips, strict=True))
    point = say(
        "With {strips}, the products use {kept:,} of the matrix's {size:,} entries ({ratio:.0%})",
        strips=counted(len(strips), "strip"),
        kept=kept,
        size=a.size,
        ratio=kept / a.size,
    )
    if slot:
        longest = counted(max(map(len, reaches)), "column")
        point = say(
            "The longest reach is {longest} of dy; the tiler reserves K = {depth}",
            longest=longest,
            depth=one.depth,
        )
    figure = draw.column(draw.headline(point), draw.row(whole, enlarged))
    return Picture(figure, point, pinned=("strip", chosen))


@register
def bilinear_band() -> Explorer:
    return Explorer(
        band_picture,
        {
            "inputs": controls.slider(say("dx width"), 96, 16, 128),
            "outputs": controls.slider(say("dy width"), 192, 8, 256, 8),
            "slot": controls.switch(say("show the slot")),
        },
    )


def _reason(one: Pass, strip: int) -> str:
    """Who has one strip, and why."""
    core, units = one.owner(strip * STRIP), counted(one.units, one.unit)
    if strip < one.whole_each * one.cores:
        return say(
            "Strip {strip} is whole: each core takes {whole_each} in order.",
            strip=strip,
            whole_each=one.whole_each,
        )
    offer = say(
        "Strip {strip} is a leftover, and is offered {cores}",
        strip=strip,
        cores=counted(one.cores_on_offer, "core"),
    )
    if one.group.count == 1:
        return say(
            "{offer}. Core {core} does its {units} alone.", offer=offer, core=core, units=units
        )
    least = say(" (the least allowed)") * (one.group.size == one.least_units)
    return say(
        "{offer}. Cores {core} to {last} divide its {units}, up to {size:,} each{least}.",
        offer=offer,
        core=core,
        last=core + one.group.count - 1,
        units=units,
        size=one.group.size,
        least=least,
    )


def _box(one: Pass, strip: int, units: range) -> Rect:
    """A tail is drawn as large as a full strip, and so is the last member's share of rows."""
    width = MAP_WIDTHS[one.name]
    if one.name == "height":
        across, down = width / one.units, MAP_HEIGHT / one.strips.count
        return units.start * across, strip * down, len(units) * across, down
    members = 1 if len(units) == one.units else one.group.count
    across, down = width / one.strips.count, MAP_HEIGHT / members
    return strip * across, one.group.owner(units.start) * down, across, down


def _number(figure: Figure, box: Rect, core: int) -> None:
    x, y, width, height = box
    middle = x + width / 2, y + height / 2
    if height < LABEL_HEIGHT:  # the members of a lone leftover: beside the map, in two columns
        middle = x + width + 12 + 18 * (core % 2), middle[1]
        figure.line((x + width, middle[1]), (middle[0] - 8, middle[1]), weight=0.6)
    elif width < 20 and height > 3 * LABEL_HEIGHT:  # narrow strips: high and low in turn
        middle = middle[0], middle[1] + (round(x / width) % 2 - 0.5) * LABEL_HEIGHT
    figure.text(middle, str(core), "middle", SMALL_SIZE)


def _pass_map(one: Pass, result: str) -> Figure:
    """The pass's result. Strips are columns in the width pass and rows in the height pass."""
    across, strips, width = one.name == "width", range(one.strips.count), MAP_WIDTHS[one.name]
    rows, columns = (1, len(strips)) if across else (len(strips), one.units)
    figure = Grid(rows, columns, width / columns, MAP_HEIGHT / rows)
    if across:
        figure.add_ticks(
            None, strips, (say("{units:,} rows of all planes", units=one.units), say("strip"))
        )
    else:
        figure.add_ticks(strips, range(one.units), (say("strip"), say("plane")))
    jobs = [(*job, core) for core in range(one.cores) for job in one.jobs(core)]
    boxes = [(_box(one, pixels.start // STRIP, units), core) for pixels, units, core in jobs]
    for core in range(one.cores_used):
        mine = outline(box for box, owner in boxes if owner == core)
        figure.path(mine, palette.core_colour(core), BOX_OPACITY, palette.INK, 0.8)
    for place, ((pixels, units, core), (box, _)) in enumerate(zip(jobs, boxes, strict=True)):
        note = say(
            "Core {core}: {pixels}, {units}.\n{reason}",
            core=core,
            pixels=spanned("column" if across else "row", pixels),
            units=spanned(one.unit, units),
            reason=_reason(one, pixels.start // STRIP),
        )
        _number(figure, box, core)
        figure.spot((one.name, place), box, note)
        figure.links.append(((one.name, place), (f"{one.name} core", core)))
    dealt = say(
        "{strips}: {one.whole_each} a core, {one.leftovers} left over",
        strips=counted(len(strips), "strip"),
        one=one,
    )
    copies = say(" (a copy)") * one.step_is_one
    return draw.add_title(
        figure,
        say(
            "{name} pass: who writes {result}{copies}",
            name=say(one.name),
            result=result,
            copies=copies,
        ),
        dealt,
    )


def _skipped(one: Pass) -> Figure:
    figure = Figure()
    figure.hatch([(0, 0, MAP_WIDTHS[one.name], MAP_HEIGHT)], step=14)
    figure.cover(0, -16)  # in place of tick labels, to keep the two titles level
    return draw.add_title(
        figure,
        say("{name} pass: skipped", name=say(one.name)),
        say("the {name} has a step of 1", name=say(one.name)),
    )


def strips_picture(height: int, width: int, planes: int, cores: int, doubled: str) -> Picture:
    down, across = DOUBLED[doubled]
    plan = tiling.upsample_bilinear2d_grad(
        (1, planes, height, width),
        (height * down, width * across),
        chip=Chip(2 * cores, cores, CHIPS["ascend910b"].ub_bytes),
    )
    layout, figure, uses = plan.layout, Figure(), []
    for place, one in enumerate((layout.width, layout.height)):
        x = place * (BARRIER_X + 50)
        if one not in layout.passes:
            figure.place(_skipped(one), x)
            continue
        loads = one.loads() * (1 if one is layout.width else width)
        bars = draw.load_bars(
            loads,
            cores,
            f"{one.name} core",
            size=(MAP_WIDTHS[one.name], 60),
            mean_load=False,
        )
        figure.place(_pass_map(one, "dx" if one is layout.passes[-1] else "M"), x)
        figure.place(bars, x, MAP_HEIGHT + 30)
        uses.append(
            say(
                "{ratio:.0%} in the {name} pass",
                ratio=loads.sum() / cores / loads.max(),
                name=say(one.name),
            )
        )
    if len(layout.passes) == 2:
        x = BARRIER_X
        figure.line((x, -56), (x, 62), colour=palette.INK, weight=2)
        figure.text((x, 90), say("barrier"), "middle", SMALL_SIZE, bold=True, upright=True)
        figure.line((x, 118), (x, MAP_HEIGHT), colour=palette.INK, weight=2)

    point = say(
        "Use of {cores}: {uses}", cores=counted(cores, "cube core"), uses=say(", ").join(uses)
    )
    parts = [draw.headline(point), figure]
    if plan.defects:
        remark = say(
            "The plan lists an upstream defect at this size. Lesson 17 makes a puzzle of it."
        )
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
            "height": controls.slider(say("dx height"), 80, 8, 208, 2),
            "width": controls.slider(say("dx width"), 96, 8, 464, 8),
            "planes": controls.slider(say("planes"), 3, 1, 12),
            "cores": controls.slider(say("cube cores"), 4, 1, 24),
            "doubled": controls.choice(
                say("doubled"), "both axes", {say(axes): axes for axes in DOUBLED}
            ),
        },
    )
