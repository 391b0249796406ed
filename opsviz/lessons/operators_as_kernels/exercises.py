"""Lesson 22: six kernels, each held to a real plan."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz import ops, tiling
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.slips import Slips
from opsviz.lessons.operators_as_kernels import cases, following, solutions
from opsviz.lessons.operators_as_kernels.cases import toy
from opsviz.lessons.operators_as_kernels.following import departure, whole_buffers
from opsviz.words import say

MY_LINES = "for line in range(first, first + mine)"
EQUAL_SHARES = say("The cores before this one are not all big: only `big_cores` of them are.")


def divide_cases(rng: np.random.Generator) -> Iterator[Case]:
    for lines, width, cores in [(4, 3, 4), (10, 3, 4), (9, 2, 4), (26, 11, 4), (12, 8, 3)]:
        plan = tiling.scatter_mean_div((lines, width), (lines,), chip=toy(cores))
        yield cases.divide_case(plan, rng)


register(
    KernelPuzzle(
        "kernel_divide_lines",
        solutions.divide_lines,
        [
            say("Every core before yours has at least `big - 1` lines. How many have one more?"),
            say("`smaller(core, big_cores)` of them. You have `big` lines if `core < big_cores`."),
            say(
                "Under `if count > 0.0:` copy the line in, `asc.muls` it by `1.0 / count`, and "
                "copy it out to the same place. It starts at `line * width`."
            ),
        ],
        say(
            "No core is told where its share starts: it works that out from two numbers and its "
            "index. An empty bucket is skipped, which avoids 0 / 0 and saves two copies."
        ),
        Slips(
            solutions.divide_lines,
            {
                EQUAL_SHARES: ("core * (big - 1) + smaller(core, big_cores)", "core * big"),
                say("An empty bucket has the count 0, and 0 / 0 is NaN. Skip its line."): (
                    "count > 0.0",
                    "count >= 0.0",
                ),
                say("The lines are dealt in turns. The plan gives each core one run of them."): (
                    MY_LINES,
                    "for line in range(core, (big - 1) * asc.get_block_num() + "
                    "smaller(big_cores, asc.get_block_num()), asc.get_block_num())",
                ),
            },
        ),
        divide_cases,
        expected=lambda sums, counts: {"sums": sums / np.maximum(counts, 1)[:, None]},
        demands=[
            whole_buffers,
            lambda trace, sums, counts, chip: departure(
                trace, cases.divide_plan(sums, counts, chip), following.DIVIDED
            ),
        ],
        picture=following.DIVIDED.picture,
        shown_case=1,
    )
)


def scatter_cases(rng: np.random.Generator) -> Iterator[Case]:
    for heads, inputs, buckets, width, cores in [
        ((), 3, 2, 2, 4),
        ((), 10, 4, 3, 4),
        ((2,), 7, 4, 3, 4),
        ((3,), 6, 7, 11, 5),
    ]:
        shapes = (*heads, inputs, width), (*heads, inputs), (*heads, buckets, width)
        yield cases.scatter_case(tiling.scatter_mean(*shapes, len(heads), chip=toy(cores)), rng)


def sums_and_counts(x: np.ndarray, index: np.ndarray, buckets: int) -> dict[str, np.ndarray]:
    counts = np.equal.outer(index, np.arange(buckets)).sum(-2).astype(np.float32)
    means = ops.scatter_mean(x, index, index.ndim - 1, buckets)
    return {"sums": means * counts[..., None], "counts": counts}


register(
    KernelPuzzle(
        "kernel_scatter_lines",
        solutions.scatter_lines,
        [
            say(
                "Line number `line` is in head `line // inputs`, and each earlier head has "
                "`buckets` lines of `sums`."
            ),
            say(
                "With atomic adds on, `copy_out` adds. So never read `sums`: copy the line in, "
                "and copy it out to `target * width`."
            ),
            say(
                "The count is one more copy: a single element of `one_ub`, to `counts` at `target`."
            ),
        ],
        say(
            "The vector pipe adds nothing here. The scalar unit reads the index, and the copies "
            "do the arithmetic. Cores add to the same buckets, but atomically, so it is no race."
        ),
        Slips(
            solutions.scatter_lines,
            {
                say("Every head adds to the buckets of head 0."): (
                    "line // inputs * buckets + ",
                    "",
                ),
                say("A head of `sums` has `buckets` lines, not `inputs`."): (
                    "* buckets",
                    "* inputs",
                ),
                say("`target` counts lines, and an offset counts elements."): (
                    "target * width :",
                    "target :",
                ),
                say("A bucket has one count, whatever the width."): (
                    "one_ub, 1)",
                    "one_ub, width)",
                ),
            },
        ),
        scatter_cases,
        expected=sums_and_counts,
        demands=[
            whole_buffers,
            lambda trace, x, sums, chip: departure(
                trace,
                cases.scatter_plan(x, sums, chip),
                following.SCATTERED,
                following.BUCKET_SUMS,
                following.BUCKET_COUNTS,
            ),
        ],
        picture=lambda trace: trace.show_cells(*trace.arrays),
        shown_case=1,
    )
)


def norm_cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, channels, cores in [(66, 3, 2), (65, 1, 1), (135, 8, 2), (200, 11, 3)]:
        yield cases.norm_case(tiling.batch_norm_grad((rows, channels, 1, 1), chip=toy(cores)), rng)


def norm_sums(dy: np.ndarray, x: np.ndarray, mean: np.ndarray, rstd: np.ndarray) -> dict[str, Any]:
    _, dweight, dbias = ops.batch_norm_grad(dy, x, np.ones_like(mean), mean, rstd**-2, eps=0)
    return {"dbias": dbias, "dweight": dweight}


register(
    KernelPuzzle(
        "kernel_norm_sums",
        solutions.norm_sums,
        [
            say(
                "`dy_ub[row:]` is one row with all its channels, so each call serves every "
                "channel. Add it to `dbias_ub`."
            ),
            say(
                "For `dweight_ub`, work in `x_ub[row:]`: subtract the mean, multiply by `dy`, "
                "then add. The stub multiplies by `rstd` afterwards, once."
            ),
            say(
                "Your row of each table starts at `core * channels`. After both copies, every "
                "core calls `asc.sync_all()`."
            ),
        ],
        say(
            "With channels side by side, a sum over rows is plain `add`, with no `reduce_sum`. "
            "The barrier stands outside the `if`, because every core must reach it. Upstream adds "
            "its rows pairwise (lesson 13), so its last bits differ from ours."
        ),
        Slips(
            solutions.norm_sums,
            {
                say("Core 0 may add up the tables before the others have written them."): (
                    "    asc.sync_all()\n",
                    "",
                ),
                say("Only core 0 reaches the barrier."): (
                    "asc.sync_all()\n    if core == 0:",
                    "if core == 0:\n        asc.sync_all()",
                ),
                say("The mean is not subtracted."): (
                    "asc.sub(x_ub[row:], x_ub[row:], mean_ub, channels)",
                    "pass",
                ),
                say("In GM a row of the table has `channels` values. `pitch` holds only in UB."): (
                    "dbias_table[core * channels :]",
                    "dbias_table[core * pitch :]",
                    "dweight_table[core * channels :]",
                    "dweight_table[core * pitch :]",
                ),
            },
        ),
        norm_cases,
        expected=norm_sums,
        scratch=("workspace",),
        demands=[
            whole_buffers,
            lambda trace, x, chip: departure(
                trace, cases.norm_plan(x, chip), following.SUMMED, *following.NORM_WRITES
            ),
        ],
        picture=following.SUMMED.picture,
        tolerance=1e-4,
    )
)


def pool_cases(rng: np.random.Generator) -> Iterator[Case]:
    calls: list[tuple[Any, ...]] = [
        ((1, 3, 4, 2), 2, 1, "VALID", toy(2)),
        ((5, 3, 4, 2), 2, 2, "VALID", toy(2)),
        ((1, 2, 5, 70), 2, 2, "VALID", toy(5)),
        ((2, 3, 7, 9), (2, 3), (1, 2), "SAME", toy(3, 5120)),
        ((1, 5, 7, 3), (3, 2), (2, 1), "SAME", toy(3, 4608)),
        ((1, 7, 4, 3), 3, 1, "SAME", toy(3)),
    ]
    for *call, chip in calls:
        yield cases.pool_case(tiling.avg_pool_grad(*call, chip=chip), rng)


MY_TILES = "range(core * share, smaller((core + 1) * share, tiles))"
IN_TURNS = say("The tiles are dealt in turns. The plan gives each core one run of `share` tiles.")
POOL_SLIPS = Slips(
    solutions.pool_grad,
    {
        IN_TURNS: (MY_TILES, "range(core, tiles, asc.get_block_num())"),
        say("The last core's share may be shorter: stop at `tiles`."): (
            "smaller((core + 1) * share, tiles)",
            "(core + 1) * share",
        ),
        say("The divisor counts only the cells in this tile. It must count the window's."): (
            "(down - up) * (far - near)",
            "(smaller(down, bottom) - larger(up, top)) * "
            "(smaller(far, right) - larger(near, left))",
        ),
        say("A window in the halo has cells outside the tile. Leave those out."): (
            "larger(up, top), smaller(down, bottom)",
            "up, down",
            "larger(near, left), smaller(far, right)",
            "near, far",
        ),
        say("The buffer starts at the tile's corner, not at the image's."): (
            "(h - top) * (right - left) + w - left",
            "h * (right - left) + w",
        ),
    },
)

register(
    KernelPuzzle(
        "kernel_pool_grad",
        solutions.pool_grad,
        [
            say(
                "Shares are equal here, so yours starts at `core * share`. The last stops at "
                "`tiles`."
            ),
            say(
                "The divisor counts all real cells of the window. But add only to those in the "
                "tile: rows from `larger(up, top)` to `smaller(down, bottom)`, and columns "
                "likewise."
            ),
            say(
                "In `dx_ub`, cell `(top, left)` is at 0, a row has `right - left` cells, and a "
                "cell takes `pitch` elements."
            ),
        ],
        say(
            "A window on a cut is handled by the tiles on both sides. Each divides by the whole "
            "window and adds only to its own cells, so nothing is atomic. That clipping is what "
            "upstream calls its range check."
        ),
        POOL_SLIPS,
        pool_cases,
        expected=lambda dy, dx, table: {
            "dx": ops.avg_pool_grad(dx.shape, dy, *cases.pool_windows(table))
        },
        demands=[
            whole_buffers,
            lambda trace, dx, table, chip: departure(
                trace, cases.pool_plan(dx, table, chip), following.POOLED
            ),
        ],
        picture=following.POOLED.picture,
        shown_case=4,
    )
)


def nearest_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, dy_sides, cores in [
        ((1, 1, 2, 3), (4, 6), 4),
        ((2, 2, 3, 200), (9, 400), 4),
        ((1, 1, 2, 1100), (2, 3300), 2),
    ]:
        plan = tiling.upsample_nearest2d_grad(shape, dy_sides, chip=toy(cores))
        yield cases.nearest_case(plan, rng)


register(
    KernelPuzzle(
        "kernel_nearest_grad",
        solutions.nearest_grad,
        [
            say(
                "Row `j` of the boxes starts `j * width * across` after `corner`. For `count` "
                "boxes, copy `count * across` values of it."
            ),
            say(
                "With the base 0, `gather` picks the first value of every box. With the base 4, "
                "it picks the second. Add each pick to `sum_ub`."
            ),
        ],
        say(
            "A thread walks through one box. The vector pipe takes the same place in `count` "
            "boxes at once. The owners and the bytes are the same; only the loops have changed "
            "places."
        ),
        Slips(
            solutions.nearest_grad,
            {
                say("The base of `gather` counts bytes, not elements."): ("4 * column", "column"),
                say("A row of `dy` is `across` times as long as one of `dx`."): (
                    "j * width * across",
                    "j * width",
                ),
                say("`count` boxes are `count * across` values wide."): (
                    "count * across)",
                    "count)",
                ),
            },
        ),
        nearest_cases,
        expected=lambda dy, dx: {"dx": ops.upsample_nearest2d_grad(dy, dx.shape)},
        demands=[
            whole_buffers,
            lambda trace, dy, dx, chip: departure(
                trace, cases.nearest_plan(dy, dx, chip), following.RESIZED
            ),
        ],
        picture=following.RESIZED.picture,
        shown_case=1,
    )
)


def bilinear_cases(rng: np.random.Generator) -> Iterator[Case]:
    for shape, outputs, cores in [
        ((1, 1, 3, 2), 6, 4),
        ((1, 1, 50, 11), 23, 2),
        ((1, 2, 35, 5), 52, 2),
    ]:
        plan = tiling.upsample_bilinear2d_grad(shape, (outputs, shape[3]), chip=toy(cores))
        yield cases.bilinear_case(plan, rng)


register(
    KernelPuzzle(
        "kernel_bilinear_rows",
        solutions.bilinear_rows,
        [
            say(
                "Row `j` of `dy` matters if row `i` or row `i + 1` is in the strip. Copy it in "
                "only then. It starts at `(plane * outputs + j) * width`."
            ),
            say(
                "Row `i` gets `1.0 - fraction` of it, and row `i + 1` gets `fraction`. Each needs "
                "an `if`, since it may belong to the next strip or the one before."
            ),
            say("Row `i` starts at `(i - top) * pitch` in `dx_ub`."),
        ],
        say(
            "Each row of the matrix A has two weights, so its product is two calls of `axpy`. The "
            "rows that pass the first `if` are the strip's reach."
        ),
        Slips(
            solutions.bilinear_rows,
            {
                say(
                    "The halo is missing: an output that samples just above the strip counts too."
                ): (
                    "i + 1 >= top and",
                    "i >= top and",
                ),
                say("The weights are exchanged. The nearer row gets more."): (
                    "dy_ub, fraction,",
                    "dy_ub, 1 - fraction,",
                    "1.0 - fraction",
                    "fraction",
                ),
            },
        ),
        bilinear_cases,
        expected=lambda dy, dx: {"dx": ops.upsample_bilinear2d_grad(dy, dx.shape)},
        demands=[
            whole_buffers,
            lambda trace, dy, dx, chip: departure(
                trace, cases.bilinear_plan(dy, dx, chip), following.RESIZED
            ),
        ],
        picture=following.RESIZED.picture,
    )
)
