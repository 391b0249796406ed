"""The arguments that nearest and bilinear resizing share."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.words import say

MAX_AXIS = 2**40
# Keeps a scale, its reciprocal and their products with a position inside float32's range.
MAX_SCALE = 2.0**60


def read_forward(
    x: ArrayLike, output_size: Numbers | None, scales: dict[str, float]
) -> tuple[np.ndarray, Shape]:
    """x, and the shape of y."""
    x = arguments.floats("x", x, ranks=(4,))
    sides = _image_sides("x", x.shape)
    if output_size is None:
        if not all(scales.values()):
            raise ValueError(say("give output_size, or both scales_h and scales_w"))
        output_size = [math.floor(n * f) for n, f in zip(sides, scales.values(), strict=True)]
    return x, arguments.allocatable("y", x.shape[:2] + read_output_size(output_size, least=1))


def read_backward(grad_output: ArrayLike, input_size: Numbers) -> tuple[np.ndarray, Shape]:
    """dy, and the shape of dx."""
    dy = arguments.floats("grad_output", grad_output, ranks=(4,))
    shape = arguments.allocatable("input_size", arguments.shape("input_size", input_size, (4,), 0))
    _image_sides("input_size", shape)
    expected = shape[:2] + _image_sides("grad_output", dy.shape)
    arguments.shaped("grad_output", dy, expected, say("its N and C are those of input_size"))
    return dy, shape


def read_output_size(output_size: Any, least: int | None = None) -> Shape:
    """(height, width) of y. A bare number serves both."""
    bare = np.isscalar(output_size) or getattr(output_size, "shape", None) == ()
    return arguments.wholes("output_size", [output_size] * 2 if bare else output_size, (2,), least)


def read_scales(**given: Any) -> dict[str, float]:
    """Each scale, or 0.0 for none. PyTorch and upstream both take a negative one as absent."""
    scales = {}
    for name, value in given.items():
        scales[name] = scale = 0.0 if value is None else max(0.0, arguments.real(name, value))
        if scale and not 1 / MAX_SCALE <= scale <= MAX_SCALE:
            raise ValueError(
                say(
                    "{name} must be from 2**-60 to 2**60, or 0 for none; got {scale}",
                    name=name,
                    scale=scale,
                )
            )
    return scales


def read_axis(inputs: int, outputs: int, scale: float) -> tuple[int, int, float]:
    inputs = arguments.whole("inputs", inputs, 1, MAX_AXIS)
    outputs = arguments.whole("outputs", outputs, 1, MAX_AXIS)
    return inputs, outputs, read_scales(scale=scale)["scale"]


def every(name: str, count: int) -> np.ndarray:
    """0, 1, ... count - 1, if that fits in memory."""
    return np.arange(*arguments.allocatable(name, (count,)))


def capped(whole_floats: Any, most: int) -> Any:
    """Rounded positions as integers. Capping in float32 would round `most` itself."""
    return np.minimum(np.asarray(whole_floats, np.float64), most).astype(np.int64)


def _image_sides(name: str, shape: Shape) -> Shape:
    if 0 in shape[2:]:
        raise ValueError(
            say(
                "{name} needs a height and a width of at least 1, got {shape}",
                name=name,
                shape=list(shape),
            )
        )
    return shape[2:]
