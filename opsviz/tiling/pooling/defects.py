"""The defects in upstream's AvgPoolGrad that a given call triggers."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from opsviz.arguments import INT32_MAX, Shape
from opsviz.ops.pooling_arguments import height_axis, pools_images_or_channels
from opsviz.tiling.plan import Defect
from opsviz.tiling.pooling.layout import PoolLayout, SimtPool
from opsviz.words import say

UINT16_MAX = 2**16 - 1


def defects_of(args: Mapping[str, Any], dy_shape: Shape, layout: PoolLayout) -> Iterator[Defect]:
    yield from _misread_arguments(args, dy_shape)
    yield from _narrow_integers(layout)


def _misread_arguments(args: Mapping[str, Any], dy_shape: Shape) -> Iterator[Defect]:
    data_format = args["data_format"]
    taken_at = height_axis(len(args["orig_input_shape"]), data_format)
    meant_at = data_format.index("H")
    for name in ("ksize", "strides"):
        numbers = args[name]
        taken, meant = numbers[taken_at : taken_at + 2], numbers[meant_at : meant_at + 2]
        if len(numbers) == 4 and taken != meant:
            yield Defect(
                "rank3_wrong_pair",
                say(
                    "At rank 3 the tiler reads {name} {numbers} one place too early: it plans for "
                    "{taken_height}×{taken_width}, not {height}×{width}.",
                    name=name,
                    numbers=list(numbers),
                    taken_height=taken[0],
                    taken_width=taken[1],
                    height=meant[0],
                    width=meant[1],
                ),
                "wrong_result",
            )
        elif pools_images_or_channels(numbers, data_format):
            yield Defect(
                "batch_window_ignored",
                say(
                    "{name} {numbers} is not 1 at N and C. Shape inference refuses that; the "
                    "tiler ignores those entries.",
                    name=name,
                    numbers=list(numbers),
                ),
                "wrong_result",
            )
    if args["grad_shape"] != dy_shape:
        needed, held = math.prod(dy_shape), math.prod(args["grad_shape"])
        yield Defect(
            "dy_shape_unchecked",
            say(
                "Only dy's height and width are checked. The kernel takes dy to be {dy_shape} "
                "({needed:,} values), but it is {grad_shape} ({held:,}).",
                dy_shape=list(dy_shape),
                needed=needed,
                grad_shape=list(args["grad_shape"]),
                held=held,
            ),
            "out_of_bounds" if needed > held else "wrong_result",
        )


def _narrow_integers(layout: PoolLayout) -> Iterator[Defect]:
    problem = layout.problem
    if problem.data_format == "NCHW" and problem.images > INT32_MAX:
        yield Defect(
            "planes_overflow_int32",
            say(
                "Upstream multiplies N·C in 32 bits, and {images:,} does not fit. This plan uses "
                "the true product.",
                images=problem.images,
            ),
            "wrong_result",
        )
    if isinstance(layout, SimtPool):
        cells = layout.cells
        if cells.items <= INT32_MAX < cells.items - 1 + cells.stride:
            yield Defect(
                "simt_index_overflow",
                say(
                    "A thread adds {cells.stride:,} to its 32-bit index before comparing it with "
                    "{cells.items:,}, so the index can overflow.",
                    cells=cells,
                ),
                "out_of_bounds",
            )
    elif (side := max(problem.rows.size, problem.columns.size)) > UINT16_MAX:
        yield Defect(
            "window_overflow_uint16",
            say(
                "The tiled kernels keep window sizes in 16 bits, so {side:,} becomes {cut:,}.",
                side=side,
                cut=side & UINT16_MAX,
            ),
            "wrong_result",
        )
