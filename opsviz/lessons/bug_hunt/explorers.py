"""Lesson 17: where a tiler fails, and whether random tests would find it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import Chip
from opsviz.draw import Picture, palette
from opsviz.draw.figure import outline
from opsviz.draw.grid import add_seams
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say


@dataclass(frozen=True)
class Sweep:
    """A tiler, called for every pair of a row's value and a column's."""

    about: str
    axes: tuple[str, str]
    rows: Sequence[Any]
    columns: Sequence[Any]
    plan: Callable[[Any, Any], Plan]

    @cached_property
    def failures(self) -> dict[tuple[int, int], str]:
        """(row, column) -> what goes wrong there."""
        return {
            (r, c): defect.sentence
            for r, c in np.ndindex(len(self.rows), len(self.columns))
            for defect in self.plan(self.rows[r], self.columns[c]).defects
        }


# Label -> ksize, for channels last.
KSIZES = {say("one: 3"): [3], say("two: 3×3"): [3, 3], say("two: 2×3"): [2, 3]}
KSIZES |= {say("four: {h}×{w}", h=h, w=w): [1, h, w, 1] for h, w in [(1, 1), (3, 3), (2, 3)]}


def _pooling(axes: str, form: str) -> Plan:
    data_format, sides = "NHWC" if axes.endswith("C") else "NCHW", KSIZES[form]
    if len(sides) == 4 and data_format == "NCHW":
        sides = [1, *sides[:3]]
    return tiling.avg_pool_grad([6] * len(axes), sides, 1, "SAME", data_format)


def _scatter(index: str, columns: int) -> Plan:
    shapes = {"(4,)": (4,), "(4, 1)": (4, 1), "(4, n)": (4, columns)}
    return tiling.scatter_mean((4, columns, 2), shapes[index], (3, columns, 2))


SWEEPS = {
    later("Practice (spoils nothing)"): Sweep(
        say("Bilinear upsampling of one row"),
        (say("width of x"), say("width of y")),
        range(1, 9),
        range(64, 1537, 64),
        lambda inputs, outputs: tiling.upsample_bilinear2d_grad((1, 1, 1, inputs), (1, outputs)),
    ),
    later("Answer to puzzle 1"): Sweep(
        say("Bilinear upsampling by 2"),
        (say("cores"), say("width of x")),
        (8, 12, 16, 20, 24),
        range(16, 721, 16),
        lambda cores, width: tiling.upsample_bilinear2d_grad(
            (1, 1, 4, width), (8, 2 * width), chip=Chip(2 * cores, cores, 196352)
        ),
    ),
    later("Answer to puzzle 2"): Sweep(
        say("ScatterMean of src (4, n, 2) along dim 0"),
        ("index", "n"),
        ("(4,)", "(4, 1)", "(4, n)"),
        range(1, 13),
        _scatter,
    ),
    later("Answer to puzzle 4"): Sweep(
        say("Average pooling"),
        (say("axes of x"), say("numbers in ksize: the window meant")),
        ("NHWC", "NCHW", "HWC", "CHW"),
        list(KSIZES),
        _pooling,
    ),
    later("Answer to puzzle 7"): Sweep(
        say("Batch norm of x (N, 2, 72, W)"),
        ("N", "W"),
        range(896, 1345, 64),
        range(72, 104),
        lambda images, width: tiling.batch_norm_grad((images, 2, 72, width)),
    ),
}


def sweep_picture(sweep: str, tests: int) -> Picture:
    chosen = SWEEPS[sweep]
    rows, columns, failures = len(chosen.rows), len(chosen.columns), chosen.failures
    total = rows * columns
    order = np.random.default_rng(3).permutation(total)[:tests].tolist()
    tried = [divmod(cell, columns) for cell in order]

    grid = draw.Grid(rows, columns, min(100, 672 / columns), 28)
    grid.rect(grid.box(range(rows), range(columns)), palette.NEUTRAL, 0.16, radius=0)
    grid.path(outline(grid.box(*cell) for cell in failures), palette.BAD, 0.55)
    add_seams(grid)
    grid.labels((grid.middle(*cell), "×") for cell in failures)
    for cell in tried:
        grid.circle(grid.middle(*cell), min(9, grid.cell_width / 2 - 1), "none", stroke=palette.INK)
    for (r, c), sentence in failures.items():
        row, column = f"{chosen.axes[0]} {chosen.rows[r]}", f"{chosen.axes[1]} {chosen.columns[c]}"
        note = say("{row}, {column}. {defect}", row=row, column=column, defect=sentence)
        grid.spot(("input", r, c), grid.box(r, c), note)
    grid.add_ticks(chosen.rows, chosen.columns, chosen.axes)

    found = sum(cell in failures for cell in tried)
    missed = math.comb(total - len(failures), tests) / math.comb(total, tests)
    point = say(
        "{about}: {count} of {total} inputs fail (×)",
        about=chosen.about,
        count=len(failures),
        total=total,
    )
    chance = say("under 1%") if 0 < missed < 0.01 else f"{missed:.0%}"
    odds = say(
        "Rings: {tests}, with {hits}. The chance of no hit in {tries} is {chance}.",
        tests=counted(tests, "random test"),
        hits=counted(found, "hit"),
        tries=counted(tests, "test"),
        chance=chance,
    )
    whole = draw.column(draw.headline(point), grid, draw.paragraph(odds), gap=14)
    return Picture(whole, point, prompt=say("Point at a failing input to see what goes wrong."))


@register
def defect_sweep() -> Explorer:
    # Sweep now, while the cell runs, so that the menu answers at once.
    for each in SWEEPS.values():
        _ = each.failures

    def most_tests(sweep: str) -> tuple[int, int]:
        return 1, min(60, len(SWEEPS[sweep].rows) * len(SWEEPS[sweep].columns))

    return Explorer(
        sweep_picture,
        {
            "sweep": controls.choice(
                say("sweep"), next(iter(SWEEPS)), {say(name): name for name in SWEEPS}
            ),
            "tests": controls.slider(say("random tests"), 6, 1, 60),
        },
        limits={"tests": most_tests},
    )
