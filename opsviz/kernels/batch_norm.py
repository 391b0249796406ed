"""BatchNormGradV3 on the cores. No dx is known until its channel's two sums are complete.

So either a core owns whole channels (`FullLoad`, `Recompute`), or it owns some rows and the cores
meet (`PartialSums`, `Combine`, `DxFromTotals`). A box is (rows, channels, run). The real kernel
streams a large box through UB in chunks, which moves the same bytes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from opsviz.arguments import DTYPES
from opsviz.kernels.model import Boxes, Counts, Program, Stage, Tensor, Tensors, planned_input
from opsviz.kernels.summing import fold_chunks, fold_rows, tree_sum
from opsviz.ops.batch_norm import per_channel, reciprocal_std
from opsviz.tiling.batch_norm.layout import (
    CHUNK_ROWS,
    InferenceTiles,
    NormLayout,
    NormProblem,
    SplitRows,
    WholeChannels,
    fold_width,
)
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, Cut, ceil_div, round_up

INPUTS, STATISTICS, SUMS = ("dy", "x"), ("mean", "rstd"), ("dbias", "dweight")
VECTORS = (*STATISTICS, "weight")
KEPT_INPUTS = ("ub_dy", "ub_x")
BOTH_SUMS = range(2)
each = dict.fromkeys  # the same box, or the same count, for each of some tensors


def terms_to_sum(dy: ndarray, x: ndarray, mean: ndarray, rstd: ndarray) -> ndarray:
    """dy for dbias and dy·x̂ for dweight, as (rows, run, 2, channels)."""
    dy, x = dy.swapaxes(1, 2), x.swapaxes(1, 2)
    return np.stack([dy, (x - mean) * dy * rstd], axis=2)


def dx_from(sums: ndarray, problem: NormProblem, dy: ndarray, x: ndarray, **vectors: Any) -> Any:
    """dy without what comes back through the mean and the variance of the channel's M values."""
    mean, rstd, weight = (vectors[name][:, None] for name in VECTORS)
    dbias, dweight = sums[:, :, None]
    x_hat, one_over_m = (x - mean) * rstd, np.float32(1 / problem.values_per_channel)
    return weight * rstd * (dy - (dbias + x_hat * dweight) * one_over_m)


@dataclass
class FullLoad(Stage):
    """A core's channels stay in UB between the sums and dx, so it reads them once."""

    layout: WholeChannels
    name = counted = "dx"

    def tiles(self, core: int) -> Iterable[Any]:
        rows, _, run = self.layout.problem.shape
        return [(range(rows), self.layout.shares.piece(core), range(run))]

    def copy_in(self, box: Any) -> Boxes:
        return each(INPUTS, box) | each(VECTORS, box[1:2])

    def compute(self, box: Any, weight: ndarray, **inputs: ndarray) -> Tensors:
        sums = tree_sum(tree_sum(terms_to_sum(**inputs)))
        dx = dx_from(sums, self.layout.problem, weight=weight, **inputs)
        return {"dbias": sums[0], "dweight": sums[1], "dx": dx}

    def copy_out(self, box: Any) -> Boxes:
        return each(SUMS, box[1:2]) | {"dx": box}

    def loads(self) -> ndarray:
        return self.layout.shares.loads() * self.layout.problem.values_per_channel

    def traffic(self) -> tuple[Counts, Counts]:
        values, channels = self.loads(), self.layout.shares.loads()
        return each(INPUTS, values) | each(VECTORS, channels), each(SUMS, channels) | {"dx": values}


