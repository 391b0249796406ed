"""Scatter-mean and its gradient. Along axis `dim`, input i goes to bucket index[i]:

y[j] = (the sum of x[i] where index[i] = j) / count[j]
dx[i] = dy[index[i]] / count[index[i]]
"""

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.scatter_arguments import (
    count_buckets,
    in_range,
    lined_up,
    read_dim,
    read_index,
    resized,
)
from opsviz.words import say


@np.errstate(all="ignore")
def scatter_mean(
    src: ArrayLike,
    index: ArrayLike,
    dim: int = 0,
    dim_size: int | None = None,
    out: ArrayLike | None = None,
) -> np.ndarray:
    """Each bucket's mean along `dim`, and 0 for an empty bucket.

    `index` lines up with src's leading axes (a 1-D index lies along `dim`) and repeats along
    any axis where it has length 1, or that it lacks. There are `dim_size` buckets, or as many as
    `out` has, or the largest index plus one. `out` is added to the sums but is not counted.
    """
    src, index = arguments.floats("src", src), read_index(index)
    dim = read_dim(dim, src.ndim)
    out = None if out is None else arguments.floats("out", out, ranks=(src.ndim,))
    buckets = count_buckets(index, dim, dim_size, out)
    shape = arguments.allocatable(say("the result"), resized(src.shape, dim, buckets))
    x = arguments.widened(src)
    sums = np.zeros(shape, x.dtype)
    if out is not None:
        sums[...] = arguments.shaped(
            "out", out, shape, say("src's, with the buckets on axis {dim}", dim=dim)
        )

    targets = _targets(in_range(index, buckets), src.shape, dim)
    np.add.at(sums, targets, x)  # sums[targets] += x would keep only one add to each bucket
    return (sums / _counts(targets, shape)).astype(src.dtype)


@np.errstate(all="ignore")
def scatter_mean_grad(
    grad_out: ArrayLike, index: ArrayLike, dim: int = 0, src_shape: Numbers | None = None
) -> np.ndarray:
    """The gradient of src: each input takes its bucket's gradient over that bucket's count.

    `src_shape` is needed only if index is broadcast along `dim`: nothing else tells that length.
    """
    dy, index = arguments.floats("grad_out", grad_out), read_index(index)
    dim = read_dim(dim, dy.ndim)
    if src_shape is None:
        src_shape = resized(dy.shape, dim, lined_up(index, dy.ndim, dim).shape[dim])
    shape = arguments.shape("src_shape", src_shape, ranks=(dy.ndim,), least=0)
    arguments.allocatable(say("the result"), shape)
    arguments.shaped("grad_out", dy, resized(shape, dim, dy.shape[dim]), say("src's, with buckets"))

    targets = _targets(in_range(index, dy.shape[dim]), shape, dim)
    return (dy / _counts(targets, dy.shape)).astype(dy.dtype)[targets]


def _targets(index: np.ndarray, src_shape: Shape, dim: int) -> tuple[np.ndarray, ...]:
    """Where each input goes: to its own position, with its bucket in place of axis `dim`."""
    buckets = lined_up(index, len(src_shape), dim)
    leading = src_shape[: buckets.ndim]
    if any(length not in (1, full) for length, full in zip(buckets.shape, leading, strict=True)):
        raise ValueError(
            say(
                "index must have shape {leading} (src's leading axes), or 1 in place of any of "
                "these, got {shape}",
                leading=list(leading),
                shape=list(buckets.shape),
            )
        )
    position = np.indices(leading, sparse=True)
    return *position[:dim], np.broadcast_to(buckets, leading), *position[dim + 1 :]


def _counts(targets: tuple[np.ndarray, ...], shape: Shape) -> np.ndarray:
    """The inputs in each bucket, but at least 1, ready to divide a tensor of this shape."""
    counts = np.zeros(shape[: len(targets)] + (1,) * (len(shape) - len(targets)))
    np.add.at(counts, targets, 1)
    return np.maximum(counts, 1)
