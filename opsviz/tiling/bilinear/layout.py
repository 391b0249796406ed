"""UpsampleBilinear2dGrad's layout: two passes, each cut into strips and dealt to cube cores."""

import math
from collections.abc import Iterator
from ctypes import c_int32, c_uint32
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsviz.ops.bilinear import BilinearAxis
from opsviz.tiling.splits import Cut, ceil_div, round_up

STRIP = 16
STRIP_AND_MARGIN = np.float32(STRIP + 4)
FLOATS_PER_BLOCK = 8
TOLERANCE = np.float32(1e-6)


@dataclass(frozen=True)
class Pass:
    """One matrix product. Its result is cut along `axis` into strips of 16 pixels.

    Each core takes the same number of whole strips. Each leftover strip goes to a group of
    cores, which split the `units`: rows of dy in the width pass, planes in the height pass.
    """

    name: str
    axis: BilinearAxis
    units: int
    cores: int

    @property
    def unit(self) -> str:
        return "row" if self.name == "width" else "plane"

    @property
    def least_units(self) -> int:
        """A member of a group gets at least one cube block of rows, or one plane."""
        return STRIP if self.name == "width" else 1

    @property
    def step_is_one(self) -> bool:
        return bool(abs(self.axis.step - 1) < TOLERANCE)

    @cached_property
    def depth(self) -> int:
        """K: the room reserved for the outputs that touch one strip."""
        if self.axis.step < TOLERANCE:
            return max(STRIP, c_int32(self.axis.outputs).value)
        reach = math.ceil(STRIP_AND_MARGIN / self.axis.step)
        return max(STRIP, round_up(reach + FLOATS_PER_BLOCK, FLOATS_PER_BLOCK))

    @property
    def weight_elements(self) -> int:
        return c_uint32(STRIP * self.depth).value

    @cached_property
    def strips(self) -> Cut:
        return Cut(self.axis.inputs, STRIP)

    @cached_property
    def whole_each(self) -> int:
        return self.strips.count // self.cores

    @cached_property
    def leftovers(self) -> int:
        return self.strips.count % self.cores

    @property
    def cores_on_offer(self) -> int:
        """For each leftover strip."""
        return self.cores // max(1, self.leftovers)

    @cached_property
    def group(self) -> Cut:
        """The units of a leftover strip, cut into one piece for each member of its group."""
        return Cut(self.units, max(ceil_div(self.units, self.cores_on_offer), self.least_units))

    @property
    def cores_used(self) -> int:
        return self.cores if self.whole_each else self.leftovers * self.group.count

    def whole_strips(self, core: int) -> range:
        return range(core * self.whole_each, (core + 1) * self.whole_each)

    def leftover(self, core: int) -> tuple[int, int] | None:
        """The leftover strip that a core helps with, and its place in that strip's group."""
        group, member = divmod(core, self.group.count)
        return (self.whole_each * self.cores + group, member) if group < self.leftovers else None

    def leftover_jobs(self) -> tuple[np.ndarray, np.ndarray]:
        """`leftover` for all the cores that have one. They are the first cores."""
        group, member = np.divmod(np.arange(self.leftovers * self.group.count), self.group.count)
        return self.whole_each * self.cores + group, member

    def jobs(self, core: int) -> Iterator[tuple[range, range]]:
        """The (pixels, units) that a core computes, in order."""
        for strip in self.whole_strips(core):
            yield self.strips.piece(strip), range(self.units)
        if leftover := self.leftover(core):
            yield self.strips.piece(leftover[0]), self.group.piece(leftover[1])

    def loads(self) -> np.ndarray:
        """Each core's pixels × units."""
        whole, core = self.whole_each * STRIP, np.arange(self.cores_used)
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
        start = np.asarray(strips) * STRIP
        stop = np.minimum(start + STRIP, self.axis.inputs)
        return self.outputs_before(start - 1), self.outputs_before(stop)


@dataclass(frozen=True)
class CubeBilinear:
    """dy → the width pass → an intermediate → a barrier → the height pass → dx."""

    width: Pass
    height: Pass

    @property
    def planes(self) -> int:
        return self.height.units

    @property
    def intermediate_shape(self) -> tuple[int, int, int]:
        return self.planes, self.height.axis.outputs, self.width.axis.inputs

    @cached_property
    def passes(self) -> tuple[Pass, ...]:
        """Those that run. With both steps at 1, the height pass runs to copy dy."""
        return tuple(p for p in (self.width, self.height) if not p.step_is_one) or (self.height,)

    @property
    def template(self) -> str:
        if len(self.passes) == 2:
            return "width_then_height"
        return "identity" if self.passes[0].step_is_one else f"{self.passes[0].name}_only"

    @property
    def cores_used(self) -> int:
        return max(p.cores_used for p in self.passes)

    @property
    def slot_elements(self) -> int:
        """The room in the workspace for one core's weights."""
        return max(self.width.weight_elements, self.height.weight_elements)

    @property
    def workspace_bytes(self) -> int:
        """Upstream allows 8 bytes an element for every dtype, and counts the slots in 32 bits."""
        slots = c_uint32(self.slot_elements * self.cores_used).value
        return 8 * (math.prod(self.intermediate_shape) + slots) + 32 * 2**20
