"""The defects in upstream's UpsampleNearest2dGrad that a given call triggers."""

from collections.abc import Iterator, Mapping
from ctypes import c_int32
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz.arguments import INT32_MAX
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Defect, Plan
from opsviz.tiling.splits import Cut, ceil_div, largest
from opsviz.words import counted, say

PIXELS_SEARCHED = 2**14


def defects_of(args: Mapping[str, Any], layout: SimtNearest) -> Iterator[Defect]:
    given = [*args["input_size"], *args["output_size"]]
    taken = [*layout.dx_shape, *layout.dy_shape[2:]]
    if given != taken:
        yield Defect(
            "size_cut_to_int32",
            say(
                "The tiler cuts each size to 32 bits, so it plans for {taken} → {taken_outputs}, "
                "not {given} → {given_outputs}.",
                taken=taken[:4],
                taken_outputs=taken[4:],
                given=given[:4],
                given_outputs=given[4:],
            ),
            "wrong_result",
        )
    plane = layout.rows.outputs * layout.columns.outputs
    if plane > INT32_MAX and layout.images * layout.channels > 1:
        wrapped = c_int32(plane).value
        yield Defect(
            "plane_overflow_int32",
            say(
                "The kernel multiplies dy's height and width in 32 bits, so it takes its planes "
                "to be {wrapped:,} values apart, not {plane:,}.",
                wrapped=wrapped,
                plane=plane,
            ),
            "out_of_bounds" if wrapped < 0 else "wrong_result",
        )
    yield from _wrong_edges("row", layout.rows)
    yield from _wrong_edges("column", layout.columns)


def misplaced_output(axis: NearestAxis, pixels: ArrayLike) -> int | None:
    """An output that the kernel credits to a wrong input, among `pixels` of the shorter side."""
    suspects = np.asarray(pixels)
    if axis.inputs < axis.outputs:  # a run of copies is right if its first and last are
        first, end = axis.ceiling_edges([suspects, suspects + 1])
        suspects = np.concatenate([first[first < end], end[first < end] - 1])
    suspects = suspects[suspects < axis.ceiling_edges(axis.inputs)]
    sources = axis.sources(suspects)
    first, end = axis.ceiling_edges(sources), axis.ceiling_edges(sources + 1)
    wrong = suspects[(suspects < first) | (suspects >= end)]
    return int(wrong.min()) if wrong.size else None


def refuse_unlisted_rounding(plan: Plan[SimtNearest]) -> None:
    """A tiler searches only a sample of a long axis. A run has time for all of it."""
    if any(defect.effect == "wrong_result" for defect in plan.defects):
        return
    for line, axis in (("row", plan.layout.rows), ("column", plan.layout.columns)):
        for pixels in Cut(min(axis.inputs, axis.outputs), PIXELS_SEARCHED).pieces():
            output = misplaced_output(axis, np.arange(pixels.start, pixels.stop))
            if output is not None:
                raise ValueError(
                    say(
                        "the result would be wrong. {symptom}. The plan lacks the defect "
                        "'edge_rounding': it searched only {lines}",
                        symptom=_symptom(line, axis, output),
                        lines=counted(PIXELS_SEARCHED, line),
                    )
                )


def _symptom(line: str, axis: NearestAxis, output: int) -> str:
    credited = largest(0, axis.inputs, lambda pixel: axis.ceiling_edges(pixel) <= output)
    return say(
        "From {lines} to {outputs:,}, {line} {output:,} of y copies {line} {sources:,} of x, "
        "but the kernel credits {line} {credited:,}",
        lines=counted(axis.inputs, line),
        outputs=axis.outputs,
        line=say(line),
        output=output,
        sources=int(axis.sources(output)),
        credited=credited,
    )


def _wrong_edges(line: str, axis: NearestAxis) -> Iterator[Defect]:
    shorter = min(axis.inputs, axis.outputs)
    # Of a long axis, an even sample and the far end. An odd spacing meets odd numbers too.
    spacing = ceil_div(shorter, PIXELS_SEARCHED) | 1
    sample = np.r_[0:shorter:spacing, max(0, shorter - 8) : shorter]
    if (output := misplaced_output(axis, sample)) is not None:
        name, cause = (
            "edge_rounding",
            say("in float32 its ceiling does not undo the forward's floor"),
        )
        if axis.kept_or_doubled and axis.factor != axis.outputs // axis.inputs:
            name = "factor_not_overridden"
            cause = say(
                "it uses the factor {factor!s}, which PyTorch on a CPU ignores here",
                factor=axis.factor,
            )
        yield Defect(name, f"{_symptom(line, axis, output)}: {cause}.", "wrong_result")
    if (last_edge := int(axis.ceiling_edges(axis.inputs))) < axis.outputs:
        yield Defect(
            "last_edge_short",
            say(
                "With factor {axis.factor!s}, the last edge is {last_edge:,} of {axis.outputs:,}. "
                "The kernel never reads the last {lines} of dy.",
                axis=axis,
                last_edge=last_edge,
                lines=counted(axis.outputs - last_edge, line),
            ),
            "wrong_result",
        )
