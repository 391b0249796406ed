"""How upstream spells UpsampleBilinear2dGrad's layout. Its "input" is dy and its "output" dx."""

import math
from collections.abc import Mapping
from ctypes import c_int32
from typing import Any

from opsviz.tiling.bilinear_layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.splits import ceil_div

KEYS = {"float16": 1, "float32": 2, "bfloat16": 3}


def fields_of(args: Mapping[str, Any], layout: CubeBilinear) -> dict[str, Any]:
    width, height = layout.width, layout.height
    fields = {
        "slide_size": STRIP,
        "dataType": KEYS[args["dtype"]],
        "align_corners": 1 if args["align_corners"] else 2,
        "scale_w": float(width.axis.step),
        "scale_h": float(height.axis.step),
        "intermediate_matrix_size": math.prod(layout.intermediate_shape),
        "radio_matrix_size": width.weight_elements,
        "radio_matrix_size_h": height.weight_elements,
        "input_shapes": [*args["input_size"][:2], *args["output_size"]],
        "output_shapes": list(args["input_size"]),
        "need_core_num_w": width.cores_used if width in layout.passes else 0,
        "need_core_num_h": height.cores_used if height in layout.passes else 0,
    }
    for one, names in ((width, ()), (height, ("tailBatch",))):
        busy = one.cores_used if one in layout.passes else 0
        cores = [_ranges(layout, one, core) for core in range(busy)]
        idle = [0] * (one.cores - busy)
        for name in ("slide", "tailSlide", "tailRow", *names):
            pairs = [ranges.get(name, (0, 0)) for ranges in cores]
            fields[f"{name}StartList_{one.name[0]}"] = [start for start, _ in pairs] + idle
            fields[f"{name}EndList_{one.name[0]}"] = [end for _, end in pairs] + idle
    return fields


def _ranges(layout: CubeBilinear, one: Pass, core: int) -> dict[str, tuple[int, int]]:
    whole = one.whole_strips(core)
    ranges = {"slide": (whole.start * STRIP, whole.stop * STRIP)}
    if not (leftover := one.leftover(core)):
        return ranges
    strip, member = leftover
    pixels, units = one.strips.piece(strip), one.group.piece(member)
    ranges["tailSlide"] = pixels.start, pixels.stop
    if one.name == "width":
        return ranges | {"tailRow": (units.start, units.stop)}
    # The height pass also gets a range of columns, which the kernel loads and never uses.
    columns = layout.width.axis.inputs
    each = max(ceil_div(columns, one.cores_on_offer), STRIP)
    return ranges | {
        "tailRow": (member * each, min((member + 1) * each, columns)),
        "tailBatch": (c_int32(units.start).value, c_int32(units.stop).value),
    }
