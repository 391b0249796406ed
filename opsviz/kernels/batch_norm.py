"""BatchNormGradV3 on the cores. No dx is known until its channel's two sums are complete.

So either a core owns whole channels (`FullLoad`, `Recompute`), or it owns some rows and the cores
meet (`PartialSums`, `Combine`, `DxFromTotals`). With x̂ = (x − mean)·rstd and m values a channel:

    dbias = Σ dy;  dweight = Σ dy·x̂;  dx = weight·rstd·(dy − (dbias + x̂·dweight) / m)

A box is (rows, channels, run): the axes before the channels, those, and the axes after them. The
real kernel streams a large box in chunks through UB, a core's small private memory, which moves the
same bytes. A name that begins with `ub_` stays there from one tile to a later one.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy import ndarray

from opsviz.kernels.model import Boxes, Moved, Program, Stage, Tensor, Tensors
from opsviz.kernels.summing import fold_chunks, fold_rows, tree_sum
from opsviz.ops.batch_norm import per_channel, reciprocal_std
from opsviz.tiling.batch_norm.layout import InferenceTiles, NormLayout, SplitRows, WholeChannels
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, pieces_of, round_up

BOTH_SUMS = range(2)


def terms_to_sum(dy: ndarray, x: ndarray, mean: ndarray, rstd: ndarray) -> ndarray:
    """dy for dbias and dy·x̂ for dweight, as (rows, run, 2, channels)."""
    dy, x = dy.swapaxes(1, 2), x.swapaxes(1, 2)
    return np.stack([dy, (x - mean) * dy * rstd], axis=2)


def dx_from(sums: ndarray, m: int, dy: ndarray, x: ndarray, **others: ndarray) -> ndarray:
    """dy without what comes back through the mean and the variance of a channel's m values."""
    mean, rstd, weight = (others[name][:, None] for name in ("mean", "rstd", "weight"))
    dbias, dweight = sums[:, :, None]
    x_hat = (x - mean) * rstd
    return weight * rstd * (dy - (dbias + x_hat * dweight) * np.float32(1 / m))


def vectors(channels: range, *names: str) -> Boxes:
    """The same channels of some tensors that hold one number a channel."""
    return dict.fromkeys(names, (channels,))


class FullLoad(Stage[WholeChannels]):
    """A core's channels stay in UB between the sums and dx, so it reads them once."""

    def tiles(self, core: int) -> Iterable[Box]:
        return [self.layout.box(core)]

    def copy_in(self, box: Box) -> Boxes:
        return {"dy": box, "x": box} | vectors(box[1], "mean", "rstd", "weight")

    def compute(self, box: Box, weight: ndarray, **reads: ndarray) -> Tensors:
        sums = tree_sum(tree_sum(terms_to_sum(**reads)))
        dx = dx_from(sums, self.layout.problem.values_per_channel, weight=weight, **reads)
        return {"dbias": sums[0], "dweight": sums[1], "dx": dx}

    def copy_out(self, box: Box) -> Boxes:
        return vectors(box[1], "dbias", "dweight") | {"dx": box}


class Recompute(Stage[WholeChannels]):
    """A channel does not fit in UB, so a core reads it twice: for the sums, then for dx."""

    def tiles(self, core: int) -> Iterable[tuple[str, Box]]:
        return [("sums", self.layout.box(core)), ("dx", self.layout.box(core))]

    def copy_in(self, tile: tuple[str, Box]) -> Boxes:
        goal, box = tile
        reads = {"dy": box, "x": box} | vectors(box[1], "mean", "rstd")
        if goal == "sums":
            return reads
        return reads | vectors(box[1], "weight") | {"ub_sums": (BOTH_SUMS, box[1])}

    def compute(self, tile: tuple[str, Box], **reads: ndarray) -> Tensors:
        if tile[0] == "sums":
            sums = tree_sum(tree_sum(terms_to_sum(**reads)))
            return {"dbias": sums[0], "dweight": sums[1], "ub_sums": sums}
        sums = reads.pop("ub_sums")
        return {"dx": dx_from(sums, self.layout.problem.values_per_channel, **reads)}

    def copy_out(self, tile: tuple[str, Box]) -> Boxes:
        goal, box = tile
        if goal == "sums":
            return vectors(box[1], "dbias", "dweight") | {"ub_sums": (BOTH_SUMS, box[1])}
        return {"dx": box}

    def moved(self, tile: tuple[str, Box]) -> Moved:
        """mean and rstd stay in UB, unless a run is one value: then each fold step copies them."""
        (reads, writes), problem = super().moved(tile), self.layout.problem
        if problem.run > 1:
            copies = 1 if tile[0] == "sums" else 0
        else:
            copies = problem.fold_steps if tile[0] == "sums" else 1
        return reads | {name: copies * reads[name] for name in ("mean", "rstd")}, writes


