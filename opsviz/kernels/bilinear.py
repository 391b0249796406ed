"""UpsampleBilinear2dGrad on the cores: dx = A_hᵀ @ (dy @ A_w), as two passes of matrix products.

A holds the weights with which each output blends its two neighbours, so it is zero outside a
band. Each pass cuts its result into strips of 16 pixels, and a strip multiplies only its reach:
the run of outputs that give it any gradient. Each cell of a result has one owner, and all cores
finish the width before any begins the height. A plane is one channel of one image.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from opsviz.chip import BLOCK_BYTES
from opsviz.kernels.model import Boxes, Moved, Program, Stage, Tensor, Tensors
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box, ceil_div, round_up

MAX_STRIPS_COUNTED = 2**16
STRIPS_SAMPLED = 2**12


class Tile(NamedTuple):
    """A strip, and the boxes of (planes, rows, columns) that its product reads and writes."""

    strip: range
    reach: range
    read: Box
    written: Box
    builds_weights: bool = True


class Multiply(Stage[Pass]):
    """One pass. Its units are the rows of all planes (width) or the planes (height)."""

    def __init__(self, layout: Pass, source: str, target: str, between: Tensor) -> None:
        self.layout, self.source, self.target = layout, source, target
        self.name, self.counted, self.dtype = layout.name, target, np.dtype(between.dtype)
        _, self.height, self.width = between.shape

    def tiles(self, core: int) -> Iterator[Tile]:
        columns = range(self.width)
        for strip, units in self.layout.jobs(core):
            reach = range(*self.layout.reaches(strip.start // STRIP))
            if self.name == "width":
                for place, rows in enumerate(_row_boxes(units, self.height)):
                    yield Tile(strip, reach, (*rows, reach), (*rows, strip), place == 0)
            else:
                yield Tile(strip, reach, (units, reach, columns), (units, strip, columns))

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
        axis = self.layout.axis
        samples = np.minimum(axis.position(reach).astype(float), axis.inputs - 1)
        weights = np.maximum(0, 1 - abs(samples[:, None] - np.array(strip)))
        # The cube, which multiplies matrices, sums in float32 but holds operands in the dtype.
        return weights.astype(self.dtype).astype(np.float32)

    def loads(self) -> np.ndarray:
        return self.layout.loads() * (1 if self.name == "width" else self.width)

    def moved(self, tile: Tile) -> Moved:
        planes, rows, _ = map(len, tile.written)
        sizes = self._sizes(tile.strip.start // STRIP).astype(object)
        sizes[2:] *= tile.builds_weights
        return self._moved_by(sizes, planes * rows if self.name == "width" else planes)

    def traffic(self) -> Moved:
        """Each core has the same number of whole strips, and groups of cores share the rest."""
        layout, each = self.layout, self.layout.whole_each
        # On an axis with too many strips to look at, a sample of them stands for the others.
        passes = 2 if "intermediate" in (self.source, self.target) else 1
        few = layout.strips.count * passes <= MAX_STRIPS_COUNTED
        seen = np.arange(0, each, 1 if few else ceil_div(layout.strips.count, STRIPS_SAMPLED))
        whole = self._sizes(np.arange(layout.cores_used)[:, None] * each + seen).sum(-1)
        totals = self._moved_by(whole.astype(object) * each // max(1, len(seen)), layout.units)
        strips, members = layout.leftover_jobs()
        units = layout.group.loads()[members].astype(object)
        leftovers = self._moved_by(self._sizes(strips).astype(object), units)
        for total, extra in zip(totals, leftovers, strict=True):
            for name in extra:
                total[name][: len(strips)] += extra[name]
        return totals

    def _sizes(self, strips: Any) -> np.ndarray:
        """Pixels, outputs, weights, and weights as stored: each line padded to whole blocks."""
        length = np.minimum(STRIP, self.layout.axis.inputs - strips * STRIP)
        first, end = self.layout.reaches(strips)
        depth, block = np.maximum(end - first, 1), BLOCK_BYTES // self.dtype.itemsize
        lines, line = (depth, length) if self.name == "width" else (length, depth)
        return np.array([length, depth, length * depth, lines * round_up(line, block)])

    def _moved_by(self, sizes: np.ndarray, units: Any) -> Moved:
        """The cube reads from global memory, so the weights go there, once for a strip."""
        length, depth, weights, stored = sizes
        lines, products = (units, 1) if self.name == "width" else (units * self.width, units)
        read = {self.source: depth * lines, "weights": weights * products}
        return read, {self.target: length * lines, "weights": stored}


class BilinearGrad(Program):
    def __init__(self, plan: Plan[CubeBilinear]) -> None:
        self.plan, layout, dtype = plan, plan.layout, plan.args["dtype"]
        dx, (height, width) = plan.args["input_size"], plan.args["output_size"]
        between = Tensor(layout.intermediate_shape, dtype, "workspace")
        # Where a pass is skipped, the other takes dy or dx to have the intermediate's shape.
        dy_view = (layout.planes, height, width) if layout.width in layout.passes else between.shape
        dx_view = (layout.planes, *dx[2:]) if layout.height in layout.passes else between.shape
        self.tensors = {
            "dy": Tensor((*dx[:2], height, width), dtype, "input", dy_view),
            **({"intermediate": between} if len(layout.passes) == 2 else {}),
            "dx": Tensor(dx, dtype, "output", dx_view),
        }
        self.stages = [
            Multiply(one, source, target, between)
            for one, (source, target) in zip(layout.passes, pairwise(self.tensors), strict=True)
        ]

    def gm_bytes(self, name: str) -> int:
        """Every tensor has the plan's dtype, and so have the weights."""
        return super().gm_bytes("dx")


def _row_boxes(rows: range, height: int) -> Iterator[Box]:
    """A run of stacked rows as (planes, rows): part of a plane, whole planes, part of a plane."""
    at = rows.start
    while at < rows.stop:
        plane, row = divmod(at, height)
        count = min(height - row, rows.stop - at)
        planes = (rows.stop - at) // height if count == height else 1
        yield range(plane, plane + planes), range(row, row + count)
        at += planes * count
