"""UpsampleBilinear2dGrad's layout: two passes, each cut into strips and dealt to cube cores."""

import math
from collections.abc import Iterator
from ctypes import c_int32, c_uint32
from typing import Any

import numpy as np

from opsviz.frozen import frozen
from opsviz.ops.bilinear import BilinearAxis
from opsviz.tiling.splits import Cut, ceil_div, numbers, round_up
from opsviz.words import noun

STRIP = 16
STRIP_AND_MARGIN = np.float32(STRIP + 4)
FLOATS_PER_BLOCK = 8
TOLERANCE = np.float32(1e-6)


@frozen
class Pass:
    """One matrix product. Its result is cut along `axis` into strips of 16 pixels.

    Each core takes the same number of whole strips. Each leftover strip goes to a group of
    cores, which split the `units`: rows of dy in the width pass, planes in the height pass.
    """

    name: str
    axis: BilinearAxis
    units: int
    cores: int

    def __post_init__(self) -> None:
        self.strips = Cut(self.axis.inputs, STRIP)
        self.whole_each, self.leftovers = divmod(self.strips.count, self.cores)
        # A leftover strip is offered some cores. Each gets at least 16 rows, or a plane.
        self.cores_on_offer = self.cores // max(1, self.leftovers)
        self.unit, self.least_units = (
            (noun("row"), STRIP) if self.name == "width" else (noun("plane"), 1)
        )
        share = max(ceil_div(self.units, self.cores_on_offer), self.least_units)
        self.group = Cut(self.units, share)
        self.cores_used = self.cores if self.whole_each else self.leftovers * self.group.count

        # The depth, K, is the room reserved for the outputs that touch one strip.
        if self.axis.step < TOLERANCE:
            room = c_int32(self.axis.outputs).value
        else:
            reach = math.ceil(STRIP_AND_MARGIN / self.axis.step)
            room = round_up(reach + FLOATS_PER_BLOCK, FLOATS_PER_BLOCK)
        self.depth = max(STRIP, room)
        self.weight_elements = c_uint32(STRIP * self.depth).value
        self.step_is_one = bool(abs(self.axis.step - 1) < TOLERANCE)

    def whole_strips(self, core: int) -> range:
        return range(core * self.whole_each, (core + 1) * self.whole_each)

    def leftover(self, core: int) -> tuple[int, int] | None:
        """The leftover strip that a core helps with, and its place in that strip's group."""
        group, member = divmod(core, self.group.count)
        return (self.whole_each * self.cores + group, member) if group < self.leftovers else None

    def leftover_jobs(self) -> tuple[np.ndarray, np.ndarray]:
        """`leftover` for all the cores that have one. They are the first cores."""
        group, member = np.divmod(numbers(self.leftovers * self.group.count), self.group.count)
        return self.whole_each * self.cores + group, member

    def jobs(self, core: int) -> Iterator[tuple[range, range]]:
        """The (pixels, units) that a core computes, in order."""
        for strip in self.whole_strips(core):
            yield self.strips.piece(strip), range(self.units)
        if leftover := self.leftover(core):
            yield self.strips.piece(leftover[0]), self.group.piece(leftover[1])

    def loads(self) -> np.ndarray:
        """Each core's pixels × units."""
        whole, core = self.whole_each * STRIP, numbers(self.cores_used)
        loads = np.minimum(whole, self.axis.inputs - whole * core) * self.units
        strips, members = self.leftover_jobs()
        pixels = np.minimum(STRIP, self.axis.inputs - STRIP * strips)
        loads[: len(strips)] += pixels * self.group.loads()[members]
        return loads

    def owner(self, pixel: Any, unit: Any = 0) -> Any:
        """The core that computes a pixel of the axis for one unit. Both may be arrays."""
        strip = self.strips.owner(pixel)
        group = strip - self.whole_each * self.cores
        member = group * self.group.count + self.group.owner(unit)
        return np.where(group < 0, strip // max(1, self.whole_each), member)[()]

    def outputs_before(self, pixels: Any) -> Any:
        """How many outputs sample before each of `pixels`."""
        axis, pixels = self.axis, np.asarray(pixels)
        # Solve position(j) = pixel in true numbers. float32 moves the answer by less than `error`.
        half, error = 0 if axis.align_corners else 0.5, (axis.outputs + 1) / 2**22
        true = (pixels + half) / max(float(axis.step), 1e-30) - half
        count = np.ceil(true - error).clip(0, axis.outputs).astype(np.int64)
        for bit in reversed(range(math.ceil(2 * error).bit_length())):
            more = np.minimum(count + 2**bit, axis.outputs)
            count = np.where(axis.position(more - 1) < pixels, more, count)
        return np.where(pixels > 0, count, 0)

    def reaches(self, strips: Any) -> tuple[Any, Any]:
        """The first output that gives gradient to each strip, and one past the last."""
        start = np.asarray(strips, np.int64) * STRIP
        stop = np.minimum(start + STRIP, self.axis.inputs)
        return self.outputs_before(start - 1), self.outputs_before(stop)


@frozen
class CubeBilinear:
    """dy → the width pass → an intermediate → a barrier → the height pass → dx."""

    width: Pass
    height: Pass

    def __post_init__(self) -> None:
        # With both steps at 1, the height pass still runs, to copy dy.
        needed = tuple(one for one in (self.width, self.height) if not one.step_is_one)
        self.passes = needed or (self.height,)
        alone = f"{needed[0].name}_only" if needed else "identity"
        self.template = "width_then_height" if len(needed) == 2 else alone
        self.cores_used = max(one.cores_used for one in self.passes)

        # The workspace holds the intermediate, and a slot for each core's weights. Upstream allows
        # 8 bytes an element for every dtype, and counts the slots in 32 bits.
        self.planes = self.height.units
        self.intermediate_shape = self.planes, self.height.axis.outputs, self.width.axis.inputs
        self.slot_elements = max(self.width.weight_elements, self.height.weight_elements)
        slots = c_uint32(self.slot_elements * self.cores_used).value
        self.workspace_bytes = 8 * (math.prod(self.intermediate_shape) + slots) + 32 * 2**20
