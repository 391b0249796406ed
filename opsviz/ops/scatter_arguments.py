"""Scatter-mean's index, axis and number of buckets, read and checked."""

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.words import say


def lined_up(index: np.ndarray, rank: int, dim: int) -> np.ndarray:
    if index.ndim == 1:
        return index.reshape((1,) * dim + index.shape)
    if not dim < index.ndim <= rank:
        raise ValueError(
            say(
                "index must have axis {dim} (dim) and no more axes than the data's {rank}, got "
                "shape {shape}",
                dim=dim,
                rank=rank,
                shape=list(index.shape),
            )
        )
    return index


def read_dim(dim: int, rank: int) -> int:
    """A negative `dim` counts from the last axis of the data, not of the index."""
    dim = arguments.whole("dim", dim)
    if not -rank <= dim < rank:
        raise ValueError(
            say("dim must be an axis of the data, which has {rank}, got {dim}", rank=rank, dim=dim)
        )
    return dim % rank


def count_buckets(index: np.ndarray, dim: int, dim_size: int | None, out: np.ndarray | None) -> int:
    if dim_size is not None:
        return arguments.whole("dim_size", dim_size, 0)
    if out is not None:
        return out.shape[dim]
    return int(index.max()) + 1 if index.size else 0


def resized(shape: Shape, dim: int, length: int) -> Shape:
    return (*shape[:dim], length, *shape[dim + 1 :])


def read_index(value: ArrayLike) -> np.ndarray:
    """An array of whole numbers, none negative. 2.0 counts as 2."""
    index = arguments.array("index", value)
    if index.dtype.kind not in "iuf":
        raise ValueError(
            say(
                "index must hold whole numbers of up to 64 bits, got dtype {dtype}",
                dtype=index.dtype,
            )
        )
    if index.dtype.kind == "f":
        _refuse(index, ~np.isfinite(index) | (index != np.floor(index)), say("a whole number"))
        index = index.astype(np.float64)
    _refuse(index, index < 0, say("at least 0 (an index does not count from the end)"))
    return index


def in_range(index: np.ndarray, buckets: int) -> np.ndarray:
    _refuse(
        index, index >= buckets, say("below the number of buckets, {buckets:,}", buckets=buckets)
    )
    return index.astype(np.int64, copy=False)


def _refuse(index: np.ndarray, wrong: np.ndarray, wanted: str) -> None:
    if wrong.any():
        position = np.unravel_index(wrong.argmax(), index.shape)
        raise ValueError(
            say(
                "index{place} is {index}; it must be {wanted}",
                place=list(map(int, position)),
                index=index[position],
                wanted=wanted,
            )
        )
