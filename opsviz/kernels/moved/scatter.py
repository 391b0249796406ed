"""Scatter-mean: an atomic add is a write, and the division counts as if no bucket were empty."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz.kernels.model import Job
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import VALUE_BYTES, BucketRanges, Lines, SourceLines


def by_job(plan: Plan, job: Job, read: int, written: int) -> tuple[int, int]:
    layout = plan.layout
    if isinstance(layout, BucketRanges):  # a short last tile loads as many old sums as the first
        [heads, _], [cells] = job.copy_in["src"], job.copy_in["sums"]
        owned = layout.ranges.piece(layout.ranges.owner(cells.start - heads.start * layout.outputs))
        read += VALUE_BYTES * (min(len(owned), layout.capacity) - len(cells))
    return read, read if isinstance(layout, SourceLines) else written


def by_stage(plan: Plan, loads: np.ndarray) -> Iterator[tuple[Any, Any]]:
    layout = plan.layout
    if isinstance(layout, Lines):
        lines, counted = VALUE_BYTES * layout.shares.loads().astype(object), plan.template != "div"
        yield lines * (layout.tail + 1), lines * (layout.tail + counted)
    else:
        scans = layout.scans().astype(object)
        owned = np.outer(layout.shares.loads(), layout.ranges.loads()).ravel().astype(object)
        old = scans * owned.clip(0, layout.capacity) if isinstance(layout, BucketRanges) else owned
        yield VALUE_BYTES * (2 * loads + old), VALUE_BYTES * 2 * owned
