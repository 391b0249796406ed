"""What nearest and bilinear resizing share: their arguments, and working one axis at a time."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.blocks import by_planes

MAX_AXIS = 2**40
# Keeps a scale, its reciprocal and their products with a position inside float32's range.
MAX_SCALE = 2.0**60
SHORT_RUN = 8


class Axis(Protocol):
    def forward(self, x: np.ndarray, axis: int) -> np.ndarray: ...
    def backward(self, dy: np.ndarray, axis: int) -> np.ndarray: ...


Step = Callable[[np.ndarray, int], np.ndarray]
AxisMaker = Callable[[int, int, float, np.dtype], Axis]
"""(inputs, outputs, scale, the dtype of sums) -> how that axis is resized."""


@np.errstate(all="ignore")
def resize(
    x: ArrayLike, output_size: Numbers | None, scales_h: Any, scales_w: Any, make_axis: AxisMaker
) -> np.ndarray:
    x = arguments.floats("x", x, ranks=(4,))
    scales = read_scales(scales_h, scales_w)
    sides = _image_sides("x", x.shape)
    if output_size is None:
        if not all(scales.values()):
            raise ValueError("give output_size, or both scales_h and scales_w")
        output_size = [math.floor(n * f) for n, f in zip(sides, scales.values(), strict=True)]
    shape = arguments.allocatable("y", x.shape[:2] + read_output_size(output_size, least=1))
    rows, columns = _axes(make_axis, x.shape, shape, scales, x)
    return _both_axes(rows.forward, columns.forward, x, shape)


@np.errstate(all="ignore")
def resize_grad(
    grad_output: ArrayLike, input_size: Numbers, scales_h: Any, scales_w: Any, make_axis: AxisMaker
) -> np.ndarray:
    dy = arguments.floats("grad_output", grad_output, ranks=(4,))
    scales = read_scales(scales_h, scales_w)
    shape = arguments.allocatable("input_size", arguments.shape("input_size", input_size, (4,), 0))
    _image_sides("input_size", shape)
    expected = shape[:2] + _image_sides("grad_output", dy.shape)
    arguments.shaped("grad_output", dy, expected, "its N and C are those of input_size")
    rows, columns = _axes(make_axis, shape, dy.shape, scales, dy)
    return _both_axes(rows.backward, columns.backward, dy, shape)


def add_runs(values: np.ndarray, targets: np.ndarray, length: int, axis: int) -> np.ndarray:
    """sums[targets[j]] += values[j] along `axis`. Equal targets must be neighbours."""
    starts = np.flatnonzero(np.diff(targets, prepend=-1))
    lengths = np.diff(starts, append=len(targets))
    if lengths.max() > SHORT_RUN:
        runs = np.add.reduceat(values, starts, axis)
    else:
        # reduceat is slow on short runs, so add every run's second value, then its third, ...
        runs = values.take(starts, axis)
        for place in range(1, lengths.max()):
            more = values.take(starts + place, axis, mode="clip")
            more.swapaxes(0, axis)[lengths <= place] = 0
            runs += more
    if len(starts) == length:
        return runs
    sums = np.zeros((*values.shape[:axis], length, *values.shape[axis + 1 :]), values.dtype)
    sums.swapaxes(0, axis)[targets[starts]] = runs.swapaxes(0, axis)
    return sums


def read_output_size(output_size: Any, least: int | None = None) -> Shape:
    """(height, width) of y. A bare number serves both."""
    bare = np.isscalar(output_size) or getattr(output_size, "shape", None) == ()
    return arguments.wholes("output_size", [output_size] * 2 if bare else output_size, (2,), least)


def read_scales(scales_h: Any, scales_w: Any) -> dict[str, float]:
    return {
        "scales_h": read_scale("scales_h", scales_h),
        "scales_w": read_scale("scales_w", scales_w),
    }


def read_scale(name: str, value: Any) -> float:
    """A scale, or 0.0 for none. PyTorch and upstream both take a negative one as absent."""
    scale = 0.0 if value is None else max(0.0, arguments.real(name, value))
    if scale and not 1 / MAX_SCALE <= scale <= MAX_SCALE:
        raise ValueError(f"{name} must lie between 2**-60 and 2**60, or be 0 for none; got {scale}")
    return scale


def clean_axis(axis: Any) -> None:
    """Check and tidy the `inputs`, `outputs` and `scale` of a frozen dataclass."""
    for name in ("inputs", "outputs"):
        object.__setattr__(axis, name, arguments.whole(name, getattr(axis, name), 1, MAX_AXIS))
    object.__setattr__(axis, "scale", read_scale("scale", axis.scale))


def every(name: str, count: int) -> np.ndarray:
    """0, 1, ... count - 1, if that fits in memory."""
    return np.arange(*arguments.allocatable(name, (count,)))


def capped(whole_floats: Any, most: int) -> Any:
    """Rounded positions as integers. Capping in float32 would round `most` itself."""
    return np.minimum(np.asarray(whole_floats, np.float64), most).astype(np.int64)


def _image_sides(name: str, shape: Shape) -> Shape:
    if 0 in shape[2:]:
        raise ValueError(f"{name} needs a height and a width of at least 1, got {list(shape)}")
    return shape[2:]


def _axes(
    make_axis: AxisMaker, inputs: Shape, outputs: Shape, scales: dict[str, float], data: np.ndarray
) -> list[Axis]:
    dtype = arguments.widened(data[:0]).dtype
    sides = zip(inputs[2:], outputs[2:], scales.values(), strict=True)
    return [make_axis(n, m, scale, dtype) for n, m, scale in sides]


def _both_axes(rows: Step, columns: Step, tensor: np.ndarray, shape: Shape) -> np.ndarray:
    """The axis that grows less goes first, so the middle is no larger than both ends."""
    if shape[2] / tensor.shape[2] <= shape[3] / tensor.shape[3]:
        return by_planes(lambda planes: columns(rows(planes, 1), 2), tensor, shape, 2)
    return by_planes(lambda planes: rows(columns(planes, 2), 1), tensor, shape, 2)
