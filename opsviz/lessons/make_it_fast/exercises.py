"""Lesson 27's puzzles. Each goal is an estimated time."""

from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from opsviz.asc.core.estimate import LAUNCH_MICROSECONDS_A_CORE
from opsviz.asc.pictures.timeline import microseconds
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, some
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.make_it_fast import solutions
from opsviz.lessons.make_it_fast.puzzle import SpeedPuzzle
from opsviz.words import say

Rng = np.random.Generator
_VECTOR_CALLS = "    asc.sub(x_ub, x_ub, w_ub, n)\n    asc.mul(x_ub, x_ub, x_ub, n)\n"
_SCALAR_LOOP = """    for i in range(n):
        error = x_ub.get_value(i) - w_ub.get_value(i)
        x_ub.set_value(i, error * error)
"""


def _pairs(rng: Rng) -> Iterator[Case]:
    for n in (8, 24, 256):
        yield {"cores": 1, "x": some(rng, n), "w": some(rng, n), "y": blank(n), "n": n}


def _rows(shapes: list[tuple[int, int]], rng: Rng) -> Iterator[Case]:
    for rows, width in shapes:
        x = some(rng, rows, width)
        x[1::4] /= 1000  # In these rows, EPS matters.
        yield {"cores": 1, "x": x, "y": blank(rows, width), "rows": rows, "width": width}


def _normalised(x: np.ndarray) -> dict[str, np.ndarray]:
    return {"y": x / np.sqrt((x * x).mean(axis=1, keepdims=True) + solutions.EPS)}


def _keeps_to_a_batch(trace: Trace, width: int) -> Miss | None:
    for step in trace.steps():
        if step.pipe != "V" and step.work > 32 * 4 * width:
            return Miss(
                say(
                    "The result is right, but {place} copies more than 32 rows at once. Work in "
                    "batches, since a large `x` would not fit in UB.",
                    place=step.place,
                )
            )
    return None


def _near_the_best(cores: Any, alone: float) -> Miss | None:
    if not (isinstance(cores, Real) and cores in range(1, 49)):
        return Miss(
            say("Give a whole number of cores from 1 to 48, not `{cores}`.", cores=shown(cores))
        )
    times = [count * LAUNCH_MICROSECONDS_A_CORE + alone / count for count in range(1, 49)]
    own, goal = times[round(float(cores)) - 1], 1.07 * min(times)
    if own <= goal:
        return None
    return Miss(
        say(
            "With `cores = {cores}`, the estimate is {own}, and the goal is {goal}.",
            cores=cores,
            own=microseconds(own),
            goal=microseconds(goal),
        )
    )


_wide = partial(
    SpeedPuzzle, cases=partial(_rows, [(1, 8), (2, 24), (5, 64), (16, 2048)]), expected=_normalised
)
_narrow = partial(
    SpeedPuzzle,
    cases=partial(_rows, [(1, 8), (33, 24), (72, 64)]),
    expected=_normalised,
    demands=[_keeps_to_a_batch],
)

register(
    SpeedPuzzle(
        "fast_no_loop",
        reference=solutions.squared_error,
        cases=_pairs,
        expected=lambda x, w: {"y": (x - w) ** 2},
        starter=edited(solutions.squared_error, _VECTOR_CALLS, _SCALAR_LOOP),
        hints=[
            "Each `get_value` and `set_value` is a call. One vector call can do all `n` elements.",
            "Use `asc.sub(dst, a, b, n)`, then `asc.mul`. Both may write into `x_ub`.",
        ],
        explanation=(
            "The loop made three calls for each element. Two calls now do them all, and starting "
            "the core takes longer than the kernel does."
        ),
        mistakes=Slips(
            solutions.squared_error,
            {
                say("That is the error itself. Square it too."): (
                    "    asc.mul(x_ub, x_ub, x_ub, n)\n",
                    "",
                )
            },
        ),
    )
)