class PartialSums(Stage[SplitRows]):
    """Stage 0. A core folds its rows, and writes the sums to its own row of the workspace."""

    name, counted = "partial sums", "dy"

    def tiles(self, core: int) -> Iterable[Box]:
        rows, channels, run = self.layout.box(core)
        return ((rows, some, run) for some in pieces_of(channels, self.layout.chunk.channels))

    def copy_in(self, box: Box) -> Boxes:
        return {"dy": box, "x": box} | vectors(box[1], "mean", "rstd")

    def compute(self, box: Box, **reads: ndarray) -> Tensors:
        """Plain sums, taken in the real kernel's order so that they round alike."""
        terms = terms_to_sum(**reads)
        if self.layout.problem.run == 1:
            sums = fold_rows(terms[:, 0])
        else:
            sums = fold_chunks(np.array([tree_sum(chunk) for chunk in self.chunks(terms)]))
        return {"workspace": sums[:, None], "ub_dy": reads["dy"], "ub_x": reads["x"]}

    def copy_out(self, box: Box) -> Boxes:
        core = self.layout.shares.owner(box[0].start)
        kept = {"ub_dy": box, "ub_x": box} if self.layout.fused else {}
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

    def merged(self, core: int) -> Iterable[Box]:
        return [self.layout.box(core)]


class Combine(Stage[SplitRows]):
    """Stage 1. The workspace's rows are added up, and the float32 totals replace row 0."""

    name, counted = "combine", "dbias"

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.combine.turns(core) if core < self.layout.combine.count else ()

    def copy_in(self, channels: range) -> Boxes:
        return {"workspace": (BOTH_SUMS, range(self.layout.shares.count), channels)}

    def compute(self, channels: range, workspace: ndarray) -> Tensors:
        sums = tree_sum(workspace.swapaxes(0, 1))
        return {"dbias": sums[0], "dweight": sums[1], "workspace": sums[:, None]}

    def copy_out(self, channels: range) -> Boxes:
        totals = BOTH_SUMS, range(1), channels
        return {"workspace": totals} | vectors(channels, "dbias", "dweight")

    def traffic(self) -> Moved:
        channels = self.layout.combine.loads()
        writes = {"workspace": 2 * channels, "dbias": channels, "dweight": channels}
        return {"workspace": 2 * channels * self.layout.shares.count}, writes


class DxFromTotals(Stage[SplitRows]):
    """Stage 2. A core reads the totals and its rows again, unless they are still in UB (fused)."""

    def tiles(self, core: int) -> Iterable[Box]:
        rows, channels, run = self.layout.box(core)
        return ((rows, some, run) for some in pieces_of(channels, self.layout.dx_tile.channels))

    def copy_in(self, box: Box) -> Boxes:
        inputs = {"ub_dy": box, "ub_x": box} if self.layout.fused else {"dy": box, "x": box}
        totals = BOTH_SUMS, range(1), box[1]
        return inputs | vectors(box[1], "mean", "rstd", "weight") | {"workspace": totals}

    def compute(self, box: Box, workspace: ndarray, **reads: ndarray) -> Tensors:
        reads = {name.removeprefix("ub_"): values for name, values in reads.items()}
        return {"dx": dx_from(workspace[:, 0], self.layout.problem.values_per_channel, **reads)}

    def copy_out(self, box: Box) -> Boxes:
        return {"dx": box}

    def moved(self, box: Box) -> Moved:
        """With a single tile of channels, a fused kernel still has mean and rstd in UB too."""
        (reads, writes), layout = super().moved(box), self.layout
        kept = layout.fused and layout.dx_tile.channels >= layout.problem.channels
        return reads | {"mean": 0, "rstd": 0} if kept else reads, writes

    def merged(self, core: int) -> Iterable[Box]:
        return [self.layout.box(core)]


