"""The arrays and cases that several kernel puzzles use."""

from collections.abc import Iterator

import numpy as np

from opsviz.exercises.attempt import Case


def some(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Small whole numbers, so that a sum is the same in any order. None of them is zero."""
    return (rng.integers(1, 10, shape) * rng.choice([-1, 1], shape)).astype(np.float32)


def blank(*shape: int) -> np.ndarray:
    """An output. A cell that nobody writes stays NaN."""
    return np.full(shape, np.nan, np.float32)


def one_tile(rng: np.random.Generator) -> Iterator[Case]:
    for n in (8, 16, 64):
        yield {"cores": 1, "x": some(rng, n), "y": blank(n), "n": n}


def tiled(sizes: list[tuple[int, int]], rng: np.random.Generator) -> Iterator[Case]:
    for n, tile in sizes:
        yield {"cores": 1, "x": some(rng, n), "y": blank(n), "n": n, "tile": tile}
