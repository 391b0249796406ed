"""Scatter-mean, forward, on the cores: ScatterMean sums and counts, and ScatterMeanDiv divides.

Any input may name any bucket, so either a core owns inputs and adds atomically (`add_lines`), or
it owns buckets and reads every input (`scan_inputs`). A line is the `tail` values that go with one
index entry. A head is one position before `dim`, with buckets of its own, and `body` counts the
index's positions after `dim`. `sums` and `counts` are flat, as in memory, so a plan for shapes that
do not match makes the same mistakes as upstream.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from opsviz.kernels.model import Boxes, Job, Program, Stage, Tensor
from opsviz.ops.scatter import in_range, read_index, resized
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import Lines, OwnedBuckets, ScatterLayout, SourceLines

VALUES_A_STEP = 2**13


def add_lines(layout: SourceLines, core: int) -> Iterator[Job]:
    """A core owns lines of src. Other cores may add to the same buckets, so its adds are atomic."""
    lines_a_head = layout.groups.length * layout.groups.body
    for lines in layout.tasks(core):
        # Until the index is read, the lines may go to any bucket of their own heads.
        heads = range(lines[0] // lines_a_head, lines[-1] // lines_a_head + 1)
        buckets = cells_of(heads, layout.buckets * layout.groups.body)
        yield Job(
            copy_in={"src": (lines, range(layout.tail)), "index": (lines,)},
            compute=partial(additions, layout, lines, buckets.start),
            copy_out={"sums": (cells_of(buckets, layout.tail),), "counts": (buckets,)},
        )


def additions(layout: SourceLines, lines: range, first: int, src: ndarray, index: ndarray) -> dict:
    """(where, what): each line goes to the bucket that its index names, and 1 to that count."""
    targets = layout.groups.target(np.array(lines), index, layout.buckets) - first
    cells = targets[:, None] * layout.tail + np.arange(layout.tail)
    return {"sums": (cells, src), "counts": (targets, 1)}


def scan_inputs(layout: OwnedBuckets, core: int) -> Iterator[Job]:
    """A core owns buckets, and keeps a range of them in UB. No other core writes there."""
    for heads, buckets in layout.tasks(core):
        inputs, start = (heads, range(layout.inputs)), heads.start * layout.outputs + buckets.start
        owned = (range(start, start + len(heads) * len(buckets)),)
        yield Job(
            copy_in={"src": inputs, "index": inputs, "sums": owned},
            compute=partial(add_mine, layout, buckets.start),
            copy_out={"sums": owned, "counts": owned},
        )


def add_mine(layout: OwnedBuckets, first: int, src: ndarray, index: ndarray, sums: ndarray) -> dict:
    """Of all the heads' inputs, add those that name a bucket in UB."""
    slots = index - first + layout.outputs * np.arange(len(index))[:, None]
    mine = (slots >= 0) & (slots < len(sums))
    sums, counts = sums.copy(), np.zeros_like(sums)
    np.add.at(sums, slots[mine], src[mine])
    np.add.at(counts, slots[mine], np.float32(1))
    return {"sums": sums, "counts": counts}


def divide_lines(layout: Lines, core: int) -> Iterator[Job]:
    """A core owns lines of the sums, and multiplies each by 1 / count, in place."""

    def compute(sums: ndarray, counts: ndarray) -> ndarray:
        return sums * np.repeat(np.where(counts == 0, 1, 1 / counts), layout.tail)

    for lines in layout.tasks(core):
        sums: Boxes = {"sums": (cells_of(lines, layout.tail),)}
        yield Job(copy_in=sums | {"counts": (lines,)}, compute=compute, copy_out=sums)


def cells_of(lines: range, length: int) -> range:
    return range(lines.start * length, lines.stop * length)


def summing_program(plan: Plan[ScatterLayout]) -> Program:
    layout, (src_shape, index_shape, sums, dim) = plan.layout, plan.args.values()

    def load(src: Any, index: Any, out: Any = None) -> dict[str, Any]:
        # Upstream never checks an index: a bad one is dropped, or lands in another head.
        index = in_range(read_index(index), layout.buckets)
        old = np.zeros(sums, np.float32) if out is None else tensors["sums"].rounded("out", out)
        return {"src": src, "index": index, "sums": old, "counts": np.zeros(counts, np.float32)}

    right_sums = resized(src_shape, dim, layout.buckets)
    counts = right_sums[: len(index_shape)]
    if isinstance(layout, SourceLines):
        views = [(layout.groups.lines, layout.tail), (layout.groups.lines,)]
        loads = layout.shares.loads() * layout.tail
        stage = Stage("scatter", partial(add_lines, layout), loads, "src", atomic=True)
    else:
        views, counts = [(layout.heads, layout.inputs)] * 2, counts if sums == right_sums else sums
        loads, steps = layout.scans().astype(object) * layout.inputs, layout.inputs / VALUES_A_STEP
        stage = Stage("scatter", partial(scan_inputs, layout), loads, "src", steps_a_job=1 + steps)
    tensors = {
        "src": Tensor(src_shape, "float32", "input", views[0]),
        "index": Tensor(index_shape, "int32", "input", views[1]),
        "sums": Tensor(sums, "float32", "output", (math.prod(sums),)),
        "counts": Tensor(counts, "float32", "output", (math.prod(counts),)),
    }
    return Program(tensors, [stage], load, gives=("sums", "counts"))


def dividing_program(plan: Plan[Lines]) -> Program:
    def load(sums: Any, counts: Any) -> dict[str, Any]:
        return {"sums": sums, "counts": counts}

    layout, (sums, counts) = plan.layout, plan.args.values()
    tensors = {
        "sums": Tensor(sums, "float32", "in place", (math.prod(sums),)),
        "counts": Tensor(counts, "float32", "input", (math.prod(counts),)),
    }
    loads = layout.shares.loads() * layout.tail
    stage = Stage("divide", partial(divide_lines, layout), loads, counted="sums")
    return Program(tensors, [stage], load, gives=("sums",))
