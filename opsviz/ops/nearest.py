"""Nearest-neighbour resizing and its gradient, as PyTorch defines them on a CPU."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.ops.resize import capped, check_axis, every, read_backward, read_forward, read_scales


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


@dataclass(frozen=True)
class NearestAxis:
    """One axis, resized from `inputs` pixels to `outputs`. `exact` samples at pixel centres."""

    inputs: int
    outputs: int
    scale: float = 0.0
    exact: bool = False

    def __post_init__(self) -> None:
        check_axis(self, "exact")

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
        """The input pixel that each output j (or just `outputs`) copies: ⌊j × step⌋."""
        j = every("outputs", self.outputs) if outputs is None else np.asarray(outputs)
        if self.kept_or_doubled:
            return j // (self.outputs // self.inputs)
        return capped(np.floor((j.astype(np.float32) + self._half) * self.step), self.inputs - 1)

    def edges(self) -> np.ndarray:
        """Input pixel i is copied by the outputs from edges[i] up to edges[i + 1]."""
        return np.searchsorted(self.sources(), every("edges", self.inputs + 1))

    def ceiling_edges(self, pixels: Any = None) -> Any:
        """The edges as a kernel finds them: ⌈i × factor⌉. Rounding can part them from `edges`."""
        i = every("edges", self.inputs + 1) if pixels is None else np.asarray(pixels)
        return capped(np.ceil(i.astype(np.float32) * self.factor - self._half), self.outputs)

    def matrix(self) -> np.ndarray:
        """The outputs × inputs matrix A with y = A @ x. For pictures: it is nearly all zeros."""
        arguments.allocatable("the matrix", (self.outputs, self.inputs))
        return np.equal.outer(self.sources(), np.arange(self.inputs)).astype(np.float32)

    @property
    def _half(self) -> float:
        return 0.5 if self.exact else 0.0
