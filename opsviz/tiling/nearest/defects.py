"""The faults in upstream's UpsampleNearest2dGrad that a given call triggers."""

from collections.abc import Iterator, Mapping
from ctypes import c_int32
from typing import Any

from opsviz.arguments import INT32_MAX
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.nearest.edges import credited, misplaced_output
from opsviz.tiling.nearest.layout import SimtNearest
from opsviz.tiling.plan import Defect
from opsviz.words import counted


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
