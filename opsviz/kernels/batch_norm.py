"""BatchNormGradV3 on the cores. No dx is known until its channel's two sums are complete.

So either a core owns whole channels (`full_load`, `recompute`), or it owns some rows and the cores
meet (`partial_sums`, `combine`, `dx_from_totals`). With x̂ = (x − mean)·rstd and m values a channel:

    dbias = Σ dy;  dweight = Σ dy·x̂;  dx = weight·rstd·(dy − (dbias + x̂·dweight) / m)

A box is (rows, channels, run): the axes before the channels, those, and the axes after them. The
real kernel streams a large box in chunks through UB, a core's small private memory, which moves the
same bytes. The workspace holds both sums, with a row for each core.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from opsviz.kernels.model import Boxes, Job, Program, Stage, Tensor
from opsviz.kernels.summing import fold_chunks, fold_rows, tree_sum
from opsviz.ops.batch_norm import per_channel, reciprocal_std
from opsviz.tiling.batch_norm.layout import InferenceTiles, NormLayout, SplitRows, WholeChannels
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, round_up

BOTH_SUMS = range(2)


def parts(box: Box, *names: str) -> Boxes:
    """dy, x and dx have the whole box. The others hold one number a channel."""
    return {name: box if name in ("dy", "x", "dx") else (box[1],) for name in names}


def terms(dy: ndarray, x: ndarray, mean: ndarray, rstd: ndarray) -> ndarray:
    """dy for dbias and dy·x̂ for dweight, as (rows, run, 2, channels)."""
    dy, x = dy.swapaxes(1, 2), x.swapaxes(1, 2)
    return np.stack([dy, (x - mean) * dy * rstd], axis=2)


def sums(**read: ndarray) -> dict[str, ndarray]:
    dbias, dweight = tree_sum(tree_sum(terms(**read)))
    return {"dbias": dbias, "dweight": dweight}


def gradient(m: int, dy: ndarray, x: ndarray, **vectors: ndarray) -> ndarray:
    """dy without what comes back through the mean and the variance of a channel's m values."""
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
    kept = statistics if layout.problem.run > 1 else {}
    yield Job(
        copy_in=parts(box, "dy", "x", "weight") | ({} if kept else statistics),
        compute=partial(gradient, layout.problem.values_per_channel),
        copy_out=parts(box, "dx"),
        in_ub=totals | kept,
    )


def partial_sums(layout: SplitRows, core: int) -> Iterator[Job]:
    """Stage 0. A core sums its rows into its own row of the workspace."""
    box = layout.box(core)
    yield Job(
        copy_in=parts(box, "dy", "x", "mean", "rstd"),
        compute=lambda **read: folded(layout, terms(**read))[:, None],
        copy_out={"workspace": (BOTH_SUMS, range(core, core + 1), box[1])},
    )


def folded(layout: SplitRows, terms: ndarray) -> ndarray:
    """The sum, in the real kernel's order: a chunk at a time, each run padded to whole blocks."""
    rows, run, *sums_shape = terms.shape
    if run == 1:
        return fold_rows(terms[:, 0])
    padded = np.zeros((rows, round_up(run, layout.problem.block), *sums_shape), np.float32)
    padded[:, :run] = terms
    height, _, length = layout.chunk
    corners = ((top, left) for top in range(0, rows, height) for left in range(0, run, length))
    chunks = (padded[top : top + height, left : left + length] for top, left in corners)
    return fold_chunks(np.array([tree_sum(chunk.reshape(-1, *sums_shape)) for chunk in chunks]))


def combine(layout: SplitRows, core: int) -> Iterator[Job]:
    """Stage 1. The workspace's rows are added up, and the float32 totals replace row 0."""

    def compute(workspace: ndarray) -> dict[str, ndarray]:
        totals = tree_sum(workspace.swapaxes(0, 1))
        return {"workspace": totals[:, None], "dbias": totals[0], "dweight": totals[1]}

    for some in layout.combine.turns(core) if core < layout.combine.count else ():
        rows, first_row = (BOTH_SUMS, range(layout.shares.count), some), (BOTH_SUMS, range(1), some)
        copy_out: Boxes = {"workspace": first_row, "dbias": (some,), "dweight": (some,)}
        yield Job(copy_in={"workspace": rows}, compute=compute, copy_out=copy_out)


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
    """No sums are needed: dx is dy times one number a channel."""
    for number in layout.shares.piece(core):
        box = layout.tiles.box(number)
        vectors, fresh = parts(box, "weight", "rstd"), layout.copies_vectors(number)
        yield Job(
            copy_in={"dy": box} | (vectors if fresh else {}),
            compute=lambda dy, weight, rstd: dy * (weight * rstd)[:, None],
            copy_out={"dx": box},
            in_ub={} if fresh else vectors,
        )


def program(plan: Plan[NormLayout]) -> Program:
    layout, problem = plan.layout, plan.layout.problem

    def load(dy: Any, x: Any, weight: Any, mean: Any, var: Any, eps: float = 1e-5) -> dict:
        given = {"weight": weight, "mean": mean, "var": var}
        vectors = {name: per_channel(name, given[name], problem.channels).ravel() for name in given}
        rstd = reciprocal_std(vectors.pop("var").astype(np.float32), eps)
        return {"dy": dy, "x": x, **vectors, "rstd": rstd}

    dy = Tensor(plan.args["shape"], plan.args["dtype"], "input", problem.shape)
    weight = Tensor((problem.channels,), plan.args["weight_dtype"], "input")
    rstd, total = weight._replace(dtype="float32"), weight._replace(role="output")
    tensors = {"dy": dy, "dx": dy._replace(role="output"), "weight": weight, "rstd": rstd}
    training = {"x": dy, "mean": rstd, "dweight": total, "dbias": total}
    if isinstance(layout, InferenceTiles):
        tensors |= {"x": dy._replace(role="unused"), "mean": rstd._replace(role="unused")}
        stages = [Stage("dx", partial(inference, layout), layout.tiles.loads(layout.shares))]
    elif isinstance(layout, WholeChannels):
        tensors |= training
        kernel = partial(full_load if layout.passes == 1 else recompute, layout)
        stages = [Stage("dx", kernel, layout.shares.loads() * problem.values_per_channel)]
    else:
        tables = 2, plan.block_dim, layout.table_width
        tensors |= training | {"workspace": Tensor(tables, "float32", "workspace")}
        values = layout.shares.loads() * problem.channels * problem.run
        stages = [
            Stage("partial sums", partial(partial_sums, layout), values, counted="dy"),
            Stage("combine", partial(combine, layout), layout.combine.loads(), counted="dbias"),
            Stage("dx", partial(dx_from_totals, layout), values),
        ]
    return Program(tensors, stages, load, gives=("dx", "dweight", "dbias"))
