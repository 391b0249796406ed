"""Lesson 25's puzzles: masks, repeats and strides."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, some
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.whole_rows_at_once import solutions
from opsviz.words import say

Rng = np.random.Generator
SHAPES = ((3, 17), (1, 1), (9, 64), (57, 5), (16, 20))


def vector_calls(trace: Trace) -> int:
    return sum(step.pipe == "V" and step.work > 0 for step in trace.steps())


def _no_single_values(trace: Trace) -> Miss | None:
    for step in trace.steps():
        if step.call in ("get_value", "set_value"):
            return Miss(
                say(
                    "The result is right, but `{step.call}` on {step.place} handles one value at "
                    "a time. Leave the values in UB, and let a vector call take all the rows.",
                    step=step,
                )
            )
    return None


def _few_calls(trace: Trace, solution: Trace) -> Miss | None:
    """There is room for another way, but not for a loop over the rows."""
    own, needed = vector_calls(trace), vector_calls(solution)
    if own > 2 * needed + 2:
        return Miss(
            say(
                "The result is right, but it takes {own} vector calls, and the solution takes "
                "{needed}. Let each row of the result be one repeat of a call.",
                own=own,
                needed=needed,
            )
        )
    return None


def _columns(rng: Rng) -> Iterator[Case]:
    for rows, columns in SHAPES:
        x = some(rng, rows, 64)
        yield {"cores": 1, "x": x, "y": blank(rows, 64), "rows": rows, "columns": columns}


def _rows(rng: Rng) -> Iterator[Case]:
    """Most rows lie far from zero, and one value far from its row, so a careless `exp` fails."""
    for rows, width in SHAPES:
        x = some(rng, rows, width) / 4 + 100 * some(rng, rows, 1) * (rows > 3)
        x[-1, -1] += 100 * (rows > 3)
        yield {"cores": 1, "x": x, "y": blank(rows, width), "rows": rows, "width": width}


def _with_bias(rng: Rng) -> Iterator[Case]:
    for rows, width in SHAPES:
        arrays = {"x": some(rng, rows, width), "bias": some(rng, width), "y": blank(rows, width)}
        yield {"cores": 1, **arrays, "rows": rows, "width": width}


def _one_for_each_row(rng: Rng) -> Iterator[Case]:
    for case in _rows(rng):
        yield {**case, "y": blank(case["rows"])}


def _pixels(rng: Rng) -> Iterator[Case]:
    for windows, channels, size, stride in (
        (16, 20, 3, 2),
        (1, 1, 1, 1),
        (61, 64, 4, 1),
        (21, 9, 2, 3),
    ):
        x, y = some(rng, (windows - 1) * stride + size, channels), blank(windows, channels)
        sizes = {"windows": windows, "channels": channels, "size": size, "stride": stride}
        yield {"cores": 1, "x": x, "y": y, **sizes}


def _softmax(x: np.ndarray) -> dict[str, np.ndarray]:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return {"y": powers / powers.sum(axis=1, keepdims=True)}


def _pooled(x: np.ndarray, windows: int, size: int, stride: int) -> dict[str, np.ndarray]:
    return {"y": np.array([x[j * stride :][:size].mean(axis=0) for j in range(windows)])}


_puzzle = partial(
    KernelPuzzle,
    demands=(_no_single_values, _few_calls),
    picture=lambda trace: trace.show_timeline(),
)

register(
    _puzzle(
        "kernel_relu_columns",
        reference=solutions.relu_columns,
        cases=_columns,
        expected=lambda x, columns: {"y": np.where(np.arange(64) < columns, x.clip(0), x)},
        hints=[
            "One repeat does one row. How many of its 64 lanes should work?",
            "The mask is `columns`, and there are `rows` repeats. A row of 64 values is 8 blocks.",
        ],
        explanation=(
            "A lane that the mask leaves out is not written, so the other columns keep their "
            "values. A count cannot do that: it has no gaps."
        ),
        mistakes=Slips(
            solutions.relu_columns,
            {
                say("The mask comes first, and then the repeats."): (
                    "x_ub, columns, rows",
                    "x_ub, rows, columns",
                ),
                say("A stride counts blocks, not values: a row of 64 is 8 blocks."): (
                    "8, 8",
                    "64, 64",
                ),
                say("A count takes values with no gaps. Give a mask, repeats and strides."): (
                    "columns, rows, asc.UnaryRepeatParams(1, 1, 8, 8)",
                    "rows * columns",
                ),
            },
        ),
    )
)

register(
    _puzzle(
        "kernel_add_bias",
        reference=solutions.add_bias,
        cases=_with_bias,
        expected=lambda x, bias: {"y": x + bias},
        hints=[
            "Within a row, all three operands go block by block, so their block strides are 1.",
            "From one repeat to the next, `x_ub` moves on by `blocks`. How far does the bias move?",
        ],
        explanation=(
            "With a repeat stride of 0, every repeat reads the same row. This is NumPy's "
            "broadcasting, and the bias is never copied."
        ),
        mistakes=Slips(
            solutions.add_bias,
            {
                say("There is only one row of bias, so its repeat stride is 0."): (
                    "blocks, 0)",
                    "blocks, blocks)",
                ),
                say("Rows lie `blocks` apart, which is 8 only for the widest rows."): (
                    "blocks, blocks, 0",
                    "8, 8, 0",
                ),
            },
        ),
    )
)

register(
    _puzzle(
        "kernel_row_max",
        reference=solutions.row_max,
        cases=_one_for_each_row,
        expected=lambda x: {"y": x.max(axis=1)},
        hints=[
            "The mask and the repeats are as in puzzle 2. Three strides and the order follow them.",
            "The results lie 1 apart. The source's blocks lie 1 apart, and its rows `blocks`.",
        ],
        explanation=(
            "Here the mask is needed for a right result. The padding holds whatever was there, "
            "and any of it could be the largest value."
        ),
        mistakes=Slips(
            solutions.row_max,
            {
                say("Without `ORDER_ONLY_VALUE`, each maximum is followed by its index."): (
                    ", asc.ReduceOrder.ORDER_ONLY_VALUE",
                    "",
                ),
                say("The padding must take no part, so the mask is `width`."): (
                    "x_ub, width, rows",
                    "x_ub, 8 * blocks, rows",
                ),
            },
        ),
    )
)

register(
    _puzzle(
        "kernel_minus_max",
        reference=solutions.minus_max,
        cases=_rows,
        expected=lambda x: {"y": x - x.max(axis=1, keepdims=True)},
        hints=[
            "A repeat of `brcb` serves eight rows, so round up: `asc.ceildiv(rows, 8)`.",
            "Row 2 must read block 2 of `spread`, and only that block, however wide the row is.",
            "So `spread` has a block stride of 0, and a repeat stride of 1.",
        ],
        explanation=(
            "The bias had the strides 1 and 0: along the row, and then back. `spread` has 0 and 1: "
            "it stands still along the row, and then moves on."
        ),
        mistakes=Slips(
            solutions.minus_max,
            {
                say("A row must stay on its own block of `spread`: make that block stride 0."): (
                    "1, 1, 0,",
                    "1, 1, 1,",
                ),
                say("Every row gets row 0's maximum. `spread` must move on by 1 block a repeat."): (
                    "blocks, 1)",
                    "blocks, 0)",
                ),
                say("The last rows need a repeat of `brcb` too, so round up."): (
                    "asc.ceildiv(rows, 8)",
                    "rows // 8",
                ),
            },
        ),
    )
)

register(
    _puzzle(
        "kernel_softmax_rows",
        reference=solutions.softmax,
        cases=_rows,
        expected=_softmax,
        hints=[
            "Begin with the three calls of puzzle 4. Then take `exp` of every row.",
            "`exp` has one source, like `relu`, and its repeat strides are `blocks`.",
            "End with puzzle 4 again, but with `whole_reduce_sum` and `div`. A sum takes no order.",
        ],
        explanation=(
            "Reduce, spread and combine, twice over, with `exp` between. No value leaves UB for "
            "the scalar unit, so it never has to wait for V."
        ),
        mistakes=Slips(
            solutions.softmax,
            {
                say("Subtract each row's maximum first, or `exp` overflows."): (
                    "    asc.sub(x_ub, x_ub, spread, width, rows, by_row)\n",
                    "",
                ),
                say("`spread` still holds the maxima. Spread the sums before you divide."): (
                    "    asc.brcb(spread, each, eights, packed)\n    asc.div",
                    "    asc.div",
                ),
                say("Rows are padded in UB, so a count of `rows * width` stops too early."): (
                    "width, rows, asc.UnaryRepeatParams(1, 1, blocks, blocks)",
                    "rows * width",
                ),
            },
        ),
    )
)

register(
    _puzzle(
        "kernel_pool_at_once",
        reference=solutions.avg_pool,
        cases=_pixels,
        expected=_pooled,
        starter=edited(
            solutions.avg_pool,
            "strides = asc.BinaryRepeatParams(1, 1, 1, blocks, blocks, stride * blocks)",
            "for j in range(windows):",
            "asc.add(y_ub, y_ub, x_ub[k * pitch :], channels, windows, strides)",
            "    total = y_ub[j * pitch :]\n"
            "            asc.add(total, total, x_ub[(j * stride + k) * pitch :], channels)",
        ),
        hints=[
            "Let `j` be the repeat. Where does each operand start when `j` is 0?",
            "When `j` grows by 1, `y_ub` moves on by one pixel and `x_ub` by `stride` pixels.",
            "A pixel is `blocks` blocks, so the repeat stride of `x_ub` is `stride * blocks`.",
        ],
        explanation=(
            "A loop can become repeats if each operand moves by a fixed number of blocks. Its "
            "first round gives the slices, and its steps give the strides."
        ),
        mistakes=Slips(
            solutions.avg_pool,
            {
                say("Windows start `stride` pixels apart, which is `stride * blocks` blocks."): (
                    "stride * blocks",
                    "blocks",
                ),
                say("Round `k` starts at pixel `k` of `x_ub`."): ("x_ub[k * pitch :]", "x_ub"),
            },
        ),
    )
)
