"""UpsampleBilinear2dGrad's tiler (Ascend 910B, cube unit): two banded matrix products."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from opsviz import arguments, typed
from opsviz.arguments import Numbers
from opsviz.chip import Chip, read_chip
from opsviz.ops.bilinear import BilinearAxis
from opsviz.ops.resize_arguments import MAX_AXIS, read_output_size, read_scales
from opsviz.tiling.bilinear.defects import defects_of
from opsviz.tiling.bilinear.fields import KEYS, fields_of
from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.words import counted, say

FAMILY = "910B"


@typed.takes_text
def upsample_bilinear2d_grad(
    input_size: Numbers,
    output_size: Numbers,
    align_corners: bool = False,
    step_h: float | None = 0.0,
    step_w: float | None = 0.0,
    dtype: DTypeLike = "float32",
    *,
    chip: Chip | str = "ascend910b",
) -> Plan[CubeBilinear]:
    """Plan dx of shape `input_size` (NCHW).

    A step is inputs per output, the reciprocal of PyTorch's `scale_factor`: doubling is 0.5.
    """
    input_size = arguments.shape("input_size", input_size, ranks=(4,))
    output_size = read_output_size(output_size, least=1)
    align_corners = arguments.flag("align_corners", align_corners)
    steps = read_scales(step_h=step_h, step_w=step_w)
    dtype = arguments.dtype_name("dtype", dtype)
    chip = read_chip(chip, "cube_cores", family=FAMILY)
    for name, sides in (("input_size", input_size[2:]), ("output_size", output_size)):
        arguments.whole(say("each side of {name}", name=name), max(sides), most=MAX_AXIS)

    rows, columns = (
        BilinearAxis(inputs, outputs, align_corners, step and 1 / float(np.float32(step)))
        for inputs, outputs, step in zip(input_size[2:], output_size, steps.values(), strict=True)
    )
    planes = math.prod(input_size[:2])
    layout = CubeBilinear(
        Pass("width", columns, planes * rows.outputs, chip.cube_cores),
        Pass("height", rows, planes, chip.cube_cores),
    )
    if layout.workspace_bytes > arguments.INT64_MAX:
        raise ValueError(
            say(
                "input_size {input_size} with output_size {output_size} is too large: the limit "
                "is a workspace of 2**63 - 1 bytes",
                input_size=list(input_size),
                output_size=list(output_size),
            )
        )
    args = {
        "input_size": input_size,
        "output_size": output_size,
        "align_corners": align_corners,
        **steps,
        "dtype": dtype,
    }
    return Plan(
        op="upsample_bilinear2d_grad",
        args=args,
        chip=chip,
        template=layout.template,
        key=KEYS[dtype],
        block_dim=layout.cores_used,
        workspace_bytes=layout.workspace_bytes,
        layout=layout,
        fields=fields_of(args, layout),
        why=tuple(_why(layout)),
        defects=tuple(defects_of(layout, arguments.SIZES[dtype], chip)),
    )


def _why(layout: CubeBilinear) -> Iterator[str]:
    for one in (layout.width, layout.height):
        if one not in layout.passes:
            verdict = say("That counts as 1, so its pass is skipped.")
        elif one.step_is_one:
            verdict = say("That counts as 1 too, but its pass runs: something must copy dy to dx.")
        else:
            verdict = say("That is not 1, so it needs a pass.")
        yield say(
            "The {name} has a step of {step!s} ({origin}). {verdict}",
            name=say(one.name),
            step=one.axis.step,
            origin=_origin(one.axis),
            verdict=verdict,
        )
        if one in layout.passes:
            yield from _dealing(one)
    if len(layout.passes) == 2:
        yield say(
            "A barrier lies between the passes: the height pass reads what the width pass wrote."
        )
    yield say(
        "The band's depth is {depth:,} for the width and {height_depth:,} for the height, so "
        "a core's slot holds {slot_elements:,} weights.",
        depth=layout.width.depth,
        height_depth=layout.height.depth,
        slot_elements=layout.slot_elements,
    )
    yield say(
        "The workspace is {values} and {slots} at 8 bytes a value, plus 32 MiB: "
        "{workspace_bytes:,} bytes.",
        values=counted(math.prod(layout.intermediate_shape), "intermediate value"),
        slots=counted(layout.cores_used, "slot"),
        workspace_bytes=layout.workspace_bytes,
    )


def _origin(axis: BilinearAxis) -> str:
    if axis.align_corners and axis.outputs == 1:
        return say("aligned corners and a single output")
    if axis.align_corners:
        return say(
            "{inputs:,} / {outputs:,}, as corners are aligned",
            inputs=axis.inputs - 1,
            outputs=axis.outputs - 1,
        )
    if axis.scale:
        return say("as given: the reciprocal of a scale_factor of {scale:.6g}", scale=axis.scale)
    return f"{axis.inputs:,} / {axis.outputs:,}"


def _dealing(one: Pass) -> Iterator[str]:
    yield say(
        "The {name} pass cuts {pixels} into {strips} of up to {strip}. Over {cores} that "
        "is {each} each and {leftovers} left over.",
        name=say(one.name),
        leftovers=one.leftovers,
        pixels=counted(one.axis.inputs, "pixel"),
        strips=counted(one.strips.count, "strip"),
        strip=STRIP,
        cores=counted(one.cores, "core"),
        each=counted(one.whole_each, "whole strip"),
    )
    if one.leftovers:
        least = (
            say(" (the minimum is {least_units})", least_units=one.least_units)
            if one.least_units > 1
            else ""
        )
        yield say(
            "A leftover strip is offered {cores} for its {units}. At {size:,} a core{least} "
            "it needs {count}. The pass uses {cores_used} of {all_cores}.",
            cores=counted(one.cores_on_offer, "core"),
            units=counted(one.units, one.unit),
            size=one.group.size,
            least=least,
            count=one.group.count,
            cores_used=one.cores_used,
            all_cores=counted(one.cores, "core"),
        )
