"""Nearest-neighbour resizing and its gradient, as PyTorch defines them on a CPU.

    y[j] = x[source(j)], where source(j) = ⌊j × step⌋ and step = inputs / outputs
    dx[i] = the sum of dy[j] over the outputs j whose source is i

That is one axis. In an image, a pixel's row and column each find their own source.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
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


def upsample_nearest2d(
    x: ArrayLike,
    output_size: Numbers | None = None,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
    exact: bool = False,
) -> np.ndarray:
    """Each pixel of y copies one of x (NCHW). `scales_*` is PyTorch's `scale_factor`."""
    scales = read_scales(scales_h=scales_h, scales_w=scales_w)
    x, y_shape = read_forward(x, output_size, scales)
    h = NearestAxis(x.shape[2], y_shape[2], scales["scales_h"], exact).sources()
    w = NearestAxis(x.shape[3], y_shape[3], scales["scales_w"], exact).sources()
    return np.ascontiguousarray(x[..., h[:, None], w])


@np.errstate(all="ignore")
def upsample_nearest2d_grad(
    grad_output: ArrayLike,
    input_size: Numbers,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
    exact: bool = False,
) -> np.ndarray:
    """dx, of shape `input_size`: each dy is added to the pixel that its output copied."""
    scales = read_scales(scales_h=scales_h, scales_w=scales_w)
    dy, dx_shape = read_backward(grad_output, input_size)
    h = NearestAxis(dx_shape[2], dy.shape[2], scales["scales_h"], exact).sources()
    w = NearestAxis(dx_shape[3], dy.shape[3], scales["scales_w"], exact).sources()
    values = arguments.widened(dy)
    dx = np.zeros(dx_shape, values.dtype)
    np.add.at(dx, (..., h[:, None], w), values)  # type: ignore[arg-type]
    return dx.astype(dy.dtype, copy=False)


@frozen
class NearestAxis:
    """One axis, resized from `inputs` pixels to `outputs`. A `scale` of 0 means none.

    `exact` samples at pixel centres: ⌊(j + ½) × step⌋.
    """

    inputs: int
    outputs: int
    scale: float = 0.0
    exact: bool = False

    def __post_init__(self) -> None:
        self.inputs, self.outputs, self.scale = read_axis(self.inputs, self.outputs, self.scale)
        self.exact = arguments.flag("exact", self.exact)
        self._half = 0.5 if self.exact else 0.0
        # Inputs per output, and outputs per input. Both are rounded, each on its own.
        inputs, outputs = np.float32(self.inputs), np.float32(self.outputs)
        self.step = np.float32(1 / self.scale) if self.scale else inputs / outputs
        self.factor = np.float32(self.scale) if self.scale else outputs / inputs
        # On such an axis PyTorch goes by the sizes and ignores the scale.
        self.kept_or_doubled = not self.exact and self.outputs in (self.inputs, 2 * self.inputs)

    def sources(self, outputs: Any = None) -> Any:
        """The input pixel that each output j (or just `outputs`) copies: ⌊j × step⌋."""
        j = every("outputs", self.outputs) if outputs is None else np.asarray(outputs)
        if self.kept_or_doubled:
            return j // (self.outputs // self.inputs)
        return capped(np.floor((j.astype(np.float32) + self._half) * self.step), self.inputs - 1)

    def edges(self) -> np.ndarray:
        """Input pixel i is copied by the outputs from edges[i] up to edges[i + 1]."""
        return np.searchsorted(self.sources(), every("edges", self.inputs + 1))

    def ceiling_edges(self, pixels: Any = None) -> Any:
        """The edges as upstream's kernel finds them: ⌈i × factor⌉.

        They can differ from `edges`, as from 28 pixels to 4, and the plan then names a defect.
        """
        i = every("edges", self.inputs + 1) if pixels is None else np.asarray(pixels)
        return capped(np.ceil(i.astype(np.float32) * self.factor - self._half), self.outputs)

    def matrix(self) -> np.ndarray:
        """The outputs × inputs matrix A with y = A @ x. For pictures: it is nearly all zeros."""
        arguments.allocatable(say("the matrix"), (self.outputs, self.inputs))
        return np.equal.outer(self.sources(), np.arange(self.inputs)).astype(np.float32)
