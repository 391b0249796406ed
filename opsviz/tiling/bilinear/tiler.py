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
from opsviz.words import counted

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
        arguments.whole(f"each side of {name}", max(sides), most=MAX_AXIS)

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
            f"input_size {list(input_size)} with output_size {list(output_size)} is too large: "
            "the limit is a workspace of 2**63 - 1 bytes"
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
            verdict = "That counts as 1, so its pass is skipped."
        elif one.step_is_one:
            verdict = "That counts as 1 too, but its pass runs: something must copy dy to dx."
        else:
            verdict = "That is not 1, so it needs a pass."
        yield f"The {one.name} has a step of {one.axis.step!s} ({_origin(one.axis)}). {verdict}"
        if one in layout.passes:
            yield from _dealing(one)
    if len(layout.passes) == 2:
        yield "A barrier lies between the passes: the height pass reads what the width pass wrote."
    yield (
        f"The band's depth is {layout.width.depth:,} for the width and {layout.height.depth:,} for "
        f"the height, so a core's slot holds {layout.slot_elements:,} weights."
    )
    yield (
        f"The workspace is {counted(math.prod(layout.intermediate_shape), 'intermediate value')} "
        f"and {counted(layout.cores_used, 'slot')} at 8 bytes a value, plus 32 MiB: "
        f"{layout.workspace_bytes:,} bytes."
    )


def _origin(axis: BilinearAxis) -> str:
    if axis.align_corners and axis.outputs == 1:
        return "aligned corners and a single output"
    if axis.align_corners:
        return f"{axis.inputs - 1:,} / {axis.outputs - 1:,}, as corners are aligned"
    if axis.scale:
        return f"as given: the reciprocal of a scale_factor of {axis.scale:.6g}"
    return f"{axis.inputs:,} / {axis.outputs:,}"


def _dealing(one: Pass) -> Iterator[str]:
    yield (
        f"The {one.name} pass cuts {counted(one.axis.inputs, 'pixel')} into "
        f"{counted(one.strips.count, 'strip')} of up to {STRIP}. Over {counted(one.cores, 'core')} "
        f"that is {counted(one.whole_each, 'whole strip')} each and {one.leftovers} left over."
    )
    if one.leftovers:
        least = f" (the minimum is {one.least_units})" if one.least_units > 1 else ""
        yield (
            f"A leftover strip is offered {counted(one.cores_on_offer, 'core')} for its "
            f"{counted(one.units, one.unit)}. At {one.group.size:,} a core{least} it needs "
            f"{one.group.count}. The pass uses {one.cores_used} of {counted(one.cores, 'core')}."
        )
