"""Average pooling and its gradient.

    y[j] = (the sum of x[i] over the cells i of window j) / divisor[j]
    dx[i] = the sum of dy[j] / divisor[j] over the windows j that hold cell i

The divisor is the number of a window's real cells, or with `count_include_pad` its padding too.
A window of an image is a window of rows times a window of columns, so we sum one axis at a time.
Along one axis, `Windows` says where they lie: window j has `size` cells, from j × stride − padding.
"""

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.ops.pooling_arguments import pooled_shape, read_windows
from opsviz.ops.windows import Windows
from opsviz.words import say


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
    axis, rows, columns = read_windows(x.shape, data_format, ksize, strides, *rules)

    sums = collect(columns, collect(rows, arguments.widened(x), axis), axis + 1)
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
    """dx: each window divides its dy (`input_grad`) among the cells that its divisor counts."""
    shape = arguments.shape("orig_input_shape", orig_input_shape, ranks=(3, 4), least=0)
    arguments.allocatable("orig_input_shape", shape)
    rules = padding, ceil_mode, count_include_pad
    axis, rows, columns = read_windows(shape, data_format, ksize, strides, *rules)
    dy = arguments.floats("input_grad", input_grad)
    arguments.shaped("input_grad", dy, pooled_shape(shape, axis, rows, columns), say("that of y"))

    parts = divided(arguments.widened(dy), axis, rows.divisors(), columns.divisors())
    dx = spread(rows, spread(columns, parts, axis + 1), axis)
    return dx.astype(dy.dtype, order="C")


def collect(windows: Windows, x: np.ndarray, axis: int) -> np.ndarray:
    """Along `axis`, the sum of each window's cells."""
    x = x.swapaxes(0, axis)
    sums = np.zeros((windows.count, *x.shape[1:]), x.dtype)
    for j in range(windows.count):
        cells = windows.cells(j)
        sums[j] = x[cells.start : cells.stop].sum(axis=0)
    return sums.swapaxes(0, axis)


def spread(windows: Windows, dy: np.ndarray, axis: int, cells: range | None = None) -> np.ndarray:
    """Along `axis`, add each window's value to its cells: the transpose of `collect`.

    Given `cells`, only those are made, and dy holds only the windows that touch them.
    """
    cells = range(windows.length) if cells is None else cells
    dy = dy.swapaxes(0, axis)
    dx = np.zeros((len(cells), *dy.shape[1:]), dy.dtype)
    for j, value in zip(windows.touching(cells), dy, strict=True):
        start = windows.start(j) - cells.start
        dx[max(start, 0) : start + windows.size] += value
    return dx.swapaxes(0, axis)


def divided(values: np.ndarray, axis: int, heights: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each window's value over its divisor. Rows lie on `axis`, and columns on the next."""
    divisors = np.outer(heights.astype(values.dtype), widths.astype(values.dtype))
    return values / divisors.reshape(divisors.shape + (1,) * (values.ndim - axis - 2))
