"""Lesson 24's four steps: the maths, the tiler, one row, and the whole kernel."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from opsviz import Chip
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips
from opsviz.lessons.your_own_operator import solutions
from opsviz.lessons.your_own_operator.pictures import LAST_TILE_ONLY
from opsviz.lessons.your_own_operator.trial import Call, form_fault, some_rows
from opsviz.words import say

Rng = np.random.Generator
NO_EPS = say("`EPS` is missing. It shows in a row of tiny values, or of zeros.")
NO_MEAN = say("This is the root of the sum. Divide by the width first.")


def _tables(rng: Rng) -> Iterator[Case]:
    yield {"x": np.array([[1.0, -1, 3, 5]])}
    for shape in ((2, 3), (4, 4), (5, 1), (3, 10)):
        yield {"x": some_rows(*shape).astype(float)}


def _calls(rng: Rng) -> Iterator[Case]:
    chosen = [(1, 8, 1, 96), (9, 5, 4, 400), (10, 40, 4, 400), (2, 17, 6, 288), (3, 99, 2, 287)]
    drawn = rng.integers((1, 1, 1, 96), (99, 300, 49, 3000), (25, 4)).tolist()
    for call in (*chosen, *drawn, (4096, 16384, 48, 196352)):
        yield Call(*call)._asdict()


def _plan_fault(plan: Any, rows: int, width: int, cores: int, ub_bytes: int) -> Miss | None:
    if fault := form_fault(plan):
        return fault
    block_dim, share, tile = plan
    covered, last, needed = block_dim * share, block_dim - 1, 12 * tile
    complaints = {
        say("It starts {cores} cores, more than the chip has.", cores=block_dim): block_dim > cores,
        say("Row {row} belongs to no core.", row=covered): covered < rows,
        say("The share is larger than it needs to be."): (share - 1) * cores >= rows,
        say("Core {core} is started, but has no row.", core=last): last * share >= rows,
        say("The tile is not whole blocks, and UB is handed out in whole blocks."): tile % 8,
        say("Three buffers need {size:,} bytes, more than UB has.", size=needed): needed > ub_bytes,
        say("The tile has a block that the row never uses."): tile - 8 >= width,
        say("The row does not fit in the tile, and UB has room for a larger one."): (
            tile < width and 12 * (tile + 8) <= ub_bytes
        ),
    }
    said = say(
        "`(block_dim, share, tile)` is `({block_dim}, {share}, {tile})`.",
        block_dim=block_dim,
        share=share,
        tile=tile,
    )
    return next((Miss(f"{said} {why}") for why, holds in complaints.items() if holds), None)


def _single_rows(rng: Rng) -> Iterator[Case]:
    for width, row in ((4, 0), (1, 0), (8, 1), (64, 2), (5, 3), (13, 0)):
        x = some_rows(4, width)[row : row + 1]
        yield {"cores": 1, "x": x, "y": np.full_like(x, np.nan), "width": width}


def _launches(rng: Rng) -> Iterator[Case]:
    for rows, width, cores, tile in (
        (1, 5, 1, 8),
        (1, 16, 1, 8),
        (2, 8, 4, 8),
        (1, 9, 1, 8),
        (4, 1, 2, 8),
        (3, 37, 2, 16),
        (1, 40, 1, 32),
        (5, 11, 3, 8),
        (5, 11, 3, 16),  # the one that is drawn: a needless second read shows in it
    ):
        block_dim, share, _ = solutions.rms_tiler(rows, width, cores, 12 * tile)
        x = some_rows(rows, width)
        launch = {"cores": block_dim, "chip": Chip(cores, 0, 12 * tile)}
        arrays = {"x": x, "y": np.full_like(x, np.nan)}
        yield launch | arrays | {"rows": rows, "width": width, "share": share, "tile": tile}


def _whole_buffers(trace: Trace, x: np.ndarray) -> Miss | None:
    """A short row cannot tell: its sum and its root are single values too."""
    steps = (step for core in range(trace.cores) for step in trace.steps(core))
    singles = sum(step.call in ("get_value", "set_value") for step in steps)
    if x.size < 64 or singles < x.size:
        return None
    return Miss(
        say(
            "The values are right, but `get_value` and `set_value` move {singles:,} of them one "
            "at a time. Use `asc.mul`, `sum_of` and `asc.muls` on whole buffers.",
            singles=singles,
        )
    )


def _whole_tiles(trace: Trace, width: int, tile: int) -> Miss | None:
    x = next(iter(trace.arrays.values()))
    accesses = (access for step in trace.steps(0) for access in step.accesses)
    most = max((one.span.length // 4 for one in accesses if one.memory is x), default=0)
    if most >= min(width, tile):
        return None
    return Miss(
        say(
            "The values are right, but the longest copy from `x` has the length {most}, where "
            "{room} would fit. Copy as much of the row as `tile` allows.",
            most=most,
            room=min(width, tile),
        )
    )


def _own_share(trace: Trace, share: int) -> Miss | None:
    _, y = trace.arrays
    for core in range(trace.cores):
        if (rows := trace.writes(y, core).any(axis=1).sum()) > share:
            return Miss(
                say(
                    "The values are right, but core {core} writes {rows} rows; `share` is {share}.",
                    core=core,
                    rows=rows,
                    share=share,
                ),
                trace.show_cells(y),
            )
    return None


RmsPuzzle = partial(KernelPuzzle, expected=lambda x: {"y": solutions.rms_norm(x.astype(float))})

register(
    Exercise(
        "rms_maths",
        reference=solutions.rms_norm,
        cases=_tables,
        hints=[
            "Square, take the mean along each row, add `EPS`, take the root, divide.",
            "`mean(axis=1, keepdims=True)` gives a column, with one value for each row.",
        ],
        explanation="`keepdims` keeps the shape `(rows, 1)`, so each row meets its own root.",
        mistakes=Slips(
            solutions.rms_norm,
            {
                NO_EPS: (" + EPS", ""),
                say("`EPS` belongs inside the root."): (
                    "np.sqrt(mean_square + EPS)",
                    "(np.sqrt(mean_square) + EPS)",
                ),
                NO_MEAN: (".mean(", ".sum("),
                say("Each row has its own mean: give `axis=1`."): ("axis=1, ", ""),
                say("Without `keepdims`, NumPy lays the rows' roots along a row."): (
                    ", keepdims=True",
                    "",
                ),
            },
        ),
    )
)

register(
    Exercise(
        "rms_tiler",
        reference=solutions.rms_tiler,
        cases=_calls,
        judge=_plan_fault,
        hints=[
            "Equal shares: `share` is `rows / cores` rounded up, which is `-(-rows // cores)`.",
            "Count in blocks of 8 elements. How many does a row need? How many fit a buffer?",
            "Round what the row needs up, and what fits down. The tile is the smaller of the two.",
        ],
        explanation="A need is rounded up, and room is rounded down. The smaller one wins.",
        mistakes=Slips(
            solutions.rms_tiler,
            {
                say("The share was rounded down."): ("-(-rows // cores)", "max(rows // cores, 1)"),
                say("Start only the cores that have a row."): ("-(-rows // share)", "cores"),
                say("UB must hold three buffers, not one."): ("(3 * 32)", "32"),
                say("A row's last block may be partly empty, but it counts."): (
                    "-(-width // 8)",
                    "max(width // 8, 1)",
                ),
            },
        ),
    )
)

register(
    RmsPuzzle(
        "kernel_rms_one_row",
        reference=solutions.one_row,
        cases=_single_rows,
        demands=[_whole_buffers],
        hints=[
            "`asc.mul(squares, x_ub, x_ub, width)` squares the row and leaves `x_ub` as it was.",
            "`sum_of` returns an ordinary number: divide it by `width`, and add `EPS`.",
            "Our calls cannot divide a buffer by a number. Give `muls` the number `1.0 / root`.",
        ],
        explanation=(
            "The row is needed twice: for the sum and for the result. So the squares get a "
            "buffer of their own."
        ),
        mistakes=Slips(
            solutions.one_row,
            {
                NO_EPS: (" + EPS", ""),
                NO_MEAN: (" / width", ""),
                say("`muls` multiplies, so it needs 1 over the root."): ("1.0 / ", ""),
                say("The squares overwrote the row, which is needed again."): (
                    "mul(squares",
                    "mul(x_ub",
                    "sum_of(squares",
                    "sum_of(x_ub",
                ),
            },
        ),
    )
)

register(
    RmsPuzzle(
        "kernel_rms_norm",
        reference=solutions.rms_kernel,
        cases=_launches,
        demands=[_whole_buffers, _whole_tiles, _own_share],
        hints=[
            "Two loops over the row's tiles, one after the other. The first only adds to `total`.",
            "Between the loops, compute `scale` as in step 3. Each loop needs its own `count`.",
            "After the first loop, `x_ub` holds the last tile. If that is the only tile, the "
            "second loop need not copy it in.",
        ],
        explanation=(
            "No result is known until the whole row is summed, so a long row passes through UB "
            "twice. Each row has one owner, so the cores never need to meet."
        ),
        mistakes=Slips(
            solutions.rms_kernel,
            {
                NO_EPS: (" + EPS", ""),
                say("`total` holds only the last tile's sum. Use `+=`."): LAST_TILE_ONLY,
                say("After the first pass, `x_ub` holds only the last tile. Copy each in again."): (
                    "if width > tile",
                    "if width < 0",
                ),
                say("The mean is over the whole width, not over a tile."): (
                    "total / width",
                    "total / tile",
                ),
            },
        ),
    )
)
