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

Rng = np.random.Generator
# cores, rows, width: even, one core, more cores than rows, the widest row, and a tail.
SHAPES = ((2, 4, 8), (1, 3, 5), (4, 2, 8), (4, 5, 3), (2, 3, 256), (4, 10, 13))
_BEFORE = "add_rows(total, x_gm", "copy_out(sums_gm"
_AFTER = "add_rows(total, sums_gm", "divide_rows("


def _a_row_each(rng: Rng) -> Iterator[Case]:
    for cores, width in ((2, 8), (1, 5), (3, 256), (6, 12)):
        x = some(rng, cores, width)
        yield {"cores": cores, "x": x, "y": blank(cores, width), "width": width}


def _tables(rng: Rng, sums: bool = False, workspace: bool = False) -> Iterator[Case]:
    for cores, rows, width in SHAPES:
        yield {
            "cores": cores,
            "x": np.abs(some(rng, rows, width)),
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


def _balanced(trace: Trace, items: int, item_elems: int, what: str) -> Miss | None:
    most = max(int(trace.reads("x", core).sum()) for core in range(trace.cores))
    if most <= (share := ceil_div(items, trace.cores)) * item_elems:
        return None
    sentence = f"The result is right, but one core reads more than a share of {share} {what}."
    return Miss(sentence, trace.show_cells("x"))


def _one_pass(trace: Trace, rows: int, width: int) -> Miss | None:
    return _balanced(trace, rows, width, "rows")


def _two_passes(trace: Trace, rows: int, width: int) -> Miss | None:
    return _balanced(trace, rows, 2 * width, "rows, twice")


def _ends_with_plain_copies(trace: Trace, rows: int, width: int) -> Miss | None:
    calls = [step.call for step in trace.steps() if step.call.startswith("set_atomic")]
    if calls[-1:] == ["set_atomic_add"]:
        return Miss("The result is right, but adding is still on: call `asc.set_atomic_none()`.")
    return _one_pass(trace, rows, width)


register(
    KernelPuzzle(
        "kernel_my_row",
        reference=solutions.my_row,
        cases=_a_row_each,
        expected=lambda x: {"y": 2 * x},
        demands=[lambda trace, width: _one_pass(trace, trace.cores, width)],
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
                "That is the row's number. The row starts `width` times further on.": (
                    " * width",
                    "",
                ),
                "An offset in a slice counts elements, not bytes.": (" * width", " * width * 4"),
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
        demands=[_one_pass],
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
                "Rounding the share down leaves the last rows to nobody.": (
                    "asc.ceildiv(rows, cores)",
                    "rows // cores",
                ),
                "The last cores run past the end: `stop` may not exceed `rows`.": (
                    " if first + share < rows else rows",
                    "",
                ),
                "The shares overlap: each earlier core has taken `share` rows, not one.": (
                    "core * share",
                    "core",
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
        demands=[_ends_with_plain_copies],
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
                "`set_atomic_add` adds nothing itself. It changes the copies that come after it.": (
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
        demands=[_one_pass],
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
                "Each core needs its own row. Core 0 may read them only after `asc.sync_all()`.": (
                    "    asc.sync_all()\n",
                    "",
                ),
                "Only core 0 reaches the barrier. It belongs before the `if`.": (
                    "    asc.sync_all()\n    if core == 0:\n",
                    "    if core == 0:\n        asc.sync_all()\n",
                ),
                "The workspace has `cores` rows, not `rows`.": ("0, cores, 1", "0, rows, 1"),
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
        demands=[_two_passes],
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
                "All reach the barrier now. But an idle core's row of the workspace is empty.": (
                    _only_with_rows(*_BEFORE, *_AFTER)
                ),
                "The barrier is needed: without it, a core reads sums that are not written yet.": (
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
        demands=[lambda trace, rows, width: _balanced(trace, width, rows, "columns")],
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
                "Every core reads the first columns. Add `first` to the place in `x`.": (
                    "width + first",
                    "width",
                ),
                "A row of `x` is still `width` long, although this core takes less.": (
                    "row * width",
                    "row * count",
                ),
                "The last core's columns are a tail.": (" if left > share else left", ""),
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
        demands=[_two_passes],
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
                "Start from the earlier cores' sums only, not from all.": (
                    "0, core, 1",
                    "0, asc.get_block_num(), 1",
                ),
                "This core's own rows are counted twice. Stop before its row of the workspace.": (
                    "0, core, 1",
                    "0, core + 1, 1",
                ),
            },
        ),
    )
)
