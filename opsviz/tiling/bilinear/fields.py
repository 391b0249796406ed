"""How upstream spells UpsampleBilinear2dGrad's layout. Its "input" is dy and its "output" dx."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from opsviz.tiling.bilinear.layout import STRIP, CubeBilinear, Pass
from opsviz.tiling.splits import ceil_div, numbers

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
    for one in (width, height):
        busy = one.cores_used if one in layout.passes else 0
        for name, ends in _ranges(layout, one).items():
            for end, values in zip(("Start", "End"), ends, strict=True):
                listed = values[:busy].tolist()
                fields[f"{name}{end}List_{one.name[0]}"] = listed + [0] * (one.cores - len(listed))
    return fields


def _ranges(layout: CubeBilinear, one: Pass) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Name -> (starts, ends) by core. The cores that help with leftover strips come first."""
    strip, member = one.leftover_jobs()
    whole = one.whole_each * STRIP
    ranges = {
        "slide": _pieces(numbers(one.cores), whole, whole * one.cores),
        "tailSlide": _pieces(strip, STRIP, one.axis.inputs),
    }
    first_unit, end_unit = _pieces(member, one.group.size, one.units)
    if one.name == "width":
        return ranges | {"tailRow": (first_unit, end_unit)}
    # The height pass also gets a range of columns, which the kernel loads and never uses.
    columns = layout.width.axis.inputs
    return ranges | {
        "tailRow": _pieces(member, max(ceil_div(columns, one.cores_on_offer), STRIP), columns),
        "tailBatch": (first_unit.astype(np.int32), end_unit.astype(np.int32)),
    }


def _pieces(places: np.ndarray, size: int, total: int) -> tuple[np.ndarray, np.ndarray]:
    return places * size, np.minimum((places + 1) * size, total)
