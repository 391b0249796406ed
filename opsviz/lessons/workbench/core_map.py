"""Which core has which part of the work. A map draws runs, never cells, so any size is quick."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from opsviz import draw
from opsviz.draw import Figure, Grid
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.text import text_width
from opsviz.tiling.batch_norm.layout import InferenceTiles
from opsviz.tiling.bilinear.layout import STRIP, Pass
from opsviz.tiling.pooling.layout import TiledPool
from opsviz.tiling.splits import Box, Cut, GridStride, ceil_div
from opsviz.words import counted, noun, say, spanned

RUNS_A_LINE = 16
MAX_LINES = 6
LINE_HEIGHT = 22

Run = tuple[range, int]
"""Consecutive items, and the core that has them."""
BoxOf = Callable[[int], Box] | None


@dataclass(frozen=True)
class CoreMap:
    """The few kinds of map. Each box is a spot that starts with `name`."""

    loads: Mapping[str, np.ndarray]
    name: str
    width: float

    def shares(self, sizes: ArrayLike, unit: str, whose: str, box_of: BoxOf = None) -> Figure:
        """Each core has the next `sizes[core]` items."""
        edges = list(accumulate(np.asarray(sizes).tolist(), initial=0))
        runs = [(range(*ends), core) for core, ends in enumerate(pairwise(edges))]
        caption = say("{items} {whose}.", items=counted(edges[-1], unit), whose=whose)
        return self._wrapped(runs, unit, caption, box_of)

    def tiles(self, layout: TiledPool | InferenceTiles) -> Figure:
        whose = say(
            "of {tile}, with dx seen as {shape}", tile=layout.tile, shape=layout.problem.shape
        )
        return self.shares(layout.shares.loads(), noun("tile"), whose, layout.tiles.box)

    def dealt(self, split: GridStride, unit: str, whose: str) -> Figure:
        turns = Cut(min(split.items, split.stride), split.threads).pieces()
        caption = say(
            "{items} {whose}, dealt {threads:,} at a time.",
            items=counted(split.items, unit),
            whose=whose,
            threads=split.threads,
        )
        if split.rounds > 1:
            caption += say(
                " This is the first of {rounds:,} rounds, which all go in this order.",
                rounds=split.rounds,
            )
        return self._wrapped([(turn, split.owner(turn.start)) for turn in turns], unit, caption)

    def strips(self, one: Pass) -> Figure:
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
                notes.append(
                    say(
                        "{pixels} of {units}",
                        pixels=spanned("pixel", pixels),
                        units=spanned(one.unit, units),
                    )
                )
        shape = one.units, one.axis.inputs
        axes = counted(one.units, one.unit), counted(one.axis.inputs, "pixel")
        lines = one.group.count if one.leftovers else 1
        # The axis that is cut into more pieces goes across, where there is room for their numbers.
        if lines > one.strips.count:
            shape, axes, lines = shape[::-1], axes[::-1], one.strips.count
            boxes = [(pixels, units, core) for units, pixels, core in boxes]
        size = self.width - 4, min(64, max(32, 16 * lines))
        figure = self._boxes(shape, boxes, notes, f"{self.name} {one.name}", size)
        caption = say(
            "The width pass: {down} down, {across} across."
            if one.name == "width"
            else "The height pass: {down} down, {across} across.",
            down=axes[0],
            across=axes[1],
        )
        return self._captioned(caption, figure)

    def _wrapped(self, runs: list[Run], unit: str, caption: str, box_of: BoxOf = None) -> Figure:
        """One long line of items, broken between runs as text is between words."""
        if not (runs := [(items, core) for items, core in runs if items]):
            return self._captioned(caption)
        count = max(RUNS_A_LINE, ceil_div(len(runs), MAX_LINES))
        boxes, notes, starts = [], [], []
        for place, (items, core) in enumerate(runs):
            line = place // count
            first = runs[line * count][0].start
            if place % count == 0:
                starts.append(spanned(unit, range(first, first + 1)))
            across = range(items.start - first, items.stop - first)
            boxes.append((range(line, line + 1), across, core))
            note = spanned(unit, items)
            if box_of:
                sides = ", ".join(f"{side.start}:{side.stop}" for side in box_of(items.start))
                note += say(", from dx[{sides}]", sides=sides)
            notes.append(note)
        shape = len(starts), max(across.stop for _, across, _ in boxes)
        room = self.width - text_width(starts[-1], SMALL_SIZE) - 20
        figure = self._boxes(shape, boxes, notes, self.name, (room, LINE_HEIGHT * len(starts)))
        figure.add_ticks(starts, None)
        return self._captioned(caption, figure)

    def _captioned(self, caption: str, *figures: Figure) -> Figure:
        words = draw.paragraph(caption, self.width, SMALL_SIZE, muted=True)
        return draw.column(words, *figures, gap=6)

    def _boxes(
        self,
        shape: tuple[int, int],
        boxes: Sequence[tuple[range, range, int]],
        notes: Sequence[str],
        name: str,
        size: tuple[float, float],
    ) -> Grid:
        figure = draw.box_map(shape, boxes, name, cell=size, fit=size, ticks=False)
        for place, ((_, _, core), note) in enumerate(zip(boxes, notes, strict=True)):
            amounts = " + ".join(f"{own[core]:,}" for own in self.loads.values())
            figure.notes[name, place] = say(
                "Core {core}: {note}. Load: {amounts}.", core=core, note=note, amounts=amounts
            )
        return figure
