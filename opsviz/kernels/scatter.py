"""ScatterMean and ScatterMeanDiv on the cores.

src is seen as rows (lines, or heads). `sums` and `counts` are flat, as they are in memory, so
a plan for shapes that do not match makes the same mistakes here as upstream.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import INT64_MAX, Shape
from opsviz.kernels.closures import Program, Stage
from opsviz.kernels.model import Boxes, Task, Tensors, planned_input
from opsviz.ops.scatter import add_lines, in_range, read_index, resized
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import (
    MAX_TASK_LINES,
    Lines,
    NoTail,
    PackedHeads,
    ScatterLayout,
    SourceLines,
)
from opsviz.tiling.splits import ceil_div

SCANNED_PER_STEP = 2**13


def program(plan: Plan[ScatterLayout]) -> Program:
    layout, out_shape = plan.layout, plan.args["out_shape"]
    counts_shape = count_shape(plan)
    views: dict[str, Shape] = {
        "sums": (math.prod(out_shape),),
        "counts": (math.prod(counts_shape),),
    }
    if isinstance(layout, SourceLines):
        views |= {"src": (layout.groups.lines, layout.tail), "index": (layout.groups.lines,)}
        stage, steps = _atomic_adds(layout), _line_tasks(layout)
    else:
        views |= dict.fromkeys(("src", "index"), (layout.heads, layout.inputs))
        scans = int(layout.scans().sum())
        tasks = scans // layout.heads_per_task if isinstance(layout, PackedHeads) else scans
        stage, steps = _scans(layout), tasks + scans * layout.inputs // SCANNED_PER_STEP

    def load(src: ArrayLike, index: ArrayLike, out: ArrayLike | None = None) -> Tensors:
        _refuse_crash(plan)
        values = planned_input("src", src, plan.args["src_shape"], "float32")
        sums = np.zeros(arguments.allocatable("out_shape", out_shape), np.float32)
        if out is not None:
            sums[...] = planned_input("out", out, out_shape, "float32")
        return {
            "src": values.ravel()[: math.prod(views["src"])],
            "index": planned_index(plan, index).ravel()[: math.prod(views["index"])],
            "sums": sums,
            "counts": np.zeros(counts_shape, np.float32),
        }

    def result(memory: Tensors) -> tuple[np.ndarray, np.ndarray]:
        return memory["sums"].reshape(out_shape), memory["counts"].reshape(counts_shape)

    return Program(views, (stage,), steps, load, result)


def div_program(plan: Plan[Lines]) -> Program:
    layout, shape = plan.layout, plan.args["src_shape"]

    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for lines in layout.tasks(core):
            values = (_scaled(lines, layout.tail),)
            yield {"sums": values, "counts": (lines,)}, {"sums": values}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        lines, counts = writes["sums"].reshape(-1, layout.tail), reads["counts"][:, None]
        np.multiply(lines, 1 / counts, out=lines, where=counts != 0)

    def load(sums: ArrayLike, counts: ArrayLike) -> Tensors:
        _refuse_crash(plan)
        return {
            # The kernel works in place, which is how an empty bucket keeps its value.
            "sums": planned_input("sums", sums, shape, "float32").copy(),
            "counts": planned_input("counts", counts, plan.args["count_shape"], "float32"),
        }

    stage = Stage("divide", "sums", boxes, lambda: layout.shares.loads() * layout.tail, compute)
    views = {"sums": (math.prod(shape),), "counts": (layout.shares.items,)}
    return Program(
        views, (stage,), _line_tasks(layout), load, lambda memory: memory["sums"].reshape(shape)
    )


def count_shape(plan: Plan[ScatterLayout]) -> Shape:
    """The shape of the counts: that of index, with the buckets at `dim`."""
    args = plan.args
    expected = resized(args["src_shape"], args["dim"], plan.layout.buckets)
    if isinstance(plan.layout, NoTail) and args["out_shape"] != expected:
        return tuple(args["out_shape"])
    return expected[: len(args["index_shape"])]


def planned_index(plan: Plan[ScatterLayout], index: ArrayLike) -> np.ndarray:
    """Upstream never checks an index: a bad one is dropped, or lands in someone else's bucket."""
    index = arguments.shaped("index", read_index(index), plan.args["index_shape"], "as planned")
    return in_range(index, plan.layout.buckets)


def _atomic_adds(layout: SourceLines) -> Stage:
    groups = layout.groups

    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for lines in layout.tasks(core):
            first, last = (line // (groups.length * groups.body) for line in (lines[0], lines[-1]))
            targets = _scaled(range(first, last + 1), layout.buckets * groups.body)
            yield (
                {"src": (lines, range(layout.tail)), "index": (lines,)},
                {"sums": (_scaled(targets, layout.tail),), "counts": (targets,)},
            )

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        (lines,), (reachable,) = task.reads["index"], task.writes["counts"]
        targets = groups.target(np.arange(lines.start, lines.stop), reads["index"], layout.buckets)
        _add(writes, targets - reachable.start, reads["src"])

    def loads() -> np.ndarray:
        return layout.shares.loads() * layout.tail

    return Stage("scatter", "src", boxes, loads, compute, atomic=True)


def _scans(layout: NoTail) -> Stage:
    def boxes(core: int) -> Iterator[tuple[Boxes, Boxes]]:
        for heads, buckets in layout.tasks(core):
            inputs = heads, range(layout.inputs)
            start = heads.start * layout.outputs + buckets.start
            window = (range(start, start + len(heads) * len(buckets)),)
            yield (
                {"src": inputs, "index": inputs, "sums": window},
                {"sums": window, "counts": window},
            )

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        (heads, _), (window,) = task.reads["index"], task.writes["sums"]
        # Where the window begins and ends, in each head's own bucket numbers.
        first = window.start - layout.outputs * np.arange(heads.start, heads.stop)[:, None]
        index = reads["index"]
        mine = np.flatnonzero((index >= first) & (index < first + len(window)))
        targets = index.take(mine) - first.take(mine // layout.inputs)
        writes["counts"][...] = 0
        _add(writes, targets, reads["src"].take(mine)[:, None])

    def loads() -> np.ndarray:
        scans = layout.scans()
        if int(scans.max()) * layout.inputs > INT64_MAX:
            raise ValueError("a core of this plan reads more than 2**63 - 1 values, the limit")
        return scans * layout.inputs

    return Stage("scatter", "src", boxes, loads, compute)


def _add(writes: Tensors, targets: np.ndarray, lines: np.ndarray) -> None:
    add_lines(writes["sums"], targets, lines)
    np.add.at(writes["counts"], targets, np.float32(1))


def _scaled(lines: range, size: int) -> range:
    return range(lines.start * size, lines.stop * size)


def _line_tasks(layout: Lines) -> int:
    return layout.cores * ceil_div(layout.big, MAX_TASK_LINES)


def _refuse_crash(plan: Plan) -> None:
    for defect in plan.defects:
        if defect.effect == "crash":
            raise ValueError(f"this plan crashes the kernel, so it is not run. {defect.sentence}")
