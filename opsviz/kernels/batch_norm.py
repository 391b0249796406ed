"""BatchNormGradV3 on the cores. Either a core owns whole channels, or the cores meet."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import DTYPES, Shape
from opsviz.kernels.closures import Program, Stage
from opsviz.kernels.fold import fold, fold_rows, tree_sum
from opsviz.kernels.model import Boxes, Task, Tensors, planned_input
from opsviz.ops.batch_norm import per_channel, reciprocal_std
from opsviz.tiling.batch_norm.layout import (
    InferenceTiles,
    NormLayout,
    NormProblem,
    SplitRows,
    Tile,
    WholeChannels,
)
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, Cut, Tiles, ceil_div, round_up

Work = Iterator[tuple[Boxes, Boxes]]
BOTH_TABLES = range(2)
# The fused keys leave dy and x in each core's own UB. Reading these is no traffic from GM.
KEPT = {"dy": "ub_dy", "x": "ub_x"}


def program(plan: Plan[NormLayout]) -> Program:
    layout, args = plan.layout, plan.args
    problem = layout.problem
    tensors, vectors = ["dy", "dx"], ["weight", "rstd"]
    if args["training"]:
        tensors, vectors = [*tensors, "x"], [*vectors, "mean", "dweight", "dbias"]
    views: dict[str, Shape] = dict.fromkeys(tensors, tuple(problem.shape))
    views |= dict.fromkeys(vectors, (problem.channels,))
    stages: tuple[Stage, ...]
    if isinstance(layout, SplitRows):
        views["workspace"] = (len(BOTH_TABLES), plan.block_dim, layout.table_width)
        views |= dict.fromkeys(KEPT.values() if layout.fused else (), views["dy"])
        stages, steps = (_partial_sums(layout), _combine(layout), _dx(layout)), _steps(layout)
    elif isinstance(layout, WholeChannels):
        stages, steps = (_whole_channels(layout),), plan.block_dim
    else:
        stages, steps = (_inference(layout),), layout.tiles.count

    def load(
        dy: ArrayLike,
        x: ArrayLike,
        weight: ArrayLike,
        mean: ArrayLike,
        var: ArrayLike,
        eps: float = 1e-5,
    ) -> Tensors:
        def vector(name: str, values: ArrayLike, dtype: str = "float32") -> np.ndarray:
            values = per_channel(name, values, problem.channels)
            return planned_input(name, values, values.shape, dtype)

        return {
            "dy": planned_input("dy", dy, args["shape"], args["dtype"]),
            "x": planned_input("x", x, args["shape"], args["dtype"]),
            "weight": vector("weight", weight, args["weight_dtype"]),
            "mean": vector("mean", mean),
            "rstd": reciprocal_std(vector("var", var), eps),
        }

    def result(memory: Tensors) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        dx = memory["dx"].reshape(args["shape"]).astype(DTYPES[args["dtype"]])
        if not args["training"]:
            return dx, None, None
        dtype = DTYPES[args["weight_dtype"]]
        return dx, memory["dweight"].astype(dtype), memory["dbias"].astype(dtype)

    return Program(views, stages, steps, load, result)


def _terms(reads: Tensors) -> np.ndarray:
    """What is summed, as (rows, run, 2, channels): dy for dbias, dy·x̂ for dweight."""
    dy, x = reads["dy"].swapaxes(1, 2), reads["x"].swapaxes(1, 2)
    return np.stack([dy, (x - reads["mean"]) * dy * reads["rstd"]], axis=2)


def _dx_from_sums(problem: NormProblem, reads: Tensors, sums: np.ndarray) -> np.ndarray:
    mean, rstd, weight = (reads[name][:, None] for name in ("mean", "rstd", "weight"))
    dbias, dweight = sums[:, :, None]
    share = np.float32(1 / problem.values_per_channel)
    rest = reads["dy"] - ((reads["x"] - mean) * rstd * dweight + dbias) * share
    return rstd * weight * rest if problem.run == 1 else rest * weight * rstd


def _boxes(box: Box, tensors: str, vectors: str) -> dict[str, Box]:
    """The same box of each named tensor, and its channels of each named vector."""
    return dict.fromkeys(tensors.split(), box) | dict.fromkeys(vectors.split(), box[1:2])


def _whole_channels(layout: WholeChannels) -> Stage:
    problem = layout.problem

    def boxes(core: int) -> Work:
        box = range(problem.rows), layout.shares.piece(core), range(problem.run)
        yield _boxes(box, "dy x", "mean rstd weight"), _boxes(box, "dx", "dweight dbias")

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        sums = tree_sum(tree_sum(_terms(reads)))
        writes["dbias"][...], writes["dweight"][...] = sums
        writes["dx"][...] = _dx_from_sums(problem, reads, sums)

    def loads() -> np.ndarray:
        return layout.shares.loads() * problem.values_per_channel

    return Stage("dx", "dx", boxes, loads, compute)


def _inference(layout: InferenceTiles) -> Stage:
    def boxes(core: int) -> Work:
        for box in map(layout.box, layout.shares.piece(core)):
            yield _boxes(box, "dy", "weight rstd"), {"dx": box}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        writes["dx"][...] = reads["dy"] * (reads["weight"] * reads["rstd"])[:, None]

    return Stage("dx", "dx", boxes, lambda: layout.tiles.loads(layout.shares), compute)


def _partial_sums(layout: SplitRows) -> Stage:
    """Stage 0. A task folds all of one core's chunks for one tile of channels."""
    problem = layout.problem
    all_chunks = Tile(layout.shares.size, layout.chunk.channels, problem.run)

    def boxes(core: int) -> Work:
        for box in layout.boxes(core, all_chunks):
            writes = dict.fromkeys(KEPT.values() if layout.fused else (), box)
            writes["workspace"] = BOTH_TABLES, range(core, core + 1), box[1]
            yield _boxes(box, "dy x", "mean rstd"), writes

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        terms = _terms(reads)
        if problem.run == 1:
            writes["workspace"][:, 0] = fold_rows(terms[:, 0], layout.chunk.rows)
        else:
            writes["workspace"][:, 0] = fold(list(_chunk_sums(layout, terms)))
        if layout.fused:
            for name, kept in KEPT.items():
                writes[kept][...] = reads[name]

    return Stage("partial sums", "dy", boxes, lambda: _row_loads(layout), compute)


