"""Scatter-mean on the cores: ScatterMean makes sums and counts, and ScatterMeanDiv divides.

Any input may name any bucket, so either a core owns inputs and adds atomically (`AddLines`), or
it owns buckets and reads every input (`ScanInputs`). `sums` and `counts` are flat, as they are
in memory, so a plan for shapes that do not match makes the same mistakes here as upstream.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.kernels.model import Boxes, Counts, Program, Stage, Tensor, Tensors, planned_input
from opsviz.ops.scatter import in_range, read_index, resized
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.layout import (
    VALUE_BYTES,
    BucketRanges,
    Lines,
    OwnedBuckets,
    ScatterLayout,
    SourceLines,
)

VALUES_A_STEP = 2**13
Tile = tuple[range, range]
"""Some heads, and a range of each one's buckets."""


@dataclass
class AddLines(Stage):
    """A core owns lines of src. It adds each to the bucket that its index names, and 1 to that
    bucket's count. Other cores may add to the same bucket, so the adds are atomic."""

    layout: SourceLines
    name, counted, atomic = "scatter", "src", True

    def tiles(self, core: int) -> Iterator[range]:
        return self.layout.tasks(core)

    def copy_in(self, lines: range) -> Boxes:
        return {"src": (lines, range(self.layout.tail)), "index": (lines,)}

    def compute(self, lines: range, src: np.ndarray, index: np.ndarray) -> dict[str, tuple]:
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

    def moved(self, lines: range) -> tuple[Counts, Counts]:
        return self._moved_by(len(lines))

    def loads(self) -> np.ndarray:
        return self.layout.shares.loads() * self.layout.tail

    def traffic(self) -> tuple[Counts, Counts]:
        return self._moved_by(self.layout.shares.loads())

    def _moved_by(self, lines: int | np.ndarray) -> tuple[Counts, Counts]:
        values = lines * self.layout.tail
        return {"src": values, "index": lines}, {"sums": values, "counts": lines}


@dataclass
class ScanInputs(Stage):
    """A core owns buckets, and keeps a range of them in UB. It reads all the inputs of their
    head and adds those that name one. No other core writes there, so nothing is atomic."""

    layout: OwnedBuckets
    name, counted = "scatter", "src"

    def tiles(self, core: int) -> Iterator[Tile]:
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

    def moved(self, tile: Tile) -> tuple[Counts, Counts]:
        """In no_tail, a core's short last tile loads as many old sums as its first."""
        layout, (reads, writes) = self.layout, super().moved(tile)
        if isinstance(layout, BucketRanges):
            owned = layout.ranges.piece(layout.ranges.owner(tile[1].start))
            reads = {**reads, "sums": min(len(owned), layout.capacity)}
        return reads, writes

    def loads(self) -> np.ndarray:
        scans = self.layout.scans()
        if int(scans.max()) * self.layout.inputs > arguments.INT64_MAX:
            raise ValueError("a core of this plan reads more than 2**63 - 1 values, the limit")
        return scans * self.layout.inputs

    def traffic(self) -> tuple[Counts, Counts]:
        layout, inputs = self.layout, self.loads()
        old = owned = np.outer(layout.shares.loads(), layout.ranges.loads()).ravel()
        if isinstance(layout, BucketRanges):
            old = layout.scans().astype(object) * np.minimum(owned, layout.capacity)
        return {"src": inputs, "index": inputs, "sums": old}, {"sums": owned, "counts": owned}


@dataclass
class DivideLines(Stage):
    """A core owns lines of the sums, and multiplies each by 1 / count, in place."""

    layout: Lines
    name, counted = "divide", "sums"

    def tiles(self, core: int) -> Iterator[range]:
        return self.layout.tasks(core)

    def copy_in(self, lines: range) -> Boxes:
        return {"sums": (_values(lines, self.layout.tail),), "counts": (lines,)}

    def compute(self, lines: range, sums: np.ndarray, counts: np.ndarray) -> Tensors:
        factors = np.where(counts == 0, 1, 1 / counts)
        return {"sums": sums * np.repeat(factors, self.layout.tail)}

    def copy_out(self, lines: range) -> Boxes:
        return {"sums": (_values(lines, self.layout.tail),)}

    def loads(self) -> np.ndarray:
        return self.layout.shares.loads() * self.layout.tail

    def traffic(self) -> tuple[Counts, Counts]:
        """As if no bucket were empty: upstream skips those, but a plan knows shapes only."""
        return {"sums": self.loads(), "counts": self.layout.shares.loads()}, {"sums": self.loads()}


