"""Scatter-mean, forward, on the cores: ScatterMean sums and counts, and ScatterMeanDiv divides.

Any input may name any bucket of its head. So either a core owns inputs and adds atomically, in one
action that no other core can interrupt (`add_lines`), or it owns buckets and reads all that head's
inputs (`scan_inputs`). The division is a second operator, so it begins when all the sums are done.

With index (2, 5, 3) and dim 1, src (2, 5, 3, 4) is seen as (head, length, body, tail), and the sums
as (head, buckets, body, tail). An index entry moves one line of `tail` values. `sums` starts as the
caller's `out` and `counts` as zeros. Both are flat, as in memory.

A kernel yields one core's jobs, as `layout` deals them. `compute` gets each box copied in, by name.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy import ndarray

from opsviz.kernels.model import Boxes, Job
from opsviz.tiling.scatter.layout import Groups, Lines, OwnedBuckets, SourceLines


def add_lines(layout: SourceLines, core: int) -> Iterator[Job]:
    """A core owns lines of src. Others may name the same buckets, so its copy out adds."""
    lines_a_head = layout.groups.length * layout.groups.body
    for lines in layout.tasks(core):
        # Until the index is read, the lines may go to any bucket of their own heads.
        heads = range(lines[0] // lines_a_head, lines[-1] // lines_a_head + 1)
        targets = cells_of(heads, layout.buckets * layout.groups.body)
        yield Job(
            copy_in={"src": (lines, range(layout.tail)), "index": (lines,)},
            compute=partial(additions, layout, lines, targets.start),
            copy_out={"sums": (cells_of(targets, layout.tail),), "counts": (targets,)},
            atomic=True,
        )


def additions(layout: SourceLines, lines: range, first: int, src: ndarray, index: ndarray) -> dict:
    """(where, what): each line goes to the bucket that its index names, and 1 to that count."""
    targets = target(layout.groups, layout.buckets, np.array(lines), index) - first
    cells = targets[:, None] * layout.tail + np.arange(layout.tail)
    return {"sums": (cells, src), "counts": (targets, 1)}


def target(groups: Groups, buckets: int, line: ndarray, bucket: ndarray) -> ndarray:
    """The line of the sums that a line of src is added to: its own head and place in the body."""
    head = line // (groups.length * groups.body)
    return (head * buckets + bucket) * groups.body + line % groups.body


def scan_inputs(layout: OwnedBuckets, core: int) -> Iterator[Job]:
    """For lines of one value. A tile is some buckets of one head, or all those of a few heads."""
    for heads, buckets in layout.tasks(core):
        inputs, start = (heads, range(layout.inputs)), heads.start * layout.outputs + buckets.start
        owned = (range(start, start + len(heads) * len(buckets)),)
        yield Job(
            copy_in={"src": inputs, "index": inputs, "sums": owned},
            compute=partial(add_mine, layout, buckets.start),
            copy_out={"sums": owned, "counts": owned},
        )


def add_mine(layout: OwnedBuckets, first: int, src: ndarray, index: ndarray, sums: ndarray) -> dict:
    """Add the inputs that name one of the tile's buckets. Heads lie `outputs` buckets apart."""
    slots = index - first + layout.outputs * np.arange(len(index))[:, None]
    mine = (slots >= 0) & (slots < len(sums))
    sums, counts = sums.copy(), np.zeros_like(sums)
    np.add.at(sums, slots[mine], src[mine])
    np.add.at(counts, slots[mine], np.float32(1))
    return {"sums": sums, "counts": counts}


def divide_lines(layout: Lines, core: int) -> Iterator[Job]:
    """A core owns lines of the sums, and multiplies each by 1 / count, in place."""

    def compute(sums: ndarray, counts: ndarray) -> ndarray:
        return sums * np.repeat(1 / np.where(counts == 0, 1, counts), layout.tail)

    for lines in layout.tasks(core):
        sums: Boxes = {"sums": (cells_of(lines, layout.tail),)}
        yield Job(copy_in=sums | {"counts": (lines,)}, compute=compute, copy_out=sums)


def cells_of(lines: range, length: int) -> range:
    return range(lines.start * length, lines.stop * length)
