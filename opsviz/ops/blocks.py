"""Working through a large tensor a block at a time, so that partial results stay in the cache."""

import math
from collections.abc import Callable

import numpy as np

from opsviz import arguments
from opsviz.arguments import Shape

VALUES_AT_A_TIME = 2**17
LINES_AT_A_TIME = 64


def blocks(count: int, values: int, least: int = 0) -> list[slice]:
    """Cuts an axis of `count` entries, which hold `values` in all. `least` enlarges a block."""
    step = max(1, max(VALUES_AT_A_TIME, least) * count // max(values, 1))
    return [slice(at, at + step) for at in range(0, count, step)]


def by_planes(
    work: Callable[[np.ndarray], np.ndarray], tensor: np.ndarray, shape: Shape, axis: int
) -> np.ndarray:
    """A result of `shape`, whose height is on `axis` and whose width is on the next.

    `work` sees the axes before those as one. 16-bit data reaches it as float32 and is rounded once.
    """
    count = math.prod(shape[:axis])
    planes = tensor.reshape(count, *tensor.shape[axis:])
    # Each block finds its positions along a side again, so it must hold many lines of that length.
    longest = max(*planes.shape[1:3], *shape[axis : axis + 2])
    parts = blocks(count, max(planes.size, math.prod(shape)), LINES_AT_A_TIME * longest)
    if len(parts) == 1:
        return work(arguments.widened(planes)).astype(tensor.dtype, copy=False).reshape(shape)
    result = np.empty((count, *shape[axis:]), tensor.dtype)
    for part in parts:
        result[part] = work(arguments.widened(planes[part]))
    return result.reshape(shape)
