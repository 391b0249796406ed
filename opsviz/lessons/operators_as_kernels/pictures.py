"""Lesson 22: the still pictures, and the text of its helpers."""

import inspect
import re
from typing import Any

import numpy as np
from IPython.display import Markdown

from opsviz import draw, kernels, tiling
from opsviz.asc.kernel import Kernel
from opsviz.asc.trace import Trace
from opsviz.draw import Picture, palette
from opsviz.exercises.attempt import Case
from opsviz.exercises.kernel_puzzle import launch
from opsviz.lessons.operators_as_kernels import cases, solutions
from opsviz.lessons.operators_as_kernels.cases import toy
from opsviz.lessons.operators_as_kernels.exercises import IN_TURNS, POOL_SLIPS
from opsviz.lessons.operators_as_kernels.following import POOLED
from opsviz.tiling.plan import Plan
from opsviz.words import say


def listing(helper: Kernel) -> Markdown:
    """A helper's text, without annotations like the lesson's kernels."""
    head = f"def {helper.fn.__name__}({', '.join(helper.signature.parameters)}):\n"
    text = re.sub(r"def .*?:\n", head, inspect.getsource(helper.fn), count=1, flags=re.DOTALL)
    return Markdown(f"```python\n{text}```")


def plan_and_traces_picture() -> Picture:
    shape = 1, 6, 9, 1
    plan = tiling.avg_pool_grad(shape, 2, 1, "SAME", chip=toy(4, 4992))
    case = cases.pool_case(plan, np.random.default_rng(0))
    touch = POOLED._replace(axes=(say("row of dx"), say("column")))
    owners = {
        say("The plan"): touch.planned(plan, shape),
        say("A kernel that follows it"): touch.traced(_trace(solutions.pool_grad, case)),
        say("One that does not"): touch.traced(_trace(POOL_SLIPS[IN_TURNS], case)),
    }
    maps = draw.row(*(touch.map(cells, title, 171) for title, cells in owners.items()), gap=22)
    point = say("Which core writes each cell? Both kernels give the right values.")
    return Picture(draw.column(draw.headline(point), maps), point)


def lines_picture(plan: Plan[Any]) -> Picture:
    lines = plan.fields["countNum"]
    width = plan.fields["tail"]
    boxes = [(range(1), task.reads["counts"][0], task.core) for task in kernels.tasks(plan)]
    big, big_cores = plan.fields["coreBigLine"], plan.fields["bigCoreNum"]
    point = say(
        "{lines} lines of {width} values: {big_cores} cores take {big}, the others {small}",
        lines=lines,
        width=width,
        big_cores=big_cores,
        big=big,
        small=big - 1,
    )
    return Picture(draw.box_map((1, lines), boxes, title=point, axes=("", say("line"))), point)


def pitch_picture(rows: int = 3, count: int = 5, pitch: int = 8) -> Picture:
    values = np.arange(rows * count).reshape(rows, count)
    padded = np.pad(values + 1, ((0, 0), (0, pitch - count))).ravel() - 1
    shade = 0.9 - 0.6 * (np.arange(rows) % 2)
    in_gm = draw.grid(
        values.ravel(),
        title=say("GM: a row every {count} elements", count=count),
        shade=shade.repeat(count),
        cell=26,
    )
    in_ub = draw.grid(
        padded,
        title=say("UB: a row every {pitch}, so that each starts on a block", pitch=pitch),
        shade=shade.repeat(pitch),
        hatched=padded < 0,
        cell=26,
    )
    point = f"rows_in(dst, src, rows={rows}, count={count}, gm_pitch={count}, pitch={pitch})"
    return Picture(draw.column(draw.headline(point), in_gm, in_ub, align="origin"), point)


def clipped_window_picture() -> Picture:
    """A 3×3 window that lies across the corner of a tile."""
    window, tile = np.zeros((2, 6, 9), bool)
    window[1:4, 2:5], tile[2:5, 3:8] = True, True
    cells = draw.grid(
        np.where(window & tile, "1/9", ""),
        shade=0.45 * tile + 0.55 * (window & tile),
        hatched=window & ~tile,
        label=str,
        cell=30,
        axes=("h", "w"),
    )
    cells.rect(cells.box(range(2, 5), range(3, 8)), "none", 0, palette.X, 2.5)
    names = draw.table(
        ["", say("rows"), say("columns")],
        [
            [say("tile"), "top 2, bottom 5", "left 3, right 8"],
            [say("window"), "up 1, down 4", "near 2, far 5"],
            [say("both"), say("2 and 3"), say("3 and 4")],
        ],
    )
    key = draw.legend(
        {say("the tile"): palette.X, say("the window's cells in other tiles"): draw.HATCH}, 320
    )
    point = say("The window divides by 9, but adds to only 4 cells of this tile")
    figure = draw.row(cells, draw.column(names, key), gap=24)
    return Picture(draw.column(draw.headline(point), figure), point)


def gather_picture(count: int = 4, across: int = 3) -> Picture:
    """One row of some boxes, and what each gather picks from it."""
    row = np.arange(count * across)
    shade = 0.9 - 0.6 * (np.arange(count) % 2)
    title = say("dy_ub: one row of {count} boxes, {across} across", count=count, across=across)
    boxes = draw.grid(row, title=title, shade=shade.repeat(across), cell=34)
    picks = (
        draw.grid(
            row[k::across], title=say("picked with base {base}", base=4 * k), shade=shade, cell=34
        )
        for k in range(across)
    )
    offsets = ", ".join(map(str, 4 * row[::across]))
    point = say(
        "With the offsets {offsets}, each gather takes one value from every box", offsets=offsets
    )
    return Picture(draw.column(draw.headline(point), boxes, draw.row(*picks, gap=24)), point)


def traffic_picture() -> Picture:
    """Each solution's bytes beside those of its plan."""
    runs = {
        say("divide"): (
            solutions.divide_lines,
            cases.divide_case,
            tiling.scatter_mean_div((32, 16), (32,), chip=toy(4)),
        ),
        say("scatter"): (
            solutions.scatter_lines,
            cases.scatter_case,
            tiling.scatter_mean((32, 16), (32,), (8, 16), chip=toy(4)),
        ),
        say("batch norm"): (
            solutions.norm_sums,
            cases.norm_case,
            tiling.batch_norm_grad((100, 3, 1, 1), chip=toy(2)),
        ),
        say("pooling"): (
            solutions.pool_grad,
            cases.pool_case,
            tiling.avg_pool_grad((1, 8, 4, 16), 2, 1, "SAME", chip=toy(4)),
        ),
    }
    rows = []
    for name, (kernel, case_of, plan) in runs.items():
        trace = _trace(kernel, case_of(plan, np.random.default_rng(0)))
        planned, traced = kernels.traffic(plan).total_bytes, trace.total_bytes
        rows.append([name, plan.block_dim, planned, traced, traced - planned])
    header = [
        say("kernel"),
        say("cores"),
        "kernels.traffic(plan)",
        say("traced"),
        say("difference"),
    ]
    point = say("Bytes to and from GM")
    return Picture(draw.column(draw.headline(point), draw.table(header, rows)), point)


def _trace(kernel: Kernel, case: Case) -> Trace:
    run = launch(kernel, case)
    assert run.trace, run.error
    return run.trace