class Recompute(FullLoad):
    """A channel does not fit in UB, so a core reads it twice: for the sums, then for dx."""

    def tiles(self, core: int) -> Iterable[tuple[str, Box]]:
        (box,) = super().tiles(core)
        return [("sums", box), ("dx", box)]

    def copy_in(self, tile: tuple[str, Box]) -> Boxes:
        goal, box = tile
        if goal == "sums":
            return each(INPUTS, box) | each(STATISTICS, box[1:2])
        return each(INPUTS, box) | each(VECTORS, box[1:2]) | {"ub_sums": (BOTH_SUMS, box[1])}

    def compute(self, tile: tuple[str, Box], **reads: ndarray) -> Tensors:  # type: ignore[override]
        if tile[0] == "sums":
            sums = tree_sum(tree_sum(terms_to_sum(**reads)))
            return {"dbias": sums[0], "dweight": sums[1], "ub_sums": sums}
        return {"dx": dx_from(reads.pop("ub_sums"), self.layout.problem, **reads)}

    def copy_out(self, tile: tuple[str, Box]) -> Boxes:
        goal, box = tile
        if goal == "sums":
            return each(SUMS, box[1:2]) | {"ub_sums": (BOTH_SUMS, box[1])}
        return {"dx": box}

    def statistics_copies(self) -> dict[str, int]:
        """mean and rstd stay in UB if R0 > 1. Otherwise each step of the fold copies them again."""
        rows, _, run = self.layout.problem.shape
        if run > 1:
            return {"sums": 1, "dx": 0}
        return {"sums": fold_width(ceil_div(rows, CHUNK_ROWS)), "dx": 1}

    def moved(self, tile: tuple[str, Box]) -> tuple[Counts, Counts]:
        (goal, box), (reads, writes) = tile, super().moved(tile)
        return {**reads, **each(STATISTICS, self.statistics_copies()[goal] * len(box[1]))}, writes

    def traffic(self) -> tuple[Counts, Counts]:
        reads, writes = super().traffic()
        statistics = sum(self.statistics_copies().values()) * reads["mean"]
        twice = 2 * self.loads().astype(object)
        return {**reads, **each(INPUTS, twice), **each(STATISTICS, statistics)}, writes


@dataclass
class OwnRows(Stage):
    """A stage in which a core goes over its own rows, `width` channels at a time."""

    layout: SplitRows
    width: int

    def tiles(self, core: int) -> Iterable[Box]:
        _, channels, run = self.layout.problem.shape
        rows = self.layout.shares.piece(core)
        return ((rows, some, range(run)) for some in Cut(channels, self.width).pieces())

    def loads(self) -> ndarray:
        return self.layout.shares.loads() * self.layout.problem.channels * self.layout.problem.run

    def channels(self) -> ndarray:
        return np.full(self.layout.shares.count, self.layout.problem.channels)


class PartialSums(OwnRows):
    """Stage 0. A core folds its rows, and writes the sums to its own row of the workspace."""

    name, counted = "partial sums", "dy"

    def copy_in(self, box: Box) -> Boxes:
        return each(INPUTS, box) | each(STATISTICS, box[1:2])

    def compute(self, box: Box, **reads: ndarray) -> Tensors:
        terms = terms_to_sum(**reads)
        if self.layout.problem.run == 1:
            sums = fold_rows(terms[:, 0])
        else:
            sums = fold_chunks(np.array([tree_sum(chunk) for chunk in self.chunks(terms)]))
        return {"workspace": sums[:, None], "ub_dy": reads["dy"], "ub_x": reads["x"]}

    def copy_out(self, box: Box) -> Boxes:
        core = self.layout.shares.owner(box[0].start)
        kept = each(KEPT_INPUTS, box) if self.layout.fused else {}
        return {"workspace": (BOTH_SUMS, range(core, core + 1), box[1]), **kept}

    def chunks(self, terms: ndarray) -> Iterable[ndarray]:
        """The terms as UB holds them: a chunk at a time, each run padded to whole blocks."""
        rows, run, *sums_shape = terms.shape
        padded = np.zeros((rows, round_up(run, self.layout.problem.block), *sums_shape), np.float32)
        padded[:, :run] = terms
        height, _, length = self.layout.chunk
        for top in range(0, rows, height):
            for left in range(0, run, length):
                yield padded[top : top + height, left : left + length].reshape(-1, *sums_shape)

    def traffic(self) -> tuple[Counts, Counts]:
        reads = each(INPUTS, self.loads()) | each(STATISTICS, self.channels())
        return reads, {"workspace": 2 * self.channels()}


