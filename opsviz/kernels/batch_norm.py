"""BatchNormGradV3 on the cores. No dx is known until its channel's two sums are complete.

So either a core owns whole channels (`full_load`, `recompute`), or it owns some rows and all cores
wait between three stages (`partial_sums`, `combine`, `dx_from_totals`). With x̂ = (x − mean)·rstd
and m values a channel:

    dbias = Σ dy;  dweight = Σ dy·x̂;  dx = weight·rstd·(dy − (dbias + x̂·dweight) / m)

A box is a range along each of (rows, channels, run), which for NCHW are (N, C, H·W). UB is a core's
small private memory: the real kernel takes a large box through it in chunks, and `in_ub` names what
is still there. The workspace is memory that all cores share, of shape (2 sums, cores, channels).

A kernel yields one core's jobs, as `layout` deals them. `compute` gets each box copied in, by name.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy import ndarray

from opsviz.kernels.model import Boxes, Job
from opsviz.kernels.summing import chunked_sum, tree_sum
from opsviz.tiling.batch_norm.layout import InferenceTiles, SplitRows, WholeChannels
from opsviz.tiling.splits import Box

BOTH_SUMS = range(2)


def parts(box: Box, *names: str) -> Boxes:
    """dy, x and dx have the whole box. The others hold one number a channel."""
    return {name: box if name in ("dy", "x", "dx") else (box[1],) for name in names}


def terms(dy: ndarray, x: ndarray, mean: ndarray, rstd: ndarray) -> ndarray:
    """dy for dbias and dy·x̂ for dweight, as (rows, run, 2, channels)."""
    dy, x = dy.swapaxes(1, 2), x.swapaxes(1, 2)
    return np.stack([dy, (x - mean) * dy * rstd], axis=2)


def sums(**read: ndarray) -> dict[str, ndarray]:
    """Over the rows and then the run, adding in pairs to lose fewer digits."""
    dbias, dweight = tree_sum(tree_sum(terms(**read)))
    return {"dbias": dbias, "dweight": dweight}


def gradient(m: int, dy: ndarray, x: ndarray, **vectors: ndarray) -> ndarray:
    """dx. Each x also moves its channel's mean and variance, which gives the two terms over m."""
    names = "mean", "rstd", "weight", "dbias", "dweight"
    mean, rstd, weight, dbias, dweight = (vectors[name][:, None] for name in names)
    x_hat = (x - mean) * rstd
    return weight * rstd * (dy - (dbias + x_hat * dweight) * np.float32(1 / m))


def full_load(layout: WholeChannels, core: int) -> Iterator[Job]:
    """A core's channels stay in UB between the sums and dx, so it reads them once."""

    def compute(weight: ndarray, **read: ndarray) -> dict[str, ndarray]:
        totals, m = sums(**read), layout.problem.values_per_channel
        return totals | {"dx": gradient(m, weight=weight, **read, **totals)}

    box = layout.box(core)
    copy_in = parts(box, "dy", "x", "mean", "rstd", "weight")
    yield Job(copy_in, compute, copy_out=parts(box, "dbias", "dweight", "dx"))


def recompute(layout: WholeChannels, core: int) -> Iterator[Job]:
    """A channel does not fit in UB, so a core reads it twice: for the sums, then for dx."""
    box = layout.box(core)
    statistics, totals = parts(box, "mean", "rstd"), parts(box, "dbias", "dweight")
    yield Job(copy_in=parts(box, "dy", "x") | statistics, compute=sums, copy_out=totals)
    reread = layout.problem.run == 1  # with channels last, upstream copies the statistics again
    yield Job(
        copy_in=parts(box, "dy", "x", "weight") | (statistics if reread else {}),
        compute=partial(gradient, layout.problem.values_per_channel),
        copy_out=parts(box, "dx"),
        in_ub=totals | ({} if reread else statistics),
    )


def partial_sums(layout: SplitRows, core: int) -> Iterator[Job]:
    """Stage 0. A core sums its rows, and writes both sums to its own slot in the workspace."""
    box = layout.box(core)
    yield Job(
        copy_in=parts(box, "dy", "x", "mean", "rstd"),
        compute=lambda **read: chunked_sum(terms(**read), layout)[:, None],
        copy_out={"workspace": (BOTH_SUMS, range(core, core + 1), box[1])},
    )


def combine(layout: SplitRows, core: int) -> Iterator[Job]:
    """Stage 1. All cores' slots are added up, and the float32 totals replace slot 0."""

    def compute(workspace: ndarray) -> dict[str, ndarray]:
        totals = tree_sum(workspace.swapaxes(0, 1))
        return {"workspace": totals[:, None], "dbias": totals[0], "dweight": totals[1]}

    if core >= layout.combine.count:
        return
    for channels in layout.combine.turns(core):
        totals: Boxes = {"dbias": (channels,), "dweight": (channels,)}
        yield Job(
            copy_in={"workspace": (BOTH_SUMS, range(layout.shares.count), channels)},
            compute=compute,
            copy_out={"workspace": (BOTH_SUMS, range(1), channels), **totals},
        )


def dx_from_totals(layout: SplitRows, core: int) -> Iterator[Job]:
    """Stage 2. A core reads the totals, and its rows again unless they are still in UB."""

    def compute(workspace: ndarray, **read: ndarray) -> ndarray:
        (dbias, dweight), m = workspace[:, 0], layout.problem.values_per_channel
        return gradient(m, dbias=dbias, dweight=dweight, **read)

    box = layout.box(core)
    again = (name for name in ("dy", "x", "mean", "rstd", "weight") if name not in layout.kept)
    copy_in = parts(box, *again) | {"workspace": (BOTH_SUMS, range(1), box[1])}
    yield Job(copy_in, compute, copy_out=parts(box, "dx"), in_ub=parts(box, *layout.kept))


def inference(layout: InferenceTiles, core: int) -> Iterator[Job]:
    """dx is dy times one number a channel. The kernel gives no dbias or dweight."""
    for number in layout.shares.piece(core):
        box = layout.tiles.box(number)
        vectors, fresh = parts(box, "weight", "rstd"), layout.copies_vectors(number)
        yield Job(
            copy_in={"dy": box} | (vectors if fresh else {}),
            compute=lambda dy, weight, rstd: dy * (weight * rstd)[:, None],
            copy_out={"dx": box},
            in_ub={} if fresh else vectors,
        )
