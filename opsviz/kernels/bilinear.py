"""UpsampleBilinear2dGrad on the cores: dx = A_hᵀ @ (dy @ A_w), as two passes of matrix products.

A holds the weights with which each output blends its two neighbours, so it is zero outside a
band. Each pass cuts its result into strips of 16 pixels, and a strip multiplies only its reach:
the run of outputs that give it any gradient.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import DTYPES, Shape
from opsviz.chip import BLOCK_BYTES
from opsviz.kernels.model import Boxes, Counts, Program, Stage, Tensor, Tensors, planned_input
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, ceil_div

MAX_STRIPS_COUNTED = 2**16
STRIPS_SAMPLED = 2**12


class Tile(NamedTuple):
    """A strip, and the boxes of (planes, rows, columns) that its product reads and writes."""

    strip: range
    reach: range
    read: Box
    written: Box
    builds_weights: bool = True


@dataclass
class Multiply(Stage):
    """One pass. Its units are the rows of all planes (width) or the planes (height)."""

    layout: CubeBilinear
    dealt: Pass
    source: str
    target: str
    dtype: np.dtype

    def __post_init__(self) -> None:
        self.name, self.counted = self.dealt.name, self.target

    def tiles(self, core: int) -> Iterator[Tile]:
        _, height, width = self.layout.intermediate_shape
        for strip, units in self.dealt.jobs(core):
            reach = range(*self.dealt.reaches(strip.start // STRIP))
            if self.name == "width":
                for place, rows in enumerate(_row_boxes(units, height)):
                    yield Tile(strip, reach, (*rows, reach), (*rows, strip), place == 0)
            else:
                yield Tile(strip, reach, (units, reach, range(width)), (units, strip, range(width)))

    def copy_in(self, tile: Tile) -> Boxes:
        return {self.source: tile.read}

    def compute(self, tile: Tile, **read: np.ndarray) -> Tensors:
        weights, values = self.weights(tile.reach, tile.strip), read[self.source]
        product = values @ weights if self.name == "width" else weights.T @ values
        return {self.target: product.astype(self.dtype)}

    def copy_out(self, tile: Tile) -> Boxes:
        return {self.target: tile.written}

    def weights(self, reach: range, strip: range) -> np.ndarray:
        """A[reach, strip]. A pixel's weight falls from 1 to 0 with its distance from the sample."""
        axis = self.dealt.axis
        samples = np.minimum(axis.position(reach).astype(float), axis.inputs - 1)
        weights = np.maximum(0, 1 - abs(samples[:, None] - np.array(strip)))
        # The cube unit sums in float32, but its operands and its result are in the dtype.
        return weights.astype(self.dtype).astype(np.float32)

    def loads(self) -> np.ndarray:
        return self.dealt.loads() * self._lines_a_unit

    def moved(self, tile: Tile) -> tuple[Counts, Counts]:
        planes, rows, _ = map(len, tile.written)
        sizes = self._sizes(len(tile.strip), len(tile.reach)).astype(object)
        sizes[2:] *= tile.builds_weights
        return self._counts(sizes, planes * rows if self.name == "width" else planes)

    def traffic(self) -> tuple[Counts, Counts]:
        dealt, each = self.dealt, self.dealt.whole_each
        # On an axis with too many strips to look at, a sample of them stands for the others.
        few = dealt.strips.count * len(self.layout.passes) <= MAX_STRIPS_COUNTED
        seen = np.arange(0, each, 1 if few else ceil_div(dealt.strips.count, STRIPS_SAMPLED))
        whole = self._sizes_of(np.arange(dealt.cores)[:, None] * each + seen).sum(-1)
        counts = self._counts(whole.astype(object) * each // max(1, len(seen)), dealt.units)
        strips, members = dealt.leftover_jobs()
        units = dealt.group.loads()[members].astype(object)
        leftover = self._counts(self._sizes_of(strips).astype(object), units)
        for total, extra in zip(counts, leftover, strict=True):
            for name, elements in extra.items():
                total[name][: len(strips)] += elements
                total[name] = total[name][: dealt.cores_used]
        return counts

    def _sizes_of(self, strips: np.ndarray) -> np.ndarray:
        first, end = self.dealt.reaches(strips)
        return self._sizes(np.minimum(STRIP, self.dealt.axis.inputs - strips * STRIP), end - first)

    def _sizes(self, length: Any, reach: Any) -> np.ndarray:
        """Pixels, outputs, weights, and weights as stored: each line padded to whole blocks."""
        depth, block = np.maximum(reach, 1), BLOCK_BYTES // self.dtype.itemsize
        lines, line = (depth, length) if self.name == "width" else (length, depth)
        return np.array([length, depth, length * depth, lines * ceil_div(line, block) * block])

    def _counts(self, sizes: np.ndarray, units: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The cube unit reads from global memory, so the weights go there, once for a strip."""
        length, depth, weights, stored = sizes
        lines, products = units * self._lines_a_unit, 1 if self.name == "width" else units
        read = {self.source: depth * lines, "weights": weights * products}
        return read, {self.target: length * lines, "weights": stored}

    @property
    def _lines_a_unit(self) -> int:
        return 1 if self.name == "width" else self.layout.width.axis.inputs


class BilinearGrad(Program):
    def __init__(self, plan: Plan[CubeBilinear]) -> None:
        self.plan, layout, self.dtype = plan, plan.layout, DTYPES[plan.args["dtype"]]
        planes, dy_height, width = middle = layout.intermediate_shape
        # Where a pass is skipped, the other takes dy or dx to have the intermediate's shape.
        dy = (
            (planes, dy_height, layout.width.axis.outputs)
            if layout.width in layout.passes
            else middle
        )
        dx = (
            (planes, layout.height.axis.inputs, width) if layout.height in layout.passes else middle
        )
        tensors = {"dy": Tensor(dy, self.dtype.itemsize, "input")}
        if len(layout.passes) == 2:
            tensors["intermediate"] = Tensor(middle, self.dtype.itemsize, "workspace")
        self.tensors = tensors | {"dx": Tensor(dx, self.dtype.itemsize, "output")}
        self.stages = [
            Multiply(layout, dealt, source, target, self.dtype)
            for dealt, (source, target) in zip(layout.passes, pairwise(self.tensors), strict=True)
        ]

    def load(self, dy: ArrayLike) -> Tensors:
        args = self.plan.args
        shape = arguments.allocatable("input_size", args["input_size"])[:2] + args["output_size"]
        return {"dy": _seen_as(planned_input("dy", dy, shape, args["dtype"]), self.views["dy"])}

    def result(self, memory: Tensors) -> np.ndarray:
        return _seen_as(memory["dx"], self.plan.args["input_size"]).astype(self.dtype)

    def gm_bytes(self, name: str) -> int:
        """Every tensor has the plan's dtype, and so have the weights."""
        return self.dtype.itemsize


def _row_boxes(rows: range, height: int) -> Iterator[Box]:
    """A run of stacked rows as (planes, rows): part of a plane, whole planes, part of a plane."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count


def _seen_as(tensor: np.ndarray, shape: Shape) -> np.ndarray:
    """The same memory under another shape. What lies past its end is NaN."""
    flat = tensor.ravel()[: math.prod(shape)]
    return np.pad(flat, (0, math.prod(shape) - flat.size), constant_values=np.nan).reshape(shape)