@dataclass
class Combine(Stage):
    """Stage 1. The workspace's rows are added up, and the float32 totals replace row 0."""

    layout: SplitRows
    name, counted = "combine", "dbias"

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.combine.turns(core) if core < self.layout.combine.count else ()

    def copy_in(self, channels: range) -> Boxes:
        return {"workspace": (BOTH_SUMS, range(self.layout.shares.count), channels)}

    def compute(self, channels: range, workspace: ndarray) -> Tensors:
        sums = tree_sum(workspace.swapaxes(0, 1))
        return {"dbias": sums[0], "dweight": sums[1], "workspace": sums[:, None]}

    def copy_out(self, channels: range) -> Boxes:
        return {"workspace": (BOTH_SUMS, range(1), channels), **each(SUMS, (channels,))}

    def loads(self) -> ndarray:
        return self.layout.combine.loads()

    def traffic(self) -> tuple[Counts, Counts]:
        row = 2 * self.loads()
        writes = each(SUMS, self.loads()) | {"workspace": row}
        return {"workspace": self.layout.shares.count * row}, writes


class DxFromTotals(OwnRows):
    """Stage 2. A core reads the totals and its rows again, unless they are still in UB (fused)."""

    name = counted = "dx"

    def inputs(self) -> tuple[str, ...]:
        return KEPT_INPUTS if self.layout.fused else INPUTS

    def copy_in(self, box: Box) -> Boxes:
        totals = BOTH_SUMS, range(1), box[1]
        return each(self.inputs(), box) | each(VECTORS, box[1:2]) | {"workspace": totals}

    def compute(self, box: Box, workspace: ndarray, **reads: ndarray) -> Tensors:
        dy, x = map(reads.pop, self.inputs())
        return {"dx": dx_from(workspace[:, 0], self.layout.problem, dy, x, **reads)}

    def copy_out(self, box: Box) -> Boxes:
        return {"dx": box}

    def copied(self, reads: Counts) -> Counts:
        """With a single tile of channels, a fused kernel still has mean and rstd in UB too."""
        kept = self.layout.fused and self.width >= self.layout.problem.channels
        return {name: count for name, count in reads.items() if not (kept and name in STATISTICS)}

    def moved(self, box: Box) -> tuple[Counts, Counts]:
        reads, writes = super().moved(box)
        return self.copied(reads), writes

    def traffic(self) -> tuple[Counts, Counts]:
        reads = each(self.inputs(), self.loads()) | each(VECTORS, self.channels())
        return self.copied(reads | {"workspace": 2 * self.channels()}), {"dx": self.loads()}


