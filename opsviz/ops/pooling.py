"""Average pooling and its gradient, as TensorFlow defines them: padding is never counted."""

import math

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.blocks import by_planes
from opsviz.ops.windows import Windows

DATA_FORMATS = ("NHWC", "NCHW")


@np.errstate(all="ignore")
def avg_pool(
    x: ArrayLike,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
) -> np.ndarray:
    """The mean of each window's real cells. x has rank 4, or rank 3 for a single image."""
    x = arguments.floats("x", x, ranks=(3, 4))
    axis, rows, columns = _geometry(x.shape, ksize, strides, padding, data_format)

    def forward(planes: np.ndarray) -> np.ndarray:
        sums = columns.collect(rows.collect(planes, 1), 2)
        return divided(sums, rows.divisors(), columns.divisors())

    return by_planes(forward, x, pooled_shape(x.shape, axis, rows, columns), axis)


@np.errstate(all="ignore")
def avg_pool_grad(
    orig_input_shape: Numbers,
    input_grad: ArrayLike,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
) -> np.ndarray:
    """dx, of shape `orig_input_shape`: each window shares its dy equally among its real cells."""
    shape = arguments.shape("orig_input_shape", orig_input_shape, ranks=(3, 4), least=0)
    arguments.allocatable("orig_input_shape", shape)
    axis, rows, columns = _geometry(shape, ksize, strides, padding, data_format)
    dy = arguments.floats("input_grad", input_grad)
    arguments.shaped("input_grad", dy, pooled_shape(shape, axis, rows, columns), "that of y")

    def backward(planes: np.ndarray) -> np.ndarray:
        shares = divided(planes, rows.divisors(), columns.divisors())
        return rows.spread(columns.spread(shares, 2), 1)

    return by_planes(backward, dy, shape, axis)


def divided(values: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each window's value over its count of real cells. Rows lie on axis 1, columns on axis 2."""
    counts = np.outer(heights, widths).astype(values.dtype)
    return values / counts.reshape(counts.shape + (1,) * (values.ndim - 3))


def height_axis(rank: int, data_format: str) -> int:
    return rank - 3 if data_format == "NHWC" else rank - 2


def pooled_shape(shape: Shape, axis: int, rows: Windows, columns: Windows) -> Shape:
    return (*shape[:axis], rows.count, columns.count, *shape[axis + 2 :])


def height_and_width(name: str, values: Numbers, axis: int) -> tuple[int, int]:
    """One number serves both axes, two are (height, width), and of four we take two from `axis`."""
    numbers = arguments.wholes(name, values, lengths=(1, 2, 4))
    pair = (numbers[axis], numbers[axis + 1]) if len(numbers) == 4 else (numbers[0], numbers[-1])
    if min(pair) < 1:
        raise ValueError(f"{name} needs a height and a width of at least 1, got {list(numbers)}")
    return pair


def pools_images_or_channels(numbers: Shape, data_format: str) -> bool:
    return len(numbers) == 4 and (numbers[0], numbers[data_format.index("C")]) != (1, 1)


def refuse_pooling_images_or_channels(name: str, numbers: Shape, data_format: str) -> None:
    if pools_images_or_channels(numbers, data_format):
        raise ValueError(f"{name} must be 1 at N and C of {data_format}, got {list(numbers)}")


def _geometry(
    shape: Shape, ksize: Numbers, strides: Numbers, padding: str, data_format: str
) -> tuple[int, Windows, Windows]:
    data_format = arguments.keyword("data_format", data_format, DATA_FORMATS)
    pairs = []
    for name, values in (("ksize", ksize), ("strides", strides)):
        pairs.append(height_and_width(name, values, data_format.index("H")))
        refuse_pooling_images_or_channels(name, arguments.wholes(name, values), data_format)
    size, stride = pairs
    axis = height_axis(len(shape), data_format)
    rows, columns = (Windows(shape[axis + i], size[i], stride[i], padding) for i in (0, 1))
    if rows.padding == "VALID" and (rows.count == 0 or columns.count == 0):
        raise ValueError(
            f"ksize {rows.size}×{columns.size} does not fit in the {rows.length}×{columns.length} "
            "image with VALID padding; use a smaller window or SAME"
        )
    others = math.prod(shape[:axis] + shape[axis + 2 :])
    rows.refuse_if_slow(rows.count * others * columns.length, rows.length)
    columns.refuse_if_slow(columns.count * others * rows.count, columns.length)
    return axis, rows, columns
