"""Pairwise summation, in the orders in which BatchNormGradV3's kernels add.

Each function adds along the first axis, and rounds to the values' own dtype after every addition.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.tiling.batch_norm.layout import CHUNK_ROWS, SplitRows, fold_width
from opsviz.tiling.splits import round_up
from opsviz.words import say


@np.errstate(all="ignore")
def tree_sum(values: ArrayLike) -> Any:
    """Add the upper part onto the lower until one is left. It stands in for Ascend's ReduceSum."""
    level = _addends(values)
    while len(level) > 1:
        level = _folded(level, fold_width(len(level)))
    return level[0]


@np.errstate(all="ignore")
def fold_chunks(values: ArrayLike) -> Any:
    """The binary fold: make the count a power of two, then add neighbours until one is left."""
    chunks = _addends(values)
    return _add_neighbours(_folded(chunks, fold_width(len(chunks))))


@np.errstate(all="ignore")
def fold_rows(values: ArrayLike) -> Any:
    """The fold when R0 = 1: two chunks of rows are added row by row, and only then summed."""
    rows = _addends(values)
    width = fold_width(len(rows[::CHUNK_ROWS]))
    chunks = _folded(rows, width * CHUNK_ROWS).reshape(width, -1, *rows.shape[1:])
    return _add_neighbours(tree_sum(chunks.swapaxes(0, 1)))


def chunked_sum(terms: np.ndarray, layout: SplitRows) -> np.ndarray:
    """The sum over rows and runs: a chunk at a time, with each run padded to whole blocks."""
    rows, run, *sums_shape = terms.shape
    if run == 1:
        return fold_rows(terms[:, 0])
    padded = np.zeros((rows, round_up(run, layout.problem.block), *sums_shape), np.float32)
    padded[:, :run] = terms
    height, _, length = layout.chunk
    corners = ((top, left) for top in range(0, rows, height) for left in range(0, run, length))
    chunks = (padded[top : top + height, left : left + length] for top, left in corners)
    return fold_chunks(np.array([tree_sum(chunk.reshape(-1, *sums_shape)) for chunk in chunks]))


def _folded(values: np.ndarray, width: int) -> np.ndarray:
    """The first `width` values, with the others added onto the first of them."""
    lower, upper = values[:width].copy(), values[width:]
    lower[: len(upper)] += upper
    return lower


def _add_neighbours(level: np.ndarray) -> Any:
    """The kernels build this same tree while streaming, with one cached sum for each level."""
    while len(level) > 1:
        level = level[0::2] + level[1::2]
    return level[0]


def _addends(values: ArrayLike) -> np.ndarray:
    addends = arguments.floats("values", values)
    if addends.ndim == 0 or addends.size == 0:
        raise ValueError(
            say(
                "values must be a list of numbers or rows, got {values}",
                values=arguments.brief(values),
            )
        )
    return addends