@dataclass
class Inference(Stage):
    """No sums are needed: dx is dy times one number a channel. A tile is known by its number."""

    layout: InferenceTiles
    name = counted = "dx"

    def tiles(self, core: int) -> range:
        return self.layout.shares.piece(core)

    def copy_in(self, number: int) -> Boxes:
        box = self.layout.box(number)
        return {"dy": box, "weight": box[1:2], "rstd": box[1:2]}

    def compute(self, number: int, dy: ndarray, weight: ndarray, rstd: ndarray) -> Tensors:
        return {"dx": dy * (weight * rstd)[:, None]}

    def copy_out(self, number: int) -> Boxes:
        return {"dx": self.layout.box(number)}

    def moved(self, number: int) -> tuple[Counts, Counts]:
        """The vectors have two buffers, so only the first two tiles that need them copy them."""
        reads, writes = super().moved(number)
        in_a_row = self.layout.tiles.count // self.layout.tiles.cuts[0].count
        fresh = min(number % self.layout.shares.size, number % in_a_row) < 2
        return reads if fresh else {"dy": reads["dy"]}, writes

    def loads(self) -> ndarray:
        return self.layout.tiles.loads(self.layout.shares)

    def traffic(self) -> tuple[Counts, Counts]:
        shares, channels = self.layout.shares, self.layout.tiles.cuts[0]
        in_a_row = self.layout.tiles.count // channels.count
        first = shares.size * np.arange(shares.count)
        last = first + shares.loads() - 1
        # Up to two copies for each group of channels: the core's first, those between, its last.
        (head, skipped), (end, place) = np.divmod(first, in_a_row), np.divmod(last, in_a_row)
        vectors = channels.size * np.where(head < end, np.minimum(2, in_a_row - skipped), 0)
        vectors += channels.size * np.maximum(0, end - head - 1) * min(2, in_a_row)
        width = np.minimum(channels.size, channels.items - end * channels.size)
        vectors += width * np.minimum(2, np.minimum(place + 1, shares.loads()))
        return {"dy": self.loads(), "weight": vectors, "rstd": vectors}, {"dx": self.loads()}


class BatchNormProgram(Program):
    def __init__(self, plan: Plan[NormLayout]) -> None:
        self.plan, layout, problem = plan, plan.layout, plan.layout.problem
        shape, vector = tuple(problem.shape), (problem.channels,)
        tensors = {
            "dy": Tensor(shape, problem.element_bytes, "input"),
            "dx": Tensor(shape, problem.element_bytes, "output"),
            "weight": Tensor(vector, problem.weight_bytes, "input"),
            "rstd": Tensor(vector, 4, "input"),
        }
        if plan.args["training"]:
            tensors |= {"x": tensors["dy"], "mean": tensors["rstd"]}
            tensors |= each(SUMS, Tensor(vector, problem.weight_bytes, "output"))
        if isinstance(layout, InferenceTiles):
            self.stages = [Inference(layout)]
        elif isinstance(layout, SplitRows):
            tensors["workspace"] = Tensor((2, plan.block_dim, layout.table_width), 4, "workspace")
            tensors |= each(KEPT_INPUTS if layout.fused else (), Tensor(shape, 4, "ub"))
            self.stages = [
                PartialSums(layout, layout.chunk.channels),
                Combine(layout),
                DxFromTotals(layout, layout.dx_tile.channels),
            ]
        elif layout.passes == 2:
            tensors["ub_sums"] = Tensor((2, problem.channels), 4, "ub")
            self.stages = [Recompute(layout)]
        else:
            self.stages = [FullLoad(layout)]
        self.tensors = tensors

    def load(
        self,
        dy: ArrayLike,
        x: ArrayLike,
        weight: ArrayLike,
        mean: ArrayLike,
        var: ArrayLike,
        eps: float = 1e-5,
    ) -> Tensors:
        args = self.plan.args
        return {
            "dy": planned_input("dy", dy, args["shape"], args["dtype"]),
            "x": planned_input("x", x, args["shape"], args["dtype"]),
            "weight": self.vector("weight", weight, args["weight_dtype"]),
            "mean": self.vector("mean", mean),
            "rstd": reciprocal_std(self.vector("var", var), eps),
        }

    def vector(self, name: str, values: ArrayLike, dtype: str = "float32") -> ndarray:
        column = per_channel(name, values, self.plan.layout.problem.channels)
        return planned_input(name, column, column.shape, dtype)

    def result(self, memory: Tensors) -> tuple[ndarray, ndarray | None, ndarray | None]:
        args = self.plan.args
        dx = memory["dx"].reshape(args["shape"]).astype(DTYPES[args["dtype"]])
        if not args["training"]:
            return dx, None, None
        dtype = DTYPES[args["weight_dtype"]]
        return dx, memory["dweight"].astype(dtype), memory["dbias"].astype(dtype)