register(
    Exercise(
        "fast_cores",
        reference=solutions.best_cores,
        cases=lambda rng: ({"alone": t} for t in (7.0, 0.05, 0.3, 1.5, 27.0, 110.0, 450.0, 7144.0)),
        judge=_near_the_best,
        hints=[
            "With `cores` cores, the estimate is `cores * 20 / 48 + alone / cores`.",
            "There are only 48 choices. Try them all, and keep the one with the least time.",
        ],
        explanation=(
            "The sum is least where its two parts are equal, at about the square root of "
            "`alone / 0.42`. So four times the work deserves only twice the cores."
        ),
        mistakes={
            "Each core costs time to start, so a small job is faster on a few.": lambda alone: 48,
        },
    )
)

register(
    _wide(
        "fast_rms_queues",
        reference=solutions.rms_queued,
        starter=solutions.rms_waiting,
        hints=[
            "`copy_in` and `copy_out` stop all three pipes. Use `fetch` and `send`, as `add` does.",
            "Make `x_queue` and `y_queue`, with two buffers of `4 * width` bytes. Keep `work`.",
            "For each row: fetch, `deque`, `alloc_tensor`, normalise, free, `enque`, send.",
        ],
        explanation=(
            "MTE3 now sends one row while MTE2 fetches the next. But look at MTE2 and V: they "
            "still take turns."
        ),
        mistakes=Slips(
            solutions.rms_queued,
            {
                say("`x_ub` must go back to its queue once the row is normalised."): (
                    "        x_queue.free_tensor(x_ub)\n",
                    "",
                ),
                say("`init_buffer` counts bytes, and a float32 has four."): (
                    *("x_queue, 2, 4 * width", "x_queue, 2, width"),
                    *("y_queue, 2, 4 * width", "y_queue, 2, width"),
                ),
            },
        ),
    )
)

register(
    _wide(
        "fast_rms_ahead",
        reference=solutions.rms_ahead,
        starter=solutions.rms_queued,
        hints=[
            "Ask for the next row before `normalise` makes the scalar unit wait.",
            "Fetch row 0 before the loop. In the loop, fetch row `row + 1` just after the `deque`.",
            "The last row has no next row. Put that fetch under an `if`.",
        ],
        explanation=(
            "The next row's copy is already under way when the scalar unit stops for V. A second "
            "buffer helps only if something asks for it in time."
        ),
        mistakes=Slips(
            solutions.rms_ahead,
            {
                say("The last row has no next row to fetch."): (
                    "row + 1 < rows",
                    "row < rows",
                ),
                say("Inside the loop, fetch the next row and not this one."): (
                    "(row + 1) *",
                    "row *",
                ),
            },
        ),
    )
)

register(
    _narrow(
        "fast_rms_batches",
        reference=solutions.rms_batched,
        starter=solutions.rms_waiting,
        hints=[
            "Rows lie one after another in GM, so one copy can bring 32. Make room for them.",
            "Loop over batches. The last may have fewer rows.",
            "Inside a batch, row `row` starts at `x_ub[row * width :]`.",
        ],
        explanation=(
            "A copy's fixed cost is now shared by 32 rows. What is left is the seven calls of each "
            "row, and the scalar unit's waits for V."
        ),
        mistakes=Slips(
            solutions.rms_batched,
            {
                say("The last batch may have fewer rows."): (
                    " if rows - first > batch else rows - first",
                    "",
                )
            },
        ),
    )
)

register(
    _narrow(
        "fast_rms_together",
        reference=solutions.rms_together,
        starter=solutions.rms_batched,
        hints=[
            "One `mul` squares the whole batch, and one `whole_reduce_sum` gives each row's sum.",
            "Turn the sums into roots with `muls`, `adds` and `sqrt`, each of `count` elements.",
            "Only the scaling still needs a loop over the rows: one `get_value` and one `muls`.",
        ],
        explanation=(
            "A row now needs two calls in place of seven. With `brcb` from lesson 25, even this "
            "loop can go."
        ),
        mistakes=Slips(
            solutions.rms_together,
            {
                say("Add `EPS` before the root."): (
                    "        asc.adds(roots, roots, EPS, count)\n",
                    "",
                )
            },
        ),
    )
)