class Inference(Stage[InferenceTiles]):
    """No sums are needed: dx is dy times one number a channel. A tile is known by its number."""

    def tiles(self, core: int) -> range:
        return self.layout.shares.piece(core)

    def copy_in(self, number: int) -> Boxes:
        box = self.layout.tiles.box(number)
        return {"dy": box} | vectors(box[1], "weight", "rstd")

    def compute(self, number: int, dy: ndarray, weight: ndarray, rstd: ndarray) -> Tensors:
        return {"dx": dy * (weight * rstd)[:, None]}

    def copy_out(self, number: int) -> Boxes:
        return {"dx": self.layout.tiles.box(number)}

    def moved(self, number: int) -> Moved:
        reads, writes = super().moved(number)
        return reads if self.layout.copies_vectors(number) else {"dy": reads["dy"]}, writes

    def loads(self) -> ndarray:
        return self.layout.tiles.loads(self.layout.shares)

    def traffic(self) -> Moved:
        values, channels = self.loads(), self.layout.channels_copied()
        return {"dy": values, "weight": channels, "rstd": channels}, {"dx": values}


class BatchNormGrad(Program):
    def __init__(self, plan: Plan[NormLayout]) -> None:
        self.plan, layout, problem = plan, plan.layout, plan.layout.problem
        dy = Tensor(plan.args["shape"], plan.args["dtype"], "input", problem.shape)
        weight = Tensor((problem.channels,), plan.args["weight_dtype"], "input")
        rstd, total = weight._replace(dtype="float32"), weight._replace(role="output")
        self.tensors = {"dy": dy, "dx": dy._replace(role="output"), "weight": weight, "rstd": rstd}
        if isinstance(layout, InferenceTiles):
            self.stages = [Inference(layout)]
            return
        self.tensors |= {"x": dy, "mean": rstd, "dweight": total, "dbias": total}
        if isinstance(layout, SplitRows):
            self.stages = [PartialSums(layout), Combine(layout), DxFromTotals(layout)]
            tables = 2, plan.block_dim, layout.table_width
            self.tensors["workspace"] = Tensor(tables, "float32", "workspace")
            if layout.fused:
                self.tensors["ub_dy"] = self.tensors["ub_x"] = dy._replace(role="ub")
        elif layout.passes == 2:
            self.stages = [Recompute(layout)]
            self.tensors["ub_sums"] = Tensor((2, problem.channels), "float32", "ub")
        else:
            self.stages = [FullLoad(layout)]

    def load(self, dy: Any, x: Any, weight: Any, mean: Any, var: Any, eps: float = 1e-5) -> Tensors:
        def vector(name: str, values: Any, like: Tensor) -> ndarray:
            return like.rounded(name, per_channel(name, values, *like.shape).ravel())

        return {
            "dy": self.tensors["dy"].rounded("dy", dy),
            "x": self.tensors["dy"].rounded("x", x),
            "weight": vector("weight", weight, self.tensors["weight"]),
            "mean": vector("mean", mean, self.tensors["rstd"]),
            "rstd": reciprocal_std(vector("var", var, self.tensors["rstd"]), eps),
        }

    def result(self, memory: Tensors) -> Any:
        outputs = super().result(memory)
        return outputs if self.plan.args["training"] else (outputs, None, None)
