"""Bilinear resizing and its gradient, as PyTorch defines them on a CPU.

Along one axis, output j samples x at p = (j + ½) × inputs / outputs − ½, or at the edge if that
lies outside. With i = ⌊p⌋ and f = p − i:

    y[j] = (1 − f)·x[i] + f·x[i + 1], which is y = A @ x for a matrix A of such weights
    dx = Aᵀ @ dy: each dy goes back to the same two pixels, with the same weights

In an image the two axes' weights multiply, so an output has four neighbours.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.frozen import frozen
from opsviz.ops.resize_arguments import (
    capped,
    every,
    read_axis,
    read_backward,
    read_forward,
    read_scales,
)
from opsviz.words import say


@np.errstate(all="ignore")
def upsample_bilinear2d(
    x: ArrayLike,
    output_size: Numbers | None = None,
    align_corners: bool = False,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
) -> np.ndarray:
    """Each pixel of y blends four of x (NCHW). `scales_*` is PyTorch's `scale_factor`."""
    scales = read_scales(scales_h=scales_h, scales_w=scales_w)
    x, y_shape = read_forward(x, output_size, scales)
    y = np.zeros(y_shape, arguments.widened(x).dtype)
    for h, w, weight in _four_neighbours(x.shape, y_shape, align_corners, scales, y.dtype):
        y += weight * x[..., h, w]
    return y.astype(x.dtype, copy=False)


@np.errstate(all="ignore")
def upsample_bilinear2d_grad(
    grad_output: ArrayLike,
    input_size: Numbers,
    align_corners: bool = False,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
) -> np.ndarray:
    """dx, of shape `input_size`: each dy goes back to its four pixels, with the same weights."""
    scales = read_scales(scales_h=scales_h, scales_w=scales_w)
    dy, dx_shape = read_backward(grad_output, input_size)
    dx = np.zeros(dx_shape, arguments.widened(dy).dtype)
    for h, w, weight in _four_neighbours(dx_shape, dy.shape, align_corners, scales, dx.dtype):
        np.add.at(dx, (..., h, w), weight * dy)  # type: ignore[arg-type]
    return dx.astype(dy.dtype, copy=False)


def _four_neighbours(
    x_shape: Shape, y_shape: Shape, align_corners: bool, scales: dict[str, float], dtype: DTypeLike
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The row, column and weight of every output's top left neighbour, then of the other three."""
    rows = BilinearAxis(x_shape[2], y_shape[2], align_corners, scales["scales_h"], dtype)
    columns = BilinearAxis(x_shape[3], y_shape[3], align_corners, scales["scales_w"], dtype)
    for h, weight_h in rows.neighbours():
        for w, weight_w in columns.neighbours():
            yield h[:, None], w, weight_h[:, None] * weight_w


@frozen
class BilinearAxis:
    """One axis, resized from `inputs` pixels to `outputs`. Positions are kept in `dtype`."""

    inputs: int
    outputs: int
    align_corners: bool = False
    scale: float = 0.0
    dtype: DTypeLike = "float32"

    def __post_init__(self) -> None:
        self.inputs, self.outputs, self.scale = read_axis(self.inputs, self.outputs, self.scale)
        self.align_corners = arguments.flag("align_corners", self.align_corners)
        self.dtype = arguments.dtype_name("dtype", self.dtype, ("float32", "float64"))
        # The step is the distance, in input pixels, between neighbouring output pixels.
        real: Any = np.dtype(self.dtype).type
        if self.align_corners and self.outputs == 1:
            self.step = real(0)
        elif self.align_corners:
            self.step = real(self.inputs - 1) / real(self.outputs - 1)
        elif self.scale:
            self.step = real(1 / self.scale)
        else:
            self.step = real(self.inputs) / real(self.outputs)

    def position(self, outputs: Any) -> Any:
        """Where the step puts output j (or an array of them), in input pixels."""
        j = np.asarray(outputs, self.dtype)
        if self.align_corners:
            return j * self.step
        return np.maximum(0, (j + 0.5) * self.step - 0.5)

    def coordinates(self) -> np.ndarray:
        """Where every output samples. An axis that keeps its size is copied."""
        j = every("outputs", self.outputs)
        return j.astype(float) if self.inputs == self.outputs else self.position(j)

    def neighbours(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(pixel, weight) of every output's left neighbour, and of its right one."""
        position = self.coordinates()
        left = capped(np.floor(position), self.inputs - 1)
        right = left if self.inputs == self.outputs else np.minimum(left + 1, self.inputs - 1)
        fraction = np.minimum(position - left, 1).astype(self.dtype)
        return [(left, 1 - fraction), (right, fraction)]

    def matrix(self) -> np.ndarray:
        """The outputs × inputs matrix A with y = A @ x. For pictures: it is nearly all zeros."""
        a = np.zeros(
            arguments.allocatable(say("the matrix"), (self.outputs, self.inputs)), self.dtype
        )
        for pixel, weight in self.neighbours():
            a[np.arange(self.outputs), pixel] += weight
        return a
