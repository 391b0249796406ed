"""The search of one axis for a pixel where the kernel's ceiling misses the forward's floor."""

import math

import numpy as np

from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.splits import largest

PIXELS_AT_ONCE = 2**14
FLOAT32_COUNTS_TO = 2**24
_OFFSETS = np.arange(PIXELS_AT_ONCE + 1, dtype=np.float32)


def credited(axis: NearestAxis, output: int) -> int:
    """The input pixel to which the kernel gives an output's gradient; `inputs` means none."""
    return largest(0, axis.inputs, lambda pixel: axis.ceiling_edges(pixel) <= output)


def misplaced_output(axis: NearestAxis) -> int | None:
    """An output pixel that the kernel credits to another input than it was copied from."""
    outputs = int(axis.ceiling_edges(axis.inputs))
    inputs = credited(axis, outputs - 1) + 1
    if _never_rounds(axis, max(inputs, outputs)):
        return None
    # Walk the shorter side from its far end. Past 2**24 float32 skips whole numbers, so a very
    # long axis fails there at once. Doubling is exact, so a slip at (i, j) recurs at (2i, 2j) and
    # the far half has one if any part has. The exact mode's half pixel spoils that.
    by_input, length = inputs < outputs, min(inputs, outputs)
    nearest = 0 if axis.exact else max(0, length // 2 - PIXELS_AT_ONCE)
    for stop in range(length, nearest, -PIXELS_AT_ONCE):
        pixels = range(max(0, stop - PIXELS_AT_ONCE), stop + 1)
        if not _plainly_right(axis, pixels, by_input):
            wrong = _misplaced(axis, np.arange(pixels.start, pixels.stop), by_input)
            if wrong.size:
                return int(wrong.min())
    return None


def _misplaced(axis: NearestAxis, pixels: np.ndarray, by_input: bool) -> np.ndarray:
    """Misplaced outputs among `pixels`, or among their copies if they are inputs."""
    if by_input:
        # A run is right if its first and last outputs are.
        edges = axis.ceiling_edges(pixels)
        ends = np.stack([edges[:-1], edges[1:] - 1])
        return ends[(axis.sources(ends) != pixels[:-1]) & (edges[:-1] < edges[1:])]
    outputs = pixels[:-1]
    sources = axis.sources(outputs)
    first, end = axis.ceiling_edges(sources), axis.ceiling_edges(sources + 1)
    return outputs[(outputs < first) | (outputs >= end)]


def _plainly_right(axis: NearestAxis, pixels: range, by_input: bool) -> bool:
    """A sufficient test that never leaves float32, which makes it several times quicker."""
    if axis.exact or max(axis.outputs * axis.kept_or_doubled, pixels.stop) > FLOAT32_COUNTS_TO:
        return False
    step = np.float32(axis.inputs / axis.outputs) if axis.kept_or_doubled else axis.step
    here, factor = _OFFSETS[: len(pixels)] + pixels.start, axis.factor
    if by_input:
        edges = np.ceil(here * factor)
        return bool(((edges * step >= here) & ((edges - 1) * step < here)).all())
    sources = np.floor(here * step)
    return bool(((sources * factor <= here) & ((sources + 1) * factor > here)).all())


def _never_rounds(axis: NearestAxis, longest: int) -> bool:
    """Scaling by a power of two is exact, while float32 holds every position (or half of one)."""
    if axis.kept_or_doubled:
        return axis.inputs <= FLOAT32_COUNTS_TO and axis.factor == axis.outputs // axis.inputs
    factor = float(axis.factor)
    power_of_two = math.frexp(factor)[0] == 0.5 and float(axis.step) == 1 / factor
    return power_of_two and longest <= FLOAT32_COUNTS_TO >> axis.exact
