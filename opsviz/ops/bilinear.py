"""Bilinear resizing and its gradient, as PyTorch defines them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.ops.resize import AxisMaker, add_runs, capped, clean_axis, every, resize, resize_grad


def upsample_bilinear2d(
    x: ArrayLike,
    output_size: Numbers | None = None,
    align_corners: bool = False,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
) -> np.ndarray:
    """Each pixel of y blends four of x (NCHW). `scales_*` is PyTorch's `scale_factor`."""
    return resize(x, output_size, scales_h, scales_w, _axis_maker(align_corners))


def upsample_bilinear2d_grad(
    grad_output: ArrayLike,
    input_size: Numbers,
    align_corners: bool = False,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
) -> np.ndarray:
    """dx, of shape `input_size`: each dy goes back to its four pixels, with the same weights."""
    return resize_grad(grad_output, input_size, scales_h, scales_w, _axis_maker(align_corners))


@dataclass(frozen=True)
class BilinearAxis:
    """One axis, resized from `inputs` pixels to `outputs`. Positions are kept in `dtype`."""

    inputs: int
    outputs: int
    align_corners: bool = False
    scale: float = 0.0
    dtype: DTypeLike = "float32"

    def __post_init__(self) -> None:
        clean_axis(self)
        aligned = arguments.flag("align_corners", self.align_corners)
        object.__setattr__(self, "align_corners", aligned)
        dtype = arguments.dtype_name("dtype", self.dtype, ("float32", "float64"))
        object.__setattr__(self, "dtype", dtype)

    @cached_property
    def step(self) -> Any:
        """The distance, in input pixels, between neighbouring output pixels."""
        rounded: Any = np.dtype(self.dtype).type
        if self.align_corners and self.outputs == 1:
            return rounded(0)
        if self.align_corners:
            return rounded(self.inputs - 1) / rounded(self.outputs - 1)
        if self.scale:
            return rounded(1 / self.scale)
        return rounded(self.inputs) / rounded(self.outputs)

    def position(self, outputs: Any) -> Any:
        """Where the step puts an output pixel (or an array of them), in input pixels."""
        outputs = np.asarray(outputs, self.dtype)
        if self.align_corners:
            return outputs * self.step
        return np.maximum(0, (outputs + 0.5) * self.step - 0.5)

    def coordinates(self) -> np.ndarray:
        """Where every output pixel samples. An axis that keeps its size is copied."""
        outputs = every("outputs", self.outputs)
        return outputs.astype(float) if self.inputs == self.outputs else self.position(outputs)

    def neighbours(self, positions: Any) -> tuple[Any, Any]:
        """The pixel at or before each position, and the share that goes to the one after it."""
        left = capped(np.floor(positions), self.inputs - 1)
        return left, np.where(left < self.inputs - 1, positions % 1, 0).astype(self.dtype)

    def weights(self, positions: np.ndarray, pixels: range) -> np.ndarray:
        """One row for each position and one column for each of the input `pixels`."""
        left, share = self.neighbours(positions[:, None])
        offset = np.arange(pixels.start, pixels.stop) - left
        return (offset == 0) * (1 - share) + (offset == 1) * share

    def matrix(self) -> np.ndarray:
        """The outputs × inputs matrix A with y = A @ x. For pictures: it is nearly all zeros."""
        arguments.allocatable("the matrix", (self.outputs, self.inputs))
        return self.weights(self.coordinates(), range(self.inputs))

    def forward(self, x: np.ndarray, axis: int) -> np.ndarray:
        left, share = self.neighbours(self.coordinates())
        y = _weighted(x.take(left, axis), 1 - share, axis)
        y += _weighted(x.take(left + (share > 0), axis), share, axis)
        return y

    def backward(self, dy: np.ndarray, axis: int) -> np.ndarray:
        left, share = self.neighbours(self.coordinates())
        right = np.minimum(left + 1, self.inputs - 1)
        dx = add_runs(_weighted(dy, 1 - share, axis), left, self.inputs, axis)
        dx += add_runs(_weighted(dy, share, axis), right, self.inputs, axis)
        return dx


def _weighted(values: np.ndarray, weights: np.ndarray, axis: int) -> np.ndarray:
    product = values * weights.reshape(-1, *[1] * (values.ndim - axis - 1))
    # 0 × infinity is NaN, and would reach a pixel that does not depend on that value.
    product.swapaxes(0, axis)[weights == 0] = 0
    return product


def _axis_maker(align_corners: bool) -> AxisMaker:
    return lambda n, m, scale, dtype: BilinearAxis(n, m, align_corners, scale, dtype)
