"""The faults in upstream's UpsampleNearest2dGrad that a given call triggers."""

import math
from collections.abc import Iterator, Mapping
from ctypes import c_int32
from typing import Any

import numpy as np

from opsviz.arguments import INT32_MAX
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.nearest_layout import SimtNearest
from opsviz.tiling.plan import Defect, counted
from opsviz.tiling.splits import largest

PIXELS_AT_ONCE = 2**14
FLOAT32_COUNTS_TO = 2**24


def defects_of(args: Mapping[str, Any], layout: SimtNearest) -> Iterator[Defect]:
    given = [*args["input_size"], *args["output_size"]]
    taken = [*layout.dx_shape, *layout.dy_shape[2:]]
    if given != taken:
        yield Defect(
            "size_cut_to_int32",
            f"The tiler cuts each size to 32 bits, so it plans for {taken[:4]} → {taken[4:]}, "
            f"not {given[:4]} → {given[4:]}.",
            "wrong_result",
        )
    plane = layout.rows.outputs * layout.columns.outputs
    if plane > INT32_MAX and layout.images * layout.channels > 1:
        wrapped = c_int32(plane).value
        yield Defect(
            "plane_overflow_int32",
            f"The kernel multiplies dy's height and width in 32 bits, so it takes its planes to "
            f"be {wrapped:,} values apart, not {plane:,}.",
            "out_of_bounds" if wrapped < 0 else "wrong_result",
        )
    yield from _wrong_edges("row", layout.rows)
    yield from _wrong_edges("column", layout.columns)


def credited(axis: NearestAxis, output: int) -> int:
    """The input pixel to which the kernel gives an output's gradient; `inputs` means none."""
    return largest(0, axis.inputs, lambda pixel: axis.ceiling_edges(pixel) <= output)


def misplaced_output(axis: NearestAxis) -> int | None:
    """An output pixel that the kernel credits to another input than it was copied from."""
    if _never_rounds(axis):
        return None
    outputs = int(axis.ceiling_edges(axis.inputs))
    inputs = credited(axis, outputs - 1) + 1
    # Walk the shorter side from its far end. Past 2**24 float32 skips whole numbers, so a very
    # long axis fails there at once.
    for stop in range(min(inputs, outputs), 0, -PIXELS_AT_ONCE):
        pixels = np.arange(max(0, stop - PIXELS_AT_ONCE), stop + 1)
        if inputs < outputs:
            # A run is right if its first and last outputs are.
            edges = axis.ceiling_edges(pixels)
            suspects = np.stack([edges[:-1], edges[1:] - 1])
            wrong = (axis.sources(suspects) != pixels[:-1]) & (edges[:-1] < edges[1:])
        else:
            suspects = pixels[:-1]
            sources = axis.sources(suspects)
            first, end = axis.ceiling_edges(sources), axis.ceiling_edges(sources + 1)
            wrong = (suspects < first) | (suspects >= end)
        if wrong.any():
            return int(suspects[wrong].min())
    return None


def _never_rounds(axis: NearestAxis) -> bool:
    """Scaling by a power of two is exact, while float32 holds every position (or half of one)."""
    if axis.kept_or_doubled:
        return axis.inputs <= FLOAT32_COUNTS_TO and axis.factor == axis.outputs // axis.inputs
    factor, longest = float(axis.factor), max(axis.inputs, axis.outputs)
    power_of_two = math.frexp(factor)[0] == 0.5 and float(axis.step) == 1 / factor
    return power_of_two and longest <= FLOAT32_COUNTS_TO >> axis.exact


def _wrong_edges(line: str, axis: NearestAxis) -> Iterator[Defect]:
    resize = f"From {counted(axis.inputs, line)} to {axis.outputs:,}"
    if (output := misplaced_output(axis)) is not None:
        symptom = (
            f"{resize}, {line} {output:,} of y copies {line} {int(axis.sources(output)):,} of x, "
            f"but the kernel credits {line} {credited(axis, output):,}"
        )
        if axis.kept_or_doubled and axis.factor != axis.outputs // axis.inputs:
            yield Defect(
                "factor_not_overridden",
                f"{symptom}: it uses the factor {axis.factor!s}, which PyTorch ignores when a size "
                "is kept or doubled.",
                "wrong_result",
            )
        else:
            yield Defect(
                "edge_rounding",
                f"{symptom}: in float32 its ceiling does not undo the forward's floor.",
                "wrong_result",
            )
    if (last_edge := int(axis.ceiling_edges(axis.inputs))) < axis.outputs:
        yield Defect(
            "last_edge_short",
            f"{resize} with factor {axis.factor!s}, the last edge is {last_edge:,}, so the kernel "
            f"never reads the last {counted(axis.outputs - last_edge, line)} of dy.",
            "wrong_result",
        )
