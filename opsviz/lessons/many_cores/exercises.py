"""Lesson 20's puzzles: whose cell is this?"""

from collections.abc import Iterator

import numpy as np

from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, some
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.many_cores import solutions
from opsviz.tiling.splits import ceil_div
from opsviz.words import say

Rng = np.random.Generator
# cores, rows, width: even, one core, more cores than rows, the widest row, and a tail.
SHAPES = ((2, 4, 8), (1, 3, 5), (4, 2, 8), (4, 5, 3), (2, 3, 256), (4, 10, 13))
_BEFORE = "add_rows(total, x_gm", "copy_out(sums_gm"
_AFTER = "add_rows(total, sums_gm", "divide_rows("


def _a_row_each(rng: Rng, one_value: bool = False) -> Iterator[Case]:
    for cores, width in ((2, 8), (1, 5), (3, 256), (6, 12)):
        y = blank(cores) if one_value else blank(cores, width)
        yield {"cores": cores, "x": some(rng, cores, width), "y": y, "width": width}


def _tables(rng: Rng, sums: bool = False, workspace: bool = False) -> Iterator[Case]:
    for cores, rows, width in SHAPES:
        x = some(rng, rows, width)
        x[0, x.sum(axis=0) == 0] *= 2  # One puzzle divides by these sums.
        yield {
            "cores": cores,
            "x": x,
            "y": blank(width) if sums else blank(rows, width),
            **({"workspace": blank(cores, width)} if workspace else {}),
            "rows": rows,
            "width": width,
        }


def _zeroed_sums(rng: Rng) -> Iterator[Case]:
    return ({**case, "y": np.zeros_like(case["y"])} for case in _tables(rng, sums=True))


def _only_with_rows(*calls: str) -> tuple[str, ...]:
    """The edits that make a core with no rows skip these calls."""
    return tuple(text for call in calls for text in (call, f"if core < rows: {call}"))


def _shared_rows(trace: Trace) -> Miss | None:
    if not (share := _share_exceeded(trace, 0)):
        return None
    sentence = say(
        "The result is right, but one core reads more rows than its share of {share}.", share=share
    )
    return Miss(sentence, trace.show_cells())


def _shared_columns(trace: Trace) -> Miss | None:
    if not (share := _share_exceeded(trace, 1)):
        return None
    sentence = say(
        "The result is right, but one core reads more columns than its share of {share}.",
        share=share,
    )
    return Miss(sentence, trace.show_cells())


def _share_exceeded(trace: Trace, axis: int) -> int | None:
    x = next(iter(trace.arrays))
    most = max(trace.reads(x, core).any(1 - axis).sum() for core in range(trace.cores))
    share = ceil_div(trace.arrays[x].shape[axis], trace.cores)
    return share if most > share else None


def _uses(trace: Trace, *calls: str) -> bool:
    return any(step.call in calls for core in range(trace.cores) for step in trace.steps(core))


def _no_scalars(trace: Trace) -> Miss | None:
    if not _uses(trace, "get_value", "set_value"):
        return None
    return Miss(
        say(
            "The result is right, but `get_value` and `set_value` take a step for each element. "
            "Use calls that copy or compute many elements at once."
        )
    )


def _atomics(trace: Trace) -> Miss | None:
    if _uses(trace, "set_atomic_add"):
        return None
    return Miss(say("The result is right, but this puzzle asks for `asc.set_atomic_add`."))


def _no_atomics(trace: Trace) -> Miss | None:
    if not _uses(trace, "set_atomic_add"):
        return None
    return Miss(
        say("The result is right, but atomic adds come in any order. Do without them here.")
    )


