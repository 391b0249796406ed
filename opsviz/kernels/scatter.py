"""Scatter-mean, forward, on the cores: ScatterMean sums and counts, and ScatterMeanDiv divides.

Any input may name any bucket, so either a core owns inputs and adds atomically (`AddLines`), or
it owns buckets and reads every input (`ScanInputs`). A line is the `tail` values that go with one
index entry. A head is one position before `dim`, with buckets of its own, and `body` counts the
index's positions after `dim`.

`sums` and `counts` are flat, as in memory, so a plan for shapes that do not match makes the same
mistakes as upstream.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.kernels.model import Boxes, Moved, Program, Stage, Tensor, Tensors
from opsviz.ops.scatter import in_range, read_index, resized
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import BucketRanges, Lines, OwnedBuckets, SourceLines

VALUES_A_STEP = 2**13
Tile = tuple[range, range]
"""Some heads, and a range of each one's buckets."""


class AddLines(Stage[SourceLines]):
    """A core owns lines of src. It adds each to the bucket that its index names, and 1 to that
    bucket's count. Other cores may add to the same bucket, so the adds are atomic."""

    name, counted, atomic = "scatter", "src", True

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.tasks(core)

    def copy_in(self, lines: range) -> Boxes:
        return {"src": (lines, range(self.layout.tail)), "index": (lines,)}

    def compute(self, lines: range, src: np.ndarray, index: np.ndarray) -> dict[str, tuple]:
        """For each tensor: (positions in its box, what to add there)."""
        layout = self.layout
        targets = layout.groups.target(np.array(lines), index, layout.buckets)
        targets -= self.reachable(lines).start
        cells = targets[:, None] * layout.tail + np.arange(layout.tail)
        return {"sums": (cells, src), "counts": (targets, 1)}

    def copy_out(self, lines: range) -> Boxes:
        targets = self.reachable(lines)
        return {"sums": (_values(targets, self.layout.tail),), "counts": (targets,)}

    def reachable(self, lines: range) -> range:
        """Until the index is read, the lines may go to any bucket of their own heads."""
        groups = self.layout.groups
        first, last = (line // (groups.length * groups.body) for line in (lines[0], lines[-1]))
        return _values(range(first, last + 1), self.layout.buckets * groups.body)

    def moved(self, lines: range) -> Moved:
        """Each line is written once, wherever it goes."""
        values = len(lines) * self.layout.tail
        return {"src": values, "index": len(lines)}, {"sums": values, "counts": len(lines)}

    def merged(self, core: int) -> Iterable[range]:
        return [self.layout.shares.piece(core)]


class ScanInputs(Stage[OwnedBuckets]):
    """A core owns buckets, and keeps a range of them in UB. It reads all the inputs of their
    head and adds those that name one. No other core writes there, so nothing is atomic."""

    name, counted = "scatter", "src"

    def tiles(self, core: int) -> Iterable[Tile]:
        return self.layout.tasks(core)

    def copy_in(self, tile: Tile) -> Boxes:
        inputs = tile[0], range(self.layout.inputs)
        return {"src": inputs, "index": inputs, "sums": self.copy_out(tile)["sums"]}

    def compute(self, tile: Tile, src: np.ndarray, index: np.ndarray, sums: np.ndarray) -> Tensors:
        heads, buckets = tile
        slots = index - buckets.start + self.layout.outputs * np.arange(len(heads))[:, None]
        mine = (slots >= 0) & (slots < len(sums))
        sums, counts = sums.copy(), np.zeros_like(sums)
        np.add.at(sums, slots[mine], src[mine])
        np.add.at(counts, slots[mine], np.float32(1))
        return {"sums": sums, "counts": counts}

    def copy_out(self, tile: Tile) -> Boxes:
        heads, buckets = tile
        start = heads.start * self.layout.outputs + buckets.start
        owned = (range(start, start + len(heads) * len(buckets)),)
        return {"sums": owned, "counts": owned}

    def moved(self, tile: Tile) -> Moved:
        """With `BucketRanges`, a core's short last tile loads as many old sums as its first."""
        layout, (reads, writes) = self.layout, super().moved(tile)
        if isinstance(layout, BucketRanges):
            owned = layout.ranges.piece(layout.ranges.owner(tile[1].start))
            reads["sums"] = min(len(owned), layout.capacity)
        return reads, writes

    def traffic(self) -> Moved:
        layout, scans = self.layout, self.layout.scans().astype(object)
        inputs = scans * layout.inputs
        owned = np.outer(layout.shares.loads(), layout.ranges.loads()).ravel()
        old = scans * owned.clip(0, layout.capacity) if isinstance(layout, BucketRanges) else owned
        return {"src": inputs, "index": inputs, "sums": old}, {"sums": owned, "counts": owned}


class DivideLines(Stage[Lines]):
    """A core owns lines of the sums, and multiplies each by 1 / count, in place."""

    name, counted = "divide", "sums"

    def tiles(self, core: int) -> Iterable[range]:
        return self.layout.tasks(core)

    def copy_in(self, lines: range) -> Boxes:
        """Upstream skips an empty bucket's line, but a plan knows shapes only."""
        return {"sums": (_values(lines, self.layout.tail),), "counts": (lines,)}

    def compute(self, lines: range, sums: np.ndarray, counts: np.ndarray) -> Tensors:
        factors = np.where(counts == 0, 1, 1 / counts)
        return {"sums": sums * np.repeat(factors, self.layout.tail)}

    def copy_out(self, lines: range) -> Boxes:
        return {"sums": (_values(lines, self.layout.tail),)}

    def merged(self, core: int) -> Iterable[range]:
        return [self.layout.shares.piece(core)]


class ScatterMean(Program):
    def __init__(self, plan: Plan[SourceLines | OwnedBuckets]) -> None:
        self.plan, layout = plan, plan.layout
        src, index, out, dim = plan.args.values()
        right_out = resized(src, dim, layout.buckets)
        counts = right_out[: len(index)]
        if isinstance(layout, SourceLines):
            self.stages = [AddLines(layout)]
            views = [(layout.groups.lines, layout.tail), (layout.groups.lines,)]
        else:
            self.stages = [ScanInputs(layout)]
            views = [(layout.heads, layout.inputs)] * 2
            counts = counts if out == right_out else out
        self.tensors = {
            "src": Tensor(src, "float32", "input", views[0]),
            "index": Tensor(index, "int32", "input", views[1]),
            "sums": Tensor(out, "float32", "output", (math.prod(out),)),
            "counts": Tensor(counts, "float32", "output", (math.prod(counts),)),
        }

    def load(self, src: ArrayLike, index: ArrayLike, out: ArrayLike | None = None) -> Tensors:
        tensors = self.tensors
        src = tensors["src"].rounded("src", src)
        index = arguments.shaped("index", read_index(index), tensors["index"].shape, "as planned")
        zeros = np.zeros(arguments.allocatable("out_shape", tensors["sums"].shape), np.float32)
        return {
            "src": src,
            # Upstream never checks an index: a bad one is dropped, or lands in another head.
            "index": in_range(index, self.plan.layout.buckets),
            "sums": zeros if out is None else tensors["sums"].rounded("out", out),
            "counts": np.zeros(tensors["counts"].view, np.float32),
        }

    @property
    def steps(self) -> int:
        """A task may scan a whole head, so the values that it reads count too."""
        return super().steps + self.stages[0].loads().sum() // VALUES_A_STEP

    @property
    def least_bytes(self) -> int:
        """Atomic adds leave empty buckets alone, so they need write no more than they read."""
        read = sum(math.prod(self.views[name]) * self.gm_bytes(name) for name in ("src", "index"))
        return min(super().least_bytes, 2 * read) if self.stages[0].atomic else super().least_bytes


class ScatterMeanDiv(Program):
    def __init__(self, plan: Plan[Lines]) -> None:
        self.plan, self.stages = plan, [DivideLines(plan.layout)]
        sums, counts = plan.args.values()
        self.tensors = {
            "sums": Tensor(sums, "float32", "output", (math.prod(sums),)),
            "counts": Tensor(counts, "float32", "input", (math.prod(counts),)),
        }

    def load(self, sums: ArrayLike, counts: ArrayLike) -> Tensors:
        given = {"sums": sums, "counts": counts}
        return {name: self.tensors[name].rounded(name, given[name]) for name in given}

    @property
    def least_bytes(self) -> int:
        """The sums are an input too."""
        return super().least_bytes + math.prod(self.views["sums"]) * self.gm_bytes("sums")


def _values(lines: range, length: int) -> range:
    return range(lines.start * length, lines.stop * length)
