"""Lesson 23's exercises: read a tiler, then review a change."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from opsviz import Chip
from opsviz.asc.core.records import Step
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips
from opsviz.lessons.reading_ascend_c import review
from opsviz.words import say

LARGEST_N = 2000


def _breaks_the_change(n: Any) -> Miss | None:
    if not isinstance(n, Real) or n not in range(1, LARGEST_N + 1):
        return Miss(say("Give one whole number from 1 to {largest:,}.", largest=LARGEST_N))
    trace = review.trace_as_sent(int(float(n)))
    if trace.faults:
        return None
    sentence = say("With n = {n}, the twin has no fault and writes all of `y`.", n=n)
    return Miss(sentence, trace.show_cells("y"))


def _launches(rng: np.random.Generator) -> Iterator[Case]:
    for n, cores in ((10, 1), (9, 4), (8, 1), (12, 2), (30, 4), (100, 2), (75, 3)):
        yield review.launch_of(n, cores, tile=16)
    yield review.launch_of(70, 2, tile=32)
    yield {**review.launch_of(13, 1, tile=16), "chip": Chip(1, 0, ub_bytes=256)}


def _steps(trace: Trace, *calls: str) -> list[Step]:
    return [step for core in range(trace.cores) for step in trace.steps(core) if step.call in calls]


def _still_copies_tiles(trace: Trace, tile: int) -> Miss | None:
    for step in _steps(trace, "set_value", "data_copy", "data_copy_pad"):
        if step.call == "set_value" or step.work > 4 * tile:
            return Miss(
                say(
                    "The result is right, but {place} does not work a tile at a time. Keep the "
                    "kernel as it was sent, and change only the two conditions.",
                    place=step.place,
                )
            )
    return None


def _plain_where_possible(trace: Trace) -> Miss | None:
    for step in _steps(trace, "data_copy_pad"):
        if step.work % 32 == 0:
            return Miss(
                say(
                    "The result is right, but {place} moves whole blocks with `data_copy_pad`. "
                    "Keep the change's purpose: use `data_copy` for those.",
                    place=step.place,
                )
            )
    return None


register(
    Exercise(
        "read_the_host_tiler",
        reference=(3, 56, 34),
        parts=["share", "tile", "blockDim"],
        hints=[
            "Between integers, `/` in C++ drops the remainder. Work from left to right.",
            "`(n + cores - 1) / cores` rounds up. `blockDim` divides by the share, not the cores.",
        ],
        explanation=(
            "147 / 48 is 3. Each of the four buffers may have 250 bytes, which hold 7 whole "
            "blocks, so 56 elements. Then 102 / 3 is 34: fourteen cores stay idle."
        ),
        mistakes={
            "Each `/` rounds down at once: 250 / 32 is 7, before it meets the 8.": (3, 62, 34),
            "Only the cores that have work are started.": (3, 56, 48),
        },
    )
)

register(
    Exercise(
        "break_the_change",
        reference=10,
        judge=_breaks_the_change,
        reward=lambda n: review.trace_as_sent(round(n)).show_fault(),
        hints=[
            "The two new conditions look alike. What does each of them count?",
            "When is `size % 8 == 0` true although `count` is not a whole number of blocks?",
        ],
        explanation=(
            "`size` counts bytes, so `size % 8 == 0` holds for every even `count`. `DataCopy` "
            "then rounds down to whole blocks, and the last 2, 4 or 6 cells of `y` are never "
            "written. Any even `n` that is not a multiple of 8 shows it. The author tried a "
            "multiple of 8 and an odd number, which both work."
        ),
        mistakes={
            "The author tried this one. All its tiles are whole blocks.": 1024,
            "The author tried this one. Its tail takes the padded copy, both ways.": 1001,
        },
    )
)

register(
    KernelPuzzle(
        "kernel_mend_the_change",
        reference=review.changed,
        cases=_launches,
        expected=lambda x: {"y": 2 * x},
        demands=[_still_copies_tiles, _plain_where_possible],
        shown_case=4,
        hints=[
            "`data_copy` is right only if the tile is a whole number of blocks.",
            "A block is 8 float32 elements, or 32 bytes. Which of the two does `size` count?",
        ],
        explanation=(
            "`count % 8 == 0` is as good. A review should also ask for a test with `n = 10`, and "
            "for a name that carries its unit, such as `sizeBytes`."
        ),
        mistakes=Slips(
            review.changed,
            {
                say("This is the fault that you found: `size` counts bytes."): review.AS_SENT,
                say("`size` counts bytes, and a block has 32 of them."): (
                    *review.AS_SENT,
                    "count % 8",
                    "size % 8",
                ),
                say("16 bytes are half a block."): ("size % 32", "size % 16"),
                say("`count` is in elements, and 8 of them make a block."): (
                    "size % 32",
                    "count % 32",
                ),
            },
        ),
    )
)
