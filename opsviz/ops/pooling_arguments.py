"""The ways to spell pooling's arguments, read into the windows down and across an image."""

import math
from typing import Any

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.windows import SAME_PADDINGS, Windows
from opsviz.words import say

DATA_FORMATS = ("NHWC", "NCHW")
MAX_ADDITIONS = 2**33
MAX_WINDOWS = 2**21


def height_axis(rank: int, data_format: str) -> int:
    return rank - 3 if data_format == "NHWC" else rank - 2


def pooled_shape(shape: Shape, axis: int, rows: Windows, columns: Windows) -> Shape:
    return (*shape[:axis], rows.count, columns.count, *shape[axis + 2 :])


def place_windows(
    image: Shape, ksize: Numbers, strides: Numbers, at: int, padding: str | Numbers, *rules: Any
) -> tuple[Windows, Windows]:
    """The windows down and across an image. Of four numbers, the height's is the one `at`.

    `rules` are the last arguments of `Windows`.
    """
    sizes, moves = _pair("ksize", ksize, at), _pair("strides", strides, at)
    sides = zip(image, sizes, moves, _per_axis(padding), strict=True)
    rows, columns = (Windows(*side, *rules) for side in sides)
    if 0 in (rows.count, columns.count) and rows.padding not in SAME_PADDINGS:
        raise ValueError(
            say(
                "ksize {rows.size}×{columns.size} does not fit in the "
                "{rows.length}×{columns.length} image with this padding; use a smaller window or "
                "SAME",
                rows=rows,
                columns=columns,
            )
        )
    return rows, columns


def pools_images_or_channels(numbers: Shape, data_format: str) -> bool:
    return len(numbers) == 4 and (numbers[0], numbers[data_format.index("C")]) != (1, 1)


def refuse_pooling_images_or_channels(name: str, numbers: Shape, data_format: str) -> None:
    if pools_images_or_channels(numbers, data_format):
        raise ValueError(
            say(
                "{name} must be 1 at N and C of {data_format}, got {numbers}",
                name=name,
                data_format=data_format,
                numbers=list(numbers),
            )
        )


def read_windows(
    shape: Shape, data_format: str, ksize: Numbers, strides: Numbers, *rules: Any
) -> tuple[int, Windows, Windows]:
    """The axis of the height, and the windows, if summing through them does not take too long."""
    data_format = arguments.keyword("data_format", data_format, DATA_FORMATS)
    for name, values in (("ksize", ksize), ("strides", strides)):
        refuse_pooling_images_or_channels(name, arguments.wholes(name, values), data_format)
    axis, at = height_axis(len(shape), data_format), data_format.index("H")
    rows, columns = place_windows(shape[axis : axis + 2], ksize, strides, at, *rules)
    for side in (rows, columns):
        lines = math.prod(shape) // max(1, side.length)
        additions = lines * side.count * min(side.size, side.length)
        if additions > MAX_ADDITIONS or side.count > MAX_WINDOWS:
            raise ValueError(
                say(
                    "one axis takes {count:,} windows and {additions:,} additions; the limits are "
                    "{max_windows:,} and {most:,}. Use a smaller ksize or tensor",
                    count=side.count,
                    additions=additions,
                    max_windows=MAX_WINDOWS,
                    most=MAX_ADDITIONS,
                )
            )
    return axis, rows, columns


def _pair(name: str, values: Numbers, at: int) -> Shape:
    """One number serves both axes, and two are (height, width)."""
    numbers = arguments.wholes(name, values, lengths=(1, 2, 4))
    pair = numbers[at : at + 2] if len(numbers) == 4 else (numbers[0], numbers[-1])
    if min(pair) < 1:
        raise ValueError(
            say(
                "{name} needs a height and a width of at least 1, got {numbers}",
                name=name,
                numbers=list(numbers),
            )
        )
    return pair


def _per_axis(padding: str | Numbers) -> tuple[str | Shape, str | Shape]:
    """Numbers are one for all sides, (height, width), or ONNX's (top, left, bottom, right)."""
    if isinstance(padding, str):
        return padding, padding
    numbers = arguments.wholes("padding", padding, lengths=(1, 2, 4), least=0)
    return numbers[0::2], numbers[1::2] or numbers