class ScatterMean(Program):
    def __init__(self, plan: Plan[ScatterLayout]) -> None:
        self.plan, layout = plan, plan.layout
        src, index, self.out_shape, dim = plan.args.values()
        self.count_shape = resized(src, dim, layout.buckets)[: len(index)]
        if isinstance(layout, SourceLines):
            self.stages = [AddLines(layout)]
            src, index = (layout.groups.lines, layout.tail), (layout.groups.lines,)
        else:
            self.stages = [ScanInputs(layout)]
            if self.out_shape != resized(src, dim, layout.buckets):
                self.count_shape = self.out_shape
            src = index = layout.heads, layout.inputs
        self.tensors = {
            "src": Tensor(src, VALUE_BYTES, "input"),
            "index": Tensor(index, VALUE_BYTES, "input"),
            "sums": Tensor((math.prod(self.out_shape),), VALUE_BYTES, "output"),
            "counts": Tensor((math.prod(self.count_shape),), VALUE_BYTES, "output"),
        }

    def load(self, src: ArrayLike, index: ArrayLike, out: ArrayLike | None = None) -> Tensors:
        args = self.plan.args
        src = planned_input("src", src, args["src_shape"], "float32")
        index = arguments.shaped("index", read_index(index), args["index_shape"], "as planned")
        # Upstream never checks an index: a bad one is dropped, or lands in another head's bucket.
        index = in_range(index, self.plan.layout.buckets)
        sums = np.zeros(arguments.allocatable("out_shape", self.out_shape), np.float32)
        if out is not None:
            sums[...] = planned_input("out", out, self.out_shape, "float32")
        return {
            "src": src.ravel()[: math.prod(self.views["src"])],
            "index": index.ravel()[: math.prod(self.views["index"])],
            "sums": sums,
            "counts": np.zeros(self.count_shape, np.float32),
        }

    def result(self, memory: Tensors) -> tuple[np.ndarray, np.ndarray]:
        return memory["sums"].reshape(self.out_shape), memory["counts"].reshape(self.count_shape)

    @property
    def steps(self) -> int:
        """A task may scan a whole head, so the values that it reads count too."""
        return super().steps + sum(self.stages[0].loads().tolist()) // VALUES_A_STEP

    @property
    def least_bytes(self) -> int:
        """Atomic adds leave empty buckets alone, so they need write no more than they read."""
        src, index, sums, counts = map(math.prod, self.views.values())
        written = min(sums + counts, src + index) if self.stages[0].atomic else sums + counts
        return VALUE_BYTES * (src + index + written)


class ScatterMeanDiv(Program):
    def __init__(self, plan: Plan[Lines]) -> None:
        self.plan, self.stages = plan, [DivideLines(plan.layout)]
        self.shape, self.count_shape = plan.args.values()
        self.tensors = {
            "sums": Tensor((math.prod(self.shape),), VALUE_BYTES, "output"),
            "counts": Tensor((math.prod(self.count_shape),), VALUE_BYTES, "input"),
        }

    def load(self, sums: ArrayLike, counts: ArrayLike) -> Tensors:
        return {
            "sums": planned_input("sums", sums, self.shape, "float32").copy(),
            "counts": planned_input("counts", counts, self.count_shape, "float32"),
        }

    def result(self, memory: Tensors) -> np.ndarray:
        return memory["sums"].reshape(self.shape)

    @property
    def least_bytes(self) -> int:
        """The sums are an input too."""
        return super().least_bytes + VALUE_BYTES * math.prod(self.shape)


def _values(lines: range, length: int) -> range:
    return range(lines.start * length, lines.stop * length)
