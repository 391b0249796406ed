"""Which core has which part of the work. A map draws runs, never cells, so any size is quick."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Grid
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.text import text_width
from opsviz.tiling.batch_norm.layout import InferenceTiles, SplitRows, WholeChannels
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import SimtPool, TiledPool
from opsviz.tiling.scatter.layout import BucketRanges, Lines, SourceLines, WholeHeads
from opsviz.tiling.splits import Box, Cut, GridStride, ceil_div
from opsviz.words import counted, spanned

RUNS_A_LINE = 16
MAX_LINES = 8
LINE_HEIGHT = 22

Run = tuple[range, int]
"""Consecutive items, and the core that has them."""
Loads = Mapping[str, np.ndarray]
"""Stage -> the elements of each core."""


def core_map(plan: Plan, loads: Loads, name: str, width: float) -> Figure:
    """Each box is a spot that starts with `name`. Its note gives that core's `loads` too."""
    layout = plan.layout
    if isinstance(layout, CubeBilinear):
        return draw.column(*(_strips(one, loads, name, width) for one in layout.passes), gap=10)
    runs, unit, caption = _runs(plan)
    boxes = layout.box if isinstance(layout, TiledPool | InferenceTiles) else None
    parts = [draw.paragraph(caption, width, SMALL_SIZE, muted=True)]
    if runs := [(items, core) for items, core in runs if items]:
        parts.append(_wrapped(runs, unit, loads, name, width, boxes))
    return draw.column(*parts, gap=6)


def _runs(plan: Plan) -> tuple[list[Run], str, str]:
    """(the runs in order, what an item is, a caption)."""
    layout = plan.layout
    if isinstance(layout, SimtPool):
        return _dealt(layout.cells, "cell", "of dx")
    if isinstance(layout, SimtNearest):
        return _dealt(layout.items, "pixel", "of one image of dx")
    if isinstance(layout, BucketRanges):
        loads = layout.ranges.loads().tolist() * layout.heads
        unit, caption = "bucket", f"of {counted(layout.heads, 'head')}, in order"
    else:
        loads = layout.shares.loads().tolist()
        unit, caption = _shared_item(layout)
    edges = pairwise(accumulate(loads, initial=0))
    runs = [(range(*ends), core) for core, ends in enumerate(edges)]
    return runs, unit, f"{counted(sum(loads), unit)} {caption}."


def _shared_item(layout: object) -> tuple[str, str]:
    if isinstance(layout, TiledPool | InferenceTiles):
        return "tile", f"of {layout.tile} in order, with dx seen as {layout.problem.shape}"
    if isinstance(layout, WholeChannels):
        return "channel", f"of dx in order, each of {layout.problem.values_per_channel:,} values"
    if isinstance(layout, SplitRows):
        return "row", f"of dx in order, each of {math.prod(layout.problem.shape[1:]):,} values"
    if isinstance(layout, WholeHeads):
        return "head", f"in order, each with {counted(layout.buckets, 'bucket')}"
    assert isinstance(layout, Lines)
    tensor = "src" if isinstance(layout, SourceLines) else "the sums"
    return "line", f"of {tensor} in order, each of {counted(layout.tail, 'value')}"


def _dealt(split: GridStride, unit: str, whose: str) -> tuple[list[Run], str, str]:
    turns = Cut(min(split.items, split.stride), split.threads).pieces()
    caption = f"{counted(split.items, unit)} {whose} in order, dealt {split.threads:,} at a time."
    if split.rounds > 1:
        caption += f" This is the first of {split.rounds:,} rounds, which all go in this order."
    return [(turn, split.owner(turn.start)) for turn in turns], unit, caption


def _wrapped(
    runs: Sequence[Run],
    unit: str,
    loads: Loads,
    name: str,
    width: float,
    box_of: Callable[[int], Box] | None,
) -> Grid:
    """One long line of items, broken between runs as text is between words."""
    count = max(RUNS_A_LINE, ceil_div(len(runs), MAX_LINES))
    boxes, notes, starts = [], [], []
    for place, (items, core) in enumerate(runs):
        line = place // count
        first = runs[line * count][0].start
        if place % count == 0:
            starts.append(f"{unit} {first:,}")
        boxes.append((range(line, line + 1), range(items.start - first, items.stop - first), core))
        note = spanned(unit, items)
        if box_of:
            sides = ", ".join(f"{side.start}:{side.stop}" for side in box_of(items.start))
            note += f", from dx[{sides}]"
        notes.append(note)
    shape = len(starts), max(across.stop for _, across, _ in boxes)
    room = width - text_width(starts[-1], SMALL_SIZE) - 20
    figure = _boxes(shape, boxes, notes, loads, name, (room, LINE_HEIGHT * len(starts)))
    figure.add_ticks(starts, None)
    return figure


def _strips(one: Pass, loads: Loads, name: str, width: float) -> Figure:
    boxes, notes = [], []
    for core in range(one.cores_used):
        jobs = []
        if whole := one.whole_strips(core):
            pixels = range(whole.start * STRIP, one.strips.piece(whole[-1]).stop)
            jobs.append((pixels, range(one.units)))
        if leftover := one.leftover(core):
            jobs.append((one.strips.piece(leftover[0]), one.group.piece(leftover[1])))
        for pixels, units in jobs:
            boxes.append((units, pixels, core))
            notes.append(f"{spanned('pixel', pixels)} of {spanned(one.unit, units)}")
    shape = one.units, one.axis.inputs
    axes = counted(one.units, one.unit), counted(one.axis.inputs, "pixel")
    lines = one.group.count if one.leftovers else 1
    # The axis that is cut into more pieces goes across, where there is room for their numbers.
    if lines > one.strips.count:
        shape, axes, lines = shape[::-1], axes[::-1], one.strips.count
        boxes = [(pixels, units, core) for units, pixels, core in boxes]
    size = width - 4, min(120, max(40, 20 * lines))
    caption = f"The {one.name} pass: {axes[0]} down, {axes[1]} across."
    return draw.column(
        draw.paragraph(caption, width, SMALL_SIZE, muted=True),
        _boxes(shape, boxes, notes, loads, f"{name} {one.name}", size),
        gap=6,
    )


def _boxes(
    shape: tuple[int, int],
    boxes: Sequence[tuple[range, range, int]],
    notes: Sequence[str],
    loads: Loads,
    name: str,
    size: tuple[float, float],
) -> Grid:
    figure = draw.box_map(shape, boxes, name, cell=size, fit=size, ticks=False)
    for place, ((_, _, core), note) in enumerate(zip(boxes, notes, strict=True)):
        amounts = " + ".join(f"{own[core]:,}" for own in loads.values())
        figure.notes[name, place] = f"Core {core}: {note}. Load: {amounts}."
    return figure