register(
    KernelPuzzle(
        "kernel_my_row",
        reference=solutions.my_row,
        cases=_a_row_each,
        expected=lambda x: {"y": 2 * x},
        demands=[_shared_rows, _no_scalars],
        starter=edited(solutions.my_row, "asc.get_block_idx() * width", "0"),
        hints=[
            "Only `asc.get_block_idx()` differs between cores. `at` must depend on it.",
            "`at` counts elements, and each row before this core's has `width` of them.",
        ],
        explanation=(
            "Nobody sends a core its work. It computes its own place from its number, and "
            "because the places do not overlap, the cores never need to talk."
        ),
        mistakes=Slips(
            solutions.my_row,
            {
                say("That is the row's number. The row starts `width` times further on."): (
                    " * width",
                    "",
                ),
                say("An offset in a slice counts elements, not bytes."): (
                    " * width",
                    " * width * 4",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_shares",
        reference=solutions.in_shares,
        cases=_tables,
        expected=lambda x: {"y": 2 * x},
        demands=[_shared_rows, _no_scalars],
        hints=[
            "The share is `rows / cores`, rounded up. Each core before this one takes a share.",
            "`stop` is `first + share`, unless that is past the last row. Then it is `rows`.",
        ],
        explanation=(
            "One limit handles both the tail and the idle cores. When `first` is past the last "
            "row, `stop` is not above it, and the loop does not run."
        ),
        mistakes=Slips(
            solutions.in_shares,
            {
                say("Rounding the share down leaves the last rows to nobody."): (
                    "asc.ceildiv(rows, cores)",
                    "rows // cores",
                ),
                say("The last cores run past the end: `stop` may not exceed `rows`."): (
                    " if first + share < rows else rows",
                    "",
                ),
                say("The shares overlap: each earlier core has taken `share` rows, not one."): (
                    "core * share",
                    "core",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_one_value",
        reference=solutions.row_change,
        cases=lambda rng: _a_row_each(rng, one_value=True),
        expected=lambda x: {"y": x[:, -1] - x[:, 0]},
        demands=[_shared_rows],
        starter=edited(
            solutions.row_change,
            "x_ub.set_value(0, change)\n    copy_out(y_gm[core:], x_ub, 1)",
            "y_gm.set_value(core, change)",
        ),
        hints=[
            "A copy out of UB passes the cache by, and writes only the bytes that you ask for.",
            "UB has no cache. Set element 0 of `x_ub`, then copy one element to `y_gm[core:]`.",
        ],
        explanation=(
            "Each core held its own copy of one line of `y`, and the last to write it back undid "
            "the others' work. A copy writes just its 4 bytes. The other cure is to give each "
            "core a whole line, by spacing the results 16 elements apart."
        ),
        mistakes=Slips(
            solutions.row_change,
            {
                say("Every core writes the first cell. Copy to `y_gm[core:]`."): (
                    "y_gm[core:]",
                    "y_gm",
                ),
                say(
                    "The copy starts at element 0 of this core's own UB, so put the value there."
                ): (
                    "set_value(0",
                    "set_value(core",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_atomic_sum",
        reference=solutions.atomic_sum,
        cases=_zeroed_sums,
        expected=lambda x: {"y": x.sum(axis=0)},
        starter=edited(
            solutions.atomic_sum,
            *("if core < rows", "if core >= 0"),
            *("asc.set_atomic_add(asc.float32)", "pass"),
            *("asc.set_atomic_none()", "pass"),
        ),
        demands=[_shared_rows, _no_scalars, _atomics],
        hints=[
            "Switch adding on just before `copy_out`, and off just after it.",
            "For the goal: a core with `core >= rows` has only zeros to add. Let it do nothing.",
        ],
        explanation=(
            "The cores still write the same cells, but now no update is lost. Each core adds its "
            "own rows in UB first, so it writes `y` once, and not for every row. Somebody "
            "must fill `y` with zeros before the kernel starts."
        ),
        mistakes=Slips(
            solutions.atomic_sum,
            {
                say(
                    "`set_atomic_add` adds nothing itself. It changes the copies that come after "
                    "it."
                ): (
                    *("        asc.set_atomic_add(asc.float32)\n", ""),
                    *("set_atomic_none()", "set_atomic_add(asc.float32)"),
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_workspace_sum",
        reference=solutions.workspace_sum,
        cases=lambda rng: _tables(rng, sums=True, workspace=True),
        expected=lambda x: {"y": x.sum(axis=0)},
        scratch=("workspace",),
        demands=[_shared_rows, _no_scalars, _no_atomics],
        picture=lambda trace: trace.show_cells(),
        hints=[
            "Row `core` of the workspace starts at `sums_gm[core * width :]`.",
            "Core 0 may read the workspace only after all have written. What goes between?",
            "The workspace is a table of `cores` rows, so `add_rows` can add it up.",
        ],
        explanation=(
            "Before the barrier, each row of the workspace has one owner. After it, `y` has one. "
            "Core 0 always adds the rows in the same order, so every run gives the same bits."
        ),
        mistakes=Slips(
            solutions.workspace_sum,
            {
                say(
                    "Each core needs its own row. Core 0 may read them only after `asc.sync_all()`."
                ): (
                    "    asc.sync_all()\n",
                    "",
                ),
                say("Only core 0 reaches the barrier. It belongs before the `if`."): (
                    "    asc.sync_all()\n    if core == 0:\n",
                    "    if core == 0:\n        asc.sync_all()\n",
                ),
                say("The workspace has `cores` rows, not `rows`."): (
                    "0, cores, 1",
                    "0, rows, 1",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_normalise",
        reference=solutions.normalise,
        cases=lambda rng: _tables(rng, workspace=True),
        expected=lambda x: {"y": x / x.sum(axis=0)},
        scratch=("workspace",),
        starter=edited(solutions.normalise, *_only_with_rows(*_BEFORE, "asc.sync_all", *_AFTER)),
        demands=[_shared_rows, _no_scalars],
        picture=lambda trace: trace.show_cells(),
        hints=[
            "Which cores never reach `sync_all`, when there are fewer rows than cores?",
            "An idle core must reach the barrier. The others also read its workspace row.",
            "For an idle core, `add_rows` gives harmless zeros. Is the `if` needed at all?",
        ],
        explanation=(
            "A barrier counts every core that was started, with work or without. So it may never "
            "stand under a test, or in a loop, that differs between cores. Here an idle core "
            "simply contributes zeros."
        ),
        mistakes=Slips(
            solutions.normalise,
            {
                say(
                    "All reach the barrier now. But an idle core's row of the workspace is empty."
                ): (_only_with_rows(*_BEFORE, *_AFTER)),
                say(
                    "The barrier is needed: without it, a core reads sums that are not written yet."
                ): (
                    "    asc.sync_all()\n",
                    "",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_owner_sum",
        reference=solutions.owner_sum,
        cases=lambda rng: _tables(rng, sums=True),
        expected=lambda x: {"y": x.sum(axis=0)},
        demands=[_shared_columns, _no_scalars, _no_atomics],
        hints=[
            "This is `sum_rows` of lesson 19, on `count` columns that begin at column `first`.",
            "In row `row`, this core's columns start at element `row * width + first`.",
        ],
        explanation=(
            "Cut along the axis that is kept, and every cell of `y` has one owner: no atomic add, "
            "no workspace, and the least traffic. But the copies are short, and with few columns "
            "most cores are idle. Batch norm's tiler makes this very choice in lesson 12."
        ),
        mistakes=Slips(
            solutions.owner_sum,
            {
                say("Every core reads the first columns. Add `first` to the place in `x`."): (
                    "width + first",
                    "width",
                ),
                say("A row of `x` is still `width` long, although this core takes less."): (
                    "row * width",
                    "row * count",
                ),
                say("The last core's columns are a tail."): (" if left > share else left", ""),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_running_sum",
        reference=solutions.running_sum,
        cases=lambda rng: _tables(rng, workspace=True),
        expected=lambda x: {"y": x.cumsum(axis=0)},
        scratch=("workspace",),
        demands=[_shared_rows, _no_scalars],
        picture=lambda trace: trace.show_cells(),
        hints=[
            "A core must start from the sum of all rows before its own. Who has added those?",
            "Add up the workspace's rows 0 to `core`, without `core` itself.",
            "Then, for each of your rows: copy it in, add it to `total`, and copy `total` out.",
        ],
        explanation=(
            "Each row depends on all before it, yet one barrier is enough: a core needs only the "
            "sum of each earlier share. The price is a second pass over `x`. This is a parallel "
            "scan, or prefix sum."
        ),
        mistakes=Slips(
            solutions.running_sum,
            {
                say("Start from the earlier cores' sums only, not from all."): (
                    "0, core, 1",
                    "0, asc.get_block_num(), 1",
                ),
                say(
                    "This core's own rows are counted twice. Stop before its row of the workspace."
                ): (
                    "0, core, 1",
                    "0, core + 1, 1",
                ),
            },
        ),
    )
)
