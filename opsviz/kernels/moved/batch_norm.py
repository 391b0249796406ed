"""BatchNormGradV3: dy and x once or twice, the sums' trips, and each copy of a vector."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz.kernels.model import Job
from opsviz.tiling.batch_norm.layout import (
    CHUNK_ROWS,
    InferenceTiles,
    NormLayout,
    WholeChannels,
    fold_width,
)
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div

PAIR = 8
"""The bytes of a channel's mean and rstd, or of its two sums in the workspace."""


def by_job(plan: Plan[NormLayout], job: Job, read: int, written: int) -> tuple[int, int]:
    if plan.template == "ra_recompute" and "dbias" in job.copy_out:
        read += (_fold_steps(plan) - 1) * PAIR * len(*job.copy_out["dbias"])
    return read, written


def by_stage(plan: Plan[NormLayout], loads: np.ndarray) -> Iterator[tuple[Any, Any]]:
    layout, problem = plan.layout, plan.layout.problem
    dx, weight = problem.element_bytes * loads, problem.weight_bytes
    if isinstance(layout, InferenceTiles):
        yield dx + (weight + 4) * _channels_copied(layout), dx
    elif isinstance(layout, WholeChannels):
        share = loads // problem.values_per_channel
        pairs = 1 + (_fold_steps(plan) if plan.template == "ra_recompute" else 0)
        yield 2 * layout.passes * dx + share * (weight + pairs * PAIR), dx + share * 2 * weight
    else:
        vectors = problem.channels * (weight + PAIR * (2 if "mean" in layout.kept else 3))
        yield 2 * layout.passes * dx + vectors, dx + problem.channels * PAIR
        combined = layout.combine.loads().astype(object)
        yield combined * layout.shares.count * PAIR, combined * (PAIR + 2 * weight)


def _fold_steps(plan: Plan[NormLayout]) -> int:
    """In ra_recompute, each step of the fold copies mean and rstd. It takes one chunk, or two."""
    return fold_width(ceil_div(plan.layout.problem.rows, CHUNK_ROWS))


def _channels_copied(layout: InferenceTiles) -> np.ndarray:
    """For each core, the channels of all its tiles that copy the vectors."""
    group, shares = layout.group, layout.shares

    def before(number: np.ndarray, copies: int) -> np.ndarray:
        """The channels of all earlier tiles, but only of each group's first `copies`."""
        start, stop = (layout.tiles.cuts[1].before(number // group + n) for n in (0, 1))
        return start * min(copies, group) + (stop - start) * np.minimum(number % group, copies)

    first = np.arange(shares.count, dtype=object) * shares.size
    third, end = first + np.minimum(2, shares.loads()), first + shares.loads()
    return before(third, group) - before(first, group) + before(end, 2) - before(third, 2)
