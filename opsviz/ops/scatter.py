"""Scatter-mean and its gradient: each line of src goes to the bucket that its index names."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.ops.blocks import blocks


@np.errstate(all="ignore")
def scatter_mean(
    src: ArrayLike,
    index: ArrayLike,
    dim: int = 0,
    dim_size: int | None = None,
    out: ArrayLike | None = None,
) -> np.ndarray:
    """Each bucket's mean along `dim`. `index` has the shape of src's leading axes.

    A given `out` is added to the sums but not counted, and is left unchanged. The number of
    buckets is its length, else `dim_size`, else the largest index plus one.
    """
    src = arguments.floats("src", src)
    sums, counts = sums_and_counts(src, index, dim, dim_size, out)
    divisors = np.maximum(counts, 1).reshape(counts.shape + (1,) * (sums.ndim - counts.ndim))
    return (sums / divisors.astype(sums.dtype)).astype(src.dtype, copy=False)


@np.errstate(all="ignore")
def sums_and_counts(
    src: ArrayLike,
    index: ArrayLike,
    dim: int = 0,
    dim_size: int | None = None,
    out: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The step before the division. Each bucket is summed in source order."""
    src, index = arguments.widened(arguments.floats("src", src)), read_index(index)
    dim = _axis(dim, src.ndim, index.ndim)
    arguments.shaped("index", index, src.shape[: index.ndim], "the leading axes of src")
    out = None if out is None else arguments.floats("out", out, ranks=(src.ndim,))
    buckets = _buckets(index, dim, dim_size, out)
    shape = arguments.allocatable("the result", resized(src.shape, dim, buckets))
    sums = np.zeros(shape, src.dtype)
    if out is not None:
        sums[...] = arguments.shaped("out", out, shape, f"src's, with the buckets on axis {dim}")

    groups = fold(src.shape, index.ndim, dim)
    targets = groups.targets(in_range(index, buckets), buckets)
    add_lines(sums.reshape(-1), targets, src.reshape(groups.lines, groups.tail))
    counts = np.bincount(targets, minlength=math.prod(shape[: index.ndim]))
    return sums, counts.reshape(shape[: index.ndim])


@np.errstate(all="ignore")
def scatter_mean_grad(grad_out: ArrayLike, index: ArrayLike, dim: int = 0) -> np.ndarray:
    """The gradient of src: each line takes its bucket's gradient over that bucket's count."""
    dy, index = arguments.floats("grad_out", grad_out), read_index(index)
    dim = _axis(dim, dy.ndim, index.ndim)
    buckets = dy.shape[dim]
    shape = arguments.allocatable("the result", resized(dy.shape, dim, index.shape[dim]))
    arguments.shaped("index", index, shape[: index.ndim], f"grad_out's, except on axis {dim}")

    groups = fold(shape, index.ndim, dim)
    targets = groups.targets(in_range(index, buckets), buckets)
    lines = arguments.widened(dy).reshape(math.prod(dy.shape[: index.ndim]), groups.tail)
    counts = np.bincount(targets, minlength=len(lines)).astype(lines.dtype)
    shares = (lines / np.maximum(counts, 1)[:, None]).astype(dy.dtype, copy=False)
    return shares.take(targets, axis=0).reshape(shape)


class Groups(NamedTuple):
    """src's axes in four groups. A line is the `tail` values that share one index entry."""

    head: int
    """The axes before `dim`."""
    length: int
    """Axis `dim` itself."""
    body: int
    """The axes after `dim` that index has too."""
    tail: int
    """The axes that index does not have."""

    @property
    def lines(self) -> int:
        return self.head * self.length * self.body

    def target(self, line: Any, bucket: Any, buckets: int) -> Any:
        """The line of the result that a line of src is added to. Arrays work too."""
        head = line // (self.length * self.body)
        return self._line(head, bucket, line % self.body, buckets)

    def targets(self, index: np.ndarray, buckets: int) -> np.ndarray:
        """The target of every line, without dividing."""
        head, body = np.arange(self.head)[:, None, None], np.arange(self.body)
        return self._line(head, index.reshape(self[:3]), body, buckets).ravel()

    def _line(self, head: Any, bucket: Any, body: Any, buckets: int) -> Any:
        return bucket * self.body + (head * buckets * self.body + body)


def fold(src_shape: Shape, index_rank: int, dim: int) -> Groups:
    before, after = src_shape[:dim], src_shape[dim + 1 : index_rank]
    tail = math.prod(src_shape[index_rank:])
    return Groups(math.prod(before), src_shape[dim], math.prod(after), tail)


def add_lines(flat_sums: np.ndarray, targets: np.ndarray, lines: np.ndarray) -> None:
    """Add each line to its target, in order. Plain `+=` would lose repeated targets."""
    tail = lines.shape[1]
    # np.add.at is quick on flat positions only; a few lines at a time keeps their list short.
    for block in blocks(len(lines), lines.size):
        positions = targets[block, None] * tail + np.arange(tail)
        np.add.at(flat_sums, positions.ravel(), lines[block].ravel())


def resized(shape: Shape, dim: int, length: int) -> Shape:
    return (*shape[:dim], length, *shape[dim + 1 :])


def read_index(value: ArrayLike) -> np.ndarray:
    """An array of whole numbers, none negative. 2.0 counts as 2."""
    index = arguments.array("index", value)
    if index.dtype.kind not in "iuf":
        raise ValueError(f"index must hold whole numbers of up to 64 bits, got dtype {index.dtype}")
    if index.dtype.kind == "f":
        _refuse(index, ~np.isfinite(index) | (index != np.floor(index)), "a whole number")
        index = index.astype(np.float64)
    _refuse(index, index < 0, "at least 0 (an index does not count from the end)")
    return index


def in_range(index: np.ndarray, buckets: int) -> np.ndarray:
    _refuse(index, index >= buckets, f"below the number of buckets, {buckets:,}")
    return index.astype(np.int64, copy=False)


def _refuse(index: np.ndarray, wrong: np.ndarray, wanted: str) -> None:
    if wrong.any():
        position = np.unravel_index(wrong.argmax(), index.shape)
        raise ValueError(
            f"index{list(map(int, position))} is {index[position]}; it must be {wanted}"
        )


def _axis(dim: int, rank: int, index_rank: int) -> int:
    """A negative `dim` counts from the last axis of the data, not of the index."""
    dim = arguments.whole("dim", dim)
    if not 1 <= index_rank <= rank:
        raise ValueError(
            f"index must have at least one axis and no more than the data's {rank}, "
            f"got {index_rank}"
        )
    if not (-rank <= dim < rank and dim % rank < index_rank):
        raise ValueError(
            f"dim must be an axis that index has ({arguments.either(range(index_rank))}), got {dim}"
        )
    return dim % rank


def _buckets(index: np.ndarray, dim: int, dim_size: int | None, out: np.ndarray | None) -> int:
    if dim_size is not None:
        return arguments.whole("dim_size", dim_size, 0)
    if out is not None:
        return out.shape[dim]
    return int(index.max()) + 1 if index.size else 0
