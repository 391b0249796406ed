"""The arrays that a kernel puzzle's cases are made of."""

import numpy as np


def some(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Small whole numbers, so that a sum is the same in any order. None of them is zero."""
    return (rng.integers(1, 10, shape) * rng.choice([-1, 1], shape)).astype(np.float32)


def blank(*shape: int) -> np.ndarray:
    """An output. A cell that nobody writes stays NaN."""
    return np.full(shape, np.nan, np.float32)