def _chunk_sums(layout: SplitRows, terms: np.ndarray) -> Iterator[np.ndarray]:
    """Each chunk's sum, with its runs padded by zeros to whole blocks as they are in UB."""
    rows, run, *sums_shape = terms.shape
    padded = np.zeros((rows, round_up(run, layout.problem.block), *sums_shape), np.float32)
    padded[:, :run] = terms
    for down in Cut(rows, layout.chunk.rows).pieces():
        for along in Cut(padded.shape[1], layout.chunk.run).pieces():
            chunk = padded[down.start : down.stop, along.start : along.stop]
            yield tree_sum(chunk.reshape(-1, *sums_shape))


def _combine(layout: SplitRows) -> Stage:
    """Stage 1. The float32 totals replace row 0 of the tables; the outputs may be rounded."""

    def boxes(core: int) -> Work:
        for channels in layout.combine.turns(core) if core < layout.combine.count else ():
            every_row = BOTH_TABLES, range(layout.shares.count), channels
            outputs = {"dweight": (channels,), "dbias": (channels,)}
            yield {"workspace": every_row}, {"workspace": _totals(channels), **outputs}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        sums = tree_sum(reads["workspace"].swapaxes(0, 1))
        writes["dbias"][...], writes["dweight"][...] = sums
        writes["workspace"][:, 0] = sums

    return Stage("combine", "dbias", boxes, layout.combine.loads, compute)


def _dx(layout: SplitRows) -> Stage:
    """Stage 2."""
    dy, x = KEPT.values() if layout.fused else KEPT

    def boxes(core: int) -> Work:
        for box in layout.boxes(core, layout.chunk if layout.fused else layout.dx_tile):
            reads = _boxes(box, f"{dy} {x}", "mean rstd weight")
            yield reads | {"workspace": _totals(box[1])}, {"dx": box}

    def compute(task: Task, reads: Tensors, writes: Tensors) -> None:
        inputs = reads | {"dy": reads[dy], "x": reads[x]}
        writes["dx"][...] = _dx_from_sums(layout.problem, inputs, reads["workspace"][:, 0])

    return Stage("dx", "dx", boxes, lambda: _row_loads(layout), compute)


def _totals(channels: range) -> Box:
    return BOTH_TABLES, range(1), channels


def _row_loads(layout: SplitRows) -> np.ndarray:
    return layout.shares.loads() * (layout.problem.channels * layout.problem.run)


def _steps(layout: SplitRows) -> int:
    share = layout.problem.shape._replace(rows=layout.shares.size)
    chunks, dx_tiles = (Tiles(share, tile).count for tile in (layout.chunk, layout.dx_tile))
    # With R0 = 1 the chunks are summed all at once, and a pass through the cache costs little.
    return layout.shares.count * (dx_tiles + ceil_div(chunks, 16 if share.run == 1 else 1))
