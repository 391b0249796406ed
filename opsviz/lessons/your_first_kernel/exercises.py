"""Lesson 19's puzzles: one core, from one tile to any length."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, one_tile, some, tiled
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.your_first_kernel import solutions
from opsviz.words import say

Rng = np.random.Generator


def _two_inputs(rng: Rng) -> Iterator[Case]:
    for n in (8, 32, 4096):
        yield {"cores": 1, "x": some(rng, n), "w": some(rng, n), "y": blank(n), "n": n}


def _tables(rng: Rng) -> Iterator[Case]:
    for rows, width in ((3, 8), (1, 5), (2, 256), (5, 13)):
        x = some(rng, rows, width)
        yield {"cores": 1, "x": x, "y": blank(width), "rows": rows, "width": width}


def _neighbours(rng: Rng) -> Iterator[Case]:
    for n in (17, 2, 256, 30):
        yield {"cores": 1, "x": some(rng, n), "y": blank(n - 1), "n": n}


def _pairs(rng: Rng) -> Iterator[Case]:
    for n, tile in ((8, 8), (5, 8), (32, 16), (600, 256), (43, 16)):
        x, w = some(rng, n), some(rng, n)
        yield {"cores": 1, "x": x, "w": w, "y": blank(1), "n": n, "tile": tile}


def _no_scalar_loop(trace: Trace, solution: Trace) -> Miss | None:
    """One value for each copy in is no loop: it may be the sum of a tile."""
    calls = [step.call for step in trace.steps()]
    copies = sum(step.pipe == "MTE2" for step in solution.steps())
    if max(calls.count("get_value"), calls.count("set_value")) <= copies:
        return None
    return Miss(
        say(
            "The result is right, but `get_value` and `set_value` take a step for each element. "
            "Use calls that copy or compute many elements at once."
        )
    )


def _longest_copy(trace: Trace) -> int:
    return int(np.diff(trace.runs(next(iter(trace.arrays)), False, 0)).max())


def _full_tiles(trace: Trace, n: int, tile: int) -> Miss | None:
    if (longest := _longest_copy(trace)) >= min(n, tile):
        return None
    return Miss(
        say(
            "The result is right, but your longest copy in has {longest:,} elements, and {tile:,} "
            "would fit. Take `tile` elements at a time.",
            longest=longest,
            tile=tile,
        )
    )


def _within_a_tile(trace: Trace, tile: int) -> Miss | None:
    if (longest := _longest_copy(trace)) <= tile:
        return None
    return Miss(
        say(
            "The result is right, but one copy in has {longest:,} elements, and a tile has only "
            "{tile:,}. Keep the loop, and take `tile` elements at a time.",
            longest=longest,
            tile=tile,
        )
    )


register(
    KernelPuzzle(
        "kernel_add_ten",
        reference=solutions.add_ten,
        cases=one_tile,
        expected=lambda x: {"y": x + 10},
        demands=[_no_scalar_loop],
        hints=[
            "Look at the `muls` line of `double`. `adds` takes the same four arguments.",
            "The values are in `x_ub`, and the last line copies `x_ub` out. There are `n` of them.",
        ],
        explanation=(
            "One call adds 10 to all `n` values, so there is no loop over elements. The "
            "destination comes first, and here it is also the source."
        ),
        mistakes=Slips(
            solutions.add_ten,
            {
                say("That multiplies. `adds` adds a scalar."): ("adds", "muls"),
                say("The scalar comes third, and the count last."): ("10.0, n", "n, 10"),
                say("A core cannot compute on GM. Use the copy in UB, `x_ub`."): (
                    "adds(x_ub, x_ub",
                    "adds(x_ub, x_gm",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_two_inputs",
        reference=solutions.multiply,
        cases=_two_inputs,
        expected=lambda x, w: {"y": x * w},
        demands=[_no_scalar_loop],
        shown_case=1,
        hints=[
            "`w_ub` is made like `x_ub`, at another address. At which byte does `x_ub` end?",
            "A float32 has 4 bytes, so the first free byte is `4 * n`.",
            "Copy `w_gm` into `w_ub`. Then `asc.mul` must leave its result in `x_ub`.",
        ],
        explanation=(
            "You lay out UB yourself, and nothing stops two buffers from overlapping. An address "
            "counts bytes but a length counts elements, so the second buffer starts at `4 * n`."
        ),
        mistakes=Slips(
            solutions.multiply,
            {
                say("The address counts bytes, not elements: `x_ub` ends at byte `4 * n`."): (
                    "4 * n",
                    "n",
                ),
                say("Both buffers are at address 0, so `w` overwrites `x`."): ("4 * n", "0"),
                say("The destination comes first: copy into `w_ub`, from `w_gm`."): (
                    "(w_ub, w_gm",
                    "(w_gm, w_ub",
                ),
                say("The result is in `w_ub`, but the last line copies `x_ub` out."): (
                    "mul(x_ub",
                    "mul(w_ub",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_tiles",
        reference=solutions.in_tiles,
        cases=partial(tiled, [(16, 16), (48, 16), (96, 24), (65_536, 8192)]),
        expected=lambda x: {"y": 2 * x},
        demands=[_no_scalar_loop, _full_tiles],
        starter=edited(solutions.in_tiles, "    x_ub = ", "    tile = n\n    x_ub = "),
        picture=lambda trace: trace.show_timeline(),
        shown_case=2,
        hints=[
            "Give the buffer `tile` elements. Put the six lines after it in a loop.",
            "The loop is `for at in range(0, n, tile):`. Every count in it is `tile`.",
            "In GM a tile starts at `x_gm[at:]` and `y_gm[at:]`. In UB it always starts at 0.",
        ],
        explanation=(
            "The place in GM moves on, while the buffer in UB is used again and again. The last "
            "`wait()` matters now: without it, the next tile arrives before this one has left."
        ),
        mistakes=Slips(
            solutions.in_tiles,
            {
                say("Every round reads the first tile. Read from `x_gm[at:]`."): (
                    "x_gm[at:]",
                    "x_gm",
                ),
                say("Every round writes the first tile. Write to `y_gm[at:]`."): (
                    "y_gm[at:]",
                    "y_gm",
                ),
                say(
                    "The last `wait()` belongs in the loop: a tile must leave before the next "
                    "comes."
                ): (
                    "x_ub, tile)\n        wait()",
                    "x_ub, tile)",
                ),
                say("The loop is right, but the buffer still has `n` elements."): (
                    ", 0, tile)",
                    ", 0, n)",
                ),
                say("Compute on `tile` elements: the buffer holds no more."): (
                    "2.0, tile",
                    "2.0, n",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_tail",
        reference=solutions.with_tail,
        cases=partial(tiled, [(40, 16), (32, 16), (8, 32), (88, 32), (65_544, 8192)]),
        shown_case=-2,
        demands=[_no_scalar_loop, _full_tiles, _within_a_tile],
        expected=lambda x: {"y": x},
        starter=edited(solutions.with_tail, " if left > tile else left", ""),
        picture=lambda trace: trace.show_timeline(),
        hints=[
            "`left` is how many elements remain. In which round is it less than `tile`?",
            "Take `tile` if more than that are left, and otherwise all that are left.",
        ],
        explanation=(
            "This is `min(tile, left)`. A tensor in a kernel is only an address, so nothing "
            "stops a copy at its end: on the chip, the extra values would land in whatever lies "
            "after `y`."
        ),
        mistakes=Slips(
            solutions.with_tail,
            {
                say("`n % tile` is 0 when the last tile is full. Use `left`."): (
                    *("left = n - at", "left, rest = n - at, n % tile"),
                    *("else left", "else rest"),
                ),
                say("`left` is right only for the tail. Before that, it is more than a tile."): (
                    "tile if left > tile else ",
                    "",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_pad",
        reference=solutions.any_length,
        cases=partial(tiled, [(28, 16), (1, 8), (32, 16), (33, 16), (75, 32), (65_539, 8192)]),
        shown_case=-2,
        demands=[_no_scalar_loop, _full_tiles, _within_a_tile],
        expected=lambda x: {"y": x},
        starter=solutions.with_tail,
        hints=[
            "Replace both `data_copy` lines. They can use the same `size`.",
            "`block_len` counts bytes, so it is `4 * count`.",
            "Only the copy into UB takes the fourth argument.",
        ],
        explanation=(
            "The copy in fills up the last block in UB with values that mean nothing, and the "
            "copy out leaves them behind. Rounding `count` up instead would write past the end "
            "of `y`."
        ),
        mistakes=Slips(
            solutions.any_length,
            {
                say("`block_len` counts bytes, and a float32 has 4."): ("4 * count", "count"),
                say("The tail is shorter than a tile: its size is `4 * count`."): (
                    "4 * count",
                    "4 * tile",
                ),
                say("The copy in is right. The copy out needs `data_copy_pad` too."): (
                    "data_copy_pad(y_gm[at:], x_ub, size)",
                    "data_copy(y_gm[at:], x_ub, count)",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_sum_rows",
        reference=solutions.sum_rows,
        cases=_tables,
        expected=lambda x: {"y": x.sum(axis=0)},
        demands=[_no_scalar_loop],
        starter=edited(solutions.sum_rows, "    asc.duplicate(total, 0.0, width)\n", ""),
        hints=[
            "What does `total` hold when the first row is added to it?",
            "Fill it with zeros once, before the loop, with `asc.duplicate`.",
        ],
        explanation=(
            "Making a buffer only names a place in UB. It holds whatever was left there, which "
            "may be zeros in your test and something else tomorrow."
        ),
        mistakes=Slips(
            solutions.sum_rows,
            {
                say("Only the last row is left: clear `total` before the loop, not in it."): (
                    "    asc.duplicate(total, 0.0, width)\n    for row in range(rows):\n",
                    "    for row in range(rows):\n        asc.duplicate(total, 0.0, width)\n",
                ),
                say("`total` has `width` elements, and all of them need a zero."): (
                    "0.0, width",
                    "0.0, rows",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_neighbours",
        reference=solutions.differences,
        cases=_neighbours,
        expected=lambda x: {"y": np.diff(x)},
        demands=[_no_scalar_loop],
        starter=edited(
            solutions.differences,
            "x_gm, n - 1)\n    copy_in(right, x_gm[1:], n - 1)",
            "x_gm, n)",
            "left, right, left",
            "left, left[1:], left",
        ),
        hints=[
            "A tensor in UB must start on a block. A tensor in GM may start anywhere.",
            "Let a second copy do the shift: bring `n - 1` values from `x_gm[1:]` into `right`.",
        ],
        explanation=(
            "The copy does the shift, so both operands start on a block. The price is traffic: "
            "nearly all of `x` is read twice. A shift by whole blocks would need no second copy."
        ),
        mistakes=Slips(
            solutions.differences,
            {
                say("From `x_gm[1:]`, only `n - 1` values are left."): ("[1:], n - 1", "[1:], n"),
                say("The sign is wrong: `asc.sub(dst, a, b, count)` is `a - b`."): (
                    "left, right, left",
                    "left, left, right",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_dot",
        reference=solutions.dot,
        cases=_pairs,
        expected=lambda x, w: {"y": x @ w},
        demands=[_no_scalar_loop, _full_tiles, _within_a_tile],
        hints=[
            "For each tile: find `count`, copy both inputs in, multiply, and add to `total`.",
            "Add only `count` products. After the tail, the rest of `x_ub` is old or empty.",
        ],
        explanation=(
            "`total` keeps one running sum for each place in a tile, so the loop needs only "
            "element-wise calls. The sum across places is taken once, at the end."
        ),
        mistakes=Slips(
            solutions.dot,
            {
                say("In the tail, only `count` products are new. Add just those."): (
                    "total, x_ub, count",
                    "total, x_ub, tile",
                ),
                say(
                    "Each tile replaces `total`. Multiply into `x_ub`, then add that to `total`."
                ): (
                    "mul(x_ub, x_ub, w_ub, count)\n        asc.add(total, total, x_ub, count)",
                    "mul(total, x_ub, w_ub, count)",
                ),
                say("The tail is shorter than a tile."): (" if left > tile else left", ""),
            },
        ),
    )
)
