"""Average pooling and its gradient.

    y[j] = (the sum of x[i] over the cells i of window j) / divisor[j]
    dx[i] = the sum of dy[j] / divisor[j] over the windows j that hold cell i

The divisor is the number of a window's real cells, or with `count_include_pad` its padding too.
A window of an image is a window of rows times a window of columns, so we sum one axis at a time.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.windows import Windows

DATA_FORMATS = ("NHWC", "NCHW")
MAX_ADDITIONS = 2**33
MAX_WINDOWS = 2**21


@np.errstate(all="ignore")
def avg_pool(
    x: ArrayLike,
    ksize: Numbers,
    strides: Numbers,
    padding: str | Numbers = "VALID",
    data_format: str = "NHWC",
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
) -> np.ndarray:
    """y: the mean of each window. x has rank 4, or rank 3 for a single image."""
    x = arguments.floats("x", x, ranks=(3, 4))
    rules = padding, ceil_mode, count_include_pad
    axis, rows, columns = _read_windows(x.shape, data_format, ksize, strides, *rules)

    sums = columns.collect(rows.collect(arguments.widened(x), axis), axis + 1)
    y = divided(sums, axis, rows.divisors(), columns.divisors())
    return y.astype(x.dtype, order="C")


@np.errstate(all="ignore")
def avg_pool_grad(
    orig_input_shape: Numbers,
    input_grad: ArrayLike,
    ksize: Numbers,
    strides: Numbers,
    padding: str | Numbers = "VALID",
    data_format: str = "NHWC",
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
) -> np.ndarray:
    """dx: each window divides its dy (`input_grad`) into equal parts, one for each cell."""
    shape = arguments.shape("orig_input_shape", orig_input_shape, ranks=(3, 4), least=0)
    arguments.allocatable("orig_input_shape", shape)
    rules = padding, ceil_mode, count_include_pad
    axis, rows, columns = _read_windows(shape, data_format, ksize, strides, *rules)
    dy = arguments.floats("input_grad", input_grad)
    arguments.shaped("input_grad", dy, pooled_shape(shape, axis, rows, columns), "that of y")

    parts = divided(arguments.widened(dy), axis, rows.divisors(), columns.divisors())
    dx = rows.spread(columns.spread(parts, axis + 1), axis)
    return dx.astype(dy.dtype, order="C")


def divided(values: np.ndarray, axis: int, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each window's value over its divisor. Rows lie on `axis`, and columns on the next."""
    divisors = np.outer(heights.astype(values.dtype), widths.astype(values.dtype))
    return values / divisors.reshape(divisors.shape + (1,) * (values.ndim - axis - 2))


def height_axis(rank: int, data_format: str) -> int:
    return rank - 3 if data_format == "NHWC" else rank - 2


def pooled_shape(shape: Shape, axis: int, rows: Windows, columns: Windows) -> Shape:
    return (*shape[:axis], rows.count, columns.count, *shape[axis + 2 :])


def place_windows(
    image: Shape, ksize: Numbers, strides: Numbers, at: int, padding: str | Numbers, *rules: Any
) -> tuple[Windows, Windows]:
    """The windows down and across an image. Of four numbers, the height's is the one `at`."""
    sizes, moves = _pair("ksize", ksize, at), _pair("strides", strides, at)
    sides = zip(image, sizes, moves, _per_axis(padding), strict=True)
    rows, columns = (Windows(*side, *rules) for side in sides)
    if 0 in (rows.count, columns.count) and "SAME" not in str(rows.padding):
        raise ValueError(
            f"ksize {rows.size}×{columns.size} does not fit in the {rows.length}×{columns.length} "
            "image with this padding; use a smaller window or SAME"
        )
    return rows, columns


def pools_images_or_channels(numbers: Shape, data_format: str) -> bool:
    return len(numbers) == 4 and (numbers[0], numbers[data_format.index("C")]) != (1, 1)


def refuse_pooling_images_or_channels(name: str, numbers: Shape, data_format: str) -> None:
    if pools_images_or_channels(numbers, data_format):
        raise ValueError(f"{name} must be 1 at N and C of {data_format}, got {list(numbers)}")


def _read_windows(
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
                f"one axis takes {side.count:,} windows and {additions:,} additions; the limits "
                f"are {MAX_WINDOWS:,} and {MAX_ADDITIONS:,}. Use a smaller ksize or tensor"
            )
    return axis, rows, columns


def _pair(name: str, values: Numbers, at: int) -> Shape:
    """One number serves both axes, and two are (height, width)."""
    numbers = arguments.wholes(name, values, lengths=(1, 2, 4))
    pair = numbers[at : at + 2] if len(numbers) == 4 else (numbers[0], numbers[-1])
    if min(pair) < 1:
        raise ValueError(f"{name} needs a height and a width of at least 1, got {list(numbers)}")
    return pair


def _per_axis(padding: str | Numbers) -> tuple[str | Shape, str | Shape]:
    """Numbers are one for all sides, (height, width), or ONNX's (top, left, bottom, right)."""
    if isinstance(padding, str):
        return padding, padding
    numbers = arguments.wholes("padding", padding, lengths=(1, 2, 4), least=0)
    return numbers[0::2], numbers[1::2] or numbers
