"""Ways to add up many numbers: one by one, as a tree, and by the binary fold with its cache.

Each adds along the first axis and rounds to the values' own dtype after every addition. They show
the order of addition; they do not promise a chip's last bit.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.tiling.batch_norm.layout import fold_width
from opsviz.tiling.batch_norm.ra_split import CHUNK_ROWS

Add = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class FoldStep:
    """`chunks` make `value`, which takes in the slots below `slot` and is stored there."""

    index: int
    chunks: tuple[int, ...]
    value: Any
    slot: int
    cache: tuple[Any, ...]
    """Every slot after this step. One never written is None; a used one is never cleared."""

    @property
    def live(self) -> tuple[int, ...]:
        """The slots still waiting to be added: the 1 bits of the number of steps taken."""
        return tuple(slot for slot in range(len(self.cache)) if (self.index + 1) >> slot & 1)


@np.errstate(all="ignore")
def running_sum(values: ArrayLike) -> Any:
    """((v0 + v1) + v2) + ...: the rounding error can grow with the length."""
    return np.add.accumulate(_addends(values))[-1]


@np.errstate(all="ignore")
def tree_sum(values: ArrayLike) -> Any:
    """Add the upper part onto the lower until one is left. It stands in for Ascend's ReduceSum."""
    level = _addends(values)
    while len(level) > 1:
        level = _folded(level, fold_width(len(level)))
    return level[0]


@np.errstate(all="ignore")
def fold(chunks: ArrayLike) -> Any:
    """The binary fold of chunks that are already sums, as in rar_split_core_r1."""
    values = _addends(chunks)
    return _total(_folded(values, fold_width(len(values))))


@np.errstate(all="ignore")
def fold_rows(values: ArrayLike, chunk_rows: int = CHUNK_ROWS) -> Any:
    """The fold as in ra_split_r: two chunks of rows are added row by row, and only then summed."""
    rows = _addends(values)
    chunk_rows = arguments.whole("chunk_rows", chunk_rows, 1)
    width = fold_width(len(rows[::chunk_rows]))
    chunks = _folded(rows, width * chunk_rows).reshape(width, -1, *rows.shape[1:])
    return _total(tree_sum(chunks.swapaxes(0, 1)))


def fold_steps(chunks: Sequence[Any] | np.ndarray, add: Add = operator.add) -> Iterator[FoldStep]:
    """`fold`, one step at a time, on anything that `add` can add. The total is in the last slot."""
    count = arguments.whole("the number of chunks", len(chunks), 1)
    width = fold_width(count)
    cache = [None] * width.bit_length()
    for index in range(width):
        pair = tuple(range(index, count, width))
        value = reduce(add, (chunks[number] for number in pair))
        slot = _carry(cache, index, value, add)
        yield FoldStep(index, pair, value, slot, tuple(cache))


def fold_formula(chunks: int) -> str:
    """The fold written out: 5 gives '((c3 + c2) + (c1 + (c0 + c4)))'."""
    names = [f"c{number}" for number in range(arguments.whole("chunks", chunks, 1, 4096))]
    (last,) = deque(fold_steps(names, "({} + {})".format), maxlen=1)
    return last.cache[-1]


def _carry(cache: list[Any], index: int, value: Any, add: Add = operator.add) -> int:
    """Count in binary: slot j holds the sum of 2**j values, and a carry takes in those below."""
    slot = 0
    while index >> slot & 1:
        value = add(value, cache[slot])
        slot += 1
    cache[slot] = value
    return slot


def _total(values: np.ndarray) -> Any:
    """Pass a power of two of values through the cache."""
    cache = [None] * len(values).bit_length()
    for index, value in enumerate(values):
        _carry(cache, index, value)
    return cache[-1]


def _folded(values: np.ndarray, width: int) -> np.ndarray:
    """The first `width` values, with the others added onto the first of them."""
    lower, upper = values[:width].copy(), values[width:]
    lower[: len(upper)] += upper
    return lower


def _addends(values: ArrayLike) -> np.ndarray:
    addends = arguments.floats("values", values)
    if addends.ndim == 0 or addends.size == 0:
        raise ValueError(f"values must be a list of numbers or rows, got {arguments.brief(values)}")
    return addends
