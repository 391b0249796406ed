"""Nearest-neighbour resizing and its gradient, as PyTorch defines them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.ops.resize import add_runs, capped, clean_axis, every, resize, resize_grad


def upsample_nearest2d(
    x: ArrayLike,
    output_size: Numbers | None = None,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
    exact: bool = False,
) -> np.ndarray:
    """Each pixel of y copies one of x (NCHW). `scales_*` is PyTorch's `scale_factor`."""
    return resize(
        x, output_size, scales_h, scales_w, lambda n, m, scale, _: NearestAxis(n, m, scale, exact)
    )


def upsample_nearest2d_grad(
    grad_output: ArrayLike,
    input_size: Numbers,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
    exact: bool = False,
) -> np.ndarray:
    """dx, of shape `input_size`: each pixel sums the dy of all its copies."""
    return resize_grad(
        grad_output,
        input_size,
        scales_h,
        scales_w,
        lambda n, m, scale, _: NearestAxis(n, m, scale, exact),
    )


@dataclass(frozen=True)
class NearestAxis:
    """One axis, resized from `inputs` pixels to `outputs`. `exact` samples at pixel centres."""

    inputs: int
    outputs: int
    scale: float = 0.0
    exact: bool = False

    def __post_init__(self) -> None:
        clean_axis(self)
        object.__setattr__(self, "exact", arguments.flag("exact", self.exact))

    @property
    def step(self) -> np.float32:
        """Input pixels per output pixel."""
        if self.scale:
            return np.float32(1 / self.scale)
        return np.float32(self.inputs) / np.float32(self.outputs)

    @property
    def factor(self) -> np.float32:
        """Output pixels per input pixel. It is rounded too, so it is not quite 1 / step."""
        return np.float32(self.scale) or np.float32(self.outputs) / np.float32(self.inputs)

    @property
    def kept_or_doubled(self) -> bool:
        """On such an axis PyTorch's plain mode goes by the sizes and ignores the scale."""
        return not self.exact and self.outputs in (self.inputs, 2 * self.inputs)

    def sources(self, outputs: Any = None) -> Any:
        """The input pixel that each output pixel (or just `outputs`) copies."""
        outputs = every("outputs", self.outputs) if outputs is None else np.asarray(outputs)
        if self.kept_or_doubled:
            return outputs // (self.outputs // self.inputs)
        position = (outputs.astype(np.float32) + self._half) * self.step
        return capped(np.floor(position), self.inputs - 1)

    def edges(self) -> np.ndarray:
        """Input pixel i is copied by the outputs from edges[i] up to edges[i + 1]."""
        return np.searchsorted(self.sources(), every("edges", self.inputs + 1))

    def ceiling_edges(self, pixels: Any = None) -> Any:
        """The edges as a kernel finds them, from the factor. Rounding can part them from ours."""
        pixels = every("edges", self.inputs + 1) if pixels is None else np.asarray(pixels)
        return capped(np.ceil(pixels.astype(np.float32) * self.factor - self._half), self.outputs)

    def matrix(self) -> np.ndarray:
        """The outputs × inputs matrix A with y = A @ x. For pictures: it is nearly all zeros."""
        arguments.allocatable("the matrix", (self.outputs, self.inputs))
        return np.equal.outer(self.sources(), np.arange(self.inputs)).astype(np.float32)

    def forward(self, x: np.ndarray, axis: int) -> np.ndarray:
        return x.take(self.sources(), axis)

    def backward(self, dy: np.ndarray, axis: int) -> np.ndarray:
        return add_runs(dy, self.sources(), self.inputs, axis)

    @property
    def _half(self) -> np.float32:
        return np.float32(0.5 if self.exact else 0)
