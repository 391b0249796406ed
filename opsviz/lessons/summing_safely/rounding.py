"""Sums that round after every addition. NumPy has no bfloat16, so a function stands for it."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from opsviz.tiling.batch_norm.layout import fold_width

Rounding = Callable[[Any], Any]


def bfloat16(values: Any) -> Any:
    fraction, power = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**8), power - 8)


TYPES: dict[str, Rounding] = {"float16": np.float16, "bfloat16": bfloat16, "float32": np.float32}


def running_sums(values: np.ndarray, rounded: Rounding) -> np.ndarray:
    if rounded is not bfloat16:
        return np.add.accumulate(rounded(values))
    return np.array(list(accumulate(values, lambda total, value: rounded(total + value))))


def folded_sum(values: np.ndarray, rounded: Rounding) -> Any:
    level, extra = np.split(values.copy(), [fold_width(len(values))])
    level[: len(extra)] = rounded(level[: len(extra)] + extra)
    while len(level) > 1:
        level = rounded(level[0::2] + level[1::2])
    return level[0]
